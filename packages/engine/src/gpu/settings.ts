/** What tuning may change. None of it changes a result. */
import { MAX_SIEVE_DEPTH } from "@mfleet/kernels";
import type { GpuAbilities } from "@mfleet/runtime";

/** Tuning times q of this width, which is where most trial factoring is done. */
export const TUNED_BITS = 74;
export const WIDE_LIMB_BITS = 30;
/** One less than a power of two or a usual size of local memory, which leaves the sieve room for its counter. */
export const SEGMENT_KIB = [15, 31, 47, 63] as const;
export const SIEVE_LANES = [64, 128, 256, 512, 1024] as const;
/** So many lanes have a word each for every KiB of a segment. */
export const LANES_A_KIB = 256;
/** Each lane sets up every small prime, which fewer words of its own would not repay. */
const LEAST_LANE_WORDS = 11;
export const LEAST_DEPTH = 1_000;

export const WORKGROUP_SIZES = [32, 64, 128, 256] as const;
export const INTERLEAVES = [1, 2, 3] as const;

/** tuning-file.ts has the schema, which an engine's thread does not load. */
export interface GpuSettings {
  /**
   * Of the kernel for TUNED_BITS. It also decides between wide and narrow products for every other width, each of
   * which gets the limbs that take the fewest instructions.
   */
  limbBits: 13 | 14 | 15 | typeof WIDE_LIMB_BITS;
  /** Of the kernel that tests candidates. */
  workgroupSize: (typeof WORKGROUP_SIZES)[number];
  /** Candidates that a lane tests at once. */
  interleave: (typeof INTERLEAVES)[number];
  /** The local memory that a segment of the sieve fills. */
  segmentKiB: (typeof SEGMENT_KIB)[number];
  /** The lanes that share a segment. */
  sieveLanes: (typeof SIEVE_LANES)[number];
  /** The largest sieve prime for a long slice at TUNED_BITS. Other work scales it by what a test costs. */
  sieveDepth: number;
  /** Primes below this are struck in registers, without atomic operations. */
  patternDepth: number;
  dispatchMs: number;
}

export function suits({ limbBits, workgroupSize, segmentKiB }: GpuSettings, abilities: GpuAbilities): boolean {
  return (
    (limbBits !== WIDE_LIMB_BITS || abilities.wideMultiply) &&
    workgroupSize <= abilities.workgroupLanes &&
    1024 * segmentKiB < abilities.localBytes
  );
}

/** A prime costs each segment the same, and saves it tests in proportion to its length. */
const DEPTH_A_KIB = 20_000;

/** An odd number. Below LANES_A_KIB, fewer lanes get a shorter segment and not more registers. */
export const laneWordsOf = (segmentKiB: number, lanes: number): number =>
  (Math.floor((segmentKiB * LANES_A_KIB) / Math.max(lanes, LANES_A_KIB)) - 1) | 1;

/** Local memory limits how many workgroups a card runs at once, so a large segment needs many lanes to keep it busy. */
const sieveLanesFor = (segmentKiB: number): GpuSettings["sieveLanes"] =>
  SIEVE_LANES.findLast((lanes) => laneWordsOf(segmentKiB, lanes) >= LEAST_LANE_WORDS) ?? LANES_A_KIB;

/** With the lanes that suit it, and the depth changed in proportion. */
export function withSegment(settings: GpuSettings, segmentKiB: GpuSettings["segmentKiB"]): GpuSettings {
  const depth = Math.round((settings.sieveDepth * segmentKiB) / settings.segmentKiB);
  const sieveDepth = Math.min(Math.max(depth, LEAST_DEPTH), MAX_SIEVE_DEPTH);
  return { ...settings, segmentKiB, sieveLanes: sieveLanesFor(segmentKiB), sieveDepth };
}

export function defaultSettings({ software, wideMultiply, localBytes, workgroupLanes }: GpuAbilities): GpuSettings {
  if (software) {
    // A CPU emulates atomic operations and barriers a lane at a time, and has no display to keep waiting.
    // Wide products run a lane at a time too, where a card would have other lanes to run while it waits for one.
    const arithmetic = wideMultiply
      ? ({ limbBits: WIDE_LIMB_BITS, interleave: 2 } as const)
      : ({ limbBits: 15, interleave: 1 } as const);
    const sieve = { segmentKiB: 15, sieveLanes: 256, sieveDepth: 50_000, patternDepth: 256 } as const;
    return { ...arithmetic, workgroupSize: 32, ...sieve, dispatchMs: 80 };
  }
  const segmentKiB = SEGMENT_KIB.findLast((size) => 1024 * size < localBytes) ?? 15;
  return {
    limbBits: wideMultiply ? WIDE_LIMB_BITS : 14,
    interleave: 1,
    workgroupSize: workgroupLanes < 128 ? 64 : 128,
    segmentKiB,
    sieveLanes: sieveLanesFor(segmentKiB),
    sieveDepth: DEPTH_A_KIB * segmentKiB,
    patternDepth: 128,
    dispatchMs: 30,
  };
}
