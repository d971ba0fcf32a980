/** The state of a PRP test's chain. Each worker that had a hand in a stage is noted, so that a fault finds its author. */
import type { Claim, ResidueId } from "@mfleet/protocol";
import type { Run } from "../run.ts";
import { type Folding, NOT_FOLDED } from "./folding.ts";
import type { Squaring } from "./points.ts";

type Workers = readonly number[];

/** The squarings by which a claim is verified. They begin with the residue that came with it. */
export interface Verification {
  readonly claim: Claim;
  readonly start: ResidueId;
  readonly run: Run;
  readonly verifiers: Workers;
}

/** A proof that was refused, or did not verify. Its folds, its reduction or its verification may have been wrong. */
export interface Mismatch {
  readonly proof: readonly ResidueId[];
  readonly folders: Workers;
  readonly verifiers: Workers;
}

/** Lucas-Lehmer on a probable prime. */
export interface Confirmation {
  readonly claim: Claim;
  readonly run: Run;
  readonly workers: Workers;
  readonly failures: number;
}

export interface PrpState extends Squaring {
  /** Those that the number is divided by. */
  readonly factors: readonly string[];
  /** The proof was made elsewhere, so it cannot be made again. */
  readonly isGiven: boolean;
  /** Such a proof has failed its search, and its residues are given up. They are back if its file is sent again. */
  readonly isGivenUp?: boolean | undefined;
  readonly folding: Folding;
  readonly squarers: Workers;
  readonly folders: Workers;
  readonly verification?: Verification | undefined;
  readonly mismatches?: readonly Mismatch[] | undefined;
  readonly confirmation?: Confirmation | undefined;
  /** The authors of earlier tries that came to nothing, and how many there were. */
  readonly doubted: Workers;
  readonly restarts: number;
  readonly faults: number;
  readonly length: number;
}

export const beginPrp = (p: number, power: number, factors: readonly string[] = []): PrpState => ({
  ...{ p, power, factors, isGiven: false, held: {}, folding: NOT_FOLDED },
  ...{ squarers: [], folders: [], doubted: [], restarts: 0, faults: 0, length: 0 },
});

export const beginWithProof = (p: number, proof: readonly ResidueId[], factors: readonly string[]): PrpState => ({
  ...beginPrp(p, proof.length - 1, factors),
  isGiven: true,
  folding: { ...NOT_FOLDED, proof },
});

export const hasWholeProof = ({ folding, power }: PrpState): boolean => folding.proof.length > power;

/** The earlier failure of the very proof that it now has, if there was one. */
export const ownMismatchOf = ({ mismatches, folding }: PrpState): Mismatch | undefined =>
  mismatches?.find(({ proof }) => `${proof}` === `${folding.proof}`);

/** The latest comes last. */
export const withWorker = (workers: Workers, worker: number | undefined): Workers =>
  worker === undefined ? workers : [...workers.filter((other) => other !== worker), worker];

export const proversOf = ({ squarers, folders }: PrpState): Workers => folders.reduce(withWorker, squarers);
