/** Cycles of ranges of odd divisors below 2^64. */
import { RANGE_BLOCK } from "@mfleet/kernels";
import { checkDivisor, checkRange, oddNumbersOf, type Range } from "@mfleet/math";
import type { Engine } from "../threads/engine.ts";
import { inOrder } from "./in-order.ts";
import type { Segment } from "./operations/cycles.ts";

/** The cycles of the divisors first, first + 2, ... */
export interface CycleRun {
  readonly first: bigint;
  readonly cycles: BigUint64Array;
}

/** Fewer are not worth another thread. */
const LEAST_COUNT = 1 << 12;
/** From here a divisor costs several times as much, and shorter segments keep the first rows from waiting. */
const COSTLY_DIVISOR = 2 ** 44;

/** A long segment shares its sieves among more divisors, so a range is cut no finer than its threads need. */
function* segmentsOf(divisors: Range, threads: number): Generator<Segment> {
  const odd = oddNumbersOf(divisors);
  const share = Math.max(LEAST_COUNT, Math.ceil(Number(odd.count) / threads));
  for (let first = odd.first; first <= divisors.to; ) {
    const longest = first < COSTLY_DIVISOR ? RANGE_BLOCK : RANGE_BLOCK / 4;
    const count = Math.min(longest, share, Number((divisors.to - first) / 2n) + 1);
    yield { first, count };
    first += BigInt(2 * count);
  }
}

/** Computes every cycle afresh, in order and in constant memory. A `CycleCache` keeps them, for single look-ups. */
export function findCycles(engine: Engine, divisors: Range, signal?: AbortSignal): AsyncGenerator<CycleRun> {
  return inOrder(engine, segmentsOf(checkRange(divisors, checkDivisor), engine.threads), async (segment) => ({
    first: segment.first,
    cycles: await engine.run("cycles", segment, signal),
  }));
}
