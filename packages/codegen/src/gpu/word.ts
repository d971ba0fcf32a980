import { type Bounds, upTo } from "../bounds.ts";
import type { Operand } from "../code.ts";
import type { Value } from "../program.ts";
import type { GpuCode } from "./gpu-code.ts";

export type WordOperand = Word | number;

export const operandOf = (operand: WordOperand): Operand => (typeof operand === "number" ? operand : operand.value);

/** A value that carries its builder, so that a formula reads from left to right. A comparison gives a mask. */
export class Word {
  readonly value: Value;
  readonly code: GpuCode;

  constructor(code: GpuCode, value: Value) {
    this.code = code;
    this.value = value;
  }

  plus(other: WordOperand): Word {
    return this.of(this.code.add(this.value, operandOf(other)));
  }

  minus(other: WordOperand): Word {
    return this.of(this.code.subtract(this.value, operandOf(other)));
  }

  times(other: WordOperand): Word {
    return this.of(this.code.multiply(this.value, operandOf(other)));
  }

  /** Rounds down. */
  over(other: WordOperand): Word {
    return this.of(this.code.divide(this.value, operandOf(other)));
  }

  modulo(other: WordOperand): Word {
    return this.of(this.code.remainder(this.value, operandOf(other)));
  }

  min(other: WordOperand): Word {
    return this.of(this.code.minimum(this.value, operandOf(other)));
  }

  and(other: WordOperand): Word {
    return this.of(this.code.and(this.value, operandOf(other)));
  }

  or(other: WordOperand): Word {
    return this.of(this.code.or(this.value, operandOf(other)));
  }

  xor(other: WordOperand): Word {
    return this.of(this.code.xor(this.value, operandOf(other)));
  }

  shiftLeft(other: WordOperand): Word {
    return this.of(this.code.shiftLeft(this.value, operandOf(other)));
  }

  shiftRight(other: WordOperand): Word {
    return this.of(this.code.shiftRight(this.value, operandOf(other)));
  }

  isBelow(other: WordOperand): Word {
    return this.of(this.code.lessThan(this.value, operandOf(other)));
  }

  equals(other: WordOperand): Word {
    return this.of(this.code.equal(this.value, operandOf(other)));
  }

  /** Of a mask. */
  not(): Word {
    return this.of(this.code.not(this.value));
  }

  /** Of a mask. */
  choose(ifSet: WordOperand, ifClear: WordOperand): Word {
    return this.of(this.code.select(this.value, operandOf(ifSet), operandOf(ifClear)));
  }

  countOnes(): Word {
    return this.of(this.code.countOnes(this.value));
  }

  /** The position of the highest 1, which there must be. */
  highestBit(): Word {
    return this.of(this.code.highestBit(this.value));
  }

  /** Modulo 2^32, where that is meant. */
  wrapped(): Word {
    return this.of(this.code.lowBits(this.value, 32));
  }

  /** Promises 0 <= this <= limit, for a reason that intervals cannot follow. */
  atMost(limit: WordOperand): Word {
    return this.of(this.code.assume(this.value, upTo(typeof limit === "number" ? limit : limit.value.max)));
  }

  /** The same kind of promise, from below. */
  atLeast(limit: number): Word {
    return this.of(this.code.assume(this.value, { min: BigInt(limit), max: this.value.max }));
  }

  /** The number within these bounds that has these 32 bits. The caller says why there is one. */
  readAs({ min, max }: Bounds): Word {
    return this.of({ ...this.value, min, max });
  }

  /** Of a variable. */
  set(other: WordOperand): void {
    this.code.assign(this.value, operandOf(other));
  }

  private of(value: Value): Word {
    return new Word(this.code, value);
  }
}
