import { creditOfSlice } from "@mfleet/gimps/credit";
import {
  type Candidate,
  classify,
  divides,
  divisorOf,
  fitsMod8,
  formOf,
  isHit,
  isPrime,
  knownFactorsOf,
  powMod,
  residueOf,
  type Slice,
} from "@mfleet/math";
import type { Row } from "../findings.ts";
import { FalseResult, type KnownFactors, type Verified } from "../kind.ts";
import { pacer } from "../pacer.ts";
import { contains, only } from "../ranges.ts";
import { kRangeOf, lowerStops } from "./depth.ts";
import { exponentsOfUnit } from "./selected.ts";
import { sift } from "./sift.ts";
import { expectedFactors } from "./size.ts";
import { type FactorUnit, slicesOf } from "./unit.ts";
import { Expectation } from "./witness-model.ts";

/** A unit of up to this many k has too few primes to be judged by a count, and is computed again here in milliseconds. */
export const RECOMPUTED_K = 16_384n;

/** A `stray` divides M(p) in a search of W(p). Its residue of 1 makes it a hit under every salt, so it is not counted. */
type Verdict = "factor" | "witness" | "stray";

/** The k that a worker returned, by exponent. */
type Returned = Map<bigint, Map<bigint, Verdict>>;

/** `classify`, with a cheaper test of primality for a witness, which is only ever counted. A factor gets the full one. */
export function recheck(candidate: Candidate, unit: FactorUnit): Verdict | undefined {
  const [{ witnessBits, salt }, form] = [unit, formOf(unit)];
  const { p, k } = candidate;
  const q = divisorOf(candidate);
  if (k === 0n || !fitsMod8(form, Number(q & 7n))) return undefined;
  const residue = residueOf(candidate, form);
  if (!isHit(q, residue, witnessBits, salt)) return undefined;
  // For a prime, residue^k = 1: by Euler's criterion for M(p), as 2 is a square, and by Fermat's theorem for W(p).
  if (residue !== 1n) return powMod(residue, k, q) === 1n ? "witness" : undefined;
  // Every prime factor of a divisor is 1 mod 2p, so a composite one has k > 2p.
  if (k > 2n * p && !isPrime(q)) return undefined;
  return form.orderOverP === 1n || divides(form, p, q) ? "factor" : "stray";
}

async function recheckAll(unit: FactorUnit, witnesses: readonly Candidate[]): Promise<[Returned, factors: Row[]]> {
  const { letter } = formOf(unit);
  const pace = pacer();
  const factors: Row[] = [];
  const returned: Returned = new Map();
  let previous: Candidate = { p: 1n, k: 0n };
  for (const witness of witnesses) {
    const { p, k } = witness;
    const inOrder = p > previous.p || (p === previous.p && k > previous.k);
    if (!inOrder) throw new FalseResult(`k = ${k} of ${letter}${p} is repeated or out of order`);
    const verdict = recheck(witness, unit);
    if (!verdict) throw new FalseResult(`k = ${k} of ${letter}${p} is a false witness`);
    if (verdict === "factor") factors.push([p, divisorOf(witness)]);
    if (p !== previous.p) returned.set(p, new Map());
    returned.get(p)?.set(k, verdict);
    previous = witness;
    const turn = pace();
    if (turn) await turn;
  }
  return [returned, factors];
}

async function requireKnownFactors(
  unit: FactorUnit,
  stops: ReadonlyMap<bigint, bigint>,
  returned: Returned,
  known: KnownFactors,
): Promise<void> {
  const [form, pace, exponentsOf] = [formOf(unit), pacer(), exponentsOfUnit(unit)];
  for (const region of unit.regions) {
    for (const [p, q] of [...known(region), ...knownFactorsOf(form).filter(([p]) => contains(region, p))]) {
      const k = q / (2n * p);
      if (returned.get(p)?.has(k) || !contains(kRangeOf(region.depth, p, stops.get(p)), k)) continue;
      const [isInUnit] = exponentsOf(only(p));
      if (isInUnit) throw new FalseResult(`the known factor ${q} of ${form.letter}${p} is missing`);
    }
    await pace();
  }
}

async function requireEveryWitness(unit: FactorUnit, slices: readonly Slice[], returned: Returned): Promise<void> {
  const [form, pace] = [formOf(unit), pacer()];
  for (const slice of slices) {
    for (const { p, k } of sift(slice, form)) {
      const missed = !returned.get(p)?.has(k) && classify({ p, k }, unit.witnessBits, unit.salt, form);
      if (missed) throw new FalseResult(`the ${missed} ${divisorOf({ p, k })} of ${form.letter}${p} is missing`);
      const turn = pace();
      if (turn) await turn;
    }
  }
}

export async function verifyFactors(
  unit: FactorUnit,
  witnesses: readonly Candidate[],
  known: KnownFactors = () => [],
): Promise<Verified> {
  const [returned, factors] = await recheckAll(unit, witnesses);
  const pace = pacer();
  const stops = new Map(unit.stops);
  const moved = lowerStops(stops, factors, unit.stopAfter);
  const total = { work: 0n, credit: 0n, expectedFactors: 0 };
  const expectation = new Expectation(unit.witnessBits, formOf(unit));
  const inside = { factor: 0, witness: 0, stray: 0 };
  const slices: Slice[] = [];
  for (const slice of slicesOf(unit, stops)) {
    const { p, firstK, lastK } = slice;
    slices.push(slice);
    total.work += lastK - firstK + 1n;
    total.credit += creditOfSlice(slice);
    total.expectedFactors += expectedFactors(p, { from: firstK, to: lastK });
    expectation.add(slice);
    for (const [k, verdict] of returned.get(p) ?? []) if (k >= firstK && k <= lastK) inside[verdict]++;
    const turn = pace();
    if (turn) await turn;
  }
  const outside = witnesses.length - inside.factor - inside.witness - inside.stray;
  if (outside > 0) throw new FalseResult(`${outside} witnesses lie outside the unit`);
  await requireKnownFactors(unit, stops, returned, known);
  const counts = { witnesses: expectation.witnesses(inside.witness), factorCount: expectation.factors(inside.factor) };
  const isRecomputed = total.work <= RECOMPUTED_K;
  if (isRecomputed) await requireEveryWitness(unit, slices, returned);
  const singles = new Set(unit.regions.flatMap(({ from, to }) => (from === to ? from : [])));
  const workedStops = [...stops].filter(([p]) => singles.has(p));
  return { ...total, rows: factors, factors, stops: moved, workedStops, ...counts, isRecomputed };
}
