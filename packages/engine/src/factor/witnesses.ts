import { byExponentThenK, type Candidate, isPrimeCandidate } from "@mfleet/math";
import type { Backend, Checkpoint, FactorTask } from "../backend.ts";

/**
 * The prime hits, in order. Their residues are not held against them here: a false witness must reach the
 * coordinator, which is how a faulty card is caught.
 */
export const keepWitnesses = (hits: Candidate[]): Candidate[] => hits.filter(isPrimeCandidate).sort(byExponentThenK);

export async function witnessesOn(backend: Backend, task: FactorTask, checkpoint: Checkpoint): Promise<Candidate[]> {
  return keepWitnesses(await backend.findHits(task, checkpoint));
}
