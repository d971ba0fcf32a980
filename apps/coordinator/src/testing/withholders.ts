/** Searches in which a worker that is alone withholds factors, for the tests and for the ten trials behind the docs. */
import { primesBetween } from "@mfleet/math";
import { bits, range } from "./searches.ts";

const linesOf = (from, to, levels) =>
  Array.from(primesBetween(BigInt(from), BigInt(to)), (p) => ({ exponent: `${p}`, bits: levels }));

/** Each expects from 20 to 1,000 factors. */
export const COUNTED_SEARCHES = {
  "a deepen": { kind: "deepen", exponents: range(1e8, 1e8 + 1500), toBits: 47 },
  "--skip-factored": { exponents: range(1e8, 1e8 + 1500), bits: bits(1, 47), skipKnown: true },
  "a work file": { assignments: linesOf(1e6, 1e6 + 3000, bits(34, 39)) },
  "a sweep": { exponents: range(1e8, 1e8 + 40_000), k: range(1, 2000) },
  "Wagstaff numbers": { exponents: range(1e8, 1e8 + 900), bits: bits(1, 47), form: "wagstaff" },
};

/** Five lines of 69 bits that expect 0.07 factors in all, between narrow ones. */
export const WIDE_BETWEEN_NARROW = {
  assignments: [
    ...linesOf(1e6, 1e6 + 100, bits(36, 38)),
    ...linesOf(2n ** 50n, 2n ** 50n + 400n, bits(68, 69)).slice(0, 5),
    ...linesOf(2e6, 2e6 + 100, bits(36, 38)),
  ],
};
