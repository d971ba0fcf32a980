/** A task's slices in the one form from which dispatches are cut. A sweep reaches it with no BigInt for each exponent. */
import type { Slice, SweepSlices } from "@mfleet/math";

/** Slices that differ only in their exponents, which are `count` rising ones of the table, from `start`. */
export interface SliceRun {
  readonly start: number;
  readonly count: number;
  readonly firstK: bigint;
  readonly lastK: bigint;
}

export interface SliceTable {
  readonly exponents: BigUint64Array;
  readonly runs: readonly SliceRun[];
}

/** A run's kernel must suit its greatest exponent and its sieve the least, so the two are kept close. */
const WIDEST_RUN = 1.125;
const WORD = 2 ** 32;

/** Each exponent's low word and then its high one, which is their order on every host that mfleet runs on. */
export const wordsOf = (exponents: BigUint64Array): Uint32Array => new Uint32Array(exponents.buffer);

export function tableOfSlices(slices: readonly Slice[]): SliceTable {
  const exponents = new BigUint64Array(slices.length);
  const runs = slices.map(({ p, firstK, lastK }, start) => {
    exponents[start] = p;
    return { start, count: 1, firstK, lastK };
  });
  return { exponents, runs };
}

/** Empty slices are left out. */
export function tableOfSweep({ p, firstK, lastK }: SweepSlices): SliceTable {
  const exponents = new BigUint64Array(p.length);
  const words = wordsOf(exponents);
  const runs: SliceRun[] = [];
  for (let index = 0, end = 0; index < p.length; ) {
    const [start, first, last] = [end, firstK[index] as number, lastK[index] as number];
    const limit = WIDEST_RUN * (p[index] as number);
    for (; index < p.length; index++) {
      if ((firstK[index] as number) > (lastK[index] as number)) continue;
      const exponent = p[index] as number;
      if (firstK[index] !== first || lastK[index] !== last || exponent > limit) break;
      words[2 * end] = exponent;
      words[2 * end++ + 1] = exponent / WORD;
    }
    if (end > start) runs.push({ start, count: end - start, firstK: BigInt(first), lastK: BigInt(last) });
  }
  return { exponents, runs };
}
