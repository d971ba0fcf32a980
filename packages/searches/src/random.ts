import type { Range } from "@mfleet/math";
import { lengthOf } from "./ranges.ts";

/** Gives a number from 0 up to 1. */
export type Random = () => number;

/** Unlike `Math.random`, its past tells a worker nothing of what will be checked next. */
export const secretRandom: Random = () =>
  Number((crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n) >> 11n) / 2 ** 53;

export const randomIn = (range: Range, random: Random = secretRandom): bigint =>
  range.from + ((BigInt(Math.floor(random() * 2 ** 53)) * lengthOf(range)) >> 53n);
