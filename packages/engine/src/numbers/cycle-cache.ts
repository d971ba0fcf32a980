import { at } from "@mfleet/codegen";
import { checkDivisor, checkOdd } from "@mfleet/math";
import type { Engine } from "../threads/engine.ts";
import type { Segment } from "./operations/cycles.ts";

/** A block is at most 512 KiB. */
const DEFAULT_CAPACITY = 32;

/** The block that holds an odd divisor. Large divisors cost far more, so their blocks are shorter. */
function blockOf(divisor: bigint): Segment {
  const count = divisor < 2 ** 36 ? 1 << 16 : 1 << 12;
  return { first: divisor - (divisor % BigInt(2 * count)) + 1n, count };
}

/**
 * Keeps the blocks of cycles that were used last, and the first block for good. A block is kept from the moment it is
 * asked for, so look-ups share its computation; one that fails is forgotten.
 */
export class CycleCache {
  private readonly engine: Engine;
  private readonly capacity: number;
  /** By first divisor, from the least recently used. */
  private readonly blocks = new Map<bigint, Promise<BigUint64Array>>();

  /** `capacity` counts the blocks besides the first. */
  constructor(engine: Engine, capacity = DEFAULT_CAPACITY) {
    this.engine = engine;
    this.capacity = capacity;
  }

  /** Also starts on the next block, since look-ups tend to move upwards. */
  async cycleOf(divisor: bigint): Promise<bigint> {
    const block = blockOf(checkOdd(checkDivisor(divisor)));
    const cycles = this.load(block);
    const next = block.first + BigInt(2 * block.count);
    if (next < 2 ** 64) this.load(blockOf(next));
    return at(await cycles, Number(divisor - block.first) / 2);
  }

  private load(block: Segment): Promise<BigUint64Array> {
    const { blocks } = this;
    const cycles = blocks.get(block.first) ?? this.compute(block);
    blocks.delete(block.first);
    blocks.set(block.first, cycles);
    for (const first of blocks.keys()) {
      if (blocks.size <= this.capacity + Number(blocks.has(1n))) break;
      if (first !== 1n) blocks.delete(first);
    }
    return cycles;
  }

  private compute(block: Segment): Promise<BigUint64Array> {
    const cycles = this.engine.run("cycles", block);
    cycles.catch(() => {
      if (this.blocks.get(block.first) === cycles) this.blocks.delete(block.first);
    });
    return cycles;
  }
}
