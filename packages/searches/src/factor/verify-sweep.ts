/** Holds a sweep's result to all that `verifyFactors` would, with BigInts only for the few witnesses that are no factors. */
import { creditOfSlice } from "@mfleet/gimps/credit";
import {
  candidatesOfSweep,
  dividesInSweep,
  type Form,
  formOf,
  knownFactorsOf,
  lastKAfterFactor,
  type Sweep,
  type SweepCandidates,
  SweepList,
  type SweepSlices,
  sweepSlicesOf,
} from "@mfleet/math";
import type { Row } from "../findings.ts";
import { FalseResult, type KnownFactors, type Verified } from "../kind.ts";
import { PERIOD } from "./live-classes.ts";
import { expectedFactors } from "./size.ts";
import { readSweepResult, sweepOf } from "./sweep.ts";
import type { FactorUnit } from "./unit.ts";
import { RECOMPUTED_K, recheck, verifyFactors } from "./verify.ts";
import { Expectation } from "./witness-model.ts";

/** Slices whose p and k differ by no more than this share are expected to give the same. */
const ALIKE = 1 / 1024;

/** Also ends each slice where a factor stops it. */
function recheckAll(
  unit: FactorUnit,
  sweep: Sweep,
  slices: SweepSlices,
  returned: SweepCandidates,
): { factors: SweepCandidates; witnessCount: number } {
  const form = formOf(unit);
  const factors = new SweepList();
  let [witnessCount, place, previousP, previousK] = [0, 0, 0, 0];
  for (let index = 0; index < returned.p.length; index++) {
    const p = returned.p[index] as number;
    const k = returned.k[index] as number;
    if (p < previousP || (p === previousP && k <= previousK)) throw refusal(form, p, k, "is repeated or out of order");
    previousP = p;
    previousK = k;
    while (place < slices.p.length && (slices.p[place] as number) < p) place++;
    const lastK = slices.lastK[place] as number;
    if (slices.p[place] !== p || k < (slices.firstK[place] as number) || k > lastK)
      throw refusal(form, p, k, "lies outside the unit");
    // Every prime factor of a divisor is 1 mod 2p, so a composite one has k > 2p.
    const verdict = k <= 2 * p && dividesInSweep(form, p, k) ? "factor" : recheck({ p: BigInt(p), k: BigInt(k) }, unit);
    if (!verdict) throw refusal(form, p, k, "is a false witness");
    if (verdict === "witness") witnessCount++;
    if (verdict !== "factor") continue;
    factors.push(p, k);
    slices.lastK[place] = Math.min(lastK, lastKAfterFactor(p, k, sweep.stopAfter));
  }
  return { factors: factors.finish(), witnessCount };
}

const refusal = ({ letter }: Form, p: number, k: number, fault: string): FalseResult =>
  new FalseResult(`k = ${k} of ${letter}${p} ${fault}`);

/** Refuses a result that lacks a known factor within its slices, and gives the factors that are not among those known. */
function newAmong(form: Form, factors: SweepCandidates, slices: SweepSlices, known: readonly Row[]): SweepCandidates {
  if (known.length === 0) return factors;
  const fresh = new SweepList();
  let [next, place] = [0, 0];
  const keepNext = (): void => fresh.push(factors.p[next] as number, factors.k[next++] as number);
  for (const [exponent, q] of known) {
    const p = Number(exponent);
    const k = (Number(q) - 1) / (2 * p);
    while (place < slices.p.length && (slices.p[place] as number) < p) place++;
    if (slices.p[place] !== p || k < (slices.firstK[place] as number) || k > (slices.lastK[place] as number)) continue;
    while ((factors.p[next] as number) < p || (factors.p[next] === p && (factors.k[next] as number) < k)) keepNext();
    if (factors.p[next] !== p || factors.k[next++] !== k)
      throw new FalseResult(`the known factor ${q} of ${form.letter}${p} is missing`);
  }
  while (next < factors.p.length) keepNext();
  return fresh.finish();
}

