/** A sweep is handed to an engine's thread as a range, and comes back as its result's text. No other thread visits it. */
import {
  byExponentThenK,
  dividesInSweep,
  formOf,
  isPrimeInSweep,
  lastKAfterFactor,
  type Sweep,
  type SweepCandidates,
  SweepList,
  type SweepSlices,
  slicesOfSweep,
  sweepSlicesOf,
} from "@mfleet/math";
import type { Backend, Checkpoint, WitnessTarget } from "../backend.ts";

export interface SweepTask extends WitnessTarget {
  readonly sweep: Sweep;
}

type Sweeper = Pick<Backend, "findHits" | "findSweepHits">;

async function sweepHitsOn(
  backend: Sweeper,
  slices: SweepSlices,
  target: WitnessTarget,
  checkpoint: Checkpoint,
): Promise<SweepCandidates> {
  const quick = await backend.findSweepHits?.(slices, target, checkpoint);
  if (quick) return quick;
  const list = new SweepList();
  const hits = await backend.findHits({ ...target, slices: slicesOfSweep(slices) }, checkpoint);
  for (const { p, k } of hits.sort(byExponentThenK)) list.push(Number(p), Number(k));
  return list.finish();
}

/** The prime hits up to each exponent's stop. As in `keepWitnesses`, a false one is left for the coordinator to see. */
export async function sweepOn(
  backend: Sweeper,
  { sweep, ...target }: SweepTask,
  checkpoint: Checkpoint,
): Promise<string> {
  const hits = await sweepHitsOn(backend, sweepSlicesOf(sweep), target, checkpoint);
  const form = formOf(target);
  const parts: string[] = [];
  let [stopped, lastK] = [0, 0];
  for (let index = 0; index < hits.p.length; index++) {
    const p = hits.p[index] as number;
    const k = hits.k[index] as number;
    if ((p === stopped && k > lastK) || !isPrimeInSweep(p, k)) continue;
    parts.push(`${p},${k} `);
    // A hit is in the result before anything asks whether it is a factor, so a wrong stop cannot drop its own factor.
    if (sweep.stopAfter === "never" || p === stopped || !dividesInSweep(form, p, k)) continue;
    stopped = p;
    lastK = lastKAfterFactor(p, k, sweep.stopAfter);
  }
  return parts.join("");
}
