/** A shader's view of an array, with the bounds of what is kept in it. */
import { assert } from "@mfleet/math";
import { type Bounds, isWithin, unsigned, upTo } from "../bounds.ts";
import { type Operand, toValue } from "../code.ts";
import { at, type ShaderArray } from "../program.ts";
import type { GpuCode } from "./gpu-code.ts";
import { Long } from "./long.ts";
import type { RecordType } from "./record.ts";
import { operandOf, Word, type WordOperand } from "./word.ts";

export type Fields<Field extends string> = Readonly<Record<Field, Word>>;

function within(limit: number, name: string, operand: WordOperand): Operand {
  const value = toValue(operandOf(operand));
  assert(isWithin(value, upTo(limit)), `overflow: ${value.min}..${value.max} stored in ${name}`);
  return value;
}

export class WordArray {
  private readonly code: GpuCode;
  private readonly array: ShaderArray;
  private readonly limit: number;

  constructor(code: GpuCode, array: ShaderArray, limit: number) {
    this.code = code;
    this.array = array;
    this.limit = limit;
  }

  read(index: WordOperand): Word {
    return new Word(this.code, at(this.code.read(this.array, operandOf(index), [upTo(this.limit)]), 0));
  }

  /** The first word, once every lane has come this far. */
  readShared(): Word {
    return new Word(this.code, this.code.readShared(this.array, upTo(this.limit)));
  }

  write(index: WordOperand, value: WordOperand): void {
    this.code.write(this.array, operandOf(index), [within(this.limit, this.array.name, value)]);
  }

  /** Gives what the word held before. The caller answers for the sum staying within the array's limit. */
  atomicAdd(index: WordOperand, value: WordOperand): Word {
    const before = this.code.atomic("add", this.array, operandOf(index), operandOf(value));
    return new Word(this.code, before).atMost(this.limit);
  }

  atomicOr(index: WordOperand, value: WordOperand): void {
    this.code.atomic("or", this.array, operandOf(index), operandOf(value));
  }
}

/** An index, and a constant to add to it. Accesses that share the index share the work of finding an address. */
export type Place = readonly [index: Word, offset: number];

export class LongArray {
  private readonly code: GpuCode;
  private readonly array: ShaderArray;

  constructor(code: GpuCode, array: ShaderArray) {
    this.code = code;
    this.array = array;
  }

  /** The caller answers for the bounds, which are those that `write` was given. */
  read([index, offset]: Place, bounds: Bounds): Long[] {
    const { code, array } = this;
    const words = code.read(array, index.value, Array(array.width).fill(unsigned(32)), offset);
    const wordAt = (place: number): Word => new Word(code, at(words, place));
    return Array.from({ length: array.width / 2 }, (_, part) =>
      Long.join(wordAt(2 * part), wordAt(2 * part + 1)).readAs(bounds),
    );
  }

  write([index, offset]: Place, longs: readonly Long[], bounds: Bounds): void {
    const { code, array } = this;
    assert(2 * longs.length === array.width, `${longs.length} is not the width of ${array.name}`);
    for (const { value } of longs) {
      assert(isWithin(value, bounds), `overflow: ${value.min}..${value.max} stored in ${array.name}`);
    }
    const words = longs.flatMap((long) => long.words().map(({ value }) => value));
    code.write(array, index.value, words, offset);
  }
}

export class RecordArray<Field extends string> {
  private readonly code: GpuCode;
  private readonly array: ShaderArray;
  private readonly type: RecordType<Field>;

  constructor(code: GpuCode, array: ShaderArray, type: RecordType<Field>) {
    this.code = code;
    this.array = array;
    this.type = type;
  }

  read(index: Word): Fields<Field> {
    const { code, array, type } = this;
    const entries = this.elementsOf(index).flatMap(({ place, fields }) => {
      const bounds = fields.map((field) => upTo(type.limits[field]));
      return code.read(array, place, bounds).map((value, position) => [at(fields, position), new Word(code, value)]);
    });
    return Object.fromEntries(entries);
  }

  write(index: Word, record: Fields<Field>): void {
    for (const { place, fields } of this.elementsOf(index)) {
      const values = fields.map((field) => within(this.type.limits[field], field, record[field]));
      this.code.write(this.array, place, [...values, 0, 0, 0].slice(0, 4));
    }
  }

  private elementsOf(index: Word): { place: Operand; fields: Field[] }[] {
    const count = this.type.words / 4;
    const first = count === 1 ? index : index.times(count);
    return Array.from({ length: count }, (_, element) => ({
      place: first.plus(element).value,
      fields: this.type.fields.slice(4 * element, 4 * element + 4),
    }));
  }
}
