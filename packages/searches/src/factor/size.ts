/** Estimates of trial factoring, in time that does not depend on how many exponents a region has. */
import { ghzDaysOfSlice } from "@mfleet/gimps/credit";
import { max, min, type Range } from "@mfleet/math";
import type { Region, Selection, Size } from "../kind.ts";
import { lengthOf } from "../ranges.ts";
import { deep, exponentsOf, kRangeOf } from "./depth.ts";

/** Setting up an exponent takes about as long as searching this many k. */
export const EXPONENT_COST = 20_000;
/** Narrower ranges have too few primes for the prime number theorem, and are counted. */
const COUNTED_WIDTH = 1024n;
/** The first few k find less than the heuristic says. This fits it to the Hardy-Littlewood sum over k. */
const SMALL_K_SHIFT = 0.35;

/** Wagstaff's heuristic: on average, ln(ln B / ln A) prime factors lie between A and B. */
export function expectedFactors(p: bigint, { from, to }: Range): number {
  const start = Number(from) + SMALL_K_SHIFT;
  return Math.log1p(Math.log1p(Number(to - from + 1n) / start) / Math.log(2 * Number(p) * start));
}

/** Exponents, not always prime, each with the number of primes that it stands for. */
function* samplesOf(exponents: Range): Generator<[p: bigint, weight: number]> {
  if (lengthOf(exponents) <= COUNTED_WIDTH) {
    const primes = [...exponentsOf(exponents)];
    const step = Math.ceil(primes.length / 8);
    for (const [index, p] of primes.entries()) if (index % step === 0) yield [p, Math.min(step, primes.length - index)];
    return;
  }
  // The midpoint rule over pieces that grow by a quarter: at most 200 of them below 2^64.
  for (let from = exponents.from; from <= exponents.to; ) {
    const to = min(exponents.to, from + max(from / 4n, 1n));
    const middle = (from + to) / 2n;
    yield [middle, Number(to - from + 1n) / Math.log(Number(middle))];
    from = to + 1n;
  }
}

/** The same for a selection. Its parts are taken together while they lie within a quarter of each other. */
function* samplesOfSelected(exponents: Range, selection: Selection): Generator<[p: bigint, weight: number]> {
  let [end, sum, total] = [0n, 0n, 0];
  for (const { from, to, count } of selection.partsOf(exponents)) {
    if (count === undefined) yield* samplesOf({ from, to });
    if (!count) continue;
    if (to > end) {
      if (total > 0) yield [sum / BigInt(total), total];
      [end, sum, total] = [from + from / 4n, 0n, 0];
    }
    sum += ((from + to) / 2n) * BigInt(count);
    total += count;
  }
  if (total > 0) yield [sum / BigInt(total), total];
}

/** Of a range, or of what is selected in it. */
export const samplesIn = (exponents: Range, selection?: Selection): Iterable<[p: bigint, weight: number]> =>
  selection && exponents.from < exponents.to ? samplesOfSelected(exponents, selection) : samplesOf(exponents);

/** About how many exponents of a range are selected. */
export const countOfSelected = (exponents: Range, selection: Selection): number =>
  [...samplesOfSelected(exponents, selection)].reduce((sum, [, weight]) => sum + weight, 0);

export const NO_SIZE: Required<Size> = { cost: 0, work: 0, ghzDays: 0, expectedFactors: 0 };
export const SETUP_SIZE: Required<Size> = { ...NO_SIZE, cost: EXPONENT_COST };

export function addSize(sum: Required<Size>, size: Size, weight = 1): Required<Size> {
  return {
    cost: sum.cost + weight * size.cost,
    work: sum.work + weight * size.work,
    ghzDays: sum.ghzDays + weight * (size.ghzDays ?? 0),
    expectedFactors: sum.expectedFactors + weight * (size.expectedFactors ?? 0),
  };
}

/** Without the cost of setting the exponent up. */
export function sizeOfK(p: bigint, k: Range): Required<Size> {
  const work = Number(lengthOf(k));
  if (work === 0) return NO_SIZE;
  const ghzDays = ghzDaysOfSlice({ p, firstK: k.from, lastK: k.to });
  return { cost: work, work, ghzDays, expectedFactors: expectedFactors(p, k) };
}

export function sizeOf(region: Region, selection?: Selection): Required<Size> {
  let size = NO_SIZE;
  for (const [p, weight] of samplesIn(region, selection)) {
    size = addSize(size, addSize(SETUP_SIZE, sizeOfK(p, kRangeOf(deep(region).depth, p))), weight);
  }
  return size;
}