/**
 * Calls `add` with some of the slices, each with the number that it stands for: its neighbours of the same class of p.
 * It is the last of them, which has the largest p and the fewest k, so that what is expected errs on the low side.
 */
function forEachAlike({ p, firstK, lastK }: SweepSlices, add: (index: number, count: number) => void): void {
  const [counts, latest] = [new Uint32Array(PERIOD), new Uint32Array(PERIOD)];
  const flush = (): void => {
    for (let residue = 0; residue < PERIOD; residue++)
      if (counts[residue]) add(latest[residue] as number, counts[residue] as number);
    counts.fill(0);
  };
  let [endP, leastFirst, leastLength] = [0, 0, 0];
  for (let index = 0; index < p.length; index++) {
    const exponent = p[index] as number;
    const first = firstK[index] as number;
    const length = (lastK[index] as number) - first + 1;
    if (length <= 0) continue;
    if (exponent > endP || first < leastFirst || length < leastLength || length * (1 - 2 * ALIKE) > leastLength) {
      flush();
      [endP, leastFirst, leastLength] = [exponent * (1 + ALIKE), first * (1 - ALIKE), length * (1 - ALIKE)];
    }
    const residue = exponent - PERIOD * Math.floor(exponent / PERIOD);
    (counts[residue] as number)++;
    latest[residue] = index;
  }
  flush();
}

/** `asked` is the last k of each slice before any stop. */
function totalsOf(
  unit: FactorUnit,
  slices: SweepSlices,
  asked: Float64Array,
): { work: number; expected: number; expectation: Expectation } {
  const { p, firstK, lastK } = slices;
  const expectation = new Expectation(unit.witnessBits, formOf(unit));
  let [work, expected] = [0, 0];
  const add = (index: number, count: number): void => {
    const slice = {
      p: BigInt(p[index] as number),
      firstK: BigInt(firstK[index] as number),
      lastK: BigInt(lastK[index] as number),
    };
    expectation.add(slice, count);
    expected += count * expectedFactors(slice.p, { from: slice.firstK, to: slice.lastK });
  };
  // A slice that a stop has cut short is like no other.
  const uncut = lastK.slice();
  for (let index = 0; index < p.length; index++) {
    const length = (lastK[index] as number) - (firstK[index] as number) + 1;
    if (length <= 0) continue;
    work += length;
    if (lastK[index] === asked[index]) continue;
    add(index, 1);
    uncut[index] = 0;
  }
  forEachAlike({ p, firstK, lastK: uncut }, add);
  return { work, expected, expectation };
}

export async function verifySweep(unit: FactorUnit, text: string, known: KnownFactors = () => []): Promise<Verified> {
  const [sweep, returned, form] = [sweepOf(unit), readSweepResult(text), formOf(unit)];
  if (!sweep) return verifyFactors(unit, candidatesOfSweep(returned), known);
  const slices = sweepSlicesOf(sweep);
  const asked = slices.lastK.slice();
  const { factors, witnessCount } = recheckAll(unit, sweep, slices, returned);
  const { work, expected, expectation } = totalsOf(unit, slices, asked);
  if (work <= RECOMPUTED_K) return verifyFactors(unit, candidatesOfSweep(returned), known);

  for (const factor of knownFactorsOf(form)) {
    if (factor[0] >= sweep.from && factor[0] <= sweep.to) newAmong(form, factors, slices, [factor]);
  }
  const fresh = newAmong(form, factors, slices, known({ from: BigInt(sweep.from), to: BigInt(sweep.to) }));
  return {
    rows: [],
    factors: [],
    swept: { factors, fresh, stopAfter: sweep.stopAfter },
    work: BigInt(work),
    // Every k below 2^62 earns the same.
    credit: BigInt(work) * creditOfSlice({ p: BigInt(sweep.from), firstK: 1n, lastK: 1n }),
    expectedFactors: expected,
    witnesses: expectation.witnesses(witnessCount),
    factorCount: expectation.factors(factors.p.length),
  };
}
