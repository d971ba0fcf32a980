/** A kernel's batch on the host. Hot loops use the words directly, since a BigInt is an allocation. */

import type { BatchKernel } from "@mfleet/codegen";
import { type Width, widthOf, wordsOf } from "@mfleet/kernels";
import type { Backend, Checkpoint } from "../../backend.ts";

/** What an operation computes with. */
export interface Device {
  readonly backend: Backend;
  readonly checkpoint: Checkpoint;
}

const scratch = new BigUint64Array(1);
const scratchWords = new Uint32Array(scratch.buffer);

export class Items {
  readonly kernel: BatchKernel;
  readonly width: Width;
  /** Fields in one number. */
  readonly words: number;
  readonly count: number;
  readonly fields: Uint32Array;

  constructor(kernelOf: (width: Width) => BatchKernel, width: Width, count: number) {
    this.kernel = kernelOf(width);
    this.width = width;
    this.words = wordsOf(width);
    this.count = count;
    this.fields = new Uint32Array(this.kernel.fieldCount * count);
  }

  /** Items whose first number is given. */
  static of(kernelOf: (width: Width) => BatchKernel, width: Width, numbers: readonly bigint[]): Items {
    const items = new Items(kernelOf, width, numbers.length);
    for (const [index, n] of numbers.entries()) items.setNumber(0, index, n);
    return items;
  }

  async run({ backend, checkpoint }: Device, table: Uint32Array | readonly number[]): Promise<void> {
    checkpoint();
    if (this.count === 0) return;
    await backend.runBatch(this.kernel, this.fields, table instanceof Uint32Array ? table : Uint32Array.from(table));
  }

  column(field: number): Uint32Array {
    return this.fields.subarray(field * this.count, (field + 1) * this.count);
  }

  /** Some of the items, for the same kernel or for one whose first fields mean the same. */
  subset(indices: ArrayLike<number>, kernelOf: (width: Width) => BatchKernel = () => this.kernel): Items {
    const subset = new Items(kernelOf, this.width, indices.length);
    for (let field = 0; field < Math.min(this.kernel.fieldCount, subset.kernel.fieldCount); field++) {
      const [from, to] = [this.column(field), subset.column(field)];
      for (let index = 0; index < to.length; index++) to[index] = from[indices[index] ?? 0] ?? 0;
    }
    return subset;
  }

  setNumber(field: number, index: number, n: bigint): void {
    for (let word = 0; word < this.words; word += 2) {
      scratch[0] = word === 0 ? n : n >> 64n;
      this.fields[(field + word) * this.count + index] = scratchWords[0] ?? 0;
      this.fields[(field + word + 1) * this.count + index] = scratchWords[1] ?? 0;
    }
  }

  getNumber(field: number, index: number): bigint {
    const low = this.getPair(field, index);
    return this.words === 2 ? low : low | (this.getPair(field + 2, index) << 64n);
  }

  private getPair(field: number, index: number): bigint {
    scratchWords[0] = this.fields[field * this.count + index] ?? 0;
    scratchWords[1] = this.fields[(field + 1) * this.count + index] ?? 0;
    return scratch[0] ?? 0n;
  }
}

/** Maps inputs to outputs as a narrow batch and a wide one, so that one large number does not slow all the rest. */
export async function byWidth<Input, Output>(
  inputs: readonly Input[],
  largestOf: (input: Input) => bigint,
  map: (inputs: Input[], width: Width) => Promise<Output[]>,
): Promise<Output[]> {
  const widths = inputs.map((input) => widthOf(largestOf(input)));
  const mapGroup = async (isWide: boolean, width: Width): Promise<Output[]> => {
    const group = inputs.filter((_, index) => (widths[index] === 128) === isWide);
    return group.length === 0 ? [] : (await map(group, width)).reverse();
  };
  const [narrow, wide] = await Promise.all([mapGroup(false, widths.includes(64) ? 64 : 40), mapGroup(true, 128)]);
  return widths.map((width) => (width === 128 ? wide : narrow).pop() as Output);
}

export const itself = (n: bigint): bigint => n;
