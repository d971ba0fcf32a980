/** How CPU routines are built, and how they and the host see their one block of memory. */

import {
  type Bounds,
  Code,
  type Operand,
  type Routine,
  type Target,
  toValue,
  unsigned,
  upTo,
  type Value,
} from "@mfleet/codegen";

export const WORD: Bounds = unsigned(32);

/** `build` gets the parameters by name. A caller passes them in the order in which they are listed. */
export function buildRoutine<Name extends string>(
  target: Target,
  header: Pick<Routine, "name" | "vectors" | "vectorLanes"> & { parameters: Record<Name, Bounds> },
  build: (code: Code, parameters: Record<Name, Value>) => Operand,
): Routine {
  const code = new Code(target);
  const entries = Object.entries<Bounds>(header.parameters).map(
    ([name, bounds]) => [name, code.input(name, bounds)] as const,
  );
  const result = toValue(build(code, Object.fromEntries(entries) as Record<Name, Value>));
  return {
    ...header,
    parameters: entries.map(([, value]) => value),
    body: code.body,
    result,
  };
}

export function lesserOf(code: Code, value: Value, limit: Operand): Value {
  return code.assume(code.select(code.lessThan(value, limit), value, limit), upTo(toValue(limit).max));
}

/** An array in a module's memory, with the bounds of what is kept in it. */
export class MemoryArray {
  readonly address: number;
  readonly length: number;
  private readonly bits: 8 | 32 | 64;
  private readonly bounds: Bounds;

  constructor(address: number, length: number, bits: 8 | 32 | 64, bounds: Bounds) {
    this.address = address;
    this.length = length;
    this.bits = bits;
    this.bounds = bounds;
  }

  load(code: Code, index: Operand, shape: Value["shape"] = "scalar"): Value {
    return code.assume(code.load(this.addressOf(code, index), this.bits, shape), this.bounds);
  }

  store(code: Code, index: Operand, value: Operand, shape?: Value["shape"]): void {
    code.store(this.addressOf(code, index), this.bits, value, shape);
  }

  addressOf(code: Code, index: Operand): Value {
    return code.add(this.address, code.shiftLeft(index, Math.log2(this.bits / 8)));
  }

  /** The host's view, in 32-bit words whatever the array's width. */
  wordsIn({ memory }: { readonly memory: Uint8Array }): Uint32Array {
    return new Uint32Array(memory.buffer, memory.byteOffset + this.address, Math.ceil((this.length * this.bits) / 32));
  }
}

/** Hands out arrays one after another, each on its own cache lines. */
export class MemoryMap {
  /** The end of the last. */
  bytes: number;

  constructor(start = 0) {
    this.bytes = start;
  }

  array(length: number, bits: 8 | 32 | 64, bounds: Bounds = unsigned(bits)): MemoryArray {
    const array = new MemoryArray(this.bytes, length, bits, bounds);
    this.bytes += Math.ceil((length * bits) / 512) * 64;
    return array;
  }
}
