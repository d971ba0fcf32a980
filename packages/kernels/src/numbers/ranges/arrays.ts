/** Arrays and lists for scalar routines, where the generator proves every index and every stored value in range. */
import { type Bounds, type Code, isWithin, type Operand, toValue, upTo, type Value } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import type { MemoryArray, MemoryMap } from "../../cpu/memory.ts";

export class ProvenArray {
  readonly bounds: Bounds;
  readonly array: MemoryArray;

  constructor(map: MemoryMap, length: number, bits: 8 | 32 | 64, bounds: Bounds) {
    this.bounds = bounds;
    this.array = map.array(length, bits, bounds);
  }

  load(code: Code, index: Operand): Value {
    return this.array.load(code, this.inside(index));
  }

  store(code: Code, index: Operand, operand: Operand): void {
    const value = toValue(operand);
    assert(isWithin(value, this.bounds), `${value.min}..${value.max} passes its array's bounds`);
    this.array.store(code, this.inside(index), value);
  }

  private inside(operand: Operand): Value {
    const index = toValue(operand);
    assert(isWithin(index, upTo(this.array.length - 1)), `the index ${index.min}..${index.max} passes its array`);
    return index;
  }
}

export interface Entry {
  /** An index into some other array. */
  readonly place: Value;
  readonly value: Value;
}

/** Entries, whose count the routines pass to each other. Whoever maps a list says why its capacity is enough. */
export class List {
  readonly lengths: Bounds;
  readonly places: ProvenArray;
  readonly values: ProvenArray;

  constructor(map: MemoryMap, capacity: number, placeCount: number, values: Bounds) {
    this.lengths = upTo(capacity);
    this.places = new ProvenArray(map, capacity + 1, 32, upTo(placeCount - 1));
    this.values = new ProvenArray(map, capacity + 1, 64, values);
  }

  load(code: Code, index: Operand): Entry {
    return { place: this.places.load(code, index), value: this.values.load(code, index) };
  }

  store(code: Code, index: Operand, { place, value }: Entry): void {
    this.places.store(code, index, place);
    this.values.store(code, index, value);
  }

  /** `length` is a variable. An unwanted entry is written too and then overwritten, as no branch could be predicted. */
  append(code: Code, length: Value, entry: Entry, isWanted: Value = toValue(-1)): void {
    this.store(code, length, entry);
    code.assign(length, code.assume(code.subtract(length, isWanted), this.lengths));
  }
}

export function lesser(code: Code, a: Operand, b: Operand): Value {
  const bounded = code.assume(code.select(code.lessThan(a, b), a, b), upTo(toValue(a).max));
  return code.assume(bounded, upTo(toValue(b).max));
}

/** The least i with start + i = residue (mod modulus), for a residue below the modulus. */
export function distanceTo(code: Code, start: Value, residue: Operand, modulus: Value): Value {
  const here = code.remainder(start, modulus);
  const wrap = code.and(modulus, code.lessThan(residue, here));
  return code.assume(code.add(code.subtract(residue, here), wrap), upTo(modulus.max - 1n));
}
