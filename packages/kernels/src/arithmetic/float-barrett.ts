/**
 * Barrett squaring in two doubles: 23 operations below 2^76 and 27 below 2^84, or one more with a doubling.
 *
 * For a power of two B, a residue is high + low, where high is a multiple of B and |low| <= B. q is split likewise. The
 * square is divided by q twice. `square` takes away a multiple of Bq, which leaves a few Bq as a rounded sum and its
 * exact errors: a *remnant*. `reduce` takes the nearest multiple of q from that, which leaves little more than q/2.
 */

import {
  at,
  type Bounds,
  biasOf,
  Code,
  type Float,
  Floats,
  floatOf,
  type Scaled,
  sumOf,
  type Target,
  type Value,
  within,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { anyFloats, anyModulus, anyStartPower, expectAmong, expectBelow, narrowRanges } from "./float-proofs.ts";
import { DIGIT_BITS, floatHash, floatInverse, INTEGER_BITS, lowProduct, startDigit } from "./float-words.ts";
import { type Limbs, regroup } from "./limbs.ts";
import type { Layout } from "./montgomery.ts";
import type { HitRule } from "./verdict.ts";

const START_DIGITS = 3;
const RANGES_A_BIT = 8;

interface Shape {
  /** The second quotient leaves out terms of about 8B^2, so q must be well above that. */
  readonly leastBits: number;
  /** What the first quotient leaves must fit a double in units of B^2, so q is at most 2^51 B. */
  readonly bits: number;
  /** Of B. */
  readonly lowBits: number;
  /**
   * The first quotient is made this many B too small. What it leaves is then larger than either product that is added
   * to it, so each sum differs from the one before by a double.
   */
  readonly shortfall: bigint;
  /** Products of low parts pass a double, so each is split at B, and `low` is the sum of two halves. */
  readonly splitsLow: boolean;
}

const SHAPES: readonly Shape[] = [
  { leastBits: 57, bits: 76, lowBits: 25, shortfall: 3n, splitsLow: false },
  { leastBits: 76, bits: 84, lowBits: 34, shortfall: 6n, splitsLow: true },
];

export const BARRETT_LAYOUTS = SHAPES.map(
  ({ leastBits, bits }): Layout => ({
    limbBits: INTEGER_BITS,
    limbCount: 3,
    bits,
    leastBits,
    range: "signed",
    doubles: "factors",
    floatDigits: 2,
    radixBits: 0,
    startBits: START_DIGITS * DIGIT_BITS,
  }),
);

function shapeOf({ bits }: Layout): Shape {
  const shape = SHAPES.find((each) => each.bits === bits);
  assert(shape, `no Barrett step has ${bits} bits`);
  return shape;
}

/** As bounds of q's digit above DIGIT_BITS. */
const rangesOf = ({ leastBits, bits }: Shape): Bounds[] =>
  narrowRanges(leastBits - DIGIT_BITS, bits - DIGIT_BITS, RANGES_A_BIT);

const largestOf = (layout: Layout): Bounds => at(rangesOf({ ...shapeOf(layout), leastBits: layout.bits - 1 }), 0);

/** By default for the largest q. The code is the same for any other, whose own bounds are narrower. */
export function barrettBounds(layout: Layout, range = largestOf(layout)): { residue: Scaled[]; remnant: Scaled[] } {
  const { lowBits, shortfall, splitsLow } = shapeOf(layout);
  const [radix, qInRadixes] = [1n << BigInt(lowBits), (range.max + 1n) << BigInt(DIGIT_BITS - lowBits)];
  const errors = splitsLow
    ? [{ ...sumOf(biasOf(lowBits), within(4n * radix, 0)), scale: lowBits }, within(radix / 2n, 0)]
    : [within(3n * radix * radix, 0)];
  return {
    residue: [within(qInRadixes / 2n + 11n * radix, lowBits), within(splitsLow ? radix : radix / 2n, 0)],
    remnant: [within((shortfall + 4n) * radix * qInRadixes, lowBits), ...errors],
  };
}

/** For a step, -q as high and low, and 1 over q's high. For the start and the hash, q's two digits and -1/q. */
export function barrettConstants(code: Code, layout: Layout, limbs: Limbs, range = largestOf(layout)): Float[] {
  const floats = new Floats(code);
  const words = regroup(code, limbs, INTEGER_BITS, DIGIT_BITS, 2);
  const lower = floats.fromInteger(at(words, 0), 0);
  const upper = floats.fromInteger(code.assume(at(words, 1), range), DIGIT_BITS);
  const [middle, negatedLow] = floats.round(floats.subtract(floatOf(0n, 0), lower), shapeOf(layout).lowBits);
  const negatedHigh = floats.subtract(middle, upper);
  const inverse = floatInverse(code, at(limbs, 0), lower);
  return [negatedHigh, negatedLow, floats.reciprocalOf(negatedHigh), lower, upper, inverse];
}

export class FloatBarrett {
  private readonly code: Code;
  private readonly floats: Floats;
  private readonly shape: Shape;
  private readonly q: Readonly<
    Record<"negatedHigh" | "negatedLow" | "reciprocal" | "lower" | "upper" | "inverse", Float>
  >;

  constructor(code: Code, layout: Layout, constants: readonly Float[]) {
    this.code = code;
    this.floats = new Floats(code);
    this.shape = shapeOf(layout);
    this.q = {
      negatedHigh: at(constants, 0),
      negatedLow: at(constants, 1),
      reciprocal: at(constants, 2),
      lower: at(constants, 3),
      upper: at(constants, 4),
      inverse: at(constants, 5),
    };
  }

  /** A remnant of 2^power / 2^startBits, for a scalar power below that. Montgomery's reduction clears each digit. */
  start(power: Value): Float[] {
    const { code, floats, shape } = this;
    const { lower, upper, inverse } = this.q;
    let [low, negatedHigh]: Float[] = [];
    for (let index = 0; index < START_DIGITS; index++) {
      const given = startDigit(code, power, index, START_DIGITS);
      const { scale } = given;
      const column = low ? floats.add(low, given) : given;
      const m = lowProduct(floats, column, inverse, DIGIT_BITS);
      const product = floats.split(m, upper, biasOf(scale + 2 * DIGIT_BITS));
      const carried = floats.add(floats.cancel(m, lower, column, scale + DIGIT_BITS), product.low);
      [low, negatedHigh] = [negatedHigh ? floats.subtract(carried, negatedHigh) : carried, product.negatedHigh];
    }
    assert(low && negatedHigh);
    const high = floats.subtract(floatOf(0n, DIGIT_BITS), negatedHigh);
    if (!shape.splitsLow) return [high, low];
    const [middle, rest] = floats.round(low, shape.lowBits);
    return [high, floats.add(middle, biasOf(shape.lowBits)), rest];
  }

  /** A remnant of x^2 * 2^doubling: the sum, then the rest, which `splitsLow` gives as a biased sum and a low half. */
  square(x: readonly Float[], doubling: number): Float[] {
    const { floats, q } = this;
    const { lowBits, shortfall, splitsLow } = this.shape;
    const [high, low] = [at(x, 0), at(x, 1)];
    const twiceLow = floats.add(low, low);
    const [highFactor, lowFactor] = doubling ? [floats.add(high, high), twiceLow] : [high, low];
    const top = floats.addProduct(highFactor, high);
    const { quotient, remainder } = floats.divide(top.sum, q.negatedHigh, q.reciprocal, lowBits, shortfall);
    const crossed = floats.addProduct(twiceLow, highFactor, floats.add(remainder, top.error));
    const { sum, error } = floats.addProduct(quotient, q.negatedLow, crossed.sum);
    if (!splitsLow) return [sum, floats.add(floats.multiplyAdd(lowFactor, low, crossed.error), error)];
    const bottom = floats.split(lowFactor, low, floats.add(crossed.error, biasOf(lowBits)));
    return [sum, floats.add(bottom.sum, error), bottom.low];
  }

  reduce(remnant: readonly Float[]): Float[] {
    const { floats, q } = this;
    const { lowBits, splitsLow } = this.shape;
    const { quotient, remainder } = floats.divide(at(remnant, 0), q.negatedHigh, q.reciprocal, 0);
    if (splitsLow) {
      const { sum, low } = floats.split(quotient, q.negatedLow, at(remnant, 1));
      return [floats.add(remainder, floats.subtract(sum, biasOf(lowBits))), floats.add(low, at(remnant, 2))];
    }
    const [carry, low] = floats.round(floats.multiplyAdd(quotient, q.negatedLow, at(remnant, 1)), lowBits);
    return [floats.add(remainder, carry), low];
  }

  hash(halfResidue: readonly Float[], rule: HitRule): Value {
    const { floats } = this;
    const [rest, middle] = floats.round(at(halfResidue, 0), DIGIT_BITS);
    return floatHash(this.code, [floats.add(middle, at(halfResidue, 1)), rest], this.q.lower, rule);
  }
}

/** Throws unless, for every q, each operation is exact and each kind of number stays within its bounds. */
export function proveBarrett(target: Target, layout: Layout): void {
  for (const range of rangesOf(shapeOf(layout))) {
    const code = new Code(target);
    const field = new FloatBarrett(code, layout, barrettConstants(code, layout, anyModulus(code, layout), range));
    const { residue, remnant } = barrettBounds(layout, range);
    expectAmong(field.start(anyStartPower(code, layout)), remnant);
    for (const doubling of [0, 1]) expectAmong(field.square(anyFloats(code, residue), doubling), remnant);
    expectAmong(field.reduce(anyFloats(code, remnant)), residue);
    expectBelow(residue, range.min << BigInt(DIGIT_BITS));
  }
}
