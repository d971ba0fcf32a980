import type { Layout } from "@mfleet/kernels";
import type { Callable } from "@mfleet/runtime";

/** The compiled test of the sieve's survivors, for one layout. */
export interface TestKernel {
  readonly layout: Layout;
  readonly test: Callable;
  /** Roughly, for one candidate. */
  readonly cyclesAStep: number;
}

/** For q of so many bits. Vetting a new kernel overwrites the module's memory, so a search asks before it writes there. */
export type KernelFor = (firstBits: number, lastBits: number) => Promise<TestKernel>;
