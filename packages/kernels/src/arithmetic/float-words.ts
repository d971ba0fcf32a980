/** Arithmetic modulo a power of two in doubles, which both kernels in doubles start and end with. */

import { at, biasOf, type Code, type Float, Floats, floatOf, upTo, type Value } from "@mfleet/codegen";
import { HASH_BITS, HASH_OFFSET } from "@mfleet/math";
import { negatedInverse } from "./montgomery.ts";
import type { HitRule } from "./verdict.ts";

/** The limbs in which a candidate is made, before it becomes doubles. */
export const INTEGER_BITS = 30;
/** A ladder's start is divided by 2 to this power, once for each of its digits, at less than the cost of a step. */
export const DIGIT_BITS = 50;

/** One of the `count` digits of 2^power, at its weight once that number has been divided by them all. */
export function startDigit(code: Code, power: Value, index: number, count: number): Float {
  const lowest = index * DIGIT_BITS;
  const isHere = code.and(code.not(code.lessThan(power, lowest)), code.lessThan(power, lowest + DIGIT_BITS));
  const bit = code.select(isHere, code.shiftLeft(1, code.lowBits(code.subtract(power, lowest), 6)), 0);
  return new Floats(code).fromInteger(code.assume(bit, upTo(2 ** (DIGIT_BITS - 1))), (index - count) * DIGIT_BITS);
}

/** a * b modulo 2^bits, nearest to 0. */
export const lowProduct = (floats: Floats, a: Float, b: Float, bits: number): Float =>
  floats.split(a, b, biasOf(a.scale + b.scale + bits)).low;

/** -1/q modulo 2^DIGIT_BITS, from q's lowest limb and its lowest digit. */
export function floatInverse(code: Code, limb: Value, q: Float): Float {
  const floats = new Floats(code);
  const short = floats.fromInteger(code.lowBits(negatedInverse(code, limb, INTEGER_BITS), INTEGER_BITS), 0);
  // One more of Newton's steps, as in `negatedInverse`.
  return lowProduct(floats, short, floats.add(lowProduct(floats, short, q, DIGIT_BITS), floatOf(2n, 0)), DIGIT_BITS);
}

/**
 * `emitHash` in doubles, for |x| < q. It takes only q's low digit, and x as a low digit and any rest. Both digits must
 * have HASH_BITS at least.
 */
export function floatHash(
  code: Code,
  x: readonly [low: Float] | readonly [low: Float, rest: Float],
  q: Float,
  { salt, centre }: HitRule,
): Value {
  const floats = new Floats(code);
  // 2y - q - 1, where y is x or x + q. A power of two is never 0 modulo an odd q > 1, so x has a sign.
  const signedQ = floats.timesSignOf(q, x);
  const distance = floats.subtract(floats.multiplyAdd(x[0], floatOf(2n, 0), floatOf(-1n, 0)), signedQ);
  // The same offset modulo 2^HASH_BITS, but negative, so that the sum is short enough to multiply.
  const offsetQ = floats.add(q, floatOf(HASH_OFFSET - (2n << BigInt(HASH_BITS)), 0));
  const multiplier = lowProduct(floats, offsetQ, floats.fromInteger(at(salt, 0), 0), HASH_BITS);
  return code.add(floats.toWord(lowProduct(floats, distance, multiplier, HASH_BITS + 1)), at(centre, 0));
}
