/** The searches by which devices and settings are compared: the top of the tuned width for the customary exponent, and a sweep. */
import { lastKBelow } from "@mfleet/math";
import type { Backend, Checkpoint, FactorTask } from "../backend.ts";
import { TUNED_BITS } from "../gpu/settings.ts";
import { sweepOn } from "./sweeps.ts";

const EXPONENT = 66_362_159n;
/** A variant that drops one candidate in twenty is all but sure to lose one of so many. */
const WITNESSES = 200;
/** Any would do, but every device and setting must get the same. */
const SALT = 0x2_5c3b_9e17_a64d;

export function taskOf(k: number, witnessBits: number): FactorTask {
  const lastK = lastKBelow(EXPONENT, TUNED_BITS);
  return { slices: [{ p: EXPONENT, firstK: lastK - BigInt(k - 1), lastK }], witnessBits, salt: SALT };
}

/** One k in ln q gives a prime candidate. */
export const timedTaskOf = (k: number): FactorTask =>
  taskOf(k, Math.floor(Math.log2(k / (TUNED_BITS * Math.LN2) / WITNESSES)));

export async function timeMs(backend: Backend, task: FactorTask, checkpoint: Checkpoint): Promise<number> {
  const startMs = performance.now();
  await backend.findHits(task, checkpoint);
  return performance.now() - startMs;
}

/** How many k take `trialMs`, once the kernels are compiled. */
export async function calibrate(backend: Backend, trialMs: number, checkpoint: Checkpoint): Promise<number> {
  let k = 2 ** 20;
  await timeMs(backend, timedTaskOf(k), checkpoint);
  while ((await timeMs(backend, timedTaskOf(k), checkpoint)) < 0.7 * trialMs) k *= 2;
  return k;
}

/** In k a second. */
export async function measureRate(backend: Backend, trialMs: number, checkpoint: Checkpoint): Promise<number> {
  const k = await calibrate(backend, trialMs, checkpoint);
  return (1000 * k) / (await timeMs(backend, timedTaskOf(k), checkpoint));
}

export interface SweepTrial {
  /** For each exponent. */
  readonly k: number;
  readonly trialMs: number;
}

const SWEEP_FROM = 10 ** 8;
/** About that of the largest unit. */
const WIDEST_SWEEP = 2 ** 20;

/** In exponents a second, the host's part included. The sweep grows until it lasts the trial or is a whole unit. */
export async function measureSweepRate(
  backend: Backend,
  { k, trialMs }: SweepTrial,
  checkpoint: Checkpoint,
): Promise<number> {
  const sweepMs = async (width: number): Promise<number> => {
    const depth = { unit: "k", from: 1, to: k } as const;
    const sweep = { from: SWEEP_FROM, to: SWEEP_FROM + width, depth, stops: [], stopAfter: "never" } as const;
    const startMs = performance.now();
    await sweepOn(backend, { sweep, witnessBits: 20, salt: SALT }, checkpoint);
    return performance.now() - startMs;
  };
  let width = 2 ** 8;
  // The first of these compiles the kernels.
  await sweepMs(width);
  while (width < WIDEST_SWEEP && (await sweepMs(width)) < trialMs / 4) width *= 2;
  let [count, totalMs] = [0, 0];
  for (; totalMs < trialMs; count++) totalMs += await sweepMs(width);
  return (1000 * count * width) / Math.log(SWEEP_FROM) / totalMs;
}
