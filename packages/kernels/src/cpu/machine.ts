import { type Bounds, unsigned } from "../generator/bounds.ts";
import { Code, type Operand, toValue } from "../generator/code.ts";
import { at, type Routine, type Value } from "../generator/program.ts";
import type { Target } from "../generator/target.ts";

export type Callable = (...words: number[]) => number;

export interface Module {
  /** The block that the routines address, zeroed and aligned to a cache line. */
  readonly memory: Uint8Array<ArrayBuffer>;
  /** In the order of the routines. */
  readonly routines: readonly Callable[];
}

export interface CompileOptions {
  readonly memoryBytes: number;
  /** Runs before a native library enters the cache, and keeps it out by throwing. */
  readonly vet?: (module: Module) => Promise<void>;
}

/** A way to run routines on this CPU: WASM, or native code. */
export interface Machine {
  readonly kind: "wasm" | "native";
  readonly detail: string;
  readonly target: Target;
  readonly vectorLanes: number;
  compile(routines: readonly Routine[], options: CompileOptions): Promise<Module>;
}

/** Edits generated source before it is compiled, so that a test can show what a wrong kernel leads to. */
export type Mutation = (source: string) => string;

export const WORD: Bounds = unsigned(32);

/** `build` gets the parameters by name. A caller passes them in the order in which they are listed. */
export function buildRoutine<Name extends string>(
  target: Target,
  header: { name: string; vectors: number; parameters: Record<Name, Bounds> },
  build: (code: Code, parameters: Record<Name, Value>) => Operand,
): Routine {
  const code = new Code(target);
  const entries = Object.entries<Bounds>(header.parameters).map(
    ([name, bounds]) => [name, code.input(name, bounds)] as const,
  );
  const result = toValue(build(code, Object.fromEntries(entries) as Record<Name, Value>));
  return {
    name: header.name,
    vectors: header.vectors,
    parameters: entries.map(([, value]) => value),
    body: code.body,
    result,
  };
}

/** An array in a module's memory, with the bounds of what is kept in it. */
export class Region {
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

  /** The host's view, in 32-bit words whatever the region's width. */
  wordsIn({ memory }: Module): Uint32Array {
    return new Uint32Array(memory.buffer, memory.byteOffset + this.address, Math.ceil((this.length * this.bits) / 32));
  }
}

/** Hands out regions one after another, each on its own cache lines. */
export class MemoryMap {
  bytes = 0;

  region(length: number, bits: 8 | 32 | 64, bounds: Bounds = unsigned(bits)): Region {
    const region = new Region(this.bytes, length, bits, bounds);
    this.bytes += Math.ceil((length * bits) / 512) * 64;
    return region;
  }
}

export const routineOf = (module: Module, index: number): Callable => at(module.routines, index);
