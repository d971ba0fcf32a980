/** The form in which a kernel passes from the builder (code.ts) to the printers. */

import type { Bounds } from "./bounds.ts";

/**
 * An integer that is proven to lie within its bounds; equal bounds make it a constant. The machine holds it
 * modulo 2^wordBits. A `scalar` is the same in every lane. On a GPU, the lanes are the threads of one workgroup.
 */
export interface Value extends Bounds {
  readonly name: string;
  readonly shape: "scalar" | "lanes";
  /** Held in two words. Only the wide operations see both; any other takes the low one. */
  readonly wide?: boolean;
}

/** On the bits of doubles, each with one rounding to nearest. */
export type FloatOperation =
  | "floatAdd"
  | "floatSubtract"
  | "floatMultiply"
  | "floatDivide"
  /** Of two that are not NaN. */
  | "floatMaximum"
  | FusedOperation;

/** a * b + c, a * b - c and c - a * b. */
export const FUSED_OPERATIONS = ["floatMultiplyAdd", "floatMultiplySubtract", "floatSubtractProduct"] as const;
type FusedOperation = (typeof FUSED_OPERATIONS)[number];

/** The other operations on two words, which only OpenCL and PTX have. Their shifts are by 0 to 63. */
export type LongOperation =
  | "subtractWide"
  | "multiplyAddSignedWide"
  | "andWide"
  | "shiftLeftWide"
  | "shiftRightSignedWide"
  | "joinWide"
  | "highOfWide";

export type Operation =
  | FloatOperation
  | "copy"
  | "add"
  | "subtract"
  | "multiplyAdd"
  | "addLowHalf"
  | "addHighHalf"
  | "multiplyAddWide"
  | "addWide"
  | "shiftRightWide"
  | LongOperation
  | "and"
  | "or"
  | "xor"
  | "shiftLeft"
  | "placeBit"
  | "shiftRight"
  | "shiftRightSigned"
  | "lessThan"
  | "equal"
  | "select"
  | "anyLane"
  | "divide"
  | "remainder"
  | "estimateQuotient"
  | "minimum"
  | "highestBit"
  | "countOnes";

/** The width of one element in memory. Lanes are consecutive elements, and need no alignment. */
export type ElementBits = 8 | 32 | 64;

/** An array of a GPU: a buffer that the host knows by this name, or local memory that a workgroup shares. */
export interface ShaderArray {
  readonly name: string;
  /** Words in an element. They are read or written at once. */
  readonly width: 1 | 2 | 4;
  readonly use: "read" | "write" | "atomic";
  /** Elements of local memory, which starts with any contents. A buffer has none: its host sizes it. */
  readonly localLength?: number;
}

export interface Element {
  readonly array: ShaderArray;
  readonly index: Value;
  /** Elements after that one. Unlike a sum of words it cannot wrap, so a compiler may put it in the instruction. */
  readonly offset?: number;
}

export type Statement =
  | { kind: "compute"; result: Value; operation: Operation; operands: readonly Value[] }
  | { kind: "assign"; variable: Value; value: Value }
  | { kind: "load"; result: Value; address: Value; bits: ElementBits }
  | { kind: "store"; value: Value; shape: Value["shape"]; address: Value; bits: ElementBits }
  /** CPU only. Each vector's lanes are picked from those of `low`, followed by those of `high`. */
  | { kind: "shuffle"; result: Value; low: Value; high: Value; picks: readonly number[] }
  /** CPU only: a hint to bring a line of memory into the second-level cache. Any address will do. */
  | { kind: "prefetch"; address: Value }
  /** CPU only: a routine that comes earlier in the same module. */
  | { kind: "call"; result: Value; routine: string; operands: readonly Value[] }
  | ({ kind: "read"; results: readonly Value[] } & Element)
  | ({ kind: "write"; values: readonly Value[] } & Element)
  | { kind: "atomic"; operation: "add" | "or"; before: Value; value: Value; array: ShaderArray; index: Value }
  | { kind: "barrier" }
  /** The first word of a local array, between two barriers. */
  | { kind: "readShared"; result: Value; array: ShaderArray }
  | { kind: "returnWhen"; condition: Value }
  | { kind: "loop"; body: readonly Statement[] }
  | { kind: "when"; condition: Value; body: readonly Statement[] }
  | { kind: "breakWhen"; condition: Value };

/** A CPU function of 32-bit scalars over one block of memory, which returns a 32-bit scalar. */
export interface Routine {
  readonly name: string;
  /** Vectors that make up the lanes. Their instructions are interleaved, to hide each other's latency. */
  readonly vectors: number;
  /** Vectors shorter than the machine's, for a routine that neither multiplies nor branches on lanes. */
  readonly vectorLanes?: number;
  readonly parameters: readonly Value[];
  readonly body: readonly Statement[];
  readonly result: Value;
}

/** A GPU program. Its body may use the inputs `lane`, `groupX` and `groupY`. */
export interface Shader {
  /** Threads in a workgroup. */
  readonly lanes: number;
  readonly arrays: readonly ShaderArray[];
  readonly body: readonly Statement[];
}

/** In the order in which a runtime binds them. */
export const buffersOf = ({ arrays }: Shader): ShaderArray[] => arrays.filter(({ localLength }) => !localLength);

export const localBytesOf = (arrays: readonly ShaderArray[]): number =>
  arrays.reduce((bytes, { width, localLength = 0 }) => bytes + 4 * width * localLength, 0);

export const isConstant = (value: Bounds): boolean => value.min === value.max;

/** `items[index]` where the index is in range by construction. */
export function at<Item>(items: ArrayLike<Item>, index: number): Item {
  const item = items[index];
  if (item === undefined) throw new RangeError(`no item ${index} among ${items.length}`);
  return item;
}
