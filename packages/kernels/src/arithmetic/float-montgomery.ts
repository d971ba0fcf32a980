/**
 * Montgomery squaring in one or two doubles, for processors whose fused multiply-add has 53 bits to their integers' 32.
 *
 * R is 2 to the sum of the digits' widths, and R >= 8q. Digits have signs, and each digit of m is the one nearest to 0,
 * so |m| < 0.51R. Then |x| < q gives |2x^2 + mq| / R < 0.76q, and the range is closed.
 *
 * A double holds its digit at its weight in x / R. Products then have their weights in T / R^2, where the reduced
 * number is already the next x / R, so nothing is ever shifted.
 */

import { at, biasOf, type Code, type Float, Floats, floatOf, type Scaled, type Value, within } from "@mfleet/codegen";
import { assert, HASH_BITS, HASH_OFFSET } from "@mfleet/math";
import { type Limbs, regroup } from "./limbs.ts";
import { type Layout, negatedInverse, radixBitsOf, SPARE_BITS } from "./montgomery.ts";
import type { HitRule } from "./verdict.ts";

/** The widest whose product, doubled, still leaves a bias its room. */
const LOW_BITS = 51;
/** The widest at which the top digits of m and q have an exact product. */
const TOP_BITS = 28;
const INTEGER_BITS = 30;

function layoutWith(...floatDigits: [number] | [number, number]): Layout {
  const bits = floatDigits.reduce((sum, width) => sum + width) - SPARE_BITS.unsigned;
  return {
    limbBits: INTEGER_BITS,
    limbCount: Math.ceil(bits / INTEGER_BITS),
    bits,
    range: "signed",
    doubles: "factors",
    floatDigits,
  };
}

export const FLOAT_LAYOUTS: readonly Layout[] = [layoutWith(LOW_BITS), layoutWith(LOW_BITS, TOP_BITS)];

export type Digits = readonly Float[];

/** What `square`, `start` and `finish` take and give. */
export function floatResidueBounds(layout: Layout): Scaled[] {
  const scale = -radixBitsOf(layout);
  if (layout.floatDigits?.length === 1) return [within(1n << BigInt(layout.bits), scale)];
  // A low digit is within half of its radix, but for a rounding of the whole number.
  const low = (1n << BigInt(LOW_BITS - 1)) + (1n << BigInt(TOP_BITS));
  return [within(low, scale), within(1n << BigInt(layout.bits - LOW_BITS), scale + LOW_BITS)];
}

/** a * b modulo 2^bits, nearest to 0. */
const lowProduct = (floats: Floats, a: Float, b: Float, bits: number): Float =>
  floats.split(a, b, biasOf(a.scale + b.scale + bits)).low;

/** The digits of q / R, then for each digit of m the factor that finds it: -1/q modulo its radix, times R. */
export function floatConstants(code: Code, layout: Layout, limbs: Limbs): Float[] {
  const floats = new Floats(code);
  const w = radixBitsOf(layout);
  const count = layout.floatDigits?.length ?? 0;
  const digits = regroup(code, limbs, INTEGER_BITS, LOW_BITS, count).map((digit, index) =>
    code.lowBits(digit, Math.min(LOW_BITS, layout.bits - index * LOW_BITS)),
  );
  const modulus = digits.map((digit, index) => floats.fromInteger(digit, index * LOW_BITS - w));
  const short = floats.fromInteger(code.lowBits(negatedInverse(code, at(limbs, 0), INTEGER_BITS), INTEGER_BITS), w);
  // One more of Newton's steps, as in `negatedInverse`.
  const inverse = lowProduct(
    floats,
    short,
    floats.add(lowProduct(floats, short, at(modulus, 0), LOW_BITS), floatOf(2n, 0)),
    LOW_BITS,
  );
  return [...modulus, inverse, ...(count === 2 ? [lowProduct(floats, short, floatOf(1n, 0), TOP_BITS)] : [])];
}

/**
 * A step has two halves, each one chain of about 35 cycles, so that a kernel can give each a loop of its own. With one
 * digit the first half is all.
 */
export class FloatMontgomery {
  private readonly code: Code;
  private readonly floats: Floats;
  private readonly radixBits: number;
  private readonly modulus: Digits;
  private readonly inverses: Digits;

  constructor(code: Code, layout: Layout, constants: Digits) {
    assert(layout.floatDigits && layout.bits + SPARE_BITS.unsigned <= radixBitsOf(layout));
    this.code = code;
    this.floats = new Floats(code);
    this.radixBits = radixBitsOf(layout);
    this.modulus = constants.slice(0, layout.floatDigits.length);
    this.inverses = constants.slice(layout.floatDigits.length);
  }

