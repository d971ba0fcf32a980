/** Complex numbers in lanes of doubles, which round freely. In memory a vector of real parts is followed by one of imaginary parts. */
import { at, type Code, type Operand, toValue, type Value } from "@mfleet/codegen";
import { butterflyOf, type Coefficient, constantOf, cosineOf, nameOfCoefficient } from "./butterfly.ts";

export interface Complex {
  readonly re: Value;
  readonly im: Value;
}

/** Gives the coefficients of one root. */
export type Twiddles = (coefficient: Coefficient) => Value;

export const doubleOf = (x: number): Value => toValue(at(new BigUint64Array(Float64Array.of(x).buffer), 0));

export class ComplexLanes {
  readonly code: Code;
  readonly lanes: number;
  readonly vectorBytes: number;
  readonly elementBytes: number;

  constructor(code: Code, lanes: number) {
    this.code = code;
    this.lanes = lanes;
    this.vectorBytes = 8 * lanes;
    this.elementBytes = 16 * lanes;
  }

  add = (a: Value, b: Value): Value => this.code.float("floatAdd", a, b);
  subtract = (a: Value, b: Value): Value => this.code.float("floatSubtract", a, b);
  multiply = (a: Value, b: Value): Value => this.code.float("floatMultiply", a, b);

  /** sum + a * b, with one rounding where the machine can. */
  plusProduct(sum: Value, a: Value, b: Value): Value {
    const { code } = this;
    return code.target.hasFloats ? code.float("floatMultiplyAdd", a, b, sum) : this.add(sum, this.multiply(a, b));
  }

  minusProduct(sum: Value, a: Value, b: Value): Value {
    const { code } = this;
    if (!code.target.hasFloats) return this.subtract(sum, this.multiply(a, b));
    return code.float("floatSubtractProduct", a, b, sum);
  }

  /** a + i^quarterTurns * times * b, for a real `times` that is 1 by default. */
  term(a: Complex, b: Complex, quarterTurns = 0, times?: Value): Complex {
    const part = (sum: Value, value: Value, isNegated: boolean): Value => {
      if (!times) return isNegated ? this.subtract(sum, value) : this.add(sum, value);
      return isNegated ? this.minusProduct(sum, times, value) : this.plusProduct(sum, times, value);
    };
    const [re, im] = quarterTurns % 2 ? [b.im, b.re] : [b.re, b.im];
    return { re: part(a.re, re, quarterTurns === 1 || quarterTurns === 2), im: part(a.im, im, quarterTurns >= 2) };
  }

  scaled = ({ re, im }: Complex, by: Value): Complex => ({ re: this.multiply(re, by), im: this.multiply(im, by) });

  /** a * b + sum */
  product(a: Complex, b: Complex, sum?: Complex): Complex {
    return this.term(sum ? this.term(sum, b, 0, a.re) : this.scaled(b, a.re), b, 1, a.im);
  }

  /** a^2 + sum, given 2a. */
  square(a: Complex, twice: Complex, sum?: Complex): Complex {
    const first = sum ? this.term(sum, { re: a.re, im: twice.im }, 0, a.re) : this.scaled({ ...a, im: twice.im }, a.re);
    return { re: this.minusProduct(first.re, a.im, a.im), im: first.im };
  }

  vectorAt = (address: Operand, index = 0): Value =>
    this.code.load(this.code.add(address, index * this.vectorBytes), 64, "lanes");

  /** The same double in every lane. */
  scalarAt = (address: Operand, index = 0): Value => this.code.load(this.code.add(address, 8 * index), 64);

  load = (address: Operand, index = 0): Complex => ({
    re: this.vectorAt(address, 2 * index),
    im: this.vectorAt(address, 2 * index + 1),
  });

  store(address: Operand, { re, im }: Complex, index = 0): void {
    const { code } = this;
    code.store(code.add(address, index * this.elementBytes), 64, re, "lanes");
    code.store(code.add(address, index * this.elementBytes + this.vectorBytes), 64, im, "lanes");
  }

  /** Reads each coefficient of the table at its first use. */
  twiddlesAt(address: Value, table: readonly Coefficient[], shape: Value["shape"]): Twiddles {
    const names = table.map(nameOfCoefficient);
    const loaded: Value[] = [];
    return (coefficient) => {
      const index = names.indexOf(nameOfCoefficient(coefficient));
      at(table, index);
      loaded[index] ??= shape === "lanes" ? this.vectorAt(address, index) : this.scalarAt(address, index);
      return loaded[index];
    };
  }

  /** Twiddles the inputs, if there are twiddles, and transforms them. Each output is given as soon as it is known. */
  butterfly(
    radix: number,
    input: (j: number) => Complex,
    output: (s: number, x: Complex) => void,
    twiddles?: Twiddles,
  ): void {
    const { terms, outputs } = butterflyOf(radix, twiddles !== undefined);
    const values: Complex[] = [];
    const known = (index: number): Complex => (values[index] ??= input(index));
    for (const [index, { a, b, quarterTurns, coefficient }] of terms.entries()) {
      const constant = constantOf(coefficient);
      const times = constant === undefined ? twiddles?.(coefficient) : constant === 1 ? undefined : doubleOf(constant);
      const value = this.term(known(a), known(b), quarterTurns, times);
      values[radix + index] = value;
      if (outputs.includes(radix + index)) output(outputs.indexOf(radix + index), value);
    }
  }

  /** Undoes a butterfly and then its twiddles, but for a factor of the radix. */
  inverseButterfly(
    radix: number,
    input: (s: number) => Complex,
    output: (j: number, x: Complex) => void,
    twiddles: Twiddles,
  ): void {
    this.butterfly(radix, input, (s, x) => {
      const power = (radix - s) % radix;
      const turned = power ? this.term(x, x, 3, twiddles({ kind: "tangent", power })) : x;
      output(power, power ? this.scaled(turned, twiddles(cosineOf(power))) : x);
    });
  }

  /** Lane j of element i becomes lane i of element j. */
  transposed(elements: readonly Complex[]): Complex[] {
    const [re, im] = [
      this.transposedParts(elements.map(({ re }) => re)),
      this.transposedParts(elements.map(({ im }) => im)),
    ];
    return re.map((part, index) => ({ re: part, im: at(im, index) }));
  }

  private transposedParts(vectors: readonly Value[]): readonly Value[] {
    const { code, lanes } = this;
    let rows = vectors;
    for (let bit = 1; bit < lanes; bit *= 2) {
      const before = rows;
      rows = before.map((_, row) => {
        const picks = before.map((_, lane) => (lane & bit ? lanes : 0) + (lane & ~bit) + (row & bit));
        return code.shuffle(at(before, row & ~bit), at(before, row | bit), picks);
      });
    }
    return rows;
  }
}
