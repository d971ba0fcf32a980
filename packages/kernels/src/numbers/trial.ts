import { at, type BatchKernel, unsigned, type Value } from "@mfleet/codegen";
import { topOf } from "../arithmetic/limbs.ts";
import { Integers, whileAny } from "./integers.ts";
import { forEachPrime } from "./prime-table.ts";
import { numberKernel, type Width, wordsOf } from "./width.ts";

const TRIAL_PRIME_BITS = 24;

/** The most odd primes whose product, 3 * 5 * 7 * ..., is below 2^width. */
export const TRIAL_SLOTS: Readonly<Record<Width, number>> = { 40: 10, 64: 15, 128: 25 };

/**
 * Divides n > 0 by 2 and by the table's primes, as often as each goes. An item is n, which what is left replaces,
 * then TRIAL_SLOTS fields: the odd primes that went, largest first, and zeros.
 */
export function trialKernel(width: Width): BatchKernel {
  const words = wordsOf(width);
  return numberKernel("trial", width, words + TRIAL_SLOTS[width], (code, item) => {
    const integers = new Integers(code, item.layout);
    const rest = integers.splitTwos(item.readNumber(0)).odd;
    const slots = Array.from({ length: TRIAL_SLOTS[width] }, () =>
      code.variable(0, unsigned(TRIAL_PRIME_BITS), "lanes"),
    );
    forEachPrime(code, item, TRIAL_PRIME_BITS, ({ prime, limbs, inverse, quotientEnd }) => {
      // The excess goes unused here, which spares the last products.
      const mayGo = code.lessThan(topOf(integers.divide(rest, limbs, inverse).quotient), quotientEnd);
      code.when(code.anyLane(mayGo), () => {
        const goes = integers.isZero(integers.divide(rest, limbs, inverse).excess);
        for (let slot = slots.length - 1; slot >= 0; slot--) {
          code.assign(at(slots, slot), code.select(goes, slots[slot - 1] ?? prime, at(slots, slot)));
        }
        let quotient: Value[] = [];
        const goesAgain = (): Value => {
          const division = integers.divide(rest, limbs, inverse);
          quotient = division.quotient;
          return integers.isZero(division.excess);
        };
        whileAny(code, goesAgain, (mask) => integers.assign(rest, quotient, mask));
      });
    });
    item.writeNumber(0, rest);
    for (const [slot, prime] of slots.entries()) item.write(words + slot, prime);
  });
}
