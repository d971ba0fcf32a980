/** Cuts a task's slices into dispatches: which kernel, how many classes, how deep a sieve, and how much at once. */
import { at, MAX_WORKGROUPS } from "@mfleet/codegen";
import {
  CLASS_SETS,
  type ClassSet,
  HIT_CAPACITY,
  type Layout,
  MAX_CLASSES,
  MAX_SIEVE_DEPTH,
  ROOT,
  type SieveShape,
  STRIP,
  segmentBitsOf,
  sievePrimesBelow,
} from "@mfleet/kernels";
import { assert, countBelow, lastKBelow, MERSENNE } from "@mfleet/math";
import type { KernelSet } from "./kernel-set.ts";
import type { SliceRun, SliceTable } from "./slice-table.ts";
import type { StripRun, StripShape } from "./strips.ts";

/** Fewer k than this do not repay a strip of their own on a narrower kernel. */
const LEAST_SPLIT_K = 1n << 20n;
/** The classes modulo 4 are as many as the shallow sieve is worth. */
const MOST_SHALLOW_CLASSES = 4;
/** Setting up a strip costs about as much as this many k. */
const STRIP_OVERHEAD_K = 2_000;
/** Finding a prime's root costs about as much as bringing it to this many segments. */
const ROOT_COST_SEGMENTS = 4;
/** A bit of a segment stands for this many k at most. */
const MOST_K_A_BIT = 4620 / 960;
/** An exponent of a sweep has about one factor, so the hits of so many all but never need a second try. */
const MOST_STRIPS = HIT_CAPACITY / 4;
/** The greatest prime that divides a modulus of classes. */
const MOST_CLASS_PRIME = 11n;

/** Slices that one set of shaders serves. */
interface Group {
  readonly layout: Layout;
  readonly shape: SieveShape;
  readonly runs: SliceRun[];
}

/** What the device is given at once. */
export interface Dispatch {
  readonly group: Group;
  readonly runs: StripRun[];
  k: number;
  /** In k at the tuned width. */
  cost: number;
  stripCount: number;
  segmentCount: number;
  rootCount: number;
  wordCount: number;
}

let known = { depth: 0, primes: new Uint32Array(0) as Uint32Array };

/** The sieve primes so far, which only a deeper sieve replaces. Growing on demand keeps a trivial search quick. */
export function sievePrimes(depth = 0): Uint32Array {
  if (depth > known.depth) {
    const grown = Math.min(2 ** Math.ceil(Math.log2(depth) + 1), MAX_SIEVE_DEPTH);
    known = { depth: grown, primes: sievePrimesBelow(grown) };
  }
  return known.primes;
}

export class DispatchCutter {
  private readonly exponents: BigUint64Array;
  private readonly kernels: KernelSet;
  private readonly classSets: readonly ClassSet[];
  private readonly groups: Group[];
  private mostK = Number.POSITIVE_INFINITY;

  constructor({ exponents, runs }: SliceTable, kernels: KernelSet, form = MERSENNE) {
    this.exponents = exponents;
    this.classSets = CLASS_SETS[form.name];
    this.kernels = kernels;
    const mostShallowK = BigInt(MOST_SHALLOW_CLASSES * segmentBitsOf(kernels.shallowShape));
    const widths = kernels.layouts.map((layout) => ({
      bits: layout.bits,
      // kp is below this exactly when q is below 2^bits.
      productLimit: 1n << BigInt(layout.bits - 1),
      shallow: { layout, shape: kernels.shallowShape, runs: [] } as Group,
      deep: { layout, shape: kernels.deepShape, runs: [] } as Group,
    }));
    for (const { start, count, firstK, lastK } of runs) {
      const greatestP = at(exponents, start + count - 1);
      const lastProduct = lastK * greatestP;
      const widest = widths.findIndex(({ productLimit }) => lastProduct < productLimit);
      let from = firstK;
      for (let index = lastK - firstK < LEAST_SPLIT_K ? widest : 0; index < widest; index++) {
        const { bits, deep } = at(widths, index);
        const upTo = lastKBelow(greatestP, bits);
        if (upTo - from < LEAST_SPLIT_K) continue;
        deep.runs.push({ start, count, firstK: from, lastK: upTo });
        from = upTo + 1n;
      }
      const group = at(widths, widest)[lastK - from < mostShallowK ? "shallow" : "deep"];
      group.runs.push({ start, count, firstK: from, lastK });
    }
    this.groups = widths.flatMap(({ shallow, deep }) => [shallow, deep]);
  }

  hasMore(): boolean {
    return this.groups.some(({ runs }) => runs.length > 0);
  }

