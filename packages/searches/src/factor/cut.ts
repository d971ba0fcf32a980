/**
 * Cuts trial factoring into a batch of shallow exponents or a slice of a deep one.
 *
 * Invariant: each k of a region is taken, left in the rest, past a stop, or already searched.
 * A gap would become a false "no factor".
 */

import { lastKBelow, min, type Range } from "@mfleet/math";
import { type Cut, cutFront, type Depth, type History, type Region, type Selection } from "../kind.ts";
import { lengthOf } from "../ranges.ts";
import { type DeepRegion, deep, exponentsOf, kRangeOf, levelOf, namedK } from "./depth.ts";
import type { Outlook, OutlookOf } from "./outlook.ts";
import { EXPONENT_COST } from "./size.ts";
import { isSweep } from "./sweep.ts";

/** With fewer exponents than this, the luck of the primes would decide a batch's size. */
const MIN_BATCH = 16;
/** Bounds the time for which one result's factors hold the ledger. */
const MAX_BATCH = 8192;
/** A sweep's factors hold it a tenth as long each. A result is then some hundreds of kilobytes. */
export const MAX_SWEEP = 65_536;
/** Past the sieve of `primesBetween`, each exponent needs a primality test. */
const MAX_BATCH_PAST_2_40 = 256;
export const MAX_REGIONS = 256;
/** A batch of a selection begins where the last one ended if its first exponent is this near, so that their coverage merges. */
const NEAR = 1n << 14n;
/** Where k meet levels, taking work back visits every prime of a region. Only a selection could make one wider than this. */
const WIDEST_RUN_OF_K = 1n << 19n;

function cutExponent(region: DeepRegion, cost: number, outlookOf: OutlookOf): Cut {
  const p = region.from;
  const { findings, wanted } = outlookOf(region);
  const [first, ...others] = wanted(p);
  const sliceOf = ({ from, to }: Range): Region => ({ from: p, to: p, depth: { unit: "k", from, to } });
  const whole = kRangeOf(region.depth, p);
  // A region without candidates is taken all the same, so that it is on record as searched.
  if (!first) return { taken: lengthOf(whole) === 0n ? [region] : [], rest: [], findings };

  // A little over is better than a sliver left behind.
  const fits = Number(lengthOf(first)) <= 1.25 * cost;
  if (fits && lengthOf(first) === lengthOf(whole)) return { taken: [region], rest: [], findings };
  const { taken, rest } = fits ? { taken: [first], rest: [] } : cutFront(first, cost);
  return { taken: taken.map(sliceOf), rest: [...rest, ...others].map(sliceOf), findings };
}

/** Names k by bit levels where that is exact and the search does, since neighbouring exponents then agree. */
function depthOf(p: bigint, k: Range, unit: Depth["unit"]): Depth {
  const [low, high] = [levelOf(p, k.from) - 1, levelOf(p, k.to)];
  const whole = unit === "bits" && lastKBelow(p, low) + 1n === k.from && lastKBelow(p, high) === k.to;
  return whole ? { unit, from: BigInt(low), to: BigInt(high) } : { unit: "k", ...k };
}

/** The front of a batch that other searches have covered in part, as runs of exponents that lack the same depths. */
function runsOf(
  batch: DeepRegion,
  { wanted, hasStop }: Outlook,
  selection?: Selection,
): { taken: Region[]; to: bigint } {
  const taken: Region[] = [];
  let run: { from: bigint; last: bigint; depths: Depth[]; key: string } | undefined;
  // The next of a selection may be far off.
  const endRun = (to: bigint): void => {
    if (run) for (const depth of run.depths) taken.push({ from: run.from, to: selection ? run.last : to, depth });
  };
  for (const p of exponentsOf(batch, selection)) {
    const depths = wanted(p).map((k) => depthOf(p, k, batch.depth.unit));
    const key = depths.map(({ unit, from, to }) => `${unit} ${from} ${to}`).join();
    // The unit's stops keep a finished exponent out of any run, so it need not break one.
    if (depths.length === 0 && hasStop(p)) continue;
    if (key === run?.key && (p - run.from < WIDEST_RUN_OF_K || depths.every(({ unit }) => unit === batch.depth.unit))) {
      run.last = p;
      continue;
    }
    endRun(p - 1n);
    if (taken.length >= MAX_REGIONS) return { taken, to: p - 1n };
    run = { from: p, last: p, depths, key };
  }
  endRun(batch.to);
  return { taken, to: batch.to };
}

