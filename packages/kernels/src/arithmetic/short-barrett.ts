/**
 * Barrett squaring in one double, for 2^8 < q < 2^49: six operations, or seven with a doubling. A square is a rounded
 * product and its exact error. Taking the nearest multiple of q from the product leaves little more than q/2.
 */

import {
  at,
  type Bounds,
  Code,
  type Float,
  Floats,
  floatOf,
  type Scaled,
  type Target,
  type Value,
  within,
} from "@mfleet/codegen";
import { anyFloats, anyModulus, anyStartPower, expectAmong, expectBelow, narrowRanges } from "./float-proofs.ts";
import { DIGIT_BITS, floatHash, floatInverse, INTEGER_BITS, lowProduct, startDigit } from "./float-words.ts";
import { type Limbs, regroup } from "./limbs.ts";
import type { Layout } from "./montgomery.ts";
import type { HitRule } from "./verdict.ts";

const LEAST_BITS = 8;
const BITS = 49;
const START_DIGITS = 2;
const RANGES = narrowRanges(LEAST_BITS, BITS, 2);

export class ShortBarrett {
  static readonly layout: Layout = {
    limbBits: INTEGER_BITS,
    limbCount: 2,
    bits: BITS,
    leastBits: LEAST_BITS,
    range: "signed",
    doubles: "factors",
    floatDigits: 1,
    radixBits: 0,
    startBits: START_DIGITS * DIGIT_BITS,
  };

  /** Five eighths of q, by default the largest. The code is the same for any other, whose own bounds are narrower. */
  static residue({ max }: Bounds = at(RANGES, 0)): Scaled[] {
    return [within((5n * max) / 8n, 0)];
  }

  /** For a step, -q and 1/q. For the start and the hash, q and -1/q modulo a digit. */
  static constantsOf(code: Code, limbs: Limbs, range = at(RANGES, 0)): Float[] {
    const floats = new Floats(code);
    const q = floats.fromInteger(code.assume(at(regroup(code, limbs, INTEGER_BITS, DIGIT_BITS, 1), 0), range), 0);
    const negated = floats.subtract(floatOf(0n, 0), q);
    return [negated, floats.reciprocalOf(negated), q, floatInverse(code, at(limbs, 0), q)];
  }

  /** Throws unless, for every q, each operation is exact and a residue stays within its bounds. */
  static prove(target: Target): void {
    for (const range of RANGES) {
      const code = new Code(target);
      const { layout, constantsOf } = ShortBarrett;
      const field = new ShortBarrett(code, constantsOf(code, anyModulus(code, layout), range));
      const residue = ShortBarrett.residue(range);
      expectAmong(field.start(anyStartPower(code, layout)), residue);
      for (const doubling of [0, 1]) expectAmong(field.square(anyFloats(code, residue), doubling), residue);
      expectBelow(residue, range.min);
    }
  }

  private readonly code: Code;
  private readonly floats: Floats;
  private readonly q: Readonly<Record<"negated" | "reciprocal" | "whole" | "inverse", Float>>;

  constructor(code: Code, constants: readonly Float[]) {
    this.code = code;
    this.floats = new Floats(code);
    this.q = {
      negated: at(constants, 0),
      reciprocal: at(constants, 1),
      whole: at(constants, 2),
      inverse: at(constants, 3),
    };
  }

  /** 2^power / 2^startBits, for a scalar power below that. Montgomery's reduction clears each digit. */
  start(power: Value): Float[] {
    const { floats, q } = this;
    let x: Float | undefined;
    for (let index = 0; index < START_DIGITS; index++) {
      const given = startDigit(this.code, power, index, START_DIGITS);
      const column = x ? floats.add(x, given) : given;
      x = floats.cancel(lowProduct(floats, column, q.inverse, DIGIT_BITS), q.whole, column, column.scale + DIGIT_BITS);
    }
    return x ? [x] : [];
  }

  /** x^2 * 2^doubling. */
  square(residue: readonly Float[], doubling: number): Float[] {
    const { floats, q } = this;
    const x = at(residue, 0);
    const { sum, error } = floats.addProduct(doubling ? floats.add(x, x) : x, x);
    return [floats.add(floats.divide(sum, q.negated, q.reciprocal, 0).remainder, error)];
  }

  hash(halfResidue: readonly Float[], rule: HitRule): Value {
    return floatHash(this.code, [at(halfResidue, 0)], this.q.whole, rule);
  }
}
