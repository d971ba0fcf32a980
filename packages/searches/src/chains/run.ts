/** A long run of squarings, done a step at a time. It holds its last two residues, so a damaged one costs one step. */
import { residueBytesOf } from "@mfleet/math";
import { MAX_RESIDUES_A_STEP, type ResidueId } from "@mfleet/protocol";
import { squaringCost, stepOverhead } from "./costs.ts";

/** A residue, and the squarings that led to it. */
export interface Mark {
  readonly at: number;
  readonly residue: ResidueId;
}

/** In order. */
export type Run = readonly Mark[];

export const doneOf = (run: Run): number => run.at(-1)?.at ?? 0;

export const advanced = (run: Run, squarings: number, residue: ResidueId): Run => [
  ...run.slice(-1),
  { at: doneOf(run) + squarings, residue },
];

export const without = (run: Run, lost: ResidueId): Run => run.filter(({ residue }) => residue !== lost);

/** Fewer would be mostly their check. */
const LEAST_SQUARINGS = 16;
/** A step may be this much longer than was asked, to spare a short one after it. */
const STRETCH = 1.5;

/** How many of the squarings that are left make a step of about `cost`. */
export function squaringsFor(p: number, cost: number, left: number): number {
  const wanted = Math.max(LEAST_SQUARINGS, Math.floor(cost / squaringCost(p)));
  return left <= STRETCH * wanted ? left : wanted;
}

export const costOfSquarings = (p: number, squarings: number): number => stepOverhead(p) + squarings * squaringCost(p);

/** A worker holds a step's residues in memory. */
const MOST_STEP_BYTES = 2 ** 27;

export const mostResiduesAStep = (p: number): number =>
  Math.max(2, Math.min(MAX_RESIDUES_A_STEP, Math.floor(MOST_STEP_BYTES / residueBytesOf(p))));
