/** Three kernels again, for numbers that fit a `FloatField`. Each has the item and the table of its namesake of 64 bits. */
import {
  type BatchItem,
  type BatchKernel,
  type Code,
  MASK,
  toValue,
  unsigned,
  upTo,
  type Value,
} from "@mfleet/codegen";
import {
  doubleOf,
  EXPONENT_BIAS,
  FLOAT_FIELD_BITS,
  FloatField,
  FRACTION_BITS,
  readShort,
  writeShort,
} from "./float-field.ts";
import { countDown, isOdd, whileAny } from "./integers.ts";
import { COMPOSITE, MAX_BASES, PASSED } from "./primality.ts";
import { MAX_RHO_INCREMENT, MAX_RHO_STEPS } from "./rho.ts";

/** A power starts from 2 to this many leading bits of its exponent, which is below 2^32. */
const START_BITS = 5;
const DOUBLE = unsigned(64);

/** A product is one chain of some twenty cycles, which takes many vectors to fill. */
function floatKernel(name: string, fieldCount: number, build: (code: Code, item: BatchItem) => void): BatchKernel {
  return { name: `${name}_float`, fieldCount, vectors: 8, build };
}

const tableEntry = (code: Code, item: BatchItem, index: number, most: number): Value =>
  code.assume(item.table(toValue(index)), upTo(most));

/** For m from 3. */
export const floatPowerKernel = floatKernel("power", 4, (code, item) => {
  const [field, exponent] = [new FloatField(code, readShort(code, item, 0)), readShort(code, item, 2)];
  const length = tableEntry(code, item, 0, FLOAT_FIELD_BITS);
  const isShort = code.lessThan(length, START_BITS);
  const steps = code.assume(code.select(isShort, 0, code.subtract(length, START_BITS)), length);
  const leading = code.assume(code.shiftRight(exponent, steps), unsigned(START_BITS));
  const x = code.variable(field.reduced(code.shiftLeft(code.add(leading, EXPONENT_BIAS), FRACTION_BITS)), DOUBLE);
  countDown(code, steps, (position) => {
    // A power of 2 is never 0 modulo m, so adding 1 to the double's exponent doubles it.
    const bit = code.and(code.shiftLeft(exponent, code.subtract(FRACTION_BITS, position)), 2 ** FRACTION_BITS);
    code.assign(x, field.product(x, code.add(x, bit)));
  });
  writeShort(code, item, 2, field.toInteger(x));
});

/** For n > 16. The ladder to n - 1 passes through every power that Miller-Rabin looks at. */
export const floatStrongTestKernel = floatKernel("strong_test", 3, (code, item) => {
  const n = readShort(code, item, 0);
  const [field, exponent] = [new FloatField(code, n), code.xor(n, 1)];
  const passedAll = code.variable(-1, MASK, "lanes");
  code.count(0, tableEntry(code, item, 0, MAX_BASES), 1, (index) => {
    const base = field.reduced(field.fromInteger(item.table(code.add(index, 1))));
    const x = code.variable(doubleOf(1n), DOUBLE, "lanes");
    // A base that is a multiple of n says nothing.
    const passed = code.variable(field.isZero(base), MASK, "lanes");
    countDown(code, FLOAT_FIELD_BITS - 1, (below) => {
      const position = code.add(below, 1);
      const prefix = code.shiftRight(exponent, position);
      const hasBit = isOdd(code, prefix);
      code.assign(x, field.product(field.product(x, x), code.select(hasBit, base, doubleOf(1n))));
      const onlyTwosLeft = code.equal(code.lowBits(code.shiftLeft(prefix, position), 64), exponent);
      code.when(code.anyLane(onlyTwosLeft), () => {
        const isRoot = code.or(code.equal(x, doubleOf(-1n)), code.and(hasBit, code.equal(x, doubleOf(1n))));
        code.assign(passed, code.or(passed, code.and(onlyTwosLeft, isRoot)));
      });
    });
    code.assign(passedAll, code.and(passedAll, passed));
  });
  item.write(2, code.select(passedAll, PASSED, COMPOSITE));
});

/** The binary method on integers, for odd b. */
function gcd(code: Code, first: Value, odd: Value): Value {
  const bounds = unsigned(FLOAT_FIELD_BITS);
  const [a, b] = [code.variable(first, bounds), code.variable(odd, bounds)];
  const isOpen = (): Value => code.not(code.equal(a, 0));
  whileAny(code, isOpen, () => {
    const subtracts = isOdd(code, a);
    const swapped = code.and(code.xor(a, b), code.and(subtracts, code.lessThan(a, b)));
    const [larger, smaller] = [code.xor(a, swapped), code.xor(b, swapped)];
    code.assign(a, code.shiftRight(code.assume(code.subtract(larger, code.and(smaller, subtracts)), bounds), 1));
    code.assign(b, smaller);
  });
  return b;
}

/** Its walk is y -> y^2 + increment, and so not its namesake's. For n of at least 16 increments, which keeps |y| <= n. */
export const floatRhoKernel = floatKernel("rho", 8, (code, item) => {
  const n = readShort(code, item, 0);
  const field = new FloatField(code, n);
  const increment = field.fromInteger(tableEntry(code, item, 1, MAX_RHO_INCREMENT));
  const compares = code.not(code.equal(item.table(toValue(2)), 0));
  const x = field.fromInteger(readShort(code, item, 2));
  const y = code.variable(field.fromInteger(readShort(code, item, 4)), DOUBLE);
  const product = code.variable(doubleOf(1n), DOUBLE, "lanes");
  const hasClosed = code.variable(0, MASK, "lanes");
  code.count(0, tableEntry(code, item, 0, MAX_RHO_STEPS), 1, () => {
    code.assign(y, code.float("floatAdd", field.product(y, y), increment));
    code.when(compares, () => {
      const next = field.product(product, code.float("floatSubtract", y, x));
      const closes = field.isZero(next);
      code.assign(hasClosed, code.or(hasClosed, closes));
      code.assign(product, code.select(closes, product, next));
    });
  });
  writeShort(code, item, 4, field.toInteger(y));

  const outcome = code.variable(1, n, "lanes");
  code.when(compares, () => {
    const divisor = gcd(code, field.toInteger(product), n);
    code.assign(outcome, code.select(code.and(hasClosed, code.equal(divisor, 1)), n, divisor));
  });
  writeShort(code, item, 6, outcome);
});
