/**
 * Whole numbers in doubles, with a proof that no operation loses a bit.
 *
 * A double holds n * 2^scale exactly while |n| <= 2^53. Each `Float` carries its scale and the bounds of its n, and a
 * result that could pass them stops the generator. The only roundings are wanted ones: doubles from 2^52 to 2^53 units
 * are whole units, so a sum that a *bias* keeps in that range is rounded to the nearest unit. Any other rounding comes
 * with its exact error, and its result is a multiple of its units too, though it may have more than 2^53 of them.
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
const UNBOUNDED = 2n ** 1024n;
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

const magnitudeOf = ({ min, max: most }: Bounds): bigint => max(most, -min);

/** What a number becomes in the nearest double, and how far that moves it. */
function nearest(whole: Scaled): { near: Scaled; slip: Scaled } {
  const slip = within((1n << BigInt(bitLength(magnitudeOf(whole)))) >> 54n, whole.scale);
  // The least of these doubles has the finest units.
  const coarsening = Math.max(0, bitLength(max(whole.min, 0n)) - 53);
  return { near: inUnits(sum(whole, slip), whole.scale + coarsening), slip };
}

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
    return { ...within(magnitudeOf(x), x.scale), bits: code.xor(x.bits, sign) };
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

  /** x as whole units of 2^scale, and a rest within half a unit of 0. */
  round(x: Float, scale: number): [high: Float, low: Float] {
    const bias = biasOf(scale);
    const high = this.subtract(this.rounded(sum(inUnits(x, scale), bias), "floatAdd", x, bias), bias);
    return [high, this.exact(within(1n << BigInt(scale - x.scale - 1), x.scale), "floatSubtract", x, high)];
  }

  /** a * b + addend in the nearest double, and what that lacks. The sum must differ from the addend by a double. */
  addProduct(a: Float, b: Float, addend?: Float): { sum: Float; error: Float } {
    const whole = product(a, b);
    const { near, slip } = nearest(addend ? sum(whole, addend) : whole);
    const rounded = { ...near, bits: this.code.float("floatMultiplyAdd", a.bits, b.bits, addend?.bits ?? toValue(0)) };
    if (!addend) return { sum: rounded, error: this.exact(slip, "floatMultiplySubtract", a, b, rounded) };
    const gained = inUnits(sum(whole, slip), Math.min(near.scale, addend.scale));
    const gain = this.exact(gained, "floatSubtract", rounded, addend);
    return { sum: rounded, error: this.exact(slip, "floatMultiplySubtract", a, b, gain) };
  }

  /** The double nearest to 1/d, given -d. It is no whole number, so it has no bounds: only `divide` may use it. */
  reciprocalOf(negatedDivisor: Float): Float {
    const bits = this.code.float("floatDivide", floatOf(-1n, 0).bits, negatedDivisor.bits);
    return { ...within(UNBOUNDED, 0), bits };
  }

  /**
   * n / d for d > 0, in whole units of 2^scale and made `shortfall` of them too small, with the exact remainder. The
   * reciprocal errs by one part in 2^53, and the rounding by half a unit.
   */
  divide(
    n: Float,
    negatedDivisor: Float,
    reciprocal: Float,
    scale: number,
    shortfall = 0n,
  ): { quotient: Float; remainder: Float } {
    const divisor = negated(negatedDivisor);
    assert(divisor.min > 0n, "division by zero");
    // Two more units cover the rounding down here, and a part in 2^53 of any quotient that a bias has room for.
    const most = magnitudeOf(inUnits(n, divisor.scale + scale)) / divisor.min + 2n;
    const bias = biasOf(scale);
    const biased = this.rounded(sum(within(most, scale), bias), "floatMultiplyAdd", n, reciprocal, bias);
    const quotient = this.subtract(biased, floatOf(BIAS + shortfall, scale));
    const units: Scaled = { min: 2n * shortfall - 1n, max: 2n * shortfall + 1n, scale: scale - 1 };
    const rest = sum(product(units, divisor), within(magnitudeOf(n), n.scale - 53));
    const bounds = inUnits(rest, Math.min(n.scale, divisor.scale + scale));
    return { quotient, remainder: this.exact(bounds, "floatMultiplyAdd", quotient, negatedDivisor, n) };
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