  /** 2^power / R, for a scalar power below R's. */
  start(power: Value): Digits {
    const { code, floats } = this;
    const digitOf = (lowest: number, bits: number): Float => {
      const place = code.subtract(power, lowest);
      const isHere = code.and(code.not(code.lessThan(power, lowest)), code.lessThan(power, lowest + bits));
      const digit = code.select(isHere, code.shiftLeft(1, code.lowBits(place, 6)), 0);
      return floats.fromInteger(
        code.assume(digit, { min: 0n, max: 1n << BigInt(bits - 1) }),
        lowest - 2 * this.radixBits,
      );
    };
    const { digit, carry } = this.clear(0, digitOf(0, LOW_BITS));
    if (this.modulus.length === 1) return [carry];
    return this.reduceTop(
      this.addToMiddle(digit, floats.add(carry, digitOf(LOW_BITS, TOP_BITS)), this.resultBias),
      this.negatedBias,
    );
  }

  /** x^2 * 2^doubling, with its low digit removed: the middle column, and a biased sum of whole units of the result. */
  squareLow(x: Digits, doubling: number): Digits {
    const { floats } = this;
    const [low, top] = [at(x, 0), x[1]];
    const factor = doubling ? floats.add(low, low) : low;
    const square = floats.split(factor, low, biasOf(LOW_BITS - 2 * this.radixBits));
    const { digit, carry } = this.clear(0, square.low);
    if (!top) return [floats.subtract(carry, square.negatedHigh)];
    const cross = floats.split(factor, floats.add(top, top), this.resultBias);
    return this.addToMiddle(digit, floats.add(carry, floats.subtract(cross.low, square.negatedHigh)), cross.sum);
  }

  /** x^2 * 2^doubling / R, from what `squareLow` gave for the same x. */
  squareTop(x: Digits, doubling: number, half: Digits): Digits {
    const { floats } = this;
    const top = at(x, 1);
    return this.reduceTop(half, floats.multiplyAdd(doubling ? floats.add(top, top) : top, top, this.negatedBias));
  }

  /** `emitHash` in doubles, where the low digits are all that it takes. */
  hash(halfResidue: Digits, { salt, centre }: HitRule): Value {
    const { code, floats } = this;
    const [low, top, q] = [at(halfResidue, 0), halfResidue[1], at(this.modulus, 0)];
    // 2y - q - 1, where y is x or x + q. A power of two is never 0 modulo an odd q > 1, so x has a sign.
    const signedQ = floats.timesSignOf(q, top ? [low, top] : [low]);
    const distance = floats.subtract(floats.multiplyAdd(low, floatOf(2n, 0), floatOf(-1n, q.scale)), signedQ);
    // The same offset modulo 2^HASH_BITS, but negative, so that the sum is short enough to multiply.
    const offsetQ = floats.add(q, floatOf(HASH_OFFSET - (2n << BigInt(HASH_BITS)), q.scale));
    const multiplier = lowProduct(floats, offsetQ, floats.fromInteger(at(salt, 0), 0), HASH_BITS);
    return code.add(floats.toWord(lowProduct(floats, distance, multiplier, LOW_BITS)), at(centre, 0));
  }

  private get resultBias(): Float {
    return biasOf(-this.radixBits);
  }

  /** The same in the top column's units, where taking it away again costs nothing. */
  private get negatedBias(): Float {
    return floatOf(-this.resultBias.max >> BigInt(LOW_BITS - TOP_BITS), 2 * (LOW_BITS - this.radixBits));
  }

  /** Finds a digit of m, and adds its product with q's low digit to the column that this clears. */
  private clear(index: number, column: Float): { digit: Float; carry: Float } {
    const bits = index === 0 ? LOW_BITS : TOP_BITS;
    const digit = lowProduct(this.floats, column, at(this.inverses, index), bits);
    return { digit, carry: this.floats.cancel(digit, at(this.modulus, 0), column, column.scale + bits) };
  }

  private addToMiddle(digit: Float, middle: Float, biased: Float): Digits {
    const { sum, low } = this.floats.split(digit, at(this.modulus, 1), biased);
    return [this.floats.add(middle, low), sum];
  }

  private reduceTop(half: Digits, top: Float): Digits {
    const { floats } = this;
    const { digit, carry } = this.clear(1, at(half, 0));
    const [upper, lower] = [floats.multiplyAdd(digit, at(this.modulus, 1), top), floats.add(carry, at(half, 1))];
    return floats.regroup(upper, lower, LOW_BITS - this.radixBits).toReversed();
  }
}
