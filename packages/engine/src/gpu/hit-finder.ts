/** Trial factoring on the device: each dispatch makes its strips, finds roots, sieves and tests, and only its hits come back. */
import { at } from "@mfleet/codegen";
import {
  BLOCK_WORDS,
  CLASS_TABLE,
  COUNTERS,
  EXPONENT,
  HIT_CAPACITY,
  patternTable,
  ROOT,
  ROOTS_LANES,
  SEGMENT,
  type SieveShape,
  STRIP,
  STRIPS_LANES,
} from "@mfleet/kernels";
import { type Candidate, formOf } from "@mfleet/math";
import type { GpuDevice, Submission, Timing } from "@mfleet/runtime";
import type { Checkpoint, FactorTask, GpuProfile, WitnessTarget } from "../backend.ts";
import { blankCounters, expectCount, readCounts } from "./counts.ts";
import { type Dispatch, DispatchCutter, sievePrimes } from "./dispatch-cutter.ts";
import type { Work } from "./dispatch-queue.ts";
import type { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";
import { type SliceTable, tableOfSlices } from "./slice-table.ts";
import { encodeDispatch, encodeExponents, encodeRuns } from "./strips.ts";

/** In k at 74 bits: a tenth of a second on the slowest software adapter. */
export const LEAST_BUDGET = 2 ** 20;
const OUTPUT_WORDS = COUNTERS.length + 2 * HIT_CAPACITY;

/** A hit is at k = firstK + offset, for the exponent at this index of the task's table. */
export type OnHit = (index: number, firstK: bigint, offset: number) => void;

const RUN_FIELD = EXPONENT.fields.indexOf("run");

export class HitFinder {
  readonly profile: GpuProfile = { dispatches: 0, k: 0, tested: 0, sieveMs: 0, testMs: 0 };
  /** For the work that begins from now on. */
  kernels: KernelSet;
  private readonly gpu: GpuDevice;
  private readonly pacer: Pacer;
  private readonly patterns = new Map<SieveShape, Uint32Array>();

  constructor(gpu: GpuDevice, kernels: KernelSet, pacer = new Pacer(LEAST_BUDGET, kernels.settings.dispatchMs)) {
    this.gpu = gpu;
    this.kernels = kernels;
    this.pacer = pacer;
  }

  /** The work adds the task's hits to `hits` as it goes. */
  work({ slices, ...target }: FactorTask, checkpoint: Checkpoint, hits: Candidate[]): Work {
    const table = tableOfSlices(slices);
    return this.workOn(table, target, checkpoint, (index, firstK, offset) => {
      hits.push({ p: at(table.exponents, index), k: firstK + BigInt(offset) });
    });
  }

  workOn(table: SliceTable, target: WitnessTarget, checkpoint: Checkpoint, onHit: OnHit): Work {
    const { kernels } = this;
    const cutter = new DispatchCutter(table, kernels, formOf(target));
    const dispatchNext = async (): Promise<number> => {
      const dispatch = cutter.next(this.pacer.budget);
      const blank = blankCounters();
      const exponents = encodeExponents(table.exponents, dispatch.runs, dispatch.stripCount);
      let busyMs = 0;
      await this.gpu.submit(this.submissionOf(kernels, dispatch, exponents, target, blank), (words, timing) => {
        const counts = readCounts(words, blank);
        expectCount("strips", counts.strips, dispatch.stripCount);
        expectCount("sieve roots", counts.roots, dispatch.rootCount);
        expectCount("segments", counts.segments, dispatch.segmentCount);
        expectCount("candidates", counts.tested, counts.survivors);
        busyMs = this.pacer.record(dispatch.cost, timing);
        this.record(dispatch, counts.tested, timing);
        if (counts.hits > HIT_CAPACITY) cutter.redoSmaller(dispatch, HIT_CAPACITY / counts.hits / 2);
        else readHits(words.subarray(COUNTERS.length, COUNTERS.length + 2 * counts.hits), dispatch, exponents, onHit);
      });
      return busyMs;
    };
    return { hasMore: () => cutter.hasMore(), dispatchNext, checkpoint };
  }

  private submissionOf(
    kernels: KernelSet,
    dispatch: Dispatch,
    exponents: Uint32Array,
    target: WitnessTarget,
    counters: Uint32Array,
  ): Submission {
    const { runs, stripCount, segmentCount, group } = dispatch;
    const most = (measure: "primeCount" | "segmentWords"): number =>
      runs.reduce((largest, { strip }) => Math.max(largest, strip[measure]), 0);
    const patterns =
      this.patterns.get(group.shape) ?? patternTable(group.shape.laneWords, kernels.settings.patternDepth);
    this.patterns.set(group.shape, patterns);
    return {
      buffers: {
        counters,
        dispatch: encodeDispatch(stripCount, group.layout, target),
        runs: encodeRuns(runs),
        exponents,
        primes: sievePrimes(),
        patterns,
        classes: CLASS_TABLE,
        strips: STRIP.words * stripCount,
        stripOfSegment: segmentCount,
        roots: ROOT.words * dispatch.rootCount,
        segments: SEGMENT.words * segmentCount,
        survivors: dispatch.wordCount,
      },
      passes: [
        { ...kernels.strips(), workgroups: [Math.ceil(stripCount / STRIPS_LANES)] },
        { ...kernels.roots(), workgroups: [Math.ceil(most("primeCount") / ROOTS_LANES), stripCount] },
        { ...kernels.sieve(group.shape), workgroups: [segmentCount] },
        { ...kernels.test(group.layout), workgroups: [Math.ceil(most("segmentWords") / BLOCK_WORDS), segmentCount] },
      ],
      outputs: { counters: OUTPUT_WORDS },
    };
  }

  private record({ k }: Dispatch, tested: number, { passMs }: Timing): void {
    const [stripsMs = 0, rootsMs = 0, sieveMs = 0, testMs = 0] = passMs;
    this.profile.dispatches++;
    this.profile.k += k;
    this.profile.tested += tested;
    this.profile.sieveMs += stripsMs + rootsMs + sieveMs;
    this.profile.testMs += testMs;
  }
}

function readHits(pairs: Uint32Array, { runs }: Dispatch, exponents: Uint32Array, onHit: OnHit): void {
  for (let index = 0; index < pairs.length; index += 2) {
    const strip = pairs[index] as number;
    const offset = pairs[index + 1] as number;
    const run = runs[exponents[EXPONENT.words * strip + RUN_FIELD] ?? runs.length];
    if (!run || offset >= run.strip.length) throw new Error("the GPU returned a hit outside its range");
    onHit(run.start + strip - run.firstStrip, run.strip.firstK, offset);
  }
}
