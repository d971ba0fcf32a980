/** What tuning may change. None of it changes a result. */
import { MAX_SIEVE_DEPTH } from "@mfleet/kernels";
import type { GpuAbilities } from "@mfleet/runtime";
import { z } from "zod";

/** Tuning times q of this width, which is where most trial factoring is done. */
export const TUNED_BITS = 74;
export const WIDE_LIMB_BITS = 30;
/** One less than a power of two or a usual size of local memory, which leaves the sieve room for its counter. */
export const SEGMENT_KIB = [15, 31, 47, 63] as const;
const LEAST_DEPTH = 1_000;

export const GpuSettings = z.object({
  /**
   * Of the kernel for TUNED_BITS. It also decides between wide and narrow products for every other width, each of
   * which gets the limbs that take the fewest instructions.
   */
  limbBits: z.literal([13, 14, 15, WIDE_LIMB_BITS]),
  /** Of the kernel that tests candidates. */
  workgroupSize: z.literal([32, 64, 128, 256]),
  /** Candidates that a lane tests at once. */
  interleave: z.literal([1, 2, 3]).default(1),
  /** The local memory that a segment of the sieve fills. */
  segmentKiB: z.literal(SEGMENT_KIB).default(15),
  /** Of the sieve for long strips, if the driver refuses the usual number. */
  sieveLanes: z.literal([64, 128, 256, 512]).optional(),
  /** The largest sieve prime for a long slice at TUNED_BITS. Other work scales it by what a test costs. */
  sieveDepth: z.int().min(LEAST_DEPTH).max(MAX_SIEVE_DEPTH),
  /** Primes below this are struck in registers, without atomic operations. */
  patternDepth: z.int().min(32).max(4_096),
  dispatchMs: z.int().min(5).max(200),
});
export type GpuSettings = z.infer<typeof GpuSettings>;

export function suits({ limbBits, workgroupSize, segmentKiB }: GpuSettings, abilities: GpuAbilities): boolean {
  return (
    (limbBits !== WIDE_LIMB_BITS || abilities.wideMultiply) &&
    workgroupSize <= abilities.workgroupLanes &&
    1024 * segmentKiB < abilities.localBytes
  );
}

/** A prime costs each segment the same, and saves it tests in proportion to its length. */
const DEPTH_A_KIB = 20_000;

/** With the depth changed in proportion. */
export function withSegment(settings: GpuSettings, segmentKiB: GpuSettings["segmentKiB"]): GpuSettings {
  const depth = Math.round((settings.sieveDepth * segmentKiB) / settings.segmentKiB);
  return { ...settings, segmentKiB, sieveDepth: Math.min(Math.max(depth, LEAST_DEPTH), MAX_SIEVE_DEPTH) };
}

export function defaultSettings({ software, wideMultiply, localBytes, workgroupLanes }: GpuAbilities): GpuSettings {
  if (software) {
    // A CPU emulates atomic operations and barriers a lane at a time, and has no display to keep waiting.
    // Wide products run a lane at a time too, where a card would have other lanes to run while it waits for one.
    const arithmetic = wideMultiply
      ? ({ limbBits: WIDE_LIMB_BITS, interleave: 2 } as const)
      : ({ limbBits: 15, interleave: 1 } as const);
    return { ...arithmetic, workgroupSize: 32, segmentKiB: 15, sieveDepth: 50_000, patternDepth: 256, dispatchMs: 80 };
  }
  const segmentKiB = SEGMENT_KIB.findLast((size) => 1024 * size < localBytes) ?? 15;
  return {
    limbBits: wideMultiply ? WIDE_LIMB_BITS : 14,
    interleave: 1,
    workgroupSize: workgroupLanes < 128 ? 64 : 128,
    segmentKiB,
    sieveDepth: DEPTH_A_KIB * segmentKiB,
    patternDepth: 128,
    dispatchMs: 30,
  };
}
