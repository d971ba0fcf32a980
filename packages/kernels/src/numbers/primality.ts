/** The stages of a primality test. In each, an item is n and then a verdict. */

import { type BatchKernel, MASK, toValue, upTo } from "@mfleet/codegen";
import { regroup, selectLimbs } from "../arithmetic/limbs.ts";
import { Field } from "./field.ts";
import { countDown, Integers, whileAny } from "./integers.ts";
import { forEachPrime } from "./prime-table.ts";
import { numberKernel, type Width, wordsOf } from "./width.ts";

/** The low bit of a verdict says whether the number may be prime, and the next whether that is still open. */
export const COMPOSITE = 0;
export const PRIME = 1;
export const PASSED = 3;

export const SCREEN_PRIME_BITS = 7;

/** Takes any n, and a table of the odd primes below 2^SCREEN_PRIME_BITS. */
export function sieveKernel(width: Width): BatchKernel {
  const words = wordsOf(width);
  return numberKernel("prime_sieve", width, words + 1, (code, item) => {
    const integers = new Integers(code, item.layout);
    const n = item.readNumber(0);
    const is = (value: number) => integers.equal(n, integers.constant(value));
    const mayBePrime = code.variable(code.and(code.or(integers.isOdd(n), is(2)), code.not(is(1))), MASK, "lanes");
    forEachPrime(code, item, SCREEN_PRIME_BITS, ({ prime, limbs, inverse }) => {
      const divides = integers.isZero(integers.divide(n, limbs, inverse).excess);
      code.assign(
        mayBePrime,
        code.and(mayBePrime, code.or(code.not(divides), integers.equal(n, integers.small(prime)))),
      );
    });
    const isProven = integers.lessThan(n, integers.constant(4 ** SCREEN_PRIME_BITS));
    item.write(words, code.select(mayBePrime, code.select(isProven, PRIME, PASSED), COMPOSITE));
  });
}

export const MAX_BASES = 8;

/** Miller-Rabin on an odd n > 1. The table holds the number of bases, then the bases. */
export function strongTestKernel(width: Width): BatchKernel {
  const words = wordsOf(width);
  return numberKernel("strong_test", width, words + 1, (code, item) => {
    const field = new Field(code, item.layout, item.readNumber(0));
    const { montgomery, modulus, layout } = field;
    const one = field.one();
    const minusOne = field.difference(modulus, one);
    const converter = field.converter(one);
    const { odd, twos } = field.splitTwos(field.difference(modulus, field.constant(1)));

    const passedAll = code.variable(-1, MASK, "lanes");
    code.count(0, code.assume(item.table(toValue(0)), upTo(MAX_BASES)), 1, (index) => {
      const plainBase = regroup(code, [item.table(code.add(index, 1))], 32, layout.limbBits, layout.limbCount);
      const base = field.product(converter, plainBase);
      const squared = field.square(base);
      const cubed = field.product(squared, base);
      const x = montgomery.variables(one);
      // Two bits of the exponent a turn.
      countDown(code, width / 2, (pair) => {
        const low = field.bit(odd, code.shiftLeft(pair, 1));
        const high = field.bit(odd, code.add(code.shiftLeft(pair, 1), 1));
        const factor = selectLimbs(
          code,
          high,
          selectLimbs(code, low, cubed, squared),
          selectLimbs(code, low, base, one),
        );
        const fourth = montgomery.square(montgomery.square(x, toValue(0)), toValue(0));
        montgomery.assign(x, montgomery.multiply(fourth, factor));
      });

      const power = field.variables(montgomery.canonical(x));
      // A base that is a multiple of n says nothing.
      const passed = code.variable(code.or(field.isZero(base), field.equal(power, one)), MASK, "lanes");
      const round = code.variable(0, upTo(width));
      const isOpen = () => code.and(code.not(passed), code.lessThan(round, twos));
      whileAny(code, isOpen, (mask) => {
        code.assign(passed, code.or(passed, code.and(mask, field.equal(power, minusOne))));
        field.assign(power, field.square(power));
        code.assign(round, code.assume(code.add(round, 1), round));
      });
      code.assign(passedAll, code.and(passedAll, passed));
    });
    item.write(words, code.select(passedAll, PASSED, COMPOSITE));
  });
}
