/**
 * The elements that one workgroup transforms, in one field at a time. Each lane holds eight, whose places differ in a
 * *window* of three bits. Between stages they change hands through local memory.
 *
 * A lane writes only to the places that it last read, so one barrier an exchange is enough.
 */
import { at, type Bounds, type LongArray, type Place, type Word, type Workgroup } from "@mfleet/codegen";
import { max, min } from "@mfleet/math";
import { join, split } from "./butterflies.ts";
import type { Complex, Factor, Field } from "./fields.ts";
import { type Form, inForm, packWithin } from "./memory.ts";
import { LANE_BITS } from "./shape.ts";
import type { Stage } from "./stages.ts";

export const SLOTS = Array.from({ length: 2 ** LANE_BITS }, (_, slot) => slot);

/** A stage's twiddles for the block with this number in the tile. */
export type TwiddlesOf = (stage: Stage, block: Word) => readonly Factor[];

/**
 * An *address* is a place with bits 3 to 6 flipping bits 0 to 3. Whatever the window, 16 neighbouring lanes then reach
 * 16 different pairs of banks.
 */
const BANK_MASK = 15;

const windowOf = ({ lowBit, bits }: Stage): number => Math.max(0, lowBit + bits - LANE_BITS);

export class Tile {
  private readonly group: Workgroup;
  private readonly bits: number;
  private readonly memory: LongArray;
  /** Of all that has been written since the last barrier, and of what was written before it. */
  private written: Bounds | undefined;
  private readable: Bounds = { min: 0n, max: 0n };

  constructor(group: Workgroup) {
    this.group = group;
    this.bits = Math.log2(group.lanes) + LANE_BITS;
    this.memory = group.longs("tile", "write", 1, 2 << this.bits);
  }

  addressOf(place: Word): Word {
    return place.xor(place.shiftRight(LANE_BITS).and(BANK_MASK));
  }

  write(field: Field, [address, offset]: Place, z: Complex): void {
    const parts = [z.re.value, z.im.value, ...(this.written ? [this.written] : [])];
    const bounds = { min: parts.map((part) => part.min).reduce(min), max: parts.map((part) => part.max).reduce(max) };
    this.written = bounds;
    for (const [plane, long] of packWithin(field, z, field.stored).entries()) {
      this.memory.write([address, offset + (plane << this.bits)], [long], field.packedBounds(bounds));
    }
  }

  barrier(): void {
    this.group.barrier();
    this.readable = this.written ?? this.readable;
    this.written = undefined;
  }

  read(field: Field, [address, offset]: Place): Complex {
    const longs = Array.from({ length: field.longs }, (_, plane) =>
      at(this.memory.read([address, offset + (plane << this.bits)], field.packedBounds(this.readable)), 0),
    );
    return field.unpack(longs, this.readable);
  }

  /** Writes the lane's elements of this stage, and waits for the other lanes'. */
  put(field: Field, stage: Stage, elements: readonly Complex[], form: Form): void {
    for (const [slot, address] of this.addressesOf(stage).entries()) {
      this.write(field, address, inForm(field, at(elements, slot), form));
    }
    this.barrier();
  }

  take(field: Field, stage: Stage): Complex[] {
    return this.addressesOf(stage).map((address) => this.read(field, address));
  }

  /** From the lane's elements of the first stage, to its results of the last. */
  forward(field: Field, stages: readonly Stage[], elements: readonly Complex[], twiddlesOf: TwiddlesOf): Complex[] {
    return stages.reduce(
      (held, stage, index) => {
        if (index > 0) this.put(field, at(stages, index - 1), held, "stored");
        return this.runStage(field, stage, index > 0 ? this.take(field, stage) : held, twiddlesOf, split);
      },
      [...elements],
    );
  }

  inverse(field: Field, stages: readonly Stage[], elements: readonly Complex[], twiddlesOf: TwiddlesOf): Complex[] {
    return stages.toReversed().reduce(
      (held, stage, index, backwards) => {
        if (index > 0) this.put(field, at(backwards, index - 1), held, "reduced");
        return this.runStage(field, stage, index > 0 ? this.take(field, stage) : held, twiddlesOf, join);
      },
      [...elements],
    );
  }

  /** A stage of radix 4 or 2 has several butterflies in a lane, which are of one block or of neighbouring ones. */
  private runStage(
    field: Field,
    stage: Stage,
    elements: readonly Complex[],
    twiddlesOf: TwiddlesOf,
    butterflies: typeof split,
  ): Complex[] {
    const window = windowOf(stage);
    const [lowSlotBit, radix] = [stage.lowBit - window, 2 ** stage.bits];
    const blockBits = LANE_BITS - lowSlotBit - stage.bits;
    const firstBlock = this.group.lane.shiftRight(window).shiftLeft(blockBits);
    const results = [...elements];
    for (let block = 0; block < 2 ** blockBits; block++) {
      const twiddles = twiddlesOf(stage, firstBlock.plus(block));
      for (let offset = 0; offset < 2 ** lowSlotBit; offset++) {
        const slots = Array.from({ length: radix }, (_, part) => ((block * radix + part) << lowSlotBit) + offset);
        const parts = slots.map((slot) => at(elements, slot));
        for (const [part, result] of butterflies(field, parts, twiddles).entries()) results[at(slots, part)] = result;
      }
    }
    return results;
  }

  private addressesOf(stage: Stage): Place[] {
    const { lane } = this.group;
    const window = windowOf(stage);
    const above = lane.shiftRight(window).shiftLeft(window + LANE_BITS);
    const first = this.addressOf(above.or(lane.and(2 ** window - 1)));
    return SLOTS.map((slot) => {
      const change = (slot << window) ^ (((slot << window) >> LANE_BITS) & BANK_MASK);
      // Above the bits that are flipped, `first` is clear in the window, so adding sets them.
      const offset = change & ~BANK_MASK;
      return [first.xor(change & BANK_MASK).atMost(2 ** this.bits - 1 - offset), offset];
    });
  }
}
