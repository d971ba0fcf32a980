/**
 * Montgomery squaring in one double, for processors whose fused multiply-add has 53 bits to their integers' 32.
 *
 * R is 2^51, and R >= 8q. Residues have signs, and m is the one nearest to 0, so |m| < 0.51R. Then |x| < q gives
 * |2x^2 + mq| / R < 0.76q, and the range is closed.
 *
 * A double holds x / R. A product is then T / R^2, where the reduced number is already the next x / R, so nothing is
 * ever shifted.
 */

import { at, biasOf, type Code, type Float, Floats, type Scaled, type Value, within } from "@mfleet/codegen";
import { floatHash, floatInverse, INTEGER_BITS, lowProduct } from "./float-words.ts";
import { type Limbs, regroup } from "./limbs.ts";
import { type Layout, SPARE_BITS } from "./montgomery.ts";
import type { HitRule } from "./verdict.ts";

/** The widest whose product, doubled, still leaves a bias its room. */
const RADIX_BITS = 51;
const BITS = RADIX_BITS - SPARE_BITS.unsigned;

export class FloatMontgomery {
  static readonly layout: Layout = {
    limbBits: INTEGER_BITS,
    limbCount: 2,
    bits: BITS,
    range: "signed",
    doubles: "factors",
    floatDigits: 1,
    radixBits: RADIX_BITS,
  };

  /** What `start` and `square` give, and `square` and `hash` take. */
  static readonly residue: readonly Scaled[] = [within(1n << BigInt(BITS), -RADIX_BITS)];

  /** q / R, and the factor that finds m: -1/q modulo R, times R. */
  static constantsOf(code: Code, limbs: Limbs): Float[] {
    const floats = new Floats(code);
    const word = code.lowBits(at(regroup(code, limbs, INTEGER_BITS, RADIX_BITS, 1), 0), BITS);
    const modulus = floats.fromInteger(word, -RADIX_BITS);
    return [modulus, floatInverse(code, at(limbs, 0), modulus, RADIX_BITS)];
  }

  private readonly code: Code;
  private readonly floats: Floats;
  private readonly modulus: Float;
  private readonly inverse: Float;

  constructor(code: Code, constants: readonly Float[]) {
    this.code = code;
    this.floats = new Floats(code);
    this.modulus = at(constants, 0);
    this.inverse = at(constants, 1);
  }

  /** 2^power / R, for a scalar power below R's. */
  start(power: Value): Float[] {
    return [this.clear(this.floats.fromInteger(this.code.shiftLeft(1, power), -2 * RADIX_BITS))];
  }

  /** x^2 * 2^doubling / R. */
  square(residue: readonly Float[], doubling: number): Float[] {
    const { floats } = this;
    const x = at(residue, 0);
    const square = floats.split(doubling ? floats.add(x, x) : x, x, biasOf(-RADIX_BITS));
    return [floats.subtract(this.clear(square.low), square.negatedHigh)];
  }

  hash(halfResidue: readonly Float[], rule: HitRule): Value {
    return floatHash(this.code, [at(halfResidue, 0)], this.modulus, rule);
  }

  /** Adds the multiple of q that clears the low digit of a product. */
  private clear(low: Float): Float {
    const m = lowProduct(this.floats, low, this.inverse, RADIX_BITS);
    return this.floats.cancel(m, this.modulus, low, -RADIX_BITS);
  }
}
