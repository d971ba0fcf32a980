/** Which shaders a device runs, given what it can do and its settings. */
import { type BatchKernel, NARROW_GPU, NARROW_GPU_24, type Target, WIDE_GPU } from "@mfleet/codegen";
import {
  batchPass,
  type Layout,
  layoutFor,
  layoutsOf,
  MAX_BUFFER_WORDS,
  nameOfLayout,
  rootsPass,
  type SieveShape,
  sievePass,
  stripsPass,
  testPass,
} from "@mfleet/kernels";
import type { GpuAbilities, Pass } from "@mfleet/runtime";
import { type GpuSettings, laneWordsOf, TUNED_BITS, WIDE_LIMB_BITS } from "./settings.ts";

const SHALLOW_SHAPE: SieveShape = { lanes: 64, laneWords: 5 };

type Program = Omit<Pass, "workgroups">;

export class KernelSet {
  readonly settings: GpuSettings;
  readonly target: Target;
  /** From narrowest to widest. */
  readonly layouts: readonly Layout[];
  readonly tunedLayout: Layout;
  /** For strips too short to fill a segment of the deep one. */
  readonly shallowShape = SHALLOW_SHAPE;
  readonly deepShape: SieveShape;
  readonly bufferWords: number;

  constructor(abilities: GpuAbilities, settings: GpuSettings) {
    const { limbBits } = settings;
    const narrow = abilities.software ? NARROW_GPU : NARROW_GPU_24;
    this.settings = settings;
    this.target = limbBits === WIDE_LIMB_BITS ? WIDE_GPU : narrow;
    const tuned = layoutFor(this.target, TUNED_BITS, { limbBits });
    const others = layoutsOf(this.target).filter(({ bits }) => bits < TUNED_BITS || bits > tuned.bits);
    this.layouts = [...others, tuned].sort((a, b) => a.bits - b.bits);
    this.tunedLayout = tuned;
    const lanes = Math.min(settings.sieveLanes, abilities.workgroupLanes);
    this.deepShape = { lanes, laneWords: laneWordsOf(settings.segmentKiB, lanes) };
    this.bufferWords = Math.min(abilities.bufferWords, MAX_BUFFER_WORDS);
  }

  /** The layout for q just below 2^bits. */
  layoutFor(bits: number): Layout {
    const layout = this.layouts.find((candidate) => candidate.bits >= bits);
    if (!layout) throw new RangeError(`no kernel reaches ${bits} bits`);
    return layout;
  }

  strips(): Program {
    return { name: "strips", shader: () => stripsPass(this.target) };
  }

  roots(): Program {
    return { name: "roots", shader: () => rootsPass(this.target) };
  }

  sieve(shape: SieveShape): Program {
    const { patternDepth } = this.settings;
    const name = `sieve ${shape.lanes}x${shape.laneWords} ${patternDepth}`;
    return { name, shader: () => sievePass(this.target, shape, patternDepth) };
  }

  test(layout: Layout): Program {
    const { workgroupSize: lanes, interleave } = this.settings;
    const name = `test ${nameOfLayout(layout)} ${lanes}x${interleave}`;
    return { name, shader: () => testPass(this.target, { lanes, interleave }, layout) };
  }

  batch(kernel: BatchKernel): Program {
    return { name: `${kernel.name} ${this.target.multiplier}`, shader: () => batchPass(this.target, kernel) };
  }
}