/** The front of a region that holds about `count` exponents. Of a selection it ends at one, and at most doubles. */
export function frontOf(region: DeepRegion, count: number, selection?: Selection): DeepRegion {
  let left = region.from >> 40n ? Math.min(count, MAX_BATCH_PAST_2_40) : count;
  if (!selection) {
    const width = Math.ceil(left * Math.log(Number(region.from) + left));
    return { ...region, to: min(region.to, region.from + BigInt(width)) };
  }
  let to = min(region.to, 2n * region.from + NEAR);
  for (to of selection.within({ ...region, to })) if (--left <= 0) break;
  return { ...region, to };
}

/** A region without the empty stretch that a selection may leave at its front, or `undefined` if it leaves nothing. */
export function fromFirstExponent(region: DeepRegion, selection: Selection | undefined): DeepRegion | undefined {
  if (!selection) return region;
  const [p] = selection.within(region);
  if (p === undefined) return undefined;
  return p - region.from > NEAR ? { ...region, from: p } : region;
}

export const withinReach = (region: DeepRegion, history: History): DeepRegion => ({
  ...region,
  to: history.reachOf(region),
});

/** The next batch and its outlook, unless a selection has too few exponents there. */
function batchOf(
  region: DeepRegion,
  count: number,
  outlookOf: OutlookOf,
  selection: Selection | undefined,
): [DeepRegion, Outlook] | undefined {
  const short = frontOf(region, Math.min(count, MAX_BATCH), selection);
  if (selection && frontOf(short, MIN_BATCH - 1, selection).to === short.to) return undefined;
  const long = frontOf(region, Math.min(count, MAX_SWEEP), selection);
  // Where other work overlaps it, each exponent is visited.
  const outlook = isSweep(long) ? outlookOf(long) : undefined;
  if (outlook && (!outlook.overlaps || long.to === short.to)) return [long, outlook];
  return [short, outlookOf(short)];
}

/** `isPlain` says that the outlook reads nothing of other searches, so that a batch of any length is quick to cut. */
export function cutFactor(whole: Region, cost: number, history: History, outlookOf: OutlookOf, isPlain = false): Cut {
  const { selection } = history;
  const region = fromFirstExponent(deep(whole), selection);
  if (!region) return { taken: [], rest: [] };
  const after = (p: bigint): Region[] => (p < region.to ? [{ ...region, from: p + 1n }] : []);

  // No later exponent has more k than the first.
  const count = cost / (Number(lengthOf(namedK(region.depth, region.from))) + EXPONENT_COST);
  if (count >= MIN_BATCH && region.from < region.to) {
    // Between a selection's exponents may lie any number of known factors, which the verifier would have to read.
    const near = isPlain && !selection ? region : withinReach(region, history);
    const [batch, outlook] = batchOf(near, count, outlookOf, selection) ?? [];
    if (batch && outlook) {
      const { taken, to } = outlook.overlaps ? runsOf(batch, outlook, selection) : { taken: [batch], to: batch.to };
      return { taken, rest: after(to), findings: outlook.findings };
    }
  }

  // Below 2^64, no gap between primes reaches 1,600.
  const [p] = exponentsOf(selection ? region : { ...region, to: min(region.to, region.from + 1600n) }, selection);
  if (p === undefined) return { taken: [], rest: [] };
  const cut = cutExponent({ ...region, from: p, to: p }, cost, outlookOf);
  return { ...cut, rest: [...cut.rest, ...after(p)] };
}
