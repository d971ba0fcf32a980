import { expect, test } from "vitest";
import { readKnownFactors } from "./known-factors.ts";

const factors = [
  { p: 100043n, q: 9604129n },
  { p: 137n, q: 32032215596496435569n },
];

test.each([
  ["p,q", "100043,9604129\n137,32032215596496435569\n"],
  ["p,k", "100043,48\n137,116905896337578232"],
  ["p,q", '\uFEFFFactors of 2026\r\nexponent;factor\r\n;\r\n"100043";"9604129"\r\nM137\t32032215596496435569 # old'],
])("reads %s from %j", (format, text) => {
  expect(readKnownFactors(text, format)).toEqual({ factors, rejected: [] });
});

test("names each line that is not a prime factor, and keeps the rest", () => {
  const text = "100043,9604131\n100043,48\n100043,1921661359223\n15,7\n7,127\n11,0\n100043,9604129";
  expect(readKnownFactors(text, "p,q")).toEqual({
    factors: [factors[0]],
    rejected: [
      { line: 1, reason: "9604131 is not a factor of M100043" },
      { line: 2, reason: "48 is not a factor of M100043; read as p,k, it is a factor" },
      { line: 3, reason: "1921661359223 divides M100043 but is not prime" },
      { line: 4, reason: "the exponent 15 is not prime" },
      { line: 5, reason: "127 is M7 itself" },
      { line: 6, reason: "0 is not a factor of M11" },
    ],
  });
});

test.each([
  ["11,23\n137,3.20322E+19", /^line 2: .*rounded/],
  ["11,23\n100043,9,604,129", /^line 2: expected two numbers/],
  ["11,23\ntotal,1", /^line 2: .*not a whole number/],
  ["l1,23", /^line 1: .*not a whole number/],
  ["about 11,23\n11,89", /^line 1: expected two numbers/],
  ["#N/A,23\n11,89", /^line 1: .*not a whole number/],
  [`11,${"9".repeat(401)}`, /^line 1: .*400 digits/],
  ["exponent,factor\n", /no p,q line/],
])("refuses what it cannot read (%#)", (text, message) => {
  expect(() => readKnownFactors(text, "p,q")).toThrow(message);
});
