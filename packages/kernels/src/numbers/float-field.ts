/**
 * Residues in one double, for a CPU that has them, modulo an odd m from 3 and below 2^FLOAT_FIELD_BITS.
 *
 * A residue is a whole number with a sign. A product xy is split exactly into its rounding h and the rest l. With Q the
 * whole number nearest to h / m, by a reciprocal, its residue is (h - Qm) + l.
 */
import { type BatchItem, biasOf, type Code, Floats, floatOf, toValue, unsigned, type Value } from "@mfleet/codegen";
import { assert } from "@mfleet/math";

export const FLOAT_FIELD_BITS = 49;
/** No residue is larger than this part of m. So for m > 16, just one double stands for 1, and one for -1. */
const MOST_RESIDUE = 15 / 16;
const NEWTON_STEPS = 5;

export const FRACTION_BITS = 52;
export const EXPONENT_BIAS = 1023n;
/** Less the bits of 2^k (1 + f), these give (2 - f) / 2^(k + 1), which is within an eighth of its reciprocal. */
const RECIPROCAL_SEED = (2n * EXPONENT_BIAS) << BigInt(FRACTION_BITS);
/** Adding it changes no double, so a compiler folds it into the instruction beside it. */
const NEGATIVE_ZERO = toValue(1n << 63n);
const ROUNDER = biasOf(0).bits;

export const doubleOf = (n: bigint): Value => floatOf(n, 0).bits;

/** Errors here are relative to m, which the intervals of `Floats` cannot follow. So this bounds them for every m. */
export function proveFloatField(bits: number): void {
  const rounding = 2 ** -53;
  let reciprocalError = 1 / 8;
  // The two roundings of a Newton step add less than twice the greater.
  for (let step = 0; step < NEWTON_STEPS; step++) reciprocalError = reciprocalError ** 2 + 2 * rounding;
  // xy / m is below 2m, and a word over m is below the word.
  const quotient = Math.max(2 ** (bits + 1), 2 ** 32);
  const slip = quotient * (reciprocalError + rounding + reciprocalError * rounding);
  assert(quotient + slip < 2 ** 51, "a quotient passes its bias");
  assert(1 / 2 + slip < MOST_RESIDUE, "a residue passes its bound");
  assert(2 ** bits * (1 + quotient * rounding) <= 2 ** 53, "h - Qm does not fit a double");
}

/** An item's number of two fields, below 2^FLOAT_FIELD_BITS. */
export function readShort(code: Code, item: BatchItem, field: number): Value {
  const high = code.assume(item.read(field + 1), unsigned(FLOAT_FIELD_BITS - 32));
  return code.or(item.read(field), code.shiftLeft(high, 32));
}

export function writeShort(code: Code, item: BatchItem, field: number, n: Value): void {
  item.write(field, code.lowBits(n, 32));
  item.write(field + 1, code.shiftRight(n, 32));
}

/** Its values are the bits of doubles, but where they are called integers. */
export class FloatField {
  private readonly code: Code;
  private readonly modulus: Value;
  private readonly m: Value;
  private readonly reciprocal: Value;

  /** `modulus` is an integer. */
  constructor(code: Code, modulus: Value) {
    proveFloatField(FLOAT_FIELD_BITS);
    this.code = code;
    this.modulus = modulus;
    this.m = this.fromInteger(modulus);
    let reciprocal = code.subtract(RECIPROCAL_SEED, this.m);
    for (let step = 0; step < NEWTON_STEPS; step++) {
      reciprocal = this.fused(reciprocal, this.fused(this.negated(this.m), reciprocal, doubleOf(1n)), reciprocal);
    }
    this.reciprocal = reciprocal;
  }

  fromInteger(n: Value): Value {
    return new Floats(this.code).fromInteger(n, 0).bits;
  }

  /** The integer in [0, m), for |x| < m. */
  toInteger(x: Value): Value {
    const { code, modulus } = this;
    const signed = code.lowBits(code.subtract(code.float("floatAdd", x, ROUNDER), ROUNDER), 64);
    const isNegative = code.subtract(0, code.shiftRight(signed, 63));
    return code.assume(code.lowBits(code.add(signed, code.and(modulus, isNegative)), 64), modulus);
  }

  /** For a whole number below 2^32, or a product's rounding. */
  reduced(h: Value): Value {
    const quotient = this.code.float("floatSubtract", this.fused(h, this.reciprocal, ROUNDER), ROUNDER);
    return this.fused(this.negated(quotient), this.m, h);
  }

  /** For |x| <= m and |y| <= 2m. */
  product(x: Value, y: Value): Value {
    const h = this.fused(x, y, NEGATIVE_ZERO);
    return this.code.float("floatAdd", this.reduced(h), this.fused(x, y, this.negated(h)));
  }

  /** A mask, for a residue. Zero has two signs. */
  isZero(x: Value): Value {
    return this.code.equal(this.code.lowBits(x, 63), 0);
  }

  private fused(a: Value, b: Value, addend: Value): Value {
    return this.code.float("floatMultiplyAdd", a, b, addend);
  }

  private negated(a: Value): Value {
    return this.code.float("floatSubtract", NEGATIVE_ZERO, a);
  }
}
