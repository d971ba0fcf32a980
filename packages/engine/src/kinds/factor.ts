import { byExponentThenK, type Candidate, divisorOf, formOf, isFactor, max, min } from "@mfleet/math";
import { type FactorResult, type FactorUnit, lowerStops, slicesOf, sweepOf } from "@mfleet/searches";
import { findSweepWitnesses, findWitnesses } from "../factor/find-witnesses.ts";
import type { Engine } from "../threads/engine.ts";

/** Up to here, setting an exponent up a second time would cost more than stopping early saves. */
const FIRST_STAGE_K = 1n << 18n;

export async function computeFactors(unit: FactorUnit, engine: Engine, signal: AbortSignal): Promise<FactorResult> {
  const { witnessBits, salt, form, stopAfter } = unit;
  const sweep = sweepOf(unit);
  if (sweep) return findSweepWitnesses(engine, { sweep, witnessBits, salt, form }, signal);
  const stops = new Map(unit.stops);
  const slices = [...slicesOf(unit, stops)];
  if (slices.length === 0) return [];
  if (stopAfter === "never") return findWitnesses(engine, { slices, witnessBits, salt, form }, signal);

  // Stages that grow fourfold, each without the exponents that an earlier one has settled.
  const wantedUpTo = (p: bigint, k: bigint): bigint => min(k, (stops.get(p) ?? divisorOf({ p, k })) / (2n * p));
  const witnesses: Candidate[] = [];
  for (let done = 0n, end = FIRST_STAGE_K; slices.some(({ lastK }) => lastK > done); done = end, end *= 4n) {
    const stage = slices
      .map(({ p, firstK, lastK }) => ({ p, firstK: max(firstK, done + 1n), lastK: wantedUpTo(p, min(lastK, end)) }))
      .filter(({ firstK, lastK }) => firstK <= lastK);
    if (stage.length === 0) continue;
    for (const witness of await findWitnesses(engine, { slices: stage, witnessBits, salt, form }, signal)) {
      const [{ p, k }, q] = [witness, divisorOf(witness)];
      if (wantedUpTo(p, k) < k) continue;
      witnesses.push(witness);
      // A hit is in the result before anything asks whether it is a factor, so a wrong stop cannot drop its own factor.
      if (isFactor(formOf(unit), p, q)) lowerStops(stops, [[p, q]], stopAfter);
    }
  }
  return witnesses.sort(byExponentThenK);
}
