/**
 * An integer that a GPU holds in two words, modulo 2^64. As with one word, sums and products may wrap, and whatever
 * looks at the high bits asserts that the bounds fit.
 */
import { assert, max, min } from "@mfleet/math";
import { type Bounds, corners, isWithin, productOf, signed, sumOf, unsigned, upTo } from "../bounds.ts";
import { toValue } from "../code.ts";
import type { Operation, Value } from "../program.ts";
import type { GpuCode } from "./gpu-code.ts";
import { operandOf, Word, type WordOperand } from "./word.ts";

export type LongOperand = Long | bigint;

const longValueOf = (operand: LongOperand): Value => (typeof operand === "bigint" ? toValue(operand) : operand.value);

function requireWithin(value: Bounds, ...choices: Bounds[]): void {
  const fits = choices.some((bounds) => isWithin(value, bounds));
  assert(fits, `overflow: ${value.min}..${value.max} passes ${choices.map(({ min, max }) => `${min}..${max}`)}`);
}

function shiftCountOf(count: WordOperand): Value {
  const value = toValue(operandOf(count));
  requireWithin(value, upTo(63));
  return value;
}

export class Long {
  /** Wide, a constant, or an unsigned word. */
  readonly value: Value;
  readonly code: GpuCode;

  private constructor(code: GpuCode, value: Value) {
    this.code = code;
    this.value = value;
  }

  static constant(code: GpuCode, value: bigint): Long {
    return new Long(code, toValue(value));
  }

  static of(word: Word): Long {
    requireWithin(word.value, unsigned(32), signed(32));
    return word.value.min >= 0n
      ? new Long(word.code, word.value)
      : Long.join(word, word.shiftRight(31)).readAs(word.value);
  }

  /** The bits of two words, side by side, as an unsigned number. */
  static join(low: Word, high: Word): Long {
    return new Long(low.code, low.code.computeLong("joinWide", [low.value, high.value], unsigned(64), 2));
  }

  /** a b + addend. The factors are both unsigned words, or both signed ones. */
  static product(a: Word, b: WordOperand, addend: LongOperand = 0n): Long {
    const [x, y, sum] = [a.value, toValue(operandOf(b)), longValueOf(addend)];
    if (y.min === 0n && y.max === 0n) return new Long(a.code, sum);
    const isSigned = x.min < 0n || y.min < 0n;
    for (const factor of [x, y]) requireWithin(factor, isSigned ? signed(32) : unsigned(32));
    const operation = isSigned ? "multiplyAddSignedWide" : "multiplyAddWide";
    return new Long(a.code, a.code.computeLong(operation, [x, y, sum], sumOf(productOf(x, y), sum), 2));
  }

  static choose(mask: Word, ifSet: Long, ifClear: Long): Long {
    const [a, b] = [ifSet.words(), ifClear.words()];
    const bounds = { min: min(ifSet.value.min, ifClear.value.min), max: max(ifSet.value.max, ifClear.value.max) };
    return Long.join(mask.choose(a[0], b[0]), mask.choose(a[1], b[1])).readAs(bounds);
  }

  plus(other: LongOperand): Long {
    const [a, b] = [this.value, longValueOf(other)];
    return other === 0n ? this : this.long("addWide", [a, b], sumOf(a, b));
  }

  minus(other: LongOperand): Long {
    const [a, b] = [this.value, longValueOf(other)];
    return this.long("subtractWide", [a, b], { min: a.min - b.max, max: a.max - b.min });
  }

  /** By an unsigned word. */
  times(factor: Word): Long {
    const [low, high] = this.words();
    const [bottom, top] = Long.product(low, factor).words();
    return Long.join(bottom, high.times(factor).plus(top)).readAs(productOf(this.value, factor.value));
  }

  shiftLeft(count: WordOperand): Long {
    const by = shiftCountOf(count);
    const bounds = corners(this.value, by, (x, y) => x << y);
    return this.long("shiftLeftWide", [this.value, by], bounds);
  }

  /** Rounds down. */
  shiftRight(count: WordOperand): Long {
    requireWithin(this.value, signed(64));
    const by = shiftCountOf(count);
    const bounds = corners(this.value, by, (x, y) => x >> y);
    return this.long("shiftRightSignedWide", [this.value, by], bounds);
  }

  /** This modulo 2^bits, which wrapping does not disturb. */
  lowBits(bits: number): Long {
    return this.long("andWide", [this.value, toValue(unsigned(bits).max)], unsigned(bits));
  }

  /** The same, for at most 32 bits. */
  lowWord(bits = 32): Word {
    return new Word(this.code, this.code.lowBits(this.word("copy", unsigned(32)).value, bits));
  }

  /** This over 2^32, rounded down. */
  highWord(): Word {
    const { value } = this;
    requireWithin(value, signed(64), unsigned(64));
    return this.word("highOfWide", { min: value.min >> 32n, max: value.max >> 32n });
  }

  /** Its bits, as unsigned words. */
  words(): [low: Word, high: Word] {
    return [this.word("copy", unsigned(32)), this.word("highOfWide", unsigned(32))];
  }

  /** The same number, which must fit a word. */
  toWord(): Word {
    requireWithin(this.value, signed(32), unsigned(32));
    return this.word("copy", this.value);
  }

  /** The number within these bounds that has these 64 bits. The caller says why there is one. */
  readAs(bounds: Bounds): Long {
    requireWithin(bounds, signed(64), unsigned(64));
    assert(this.value.wide, "only a number of two words can be given other bounds");
    return new Long(this.code, { ...this.value, min: bounds.min, max: bounds.max });
  }

  private long(operation: Operation, operands: Value[], bounds: Bounds): Long {
    return new Long(this.code, this.code.computeLong(operation, operands, bounds, 2));
  }

  private word(operation: Operation, { min, max }: Bounds): Word {
    return new Word(this.code, this.code.computeLong(operation, [this.value], { min, max }, 1));
  }
}
