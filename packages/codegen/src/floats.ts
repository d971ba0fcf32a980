/**
 * Whole numbers in doubles, with a proof that no operation loses a bit.
 *
 * A double holds n * 2^scale exactly while |n| <= 2^53. Each `Float` carries its scale and the bounds of its n, and a
 * result that could pass them stops the generator. The only roundings are wanted ones: doubles from 2^52 to 2^53 units
 * are whole units, so a sum that a *bias* keeps in that range is rounded to the nearest unit.
 */
import { assert, bitLength, max } from "@mfleet/math";
import { type Bounds, isWithin, productOf, sumOf, unsigned } from "./bounds.ts";
import { type Code, toValue } from "./code.ts";
import type { FloatOperation, Value } from "./program.ts";

/** n * 2^scale for a whole n within the bounds. */
export interface Scaled extends Bounds {
  readonly scale: number;
}

export interface Float extends Scaled {
  readonly bits: Value;
}

/** A product that was added to a biased sum in whole units. */
export interface Split {
  readonly sum: Float;
  /** Minus what the sum gained. */
  readonly negatedHigh: Float;
  /** The rest of the product, within half a unit of 0. */
  readonly low: Float;
}

const EXACT: Bounds = { min: -(2n ** 53n), max: 2n ** 53n };
const WHOLE_UNITS: Bounds = { min: 2n ** 52n, max: 2n ** 53n };
const BIAS = 3n * 2n ** 51n;
const SIGN_BIT = 2n ** 63n;

export const within = (magnitude: bigint, scale: number): Scaled => ({ min: -magnitude, max: magnitude, scale });

/** The same range in other units, widened to whole ones. */
function inUnits({ min, max, scale }: Scaled, unit: number): Scaled {
  const shift = BigInt(scale - unit);
  return { min: min << shift, max: -(-max << shift), scale: unit };
}

function sum(a: Scaled, b: Scaled): Scaled {
  const scale = Math.min(a.scale, b.scale);
  return { ...sumOf(inUnits(a, scale), inUnits(b, scale)), scale };
}

const negated = ({ min, max, scale }: Scaled): Scaled => ({ min: -max, max: -min, scale });
const product = (a: Scaled, b: Scaled): Scaled => ({ ...productOf(a, b), scale: a.scale + b.scale });

/** Whether every number that `inner` allows is one that `outer` does. */
export function isAmong(inner: Scaled, outer: Scaled): boolean {
  return inner.scale >= outer.scale && isWithin(inUnits(inner, outer.scale), outer);
}

export function floatOf(n: bigint, scale: number): Float {
  assert(isWithin({ min: n, max: n }, EXACT));
  const [bits = 0n] = new BigUint64Array(Float64Array.of(Number(n) * 2 ** scale).buffer);
  return { min: n, max: n, scale, bits: toValue(bits) };
}

/** Rounds what is added to it to units of 2^scale, and has room for 2^51 of them either way. */
export const biasOf = (scale: number): Float => floatOf(BIAS, scale);

export class Floats {
  private readonly code: Code;

  constructor(code: Code) {
    this.code = code;
  }

  fromInteger(n: Value, scale: number): Float {
    assert(isWithin(n, unsigned(52)), "an integer passes a double's fraction");
    const base = floatOf(2n ** 52n, scale);
    return this.exact(
      { min: n.min, max: n.max, scale },
      "floatSubtract",
      { ...base, bits: this.code.or(n, base.bits) },
      base,
    );
  }

  /** Some word that equals n in its low 51 bits, whatever its sign. */
  toWord(x: Float): Value {
    const biased = this.add(x, biasOf(x.scale));
    assert(isWithin(biased, WHOLE_UNITS), "a number passes its bias");
    return biased.bits;
  }

  /** x, negated where a + b < 0, which rounding cannot change. The sum must not be 0, which has two signs. */
  timesSignOf(x: Float, parts: readonly [Float] | readonly [Float, Float]): Float {
    const { code } = this;
    const [a, b] = parts;
    const sign = code.and(b ? code.float("floatAdd", a.bits, b.bits) : a.bits, SIGN_BIT);
    return { ...within(max(x.max, -x.min), x.scale), bits: code.xor(x.bits, sign) };
  }

  add(a: Float, b: Float): Float {
    return this.exact(sum(a, b), "floatAdd", a, b);
  }

  subtract(a: Float, b: Float): Float {
    return this.exact(sum(a, negated(b)), "floatSubtract", a, b);
  }

  multiplyAdd(a: Float, b: Float, addend: Float): Float {
    return this.exact(sum(product(a, b), addend), "floatMultiplyAdd", a, b, addend);
  }

  /** `multiplyAdd`, where the caller knows that the low bits cancel and leave whole units of 2^scale. */
  cancel(a: Float, b: Float, addend: Float, scale: number): Float {
    return this.exact(inUnits(sum(product(a, b), addend), scale), "floatMultiplyAdd", a, b, addend);
  }

  /** Adds a * b to a biased sum, in its units. */
  split(a: Float, b: Float, biased: Float): Split {
    const whole = product(a, b);
    assert(whole.scale < biased.scale, "the product has nothing to round");
    const high = inUnits(whole, biased.scale);
    const rounded = this.rounded(sum(high, biased), "floatMultiplyAdd", a, b, biased);
    const negatedHigh = this.exact(negated(high), "floatSubtract", biased, rounded);
    const half = within(1n << BigInt(biased.scale - whole.scale - 1), whole.scale);
    return { sum: rounded, negatedHigh, low: this.exact(half, "floatMultiplyAdd", a, b, negatedHigh) };
  }

  /** a + b, which need not fit a double, as whole units of 2^scale and a rest of little more than half a unit. */
  regroup(a: Float, b: Float, scale: number): [high: Float, low: Float] {
    const whole = sum(a, b);
    // A first rounding, to 53 bits, moves the sum by less than this.
    const slip = within(1n << BigInt(Math.max(0, bitLength(max(whole.max, -whole.min)) - 53)), whole.scale);
    const near: Float = { ...sum(whole, slip), bits: this.code.float("floatAdd", a.bits, b.bits) };
    const bias = biasOf(scale);
    const high = this.subtract(this.rounded(sum(inUnits(near, scale), bias), "floatAdd", near, bias), bias);
    const rest = sum(within(1n, scale - 1), slip);
    const withoutB = inUnits(sum(rest, negated(b)), Math.min(a.scale, scale));
    return [high, this.exact(rest, "floatAdd", this.exact(withoutB, "floatSubtract", a, high), b)];
  }

  private exact(result: Scaled, operation: FloatOperation, ...operands: Float[]): Float {
    assert(isWithin(result, EXACT), `overflow: ${result.min}..${result.max} does not fit a double`);
    return { ...result, bits: this.code.float(operation, ...operands.map(({ bits }) => bits)) };
  }

  private rounded(result: Scaled, operation: FloatOperation, ...operands: Float[]): Float {
    assert(isWithin(result, WHOLE_UNITS), `overflow: ${result.min}..${result.max} passes its bias`);
    return this.exact(result, operation, ...operands);
  }
}
