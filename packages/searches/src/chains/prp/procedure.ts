/**
 * A PRP test as a chain: p squarings, the folds of its proof, the coordinator's reduction of that proof, the squarings
 * that verify it, and for a probable prime Lucas-Lehmer. A verifier gets squarings like any others, and never the answer.
 */
import type { ResidueId, Step } from "@mfleet/protocol";
import { squaringCost } from "../costs.ts";
import type { Advance, Finished, Planned, Procedure, Stage } from "../procedure.ts";
import { advanced, costOfSquarings, doneOf, mostResiduesAStep, squaringsFor, without } from "../run.ts";
import { begunFolding, foldedIn, joinsLeftOf, NOT_FOLDED, nextFold, PRODUCTS_A_JOIN } from "./folding.ts";
import { heldAfter, nextSquarings, squaringsLeftOf } from "./points.ts";
import { mostResiduesOfTest, verificationCost } from "./size.ts";
import { hasWholeProof, ownMismatchOf, type PrpState, proversOf, withWorker } from "./state.ts";
import { confirmed, givenUp, mismatched, verified } from "./verdicts.ts";

/** A short test is one step, which sends only its proof, if that is at most so many times as long as was asked. */
const WHOLE_TEST_STRETCH = 3;

const sumOf = (runs: readonly number[]): number => runs.reduce((sum, run) => sum + run, 0);

/** A liar among them could spoil the next try too, in either part. */
const handsInMismatches = ({ mismatches = [] }: PrpState): number[] =>
  mismatches.flatMap(({ folders, verifiers }) => [...verifiers, ...folders]);

function nextOfProof(state: PrpState, cost: number): Planned {
  const { p, power, doubted: avoid } = state;
  const wholeCost = costOfSquarings(p, p + 2 ** power * PRODUCTS_A_JOIN);
  const isShort = wholeCost <= WHOLE_TEST_STRETCH * cost && 2 ** power <= mostResiduesAStep(p);
  if (isShort && Object.keys(state.held).length === 0)
    return { step: { op: "test", p, power }, cost: wholeCost, avoid };
  const step = nextSquarings(state, cost);
  if (step) return { step, cost: costOfSquarings(p, sumOf(step.runs)), avoid };
  return { ...nextFold(state, state.folding, cost), avoid: [...avoid, ...handsInMismatches(state)] };
}

function next(state: PrpState, inHand: readonly Step[], cost: number): Planned | undefined {
  if (inHand.length > 0) return undefined;
  const { p, verification, confirmation } = state;
  if (confirmation) {
    const squarings = squaringsFor(p, cost, p - 2 - doneOf(confirmation.run));
    const step: Step = { op: "lucas", p, start: confirmation.run.at(-1)?.residue, squarings };
    return { step, cost: costOfSquarings(p, squarings), avoid: [...proversOf(state), ...state.doubted] };
  }
  if (verification) {
    const { claim, start, run } = verification;
    const squarings = squaringsFor(p, cost, claim.squarings - doneOf(run));
    const step: Step = { op: "square", p, start: run.at(-1)?.residue ?? start, runs: [squarings] };
    const avoid = [...handsInMismatches(state), ...proversOf(state), ...(ownMismatchOf(state)?.verifiers ?? [])];
    return { step, cost: costOfSquarings(p, squarings), avoid };
  }
  if (!hasWholeProof(state)) return nextOfProof(state, cost);
  const step: Step = { op: "reduce", p, proof: [...state.folding.proof], factors: [...state.factors] };
  return { step, cost: 0, isOwn: true };
}

function acceptSquarings(state: PrpState, runs: readonly number[], { outcome, worker }: Finished): Advance<PrpState> {
  const { residues } = outcome;
  if (!state.verification) {
    const squared = { ...state, held: heldAfter(state, runs, residues), squarers: withWorker(state.squarers, worker) };
    const folding = squaringsLeftOf(squared) === 0 ? begunFolding(squared) : NOT_FOLDED;
    return { state: { ...squared, folding, length: outcome.length } };
  }
  const { claim, run, verifiers } = state.verification;
  const verification = {
    ...state.verification,
    run: advanced(run, sumOf(runs), residues[0] as ResidueId),
    verifiers: withWorker(verifiers, worker),
  };
  if (doneOf(verification.run) < claim.squarings) return { state: { ...state, verification } };
  if (residues[0] === claim.expected) return verified(state, verification);
  return mismatched(state, verification.verifiers, "it does not verify");
}

