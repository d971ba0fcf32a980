/**
 * `powerKernel` in one double, for a CPU that has them: 2^e mod m for odd m from 3 and below 2^FLOAT_POWER_BITS.
 *
 * A residue is a whole number with |x| < m. A step takes y = x or 2x, and splits xy exactly into its rounded product h
 * and the rest l. With Q the whole number nearest to h / m, by a reciprocal, the next residue is (h - Qm) + l.
 */
import { type BatchKernel, biasOf, Floats, floatOf, toValue, unsigned, upTo, type Value } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { countDown } from "./integers.ts";

export const FLOAT_POWER_BITS = 49;
/** The ladder starts from 2 to the power of this many leading bits of the exponent. */
const START_BITS = 5;
const NEWTON_STEPS = 5;

const FRACTION_BITS = 52;
const EXPONENT_BIAS = 1023n;
/** Less the bits of 2^k (1 + f), these give (2 - f) / 2^(k + 1), which is within an eighth of its reciprocal. */
const RECIPROCAL_SEED = (2n * EXPONENT_BIAS) << BigInt(FRACTION_BITS);
/** Adding it changes no double, so a compiler folds it into the instruction beside it. */
const NEGATIVE_ZERO = toValue(1n << 63n);

/** Errors here are relative to m, which the intervals of `Floats` cannot follow. So this bounds them for every m. */
export function proveFloatPower(bits: number): void {
  const rounding = 2 ** -53;
  let reciprocalError = 1 / 8;
  // The two roundings of a Newton step add less than twice the greater.
  for (let step = 0; step < NEWTON_STEPS; step++) reciprocalError = reciprocalError ** 2 + 2 * rounding;
  // xy / m is below 2m, and the start's is below the start.
  const quotient = Math.max(2 ** (bits + 1), 2 ** (2 ** START_BITS - 1));
  const slip = quotient * (reciprocalError + rounding + reciprocalError * rounding);
  assert(quotient + slip < 2 ** 51, "a quotient passes its bias");
  assert(1 / 2 + slip < 1, "a residue passes its modulus");
  assert(2 ** bits * (1 + quotient * rounding) <= 2 ** 53, "h - Qm does not fit a double");
}

/** An item is m, then e, which the residue replaces, in two fields each. The table holds the bits of the longest e. */
export const floatPowerKernel: BatchKernel = {
  name: "float_power",
  fieldCount: 4,
  vectors: 8,
  build(code, item) {
    proveFloatPower(FLOAT_POWER_BITS);
    const read = (field: number): Value => {
      const high = code.assume(item.read(field + 1), unsigned(FLOAT_POWER_BITS - 32));
      return code.or(item.read(field), code.shiftLeft(high, 32));
    };
    const fused = (a: Value, b: Value, addend: Value): Value => code.float("floatMultiplyAdd", a, b, addend);
    const negated = (a: Value): Value => code.float("floatSubtract", NEGATIVE_ZERO, a);
    const [modulus, exponent] = [read(0), read(2)];
    const m = new Floats(code).fromInteger(modulus, 0).bits;
    const bias = biasOf(0).bits;

    let reciprocal = code.subtract(RECIPROCAL_SEED, m);
    for (let step = 0; step < NEWTON_STEPS; step++) {
      reciprocal = fused(reciprocal, fused(negated(m), reciprocal, floatOf(1n, 0).bits), reciprocal);
    }
    const reduced = (h: Value): Value =>
      fused(negated(code.float("floatSubtract", fused(h, reciprocal, bias), bias)), m, h);

    const length = code.assume(item.table(toValue(0)), upTo(FLOAT_POWER_BITS));
    const steps = code.assume(
      code.select(code.lessThan(length, START_BITS), 0, code.subtract(length, START_BITS)),
      upTo(FLOAT_POWER_BITS),
    );
    const leading = code.assume(code.shiftRight(exponent, steps), unsigned(START_BITS));
    const x = code.variable(reduced(code.shiftLeft(code.add(leading, EXPONENT_BIAS), FRACTION_BITS)), unsigned(64));
    countDown(code, steps, (position) => {
      // A power of 2 is never 0 modulo m, so adding 1 to the double's exponent doubles it.
      const bit = code.and(code.shiftLeft(exponent, code.subtract(FRACTION_BITS, position)), 2 ** FRACTION_BITS);
      const y = code.add(x, bit);
      const h = fused(x, y, NEGATIVE_ZERO);
      code.assign(x, code.float("floatAdd", reduced(h), fused(x, y, negated(h))));
    });

    const signed = code.subtract(code.float("floatAdd", x, bias), bias);
    const isNegative = code.subtract(0, code.shiftRight(x, 63));
    const residue = code.assume(code.add(signed, code.and(modulus, isNegative)), modulus);
    item.write(2, code.lowBits(residue, 32));
    item.write(3, code.shiftRight(residue, 32));
  },
};
