import { RANGE_BLOCK } from "@mfleet/kernels";
import { checkDivisor, checkRange, compare, max, min, type Range } from "@mfleet/math";
import type { Engine } from "../threads/engine.ts";
import { inOrder, joined } from "./in-order.ts";
import type { Segment } from "./operations/cycles.ts";
import type { MersenneFactor } from "./operations/divisors.ts";

export interface DivisorTask {
  readonly divisors: Range;
  readonly exponents?: Range | undefined;
}

const SEGMENT_COUNT = BigInt(RANGE_BLOCK);
/** Enough for a whole unit. */
const SEGMENTS_AHEAD = 64;
const ALL_EXPONENTS: Range = { from: 0n, to: 1n << 64n };

function* segmentsOf(from: bigint, to: bigint): Generator<Segment> {
  for (let first = from | 1n; first <= to; first += 2n * SEGMENT_COUNT) {
    yield { first, count: Number(min(SEGMENT_COUNT, (to - first) / 2n + 1n)) };
  }
}

/** Every prime q in a range below 2^64 that divides some M(p) with p prime, and is not M(p). By exponent, then q. */
export async function findFactorsByDivisor(
  engine: Engine,
  { divisors, exponents = ALL_EXPONENTS }: DivisorTask,
  signal?: AbortSignal,
): Promise<MersenneFactor[]> {
  checkRange(divisors, checkDivisor);
  // q = 2kp + 1, with p >= 3.
  const segments = segmentsOf(max(divisors.from, 2n * max(exponents.from, 3n) + 1n), divisors.to);
  const factors = await joined(
    inOrder(engine, segments, (segment) => engine.run("divisors", { ...segment, exponents }, signal), SEGMENTS_AHEAD),
  );
  return factors.sort((a, b) => compare(a.exponent, b.exponent) || compare(a.factor, b.factor));
}
