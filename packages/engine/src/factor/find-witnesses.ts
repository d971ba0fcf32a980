import {
  byExponentThenK,
  type Candidate,
  EXPONENT_BITS,
  HASH_BITS,
  isSalt,
  lastPossibleK,
  MAX_WITNESS_BITS,
  min,
  type Slice,
} from "@mfleet/math";
import type { FactorTask, WitnessTarget } from "../backend.ts";
import type { Engine } from "../threads/engine.ts";
import type { SweepTask } from "./sweeps.ts";

/** Setting up an exponent costs about as much as this many k. */
const K_AN_EXPONENT = 5000n;
/** A smaller share would not repay a thread's own sieve set-up. */
const SMALLEST_SHARE_K = 1n << 24n;
const LEAST_SHARE_WIDTH = 2 ** 14;

/** Cuts the slices into at most `count` shares of about equal cost. */
export function shareOut(slices: readonly Slice[], count: number): Slice[][] {
  const total = slices.reduce((sum, { firstK, lastK }) => sum + lastK - firstK + 1n + K_AN_EXPONENT, 0n);
  const size = total / min(BigInt(count), total / SMALLEST_SHARE_K + 1n) + 1n;
  const shares: Slice[][] = [];
  let room = 0n;
  for (const { p, firstK, lastK } of slices) {
    room -= K_AN_EXPONENT;
    for (let k = firstK; k <= lastK; ) {
      if (room <= 0n) {
        shares.push([]);
        room = size;
      }
      const length = min(lastK - k + 1n, room);
      shares.at(-1)?.push({ p, firstK: k, lastK: k + length - 1n });
      room -= length;
      k += length;
    }
  }
  return shares;
}

function checkTarget({ witnessBits, salt }: WitnessTarget): void {
  if (!isSalt(salt)) throw new RangeError(`the salt is ${salt}, not an odd number from 1 to 2^${HASH_BITS}`);
  if (!Number.isInteger(witnessBits) || witnessBits < 0 || witnessBits > MAX_WITNESS_BITS) {
    throw new RangeError(`witnessBits is ${witnessBits}, not a whole number from 0 to ${MAX_WITNESS_BITS}`);
  }
}

function checkSlices(slices: readonly Slice[]): void {
  for (const { p, firstK, lastK } of slices) {
    const isExponent = p > 2n && (p & 1n) === 1n && p >> BigInt(EXPONENT_BITS) === 0n;
    if (!isExponent || firstK < 1n || lastK < firstK || lastK > lastPossibleK(p)) {
      throw new RangeError(`k ${firstK}..${lastK} of exponent ${p} is not a slice that a kernel can search`);
    }
  }
}

/** The witnesses of the slices, factors included, by exponent and then k. Every engine gives the same list. */
export async function findWitnesses(engine: Engine, task: FactorTask, signal?: AbortSignal): Promise<Candidate[]> {
  const { slices } = task;
  checkTarget(task);
  checkSlices(slices);
  const shares = engine.threads > 1 ? shareOut(slices, engine.threads) : [slices];
  const found = await Promise.all(
    shares.map((share) => engine.run("findWitnesses", { ...task, slices: share }, signal)),
  );
  return found.flat().sort(byExponentThenK);
}

/** The same for a sweep, as the text of its result. */
export async function findSweepWitnesses(engine: Engine, task: SweepTask, signal?: AbortSignal): Promise<string> {
  const { sweep } = task;
  checkTarget(task);
  const { unit, from: low, to: high } = sweep.depth;
  const kAnExponent = unit === "k" ? high - low + 1 : (2 ** high - 2 ** low) / (sweep.from + sweep.to);
  const sweeper = (await engine.sweeperFor?.(kAnExponent)) ?? engine;
  const width = Math.max(LEAST_SHARE_WIDTH, Math.ceil((sweep.to - sweep.from + 1) / sweeper.threads));
  const shares: Promise<string>[] = [];
  for (let from = sweep.from; from <= sweep.to; from += width) {
    const share = { ...sweep, from, to: Math.min(sweep.to, from + width - 1) };
    shares.push(sweeper.run("sweep", { ...task, sweep: share }, signal));
  }
  return (await Promise.all(shares)).join("");
}
