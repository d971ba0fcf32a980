/**
 * Montgomery arithmetic modulo an odd q < 2^bits, with R = 2^(limbBits * limbCount). This is the one description
 * from which every target's kernels are made.
 *
 * A reduction maps T to (T + mq) / R with 0 <= m < R, and no result is compared with q until `canonical`.
 * Three ranges are closed under a squaring with a doubling, T = 2x^2:
 *
 * - unsigned, for R >= 8q: 0 <= x < 2q gives T / R + q < 2q.
 * - signed, for R >= 2q: |x| < q gives T / R < q. The top digit of m is lowered by one radix, which subtracts q
 *   at no cost, so the result is in (-q, q). Only the top limb has a sign.
 * - folded, for R >= 32q: 0 <= x < 3q. With B = 2^limbBits, every digit but the last is removed by adding it times
 *   1/B mod q to the columns above, which spares the multiply that finds a digit of m. That adds less than
 *   (1 + 2/B)q more, so the result is below 18q/32 + (2 + 2/B)q.
 */

import { at, type Bounds, type Code, isWithin, toValue, unsigned, type Value } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { Columns } from "./columns.ts";
import { type Limbs, selectLimbs, subtractLimbs, topOf } from "./limbs.ts";

export type ResidueRange = "unsigned" | "signed" | "folded";

export interface Layout {
  readonly limbBits: number;
  readonly limbCount: number;
  /** Moduli are below 2^bits. */
  readonly bits: number;
  readonly range: ResidueRange;
  /** Double a square's factors, or its columns. The first is cheaper until the products crowd a word. */
  readonly doubles: "factors" | "columns";
  /** The power of 2 by which the ladder's start is divided, if that is not R. */
  readonly startBits?: number;
  /** How many doubles hold a residue, if any do. The limbs then hold only q. */
  readonly floatDigits?: 1 | 2;
  /** Of R, if it is not the limbs' own. A step that divides by nothing has 0. */
  readonly radixBits?: number;
  /** Moduli are above 2^leastBits, where a kernel cannot take every smaller one. */
  readonly leastBits?: number;
}

/** R / q must be at least 2 to this power. */
export const SPARE_BITS: Readonly<Record<ResidueRange, number>> = { unsigned: 3, signed: 1, folded: 5 };

export const radixBitsOf = (layout: Layout): number => layout.radixBits ?? layout.limbBits * layout.limbCount;

/** The bounds of each limb of an unsigned number below 2^bits. */
export function limbBounds({ limbBits, limbCount }: Layout, bits: number): Bounds[] {
  const bitsOf = (index: number): number => Math.max(0, Math.min(limbBits, bits - index * limbBits));
  return Array.from({ length: limbCount }, (_, index) => unsigned(bitsOf(index)));
}

/** The bounds of each limb of a residue that `square`, `multiply` and `reduce` take and give. */
export function residueBounds(layout: Layout): Bounds[] {
  if (layout.range !== "signed") return limbBounds(layout, layout.bits + (layout.range === "folded" ? 2 : 1));
  const magnitude = limbBounds(layout, layout.bits);
  const { max } = at(magnitude, layout.limbCount - 1);
  return [...magnitude.slice(0, -1), { min: -max - 1n, max }];
}

/** -1/n mod 2^bits for odd n. (3n xor 28) is right to five bits, and each Newton step doubles that. */
export function negatedInverse(code: Code, n: Value, bits: number): Value {
  let inverse = code.xor(code.add(code.add(n, n), n), 28);
  for (let known = 5; known < bits; known *= 2) inverse = code.multiplyLow(inverse, code.multiplyLow(n, inverse, 2));
  return inverse;
}

export class Montgomery {
  readonly code: Code;
  readonly layout: Layout;
  readonly modulus: Limbs;
  private readonly inverse: Value;
  /** 1/B mod q, for the folded range. */
  private readonly fold: Limbs | undefined;

