/** A caller in JavaScript has no types to warn it, and a misspelt option must not pass for an absent one. */
import { InputError, parseInteger } from "@mfleet/math";
import type { Integer } from "./types.ts";

export const CALL_OPTIONS = ["signal", "onProgress"];
export const DEVICE_OPTIONS = ["device", "threads", "duty"];

/** Also throws the reason of a signal that has aborted already. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw new InputError(`give an object of ${known.join(", ")}`);
  const stranger = Object.keys(options).find((name) => !known.includes(name));
  if (stranger) throw new InputError(`there is no option "${stranger}" here, only ${known.join(", ")}`);
  (options as { signal?: AbortSignal }).signal?.throwIfAborted();
}

export function integerOf(value: Integer): bigint {
  if (typeof value === "number" && value > Number.MAX_SAFE_INTEGER)
    throw new InputError(`${value} is past 2^53 and may have lost digits: give a bigint or a string`);
  return typeof value === "bigint" ? value : parseInteger(String(value));
}

/** A caller's fields as they would be posted, with each `bigint` a string. */
export const jsonOf = (fields: object): unknown =>
  JSON.parse(JSON.stringify(fields, (_, each) => (typeof each === "bigint" ? `${each}` : each)));