function accept(before: PrpState, finished: Finished): Advance<PrpState> {
  const { step, outcome, worker } = finished;
  const state = { ...before, faults: before.faults + outcome.faults, isGivenUp: undefined };
  const residue = outcome.residues[0] as ResidueId;
  switch (step.op) {
    case "test": {
      const folding = { ...NOT_FOLDED, proof: outcome.residues };
      return { state: { ...state, folding, squarers: withWorker([], worker), folders: [], length: outcome.length } };
    }
    case "square":
      return acceptSquarings(state, step.runs, finished);
    case "hash":
      return { state: { ...state, folding: { ...state.folding, challenges: outcome.challenges ?? [] } } };
    case "fold": {
      const folding = foldedIn(state.folding, step.residues.length, residue);
      return { state: { ...state, folding, folders: withWorker(state.folders, worker) } };
    }
    case "reduce": {
      const { claim, refusal = "it gives no claim" } = outcome;
      if (!claim) return mismatched(state, [], refusal);
      return { state: { ...state, verification: { claim, start: residue, run: [], verifiers: [] } } };
    }
    case "lucas": {
      if (!state.confirmation) break;
      const { run, workers } = state.confirmation;
      const confirmation = {
        ...state.confirmation,
        run: advanced(run, step.squarings, residue),
        workers: withWorker(workers, worker),
      };
      if (doneOf(confirmation.run) < state.p - 2) return { state: { ...state, confirmation } };
      return confirmed(state, confirmation, outcome.isZero === true);
    }
  }
  return { state: before };
}

function lose(state: PrpState, lost: ResidueId): Advance<PrpState> {
  const { p, folding, verification, confirmation } = state;
  if (confirmation)
    return { state: { ...state, confirmation: { ...confirmation, run: without(confirmation.run, lost) } } };
  if (verification) {
    const left = verification.start === lost ? undefined : { ...verification, run: without(verification.run, lost) };
    return { state: { ...state, verification: left } };
  }
  if (state.isGiven) return givenUp(state, `the proof of M${p} is no longer on the disk: send its file again`);
  const held = Object.fromEntries(Object.entries(state.held).filter(([, residue]) => residue !== lost));
  const isAmongFolds = folding.proof.includes(lost) || folding.subtrees.some(({ residue }) => residue === lost);
  if (squaringsLeftOf({ ...state, held }) > 0) return { state: { ...state, held, folding: NOT_FOLDED } };
  return { state: { ...state, held, folding: isAmongFolds ? begunFolding(state) : folding } };
}

function residuesOf({ held, folding, verification, confirmation, isGivenUp }: PrpState): ResidueId[] {
  if (isGivenUp) return [];
  const marks = [...folding.subtrees, ...(verification?.run ?? []), ...(confirmation?.run ?? [])];
  return [
    ...Object.values(held),
    ...folding.proof,
    ...marks.map(({ residue }) => residue),
    ...(verification ? [verification.start] : []),
  ];
}

function mostResiduesOf(state: PrpState): number {
  if (state.isGivenUp) return 0;
  return hasWholeProof(state) ? residuesOf(state).length + 3 : mostResiduesOfTest(state.power);
}

function costLeft(state: PrpState): number {
  const { p, power, verification, confirmation } = state;
  if (confirmation) return costOfSquarings(p, p - 2 - doneOf(confirmation.run));
  if (verification) return costOfSquarings(p, verification.claim.squarings - doneOf(verification.run));
  const proving = hasWholeProof(state)
    ? 0
    : squaringsLeftOf(state) + joinsLeftOf(power, state.folding) * PRODUCTS_A_JOIN;
  return proving * squaringCost(p) + verificationCost(p, power);
}

function stageOf(state: PrpState): Stage {
  const { p, power, verification, confirmation } = state;
  if (confirmation) return { name: "Lucas-Lehmer", share: doneOf(confirmation.run) / (p - 2) };
  if (verification) return { name: "verifying", share: doneOf(verification.run) / verification.claim.squarings };
  if (hasWholeProof(state)) return { name: "verifying", share: 0 };
  const left = squaringsLeftOf(state);
  if (left > 0) return { name: "PRP test", share: Math.max(0, 1 - left / p) };
  return { name: "proving", share: 1 - joinsLeftOf(power, state.folding) / 2 ** power };
}

export const prpProcedure: Procedure<PrpState> = {
  next,
  accept,
  lose,
  // The proof answers for every worker.
  distrust: (state) => state,
  residuesOf,
  mostResiduesOf,
  costLeft,
  stageOf,
};
