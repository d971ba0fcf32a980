/** A computation that is the same for every item of a batch. */
export interface BatchKernel {
  /** Backends keep compiled kernels under this name, so it tells every variant apart. */
  readonly name: string;
  /** 32-bit fields in an item: its inputs, outputs and saved state. */
  readonly fieldCount: number;
}
