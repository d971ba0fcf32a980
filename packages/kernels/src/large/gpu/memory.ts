/**
 * A pass's view of global memory. A register is two buffers, one for each field, such as `transform61` and
 * `transform31`: 16 and 8 bytes for each element.
 */
import {
  at,
  type Bounds,
  isWithin,
  type LongArray,
  type Place,
  signed,
  type Word,
  type Workgroup,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { type Complex, type Factor, type Field, mapParts } from "./fields.ts";
import { LANE_BITS } from "./shape.ts";
import type { Section } from "./stages.ts";

/** On its way out a transform is kept as it comes, since twiddles come next. On its way back, sums come next. */
export type Form = "stored" | "reduced";

export const inForm = (field: Field, z: Complex, form: Form): Complex =>
  mapParts(z, form === "stored" ? field.storable : field.reduce);

export function packWithin(field: Field, z: Complex, bounds: Bounds): ReturnType<Field["pack"]> {
  assert(isWithin(z.re.value, bounds) && isWithin(z.im.value, bounds), "overflow: an element passes its form");
  return field.pack(z);
}

/** Elements of one field, in *runs* of one or two neighbours. */
export class Elements {
  private readonly field: Field;
  private readonly array: LongArray;
  /** A run of two long elements takes two accesses. */
  private readonly accesses: number;

  constructor(group: Workgroup, name: string, use: "read" | "write", field: Field, runLength: 1 | 2 = 1) {
    const longs = field.longs * runLength;
    this.field = field;
    this.array = group.longs(`${name}${field.bits}`, use, longs === 1 ? 1 : 2);
    this.accesses = Math.ceil(longs / 2);
  }

  read(run: Place, form: Form): Complex[] {
    const { field } = this;
    const longs = this.placesOf(run).flatMap((place) => this.array.read(place, field.packedBounds(field[form])));
    return inGroupsOf(field.longs, longs).map((packed) => field.unpack(packed, field[form]));
  }

  write(run: Place, elements: readonly Complex[], form: Form): void {
    const { field } = this;
    const longs = elements.flatMap((z) => packWithin(field, inForm(field, z, form), field[form]));
    const groups = inGroupsOf(2, longs);
    for (const [index, place] of this.placesOf(run).entries()) {
      this.array.write(place, at(groups, index), field.packedBounds(field[form]));
    }
  }

  /** For runs of one. */
  readEach(places: readonly Place[], form: Form): Complex[] {
    return places.flatMap((place) => this.read(place, form));
  }

  writeEach(places: readonly Place[], elements: readonly Complex[], form: Form): void {
    for (const [index, place] of places.entries()) this.write(place, [at(elements, index)], form);
  }

  private placesOf(run: Place): Place[] {
    const [index, offset] = run;
    return this.accesses === 1 ? [run] : [0, 1].map((access) => [index.shiftLeft(1), 2 * offset + access]);
  }
}

const inGroupsOf = <Item>(size: number, items: readonly Item[]): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, group) => items.slice(size * group, size * (group + 1)));

export class Twiddles {
  private readonly field: Field;
  private readonly array: LongArray;

  constructor(group: Workgroup, field: Field, name = "twiddles") {
    this.field = field;
    this.array = group.longs(`${name}${field.bits}`, "read", field.longs);
  }

  /** For a stage of radix 2^bits, on the block at this place in the section. */
  read({ start, blocks }: Section, place: Word, bits = LANE_BITS): Factor[] {
    return Array.from({ length: 2 ** bits - 1 }, (_, index) => {
      const power = (index + 1) << (LANE_BITS - bits);
      return this.field.unpackFactor(this.array.read([place, start + (power - 1) * blocks], signed(64)));
    });
  }
}