  /** At least one k, and otherwise no more than the budget and the device's buffers allow. */
  next(budget: number): Dispatch {
    const group = this.groups.find(({ runs }) => runs.length > 0);
    assert(group, "nothing is left to dispatch");
    const dispatch: Dispatch = {
      group,
      runs: [],
      k: 0,
      cost: 0,
      stripCount: 0,
      segmentCount: 0,
      rootCount: 0,
      wordCount: 0,
    };
    // The live classes of a long strip take under a third of a bit for each k.
    const longest = Math.min(MAX_CLASSES * segmentBitsOf(group.shape), 64 * this.kernels.bufferWords);
    for (let run = group.runs.at(-1); run; run = group.runs.at(-1)) {
      const { start, firstK, lastK } = run;
      const leastP = at(this.exponents, start);
      const costPerK = this.testCost(leastP, group.layout);
      const wanted = Math.min(Number(lastK - firstK) + 1, longest);
      const allowed = Math.floor(Math.min((budget - dispatch.cost) / costPerK, this.mostK - dispatch.k));
      // A long strip sieves more cheaply than two short ones, so one is cut only if it must be.
      if (allowed < wanted && dispatch.stripCount > 0) break;
      const strip = this.strip(leastP, firstK, Math.max(Math.min(wanted, allowed), 1), group.shape, costPerK);
      const affordable = Math.max(Math.floor(allowed / (strip.length + STRIP_OVERHEAD_K)), 1);
      const count = Math.min(run.count, affordable, this.roomFor(strip, dispatch));
      if (count === 0) break;

      dispatch.runs.push({ start, count, strip, firstStrip: dispatch.stripCount });
      dispatch.k += count * strip.length;
      dispatch.cost += count * (strip.length + STRIP_OVERHEAD_K) * costPerK;
      dispatch.stripCount += count;
      dispatch.segmentCount += count * strip.classes.count;
      dispatch.rootCount += count * strip.primeCount;
      dispatch.wordCount += count * strip.classes.count * strip.segmentWords;
      group.runs.pop();
      if (count < run.count) group.runs.push({ start: start + count, count: run.count - count, firstK, lastK });
      const nextK = firstK + BigInt(strip.length);
      if (nextK <= lastK) group.runs.push({ start, count, firstK: nextK, lastK });
    }
    assert(dispatch.stripCount > 0, "the GPU has too little memory for one strip");
    return dispatch;
  }

  /** Takes a dispatch back, to be done again in ones of at most `share` of its size, like all that follow. */
  redoSmaller({ group, runs, k }: Dispatch, share: number): void {
    if (k === 1) throw new Error("the GPU found more hits than candidates");
    this.mostK = Math.min(this.mostK, k * share);
    for (const { start, count, strip } of runs) {
      group.runs.push({ start, count, firstK: strip.firstK, lastK: strip.firstK + BigInt(strip.length - 1) });
    }
  }

  /** How many more such strips the dispatch can hold. */
  private roomFor({ classes, primeCount, segmentWords }: StripShape, dispatch: Dispatch): number {
    const { bufferWords } = this.kernels;
    const room = Math.min(
      Math.min(MOST_STRIPS, bufferWords / STRIP.words) - dispatch.stripCount,
      (MAX_WORKGROUPS - dispatch.segmentCount) / classes.count,
      (bufferWords / ROOT.words - dispatch.rootCount) / Math.max(primeCount, 1),
      (bufferWords - dispatch.wordCount) / (classes.count * segmentWords),
    );
    return Math.floor(room);
  }

  /** Relative to a 26-bit exponent at the tuned width. The ladder starts some six bits in. */
  private testCost(p: bigint, layout: Layout): number {
    const stepCost = ({ limbCount }: Layout): number => limbCount * (limbCount + 1);
    return (Math.max(Math.log2(Number(p)) - 5, 3) / 21) * (stepCost(layout) / stepCost(this.kernels.tunedLayout));
  }

  private strip(p: bigint, firstK: bigint, length: number, shape: SieveShape, costPerK: number): StripShape {
    const { settings, deepShape } = this.kernels;
    // More classes leave fewer bits to sieve, but every segment pays for every prime.
    const classes = this.classSets.find(({ modulus }) => length <= modulus * segmentBitsOf(shape));
    assert(classes, "a strip is longer than its segments");
    // Such an exponent has too few k ever to be split.
    assert(classes.modulus === 1 || p > MOST_CLASS_PRIME, "an exponent has no inverse modulo its classes");

    // A prime is worth its set-up while it saves enough tests in a segment.
    const fullness = length / classes.count / (MOST_K_A_BIT * segmentBitsOf(deepShape));
    const worthwhile = (settings.sieveDepth * fullness * costPerK) / (1 + ROOT_COST_SEGMENTS / classes.count);
    // Staying below the first q is what keeps a prime from striking itself.
    const depth = Math.min(Math.max(worthwhile, 32), MAX_SIEVE_DEPTH, 2 * Number(firstK) * Number(p));
    const segmentWords = Math.ceil(length / classes.modulus / 32);
    return { firstK, length, classes, segmentWords, primeCount: countBelow(sievePrimes(depth), depth) };
  }
}
