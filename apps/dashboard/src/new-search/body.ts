import type { TakenSelection } from "@mfleet/protocol";
import { call } from "../client.ts";
import type { Draft } from "./kinds.ts";

/** What a draft's estimate and its submission are sent. A list of exponents or a proof goes to the coordinator first. */
export async function bodyOf({ body, list }: Draft, signal?: AbortSignal): Promise<object | undefined> {
  if (!list) return body;
  const { source, notices } = await call<TakenSelection>(list.path, { body: list.file, signal });
  return { ...body, ...source, notices };
}
