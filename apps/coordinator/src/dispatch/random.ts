import { createHmac, randomBytes } from "node:crypto";
import type { Random } from "@mfleet/searches";
import type { Settings } from "../settings.ts";

/** Each purpose draws from a sequence of its own, so that the moment at which a check falls moves no unit's salt. */
export function randomFor(purpose: string, { seed }: Settings): Random {
  const key = seed ?? randomBytes(32);
  let draws = 0;
  return () =>
    Number(createHmac("sha256", key).update(`${purpose}/${draws++}`).digest().readBigUInt64BE() >> 11n) / 2 ** 53;
}
