/**
 * The making of a proof from the residues at its points, a step at a time. The middle of a level is the root of a binary
 * tree over that level's points. Whole subtrees are folded from the left, and two of one height are then joined.
 */
import { proofPointsOf } from "@mfleet/math";
import type { ResidueId, Step } from "@mfleet/protocol";
import { squaringCost, stepOverhead } from "../costs.ts";
import type { Planned } from "../procedure.ts";
import { mostResiduesAStep } from "../run.ts";
import type { Squaring } from "./points.ts";

/** A power of 64 bits and a product. */
export const PRODUCTS_A_JOIN = 90;

export interface Folding {
  /** B, then the middles so far. */
  readonly proof: readonly ResidueId[];
  /** One for each of those middles, once the coordinator has hashed them. */
  readonly challenges: readonly string[];
  /** The roots of the subtrees that are done of the next middle. */
  readonly subtrees: readonly { readonly residue: ResidueId; readonly height: number }[];
}

export const NOT_FOLDED: Folding = { proof: [], challenges: [], subtrees: [] };

const residuesAt = ({ held }: Squaring, points: readonly number[]): ResidueId[] =>
  points.map((at) => held[at] as ResidueId);

/** B and the first middle are points themselves. */
export const begunFolding = (squaring: Squaring): Folding => ({
  ...NOT_FOLDED,
  proof: residuesAt(squaring, [squaring.p, ...proofPointsOf(squaring.p, squaring.power, 0)]),
});

const pointsDoneOf = ({ subtrees }: Folding): number => subtrees.reduce((sum, { height }) => sum + 2 ** height, 0);

export const joinsLeftOf = (power: number, folding: Folding): number =>
  Math.max(0, 2 ** power - 2 ** Math.max(0, folding.proof.length - 1) - pointsDoneOf(folding));

function twinsOf({ subtrees }: Folding): Folding["subtrees"] | undefined {
  const [left, right] = subtrees.slice(-2);
  return left && right?.height === left.height ? [left, right] : undefined;
}

export function nextFold(squaring: Squaring, folding: Folding, cost: number): Planned {
  const { p, power } = squaring;
  const { proof, challenges } = folding;
  const level = proof.length - 1;
  if (challenges.length < level) return { step: { op: "hash", p, proof: [...proof] }, cost: 0, isOwn: true };

  const joinCost = PRODUCTS_A_JOIN * squaringCost(p);
  const fold = (residues: ResidueId[], fromHeight: number): Planned => {
    const used = challenges.slice(level - fromHeight - Math.log2(residues.length), level - fromHeight);
    const step: Step = { op: "fold", p, residues, challenges: used };
    return { step, cost: stepOverhead(p) + (residues.length - 1) * joinCost };
  };
  const twins = twinsOf(folding);
  if (twins) {
    const residues = twins.map(({ residue }) => residue);
    return fold(residues, twins[0]?.height ?? 0);
  }
  const done = pointsDoneOf(folding);
  const affordable = Math.floor(Math.log2(Math.max(2, Math.min(cost / joinCost, mostResiduesAStep(p)))));
  const height = Math.min(affordable, folding.subtrees.at(-1)?.height ?? level);
  return fold(residuesAt(squaring, proofPointsOf(p, power, level).slice(done, done + 2 ** height)), 0);
}

/** With the residue that a fold of so many gave. */
export function foldedIn(folding: Folding, count: number, residue: ResidueId): Folding {
  const twins = twinsOf(folding);
  const height = (twins?.[0]?.height ?? 0) + Math.log2(count);
  if (height === folding.proof.length - 1) return { ...folding, proof: [...folding.proof, residue], subtrees: [] };
  return { ...folding, subtrees: [...(twins ? folding.subtrees.slice(0, -2) : folding.subtrees), { residue, height }] };
}
