import type { BatchKernel } from "@mfleet/codegen";
import type { Layout } from "@mfleet/kernels";
import type { Candidate, FormName, Slice, SweepCandidates, SweepSlices } from "@mfleet/math";
import type { GpuDevice, Machine } from "@mfleet/runtime";
import type { EngineInfo } from "./engine-info.ts";
import type { GpuSettings } from "./gpu/settings.ts";
import type { LargeArithmetic } from "./large/registers.ts";
import type { Throttle } from "./throttle.ts";

export interface FactorTask {
  /** Each has an odd prime p and 1 <= firstK <= lastK <= lastPossibleK(p). */
  readonly slices: readonly Slice[];
  /** 0 to MAX_WITNESS_BITS. */
  readonly witnessBits: number;
  /** Odd, and below 2^HASH_BITS. */
  readonly salt: number;
  /** By default, Mersenne numbers. */
  readonly form?: FormName | undefined;
}

/** Which residues are hits. */
export type WitnessTarget = Omit<FactorTask, "slices">;

/** Throws once the caller has given up. Long work calls it every few tens of milliseconds. */
export type Checkpoint = () => void;

/** Running totals of a GPU's trial factoring. */
export interface GpuProfile {
  dispatches: number;
  k: number;
  /** The k that the sieve left. */
  tested: number;
  /** By the device's own clock, and 0 where it has none. Making strips and finding roots count as sieving. */
  sieveMs: number;
  testMs: number;
}

/** One device, as the engine thread that owns it sees it. Calls may overlap. */
export interface Backend {
  /** One for each kernel that tests candidates. */
  readonly layouts: readonly Layout[];
  /** It searches 2^briefBits k in a fraction of a second. */
  readonly briefBits: number;
  /** Its own work obeys it. */
  readonly throttle: Throttle;
  /** What a CPU's kernels run on. */
  readonly machine?: Machine;
  /** Its settings change if the driver refuses a kernel. */
  readonly gpu?: { readonly device: GpuDevice; readonly settings: GpuSettings; profile(): GpuProfile };
  /** Its arithmetic modulo 2^p - 1, which is loaded when first asked for. WebGPU and a browser have none. */
  large?(): Promise<LargeArithmetic>;
  /**
   * The candidates whose q `fitsMod8` and whose residue `isHit`, each once and in any order.
   * No prime q is left out; a composite may be, as the sieve pleases.
   */
  findHits(task: FactorTask, checkpoint: Checkpoint): Promise<Candidate[]>;
  /** The same hits in order, by a quicker way than a BigInt slice for each exponent; or `undefined` if it has none for these. */
  findSweepHits?(
    slices: SweepSlices,
    target: WitnessTarget,
    checkpoint: Checkpoint,
  ): Promise<SweepCandidates | undefined>;
  /**
   * Runs the kernel on every item, in place. Field f of item i is `fields[f * count + i]`, where
   * count = fields.length / kernel.fieldCount. Every item may read `table`.
   */
  runBatch(kernel: BatchKernel, fields: Uint32Array, table?: Uint32Array): Promise<void>;
  close(): Promise<void>;
}

export type OpenBackend = Backend & { readonly info: EngineInfo };