  /**
   * The limbs may hold anything above the layout's bits: only q < 2^bits is kept. `derived` is that of a field with the
   * same modulus, and spares working it out again.
   */
  constructor(code: Code, layout: Layout, modulus: Limbs, derived?: Limbs) {
    assert(layout.bits + SPARE_BITS[layout.range] <= radixBitsOf(layout), "the modulus leaves too little of R");
    this.code = code;
    this.layout = layout;
    this.modulus = limbBounds(layout, layout.bits).map((bounds, index) => {
      const limb = at(modulus, index);
      return isWithin(limb, bounds) ? limb : code.and(limb, bounds.max);
    });
    this.inverse = derived?.[0] ?? this.asShortFactor(negatedInverse(code, at(this.modulus, 0), layout.limbBits));
    this.fold = layout.range === "folded" ? (derived?.slice(1) ?? this.inverseOfRadix()) : undefined;
  }

  get derived(): Limbs {
    return [this.inverse, ...(this.fold ?? [])];
  }

  /** x^2 * 2^doubling / R, where `doubling` is a scalar 0 or 1. */
  square(residue: Limbs, doubling: Value): Value[] {
    const { code, layout } = this;
    const x = this.showTop(residue);
    if (code.target.multiplier === "split") return this.reduce(this.splitProduct(x, doubling));
    if (layout.doubles === "factors") return this.reduce(this.symmetricProduct(x, doubling));
    const digits = this.symmetricProduct(x, toValue(0)).limbs(0, 2 * layout.limbCount);
    return this.reduce(this.columnsOf(digits.map((digit) => code.shiftLeft(digit, doubling))));
  }

  /** x * y / R. */
  multiply(x: Limbs, y: Limbs): Value[] {
    const product = this.columnsOf([]);
    for (const [i, a] of x.entries()) for (const [j, b] of y.entries()) product.addProduct(i + j, a, b);
    return this.reduce(product);
  }

  columnsOf(digits: Limbs): Columns {
    const columns = new Columns(this.code, this.layout.limbBits);
    for (const [column, digit] of digits.entries()) columns.add(column, digit);
    return columns;
  }

  /** T / R, for 0 <= T < qR. With fewer `digits`, the same for a smaller power of the limbs' radix. */
  reduce(columns: Columns, digits = this.layout.limbCount): Value[] {
    const { code, layout } = this;
    const { limbBits, limbCount } = layout;
    for (let column = 0; column < digits; column++) {
      if (this.fold && column < digits - 1) {
        const digit = columns.limb(column);
        for (const [index, limb] of this.fold.entries()) columns.addProduct(column + 1 + index, digit, limb);
        continue;
      }
      // Rounding up takes 1 from the low limb, and so the inverse from its product.
      const isSplit = code.target.multiplier === "split";
      if (isSplit) columns.roundUp(column);
      const sum = this.asShortFactor(columns.sum(column));
      let digit = code.lowBits(code.multiplyLow(sum, this.inverse, isSplit ? this.inverse : 0), limbBits);
      if (layout.range === "signed" && column === digits - 1) digit = code.subtract(digit, 1n << BigInt(limbBits));
      this.addMultiple(columns, column, digit);
    }
    return this.asResidue(columns.limbs(digits, limbCount));
  }

  /** The residue in [0, q). */
  canonical(x: Limbs): Value[] {
    const { code, layout, modulus } = this;
    const bounds = limbBounds(layout, layout.bits);
    const belowModulus = (limbs: Limbs): Value[] => limbs.map((limb, index) => code.assume(limb, at(bounds, index)));
    if (layout.range === "signed") {
      const sum = this.columnsOf(x);
      const isNegative = code.isNegative(topOf(x));
      for (const [index, limb] of modulus.entries()) sum.add(index, code.and(limb, isNegative));
      return belowModulus(sum.limbs(0, layout.limbCount));
    }
    const lowered = (limbs: Limbs): Value[] => {
      const difference = subtractLimbs(code, layout.limbBits, limbs, modulus);
      return selectLimbs(code, code.isNegative(topOf(difference)), limbs, difference);
    };
    return belowModulus(lowered(layout.range === "folded" ? this.asResidue(lowered(x)) : x));
  }

