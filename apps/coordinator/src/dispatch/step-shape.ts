/** A step cannot be shared out as a range of k can, and its residues have to travel. Both shape a unit of steps. */
import { residueBytesOf } from "@mfleet/math";
import { type Heartbeat, LEAST_THREADED_EXPONENT, StepsUnit } from "@mfleet/protocol";
import { type Kind, leastCostOf, type Region } from "@mfleet/searches";
import type { Member } from "./member.ts";

/**
 * A worker computes two units at once, and a procedure may stretch a step threefold to finish a short test. So a worker's
 * death costs a chain nine minutes at the very most, and three as a rule.
 */
const LONGEST_STEP_MS = 90_000;
/** Steps last so long that a residue from each needs no more than this of a worker's link. */
const BYTES_A_MS = 100;

/** How long a step should last, where that is longer than a unit. */
export const stepMsOf = (p: bigint): number => Math.min(LONGEST_STEP_MS, residueBytesOf(Number(p)) / BYTES_A_MS);

/** How many times as long as a unit of trial factoring a step lasts. */
export const stretchOf = (p: bigint, unitMs: number): number =>
  Math.min(LONGEST_STEP_MS, Math.max(unitMs, stepMsOf(p))) / unitMs;

/** A slow CPU takes so long for each unit of cost. */
const SLOW_MS_A_COST = 3e-6;

/** How long a unit of steps may last whatever its worker's rate: some steps cannot be cut to fit that. */
export function allowanceMsOf({ unit }: { readonly unit: string }): number {
  const { steps } = StepsUnit.parse(JSON.parse(unit));
  const leastMs = steps.reduce((sum, step) => sum + leastCostOf(step) * SLOW_MS_A_COST, 0);
  return stepMsOf(BigInt(steps[0]?.p ?? 0)) + leastMs;
}

/** How many steps of that size a worker computes side by side. */
export const widthOf = (heartbeat: Heartbeat | undefined, p: bigint): number =>
  p < LEAST_THREADED_EXPONENT ? (heartbeat?.stepThreads ?? 1) : 1;

/** Cost a second at which a worker takes one chain forward. */
export const chainRateOf = (kind: Kind, worker: Member, p: bigint): number =>
  worker.likelyRate(kind) / widthOf(worker.heartbeat, p);

/** That of the fastest. However large the fleet, one test goes no faster. */
export const bestChainRateOf = (kind: Kind, takers: readonly Member[], p: bigint): number =>
  takers.reduce((best, worker) => Math.max(best, chainRateOf(kind, worker, p)), 0);

/** The cost that a worker would have done in a unit's time, had the unit a step for each of its threads. */
export function pacedCostOf(
  kind: Kind,
  heartbeat: Heartbeat | undefined,
  { cost, regions }: { readonly cost: number; readonly regions: readonly Region[] },
): number {
  const [first] = regions;
  return kind.chaining && first ? cost * Math.max(1, widthOf(heartbeat, first.from) / regions.length) : cost;
}
