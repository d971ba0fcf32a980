/** A kernel's batch on the host. Hot loops use the words directly, since a BigInt is an allocation. */

import { at, type BatchKernel } from "@mfleet/codegen";
import { FLOAT_FIELD_BITS, type Width, widthOf, wordsOf } from "@mfleet/kernels";
import { max } from "@mfleet/math";
import type { Backend, Checkpoint } from "../../backend.ts";

/** What an operation computes with. */
export interface Device {
  readonly backend: Backend;
  readonly checkpoint: Checkpoint;
}

/** Numbers below this are kept in batches of their own, as most CPUs have quicker kernels for them. */
export const FLOAT_END = 1n << BigInt(FLOAT_FIELD_BITS);

export const hasFloats = ({ backend }: Device): boolean => backend.machine?.target.hasFloats === true;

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

  /** Whether the first number of every item is below FLOAT_END. */
  get fitsFloats(): boolean {
    return this.words === 2 && this.column(1).every((high) => high < 2 ** (FLOAT_FIELD_BITS - 32));
  }

  /** Whether a number is 1. */
  isOne(field: number, index: number): boolean {
    let others = (this.fields[field * this.count + index] ?? 0) ^ 1;
    for (let word = 1; word < this.words; word++) others |= this.fields[(field + word) * this.count + index] ?? 0;
    return others === 0;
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

/** Maps inputs to outputs in a batch for each size, so that one large number does not slow all the rest. */
export async function byWidth<Input, Output>(
  inputs: readonly Input[],
  largestOf: (input: Input) => bigint,
  map: (inputs: Input[], width: Width) => Promise<Output[]>,
): Promise<Output[]> {
  const sizes = inputs.map(largestOf).map((n) => (n < FLOAT_END ? 0 : widthOf(n) === 64 ? 1 : 2));
  const mapGroup = async (size: number): Promise<Output[]> => {
    const group = inputs.filter((_, index) => sizes[index] === size);
    return group.length === 0 ? [] : (await map(group, widthOf(group.map(largestOf).reduce(max)))).reverse();
  };
  const outputs = await Promise.all([0, 1, 2].map(mapGroup));
  return sizes.map((size) => at(outputs, size).pop() as Output);
}

export const itself = (n: bigint): bigint => n;
