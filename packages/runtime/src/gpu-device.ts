/**
 * What a GPU runtime offers: it runs shaders over named buffers, in order, and nothing that goes wrong stays quiet.
 * Planning, pacing and tuning know a GPU only through this.
 */
import type { Shader } from "@mfleet/codegen";

export interface GpuAbilities {
  /** Emulated on the CPU. */
  readonly software: boolean;
  /** Its language can ask for the whole product of two words. */
  readonly wideMultiply: boolean;
  /** For one workgroup. */
  readonly localBytes: number;
  readonly workgroupLanes: number;
  /** The largest buffer that it may be asked for. */
  readonly bufferWords: number;
}

/** One buffer takes at most a sixteenth of a card's memory, which may also hold a desktop. */
export const bufferWordsOf = (memoryBytes: number, allocationBytes = memoryBytes): number =>
  2 ** Math.floor(Math.log2(Math.min(memoryBytes / 16, allocationBytes) / 4));

/** One way to reach one device. A card may have several: one for each runtime and driver. */
export interface GpuOffer {
  /** Its name in the registry. */
  readonly runtime: string;
  /** As the driver spells it. */
  readonly name: string;
  readonly driver: string;
  /** In lower case, such as `nvidia`. */
  readonly vendor: string;
  /** False unless the driver says so. */
  readonly discrete: boolean;
  /** Such as 0000:01:00.0. */
  readonly pciAddress?: string | undefined;
  readonly uuid?: string | undefined;
  /** Tells apart those that have the same name and driver, and neither an address nor a UUID. Otherwise 0. */
  readonly twin: number;
  /** Why this process cannot open it, and what would help. */
  readonly obstacle?: string | undefined;
  /** What a process needs in its environment to open this one among identical cards. */
  readonly environment?: Readonly<Record<string, string>> | undefined;
  readonly abilities: GpuAbilities;
}

export interface Pass {
  /** The shader is built and compiled once for each name. */
  readonly name: string;
  readonly shader: () => Shader;
  readonly workgroups: readonly [x: number, y?: number];
}

export interface Submission {
  /**
   * By the names that the shaders use: a buffer's contents, or the words of one that a pass fills. Contents are sent
   * only if they are another array than last time, so an array that is given again must be unchanged on both sides.
   */
  readonly buffers: Readonly<Record<string, Uint32Array | number>>;
  /** Up to MAX_PASSES. */
  readonly passes: readonly Pass[];
  /** The leading words of these buffers come back, one after the other. */
  readonly outputs: Readonly<Record<string, number>>;
}

export const MAX_PASSES = 4;

export interface Timing {
  /** From when the device was free to start until the host saw the end. */
  readonly elapsedMs: number;
  /** By the device's own clock; empty if it has none, or none to be believed. */
  readonly passMs: readonly number[];
}

/** Memory that keeps its contents until it is freed, whatever else runs or fails. */
export interface KeptBuffer {
  readonly words: number;
}

export interface Launch {
  readonly pass: Pass;
  /** By the names that its shader uses. */
  readonly buffers: Readonly<Record<string, KeptBuffer | undefined>>;
}

/** `words` go to or come from the buffer's words from `first` on. A copy is of a whole buffer. */
export type Order =
  | { readonly kind: "launch"; readonly launches: readonly Launch[] }
  | {
      readonly kind: "upload" | "download";
      readonly buffer: KeptBuffer;
      readonly first: number;
      readonly words: Uint32Array;
    }
  | { readonly kind: "copy"; readonly to: KeptBuffer; readonly from: KeptBuffer };

/** For long work whose data stays on the device. It shares one queue with the device's submissions. */
export interface KeptMemory {
  /** All that the device has. */
  readonly memoryBytes: number;
  allocate(words: number): KeptBuffer;
  /** Once the work that is queued so far has ended. It never fails. */
  free(buffers: readonly KeptBuffer[]): Promise<void>;
  /** Calls may overlap. Each order to launch is timed as one pass. */
  carryOut(orders: readonly Order[]): Promise<Timing>;
}

export interface GpuDevice {
  readonly abilities: GpuAbilities;
  /** WebGPU has none. */
  readonly kept?: KeptMemory | undefined;
  /** Submissions may overlap. The words that `read` sees are valid only until it returns. */
  submit(submission: Submission, read: (words: Uint32Array, timing: Timing) => void): Promise<void>;
  /** Submissions that are still open reject. */
  close(): Promise<void>;
}