  /** Variables that can hold any residue, for a loop. */
  variables(initial: Limbs): Value[] {
    return residueBounds(this.layout).map((bounds, index) => this.code.variable(at(initial, index), bounds, "lanes"));
  }

  assign(variables: Limbs, residue: Limbs): void {
    for (const [index, variable] of variables.entries()) this.code.assign(variable, at(residue, index));
  }

  /** Adds digit * q from a column up, where that clears the column's low limb. */
  private addMultiple(columns: Columns, column: number, digit: Value): void {
    for (const [index, limb] of this.modulus.entries()) if (index > 0) columns.addProduct(column + index, digit, limb);
    columns.cancel(column, digit, at(this.modulus, 0));
  }

  /** (1 + mq) / B for the m < B that makes it whole, so it is at most q. */
  private inverseOfRadix(): Value[] {
    const { code, layout } = this;
    const columns = this.columnsOf([toValue(1)]);
    if (code.target.multiplier === "split") columns.roundUp(0);
    this.addMultiple(columns, 0, code.lowBits(this.inverse, layout.limbBits));
    const bounds = limbBounds(layout, layout.bits);
    return this.showTop(columns.limbs(1, layout.limbCount).map((limb, index) => code.assume(limb, at(bounds, index))));
  }

  /** A factor of which only the low limb matters. */
  private asShortFactor(value: Value): Value {
    return this.code.target.quickFactorBits ? this.code.lowBits(value, this.layout.limbBits) : value;
  }

  /** The lower limbs come from masks, but a compiler cannot tell how short the top one is. */
  private showTop(limbs: Limbs): Value[] {
    const isWanted = this.code.target.quickFactorBits && this.layout.range !== "signed";
    return limbs.with(-1, isWanted ? this.code.showBounds(topOf(limbs)) : topOf(limbs));
  }

  /** The ranges in this file's header, which intervals alone miss by a few units of the top limb. */
  private asResidue(limbs: Limbs): Value[] {
    return residueBounds(this.layout).map((bounds, index) => this.code.assume(at(limbs, index), bounds));
  }

  /** x^2 * 2^doubling: each product of two different limbs is taken once, with a doubled factor. */
  private symmetricProduct(x: Limbs, doubling: Value): Columns {
    const { code } = this;
    const columns = this.columnsOf([]);
    // NVIDIA's assembler gives a constant shift to the multiplier, which is the busier unit. It cannot a variable one.
    const twice = code.target.multiplier === "wide" ? code.add(doubling, 1) : undefined;
    for (const [j, limb] of x.entries()) {
      const b = code.shiftLeft(limb, doubling);
      const factor = j === 0 ? b : twice ? code.shiftLeft(limb, twice) : code.add(b, b);
      for (const [i, a] of x.slice(0, j).entries()) columns.addProduct(i + j, a, factor);
      columns.addProduct(2 * j, at(x, j), b);
    }
    return columns;
  }

  /**
   * The same for a split multiplier, where only a short limb has room to double. Other products are summed first and
   * doubled in the dozen spare bits of their columns, and so is one that doubling would give a high half.
   */
  private splitProduct(x: Limbs, doubling: Value): Columns {
    const { code } = this;
    const limbMax = unsigned(this.layout.limbBits).max;
    const [columns, squares, crossed] = [this.columnsOf([]), this.columnsOf([]), this.columnsOf([])];
    const twice = code.add(doubling, 1);
    for (const [j, b] of x.entries()) {
      for (const [i, a] of x.slice(0, j + 1).entries()) {
        const [shift, undoubled] = i === j ? [doubling, squares] : [twice, crossed];
        const gainsHalf = a.max * b.max <= limbMax && (a.max * b.max) << shift.max > limbMax;
        if (b.max << shift.max > limbMax || gainsHalf) undoubled.addProduct(i + j, a, b);
        else columns.addProduct(i + j, a, code.shiftLeft(b, shift));
      }
    }
    columns.addShifted(squares, doubling);
    columns.addShifted(crossed, twice);
    return columns;
  }
}
