/**
 * A *chain* is the long work of one search on one exponent, such as a primality test. The ledger keeps its state as
 * JSON. Its *procedure* is pure: it says which step comes next, and what state an outcome leads to.
 */
import type { Pminus1Run, ProvedTest, ResidueId, Step, StepDone, StepOutcome } from "@mfleet/protocol";
import type { Findings } from "../findings.ts";

export interface Chain<State = unknown> {
  readonly p: number;
  readonly state: State;
  /** The steps that workers have now. */
  readonly inHand: readonly { readonly step: Step; readonly cost: number }[];
}

export const stepsInHand = ({ inHand }: Chain): Step[] => inHand.map(({ step }) => step);

export interface Answered {
  readonly step: Step;
  readonly outcome: StepOutcome;
}

/** Times that its check failed. A step that lacked a residue computed nothing. */
export const faultsOf = ({ outcome }: Answered): number => (outcome.type === "missing" ? 0 : outcome.faults);

export interface Planned {
  readonly step: Step;
  /** As `Size` counts it. */
  readonly cost: number;
  /** The coordinator computes it, as it is trusted to no worker. */
  readonly isOwn?: boolean;
  /** Workers that take it only if there is no other. The last is the least wanted. */
  readonly avoid?: readonly number[];
}

export interface Finished {
  readonly step: Step;
  /** It has as many residues as the step gives, and all are on disk. Any factors in it are verified. */
  readonly outcome: StepDone;
  /** None for the coordinator. */
  readonly worker: number | undefined;
}

/** Some work has turned out wrong. */
export interface Blame {
  /** All that had a hand in it, of whom any one may have spoilt it. */
  readonly workers: readonly number[];
  /** Follows "it". */
  readonly reason: string;
  /** It was no slip of work that has no check, so its author is quarantined at once. Otherwise it counts as one fault. */
  readonly isGrave?: boolean;
}

/** What a chain leaves in the ledger for good, also once its search is deleted. */
export type Conclusion = ({ readonly type: "test" } & ProvedTest) | ({ readonly type: "pminus1" } & Pminus1Run);

export interface Concluded {
  readonly conclusion: Conclusion;
  /** Kept with it: a proof, until its search is deleted. */
  readonly residues: readonly ResidueId[];
}

export interface Advance<State> {
  /** None once the chain has ended. */
  readonly state: State | undefined;
  readonly findings?: Findings;
  readonly concluded?: Concluded;
  readonly blames?: readonly Blame[];
  /** A probable prime has been found, or confirmed. */
  readonly news?: "probable-prime" | "prime";
  /** Fails the search, for this reason. If it is resumed, the chain goes on from `state`. */
  readonly failure?: string;
}

/** Where a chain stands, for people. */
export interface Stage {
  /** Such as "PRP test". */
  readonly name: string;
  /** Of this stage, from 0 to 1. */
  readonly share: number;
}

export interface Procedure<State = unknown> {
  /**
   * A step of about `cost`, or none while the steps `inHand` must end first. With none in hand there is always one.
   * Whether there is one, whose it is and whom it avoids must not depend on `cost`.
   */
  next(state: State, inHand: readonly Step[], cost: number): Planned | undefined;
  /** Where several steps were in hand, the state may have fallen back since this one was planned. */
  accept(state: State, finished: Finished): Advance<State>;
  /** Falls back from a residue that is gone or damaged. */
  lose(state: State, residue: ResidueId): Advance<State>;
  /** Drops what rests on the word of a worker that is now in quarantine. Gives the same object if nothing does. */
  distrust(state: State, worker: number): State;
  /** All that it may still need. The others are deleted. */
  residuesOf(state: State): ResidueId[];
  /** The most residues that it will hold at once from now on. */
  mostResiduesOf(state: State): number;
  /** With the steps in hand. */
  costLeft(state: State): number;
  stageOf(state: State): Stage;
}
