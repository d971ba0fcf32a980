/** What the kinds share for plain ranges of numbers. */
import type { Range } from "@mfleet/math";
import { Decimal } from "@mfleet/protocol";
import { z } from "zod";
import { lengthOf } from "./ranges.ts";

export const Span = z.object({ from: Decimal, to: Decimal });

export const spanOf = ({ from, to }: Range): Range => ({ from, to });

/** For a range below 2^64. A worker cannot tell in advance what will be checked. */
export function randomIn(range: Range): bigint {
  const [draw = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return range.from + (draw % lengthOf(range));
}
