/** The searches that start from divisors. */
import { checkDivisor, InputError, isPrime, oddNumbersOf, type Range } from "@mfleet/math";
import { z } from "zod";
import { commonFields, Exponent, Integer, rangeOf } from "./spec-fields.ts";

/** Rows that one search may put into the ledger. The command prints any number of cycles without storing them. */
export const MAX_STORED_CYCLES = 1_000_000;

/** Adds one of the checks of `@mfleet/math` to a number's schema. */
export function checkedBy(check: (n: bigint) => unknown, schema = Integer): typeof Integer {
  return schema.check(({ value, issues }) => {
    try {
      check(value);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      issues.push({ code: "custom", message: error.message, input: value });
    }
  });
}

const Divisors = rangeOf(checkedBy(checkDivisor));

export const primesIn = (end: typeof Exponent): ReturnType<typeof rangeOf> =>
  rangeOf(end).refine(({ from, to }) => from !== to || isPrime(from), {
    error: ({ input }) => `${(input as Range).from} is not prime, and only a prime exponent can be searched`,
  });

export const DivisorsSpec = z.strictObject({
  kind: z.literal("divisors"),
  divisors: Divisors.describe("The primes in this range, below 2^64"),
  exponents: primesIn(Exponent).optional().describe("Keep only the factors of these exponents"),
  ...commonFields,
});
export type DivisorsSpec = z.output<typeof DivisorsSpec>;

export const CyclesSpec = z.strictObject({
  kind: z.literal("cycles"),
  divisors: Divisors.refine((range) => oddNumbersOf(range).count <= MAX_STORED_CYCLES, {
    error:
      `a search stores at most ${MAX_STORED_CYCLES} cycles: split the range, ` +
      "or print any number of them with `mfleet cycles` and neither --server nor --data",
  }).describe(`The odd numbers in this range, below 2^64; at most ${MAX_STORED_CYCLES}`),
  ...commonFields,
});
export type CyclesSpec = z.output<typeof CyclesSpec>;
