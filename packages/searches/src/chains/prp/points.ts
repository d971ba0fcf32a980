/** The squarings of a PRP test. It keeps the residue at each point that its proof needs, and makes a lost one again. */
import { keptPointsOf } from "@mfleet/math";
import type { ResidueId, Step } from "@mfleet/protocol";
import { mostResiduesAStep, squaringsFor } from "../run.ts";

/** The residues that are held, by their number of squarings: at the points, and at the ends of the last two steps. */
export type Held = Readonly<Record<number, ResidueId>>;

export interface Squaring {
  readonly p: number;
  readonly power: number;
  readonly held: Held;
}

/** From a residue that is held, or from 0, through points that are all lacking. */
interface Gap {
  readonly from: number;
  readonly points: readonly number[];
}

function gapsOf({ p, power, held }: Squaring): Gap[] {
  const gaps: { from: number; points: number[] }[] = [];
  const all = new Set([...keptPointsOf(p, power), ...Object.keys(held).map(Number)]);
  let from = 0;
  for (const at of [...all].sort((a, b) => a - b)) {
    if (at in held) from = at;
    else if (gaps.at(-1)?.from === from) gaps.at(-1)?.points.push(at);
    else gaps.push({ from, points: [at] });
  }
  return gaps;
}

const lengthOf = ({ from, points }: Gap): number => (points.at(-1) ?? from) - from;

export const squaringsLeftOf = (squaring: Squaring): number =>
  gapsOf(squaring).reduce((sum, gap) => sum + lengthOf(gap), 0);

/** None once every point is held. */
export function nextSquarings(squaring: Squaring, cost: number): Extract<Step, { op: "square" }> | undefined {
  const [gap] = gapsOf(squaring);
  if (!gap) return undefined;
  const { p, held } = squaring;
  const end = gap.from + squaringsFor(p, cost, lengthOf(gap));
  const stops = [...gap.points.filter((at) => at < end), end].slice(0, mostResiduesAStep(p));
  const runs = stops.map((at, index) => at - (stops[index - 1] ?? gap.from));
  return { op: "square", p, start: held[gap.from], runs };
}

/** With the residues that the step from `nextSquarings` gave. */
export function heldAfter(squaring: Squaring, runs: readonly number[], residues: readonly ResidueId[]): Held {
  const from = gapsOf(squaring)[0]?.from ?? 0;
  const wanted = new Set([...keptPointsOf(squaring.p, squaring.power), from]);
  const held = Object.fromEntries(Object.entries(squaring.held).filter(([at]) => wanted.has(Number(at))));
  let at = from;
  for (const [index, residue] of residues.entries()) {
    at += runs[index] ?? 0;
    held[at] = residue;
  }
  return held;
}
