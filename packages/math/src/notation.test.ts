import { expect, test } from "vitest";
import { MERSENNE, WAGSTAFF } from "./forms.ts";
import { InputError } from "./input-error.ts";
import { agreedForm, formsNamedIn, parseExponent, parseInteger, parseRange } from "./notation.ts";

test.each([
  ["0", 0n],
  [" 1000151 ", 1000151n],
  ["1_000_151", 1000151n],
  ["1e9", 10n ** 9n],
  ["1.06E+8", 106_000_000n],
  ["1e9+7", 1_000_000_007n],
  ["2^64", 18446744073709551616n],
  ["2^61-1", 2305843009213693951n],
  ["2^127 - 1", 170141183460469231731687303715884105727n],
])("%s is read exactly", (text, value) => {
  expect(parseInteger(text)).toBe(value);
});

test.each([
  "",
  "-3",
  "1.5",
  "1.25e1",
  "1,000",
  "0x10",
  "1__0",
  "70-71",
  "2^3-9",
  "2^99999999999",
  "M7",
  "9".repeat(201),
])("%j is refused", (text) => {
  expect(() => parseInteger(text)).toThrow(InputError);
});

test("a range includes both ends, and a lone number is a range", () => {
  expect(parseRange("M1_000_151..2e6", parseExponent)).toEqual({ from: 1000151n, to: 2000000n });
  expect(parseRange("7")).toEqual({ from: 7n, to: 7n });
  expect(() => parseRange("2000..1000")).toThrow(/2000\.\.1000 is reversed/);
  for (const text of ["..5", "5..", "1..2..3", "1...5"]) expect(() => parseRange(text)).toThrow(InputError);
  for (const text of ["70-71", "M11:M13", "W11-W13"])
    expect(() => parseRange(text)).toThrow(/a range such as 10\.\.20/);
});

test("M67 is no Wagstaff number, and W67 is one", () => {
  expect([parseExponent("m67"), parseExponent(" W67", WAGSTAFF), parseExponent("67", WAGSTAFF)]).toEqual([
    67n,
    67n,
    67n,
  ]);
  expect(() => parseExponent("M67", WAGSTAFF)).toThrow("M67 is a Mersenne number, not a Wagstaff number");
  expect(() => parseExponent("w67")).toThrow("W67 is a Wagstaff number, not a Mersenne number");
  for (const text of ["MM31", "F5", "2^M5", "6M7"]) expect(() => parseExponent(text)).toThrow("not a whole number");

  const formOfText = (text, chosen) => agreedForm(formsNamedIn(text), chosen);
  expect([formOfText("67"), formOfText("3..w67"), formOfText("67", "wagstaff")]).toEqual([
    MERSENNE,
    WAGSTAFF,
    WAGSTAFF,
  ]);
  expect(() => formOfText("M67", "wagstaff")).toThrow("both Mersenne and Wagstaff");
  expect(() => formOfText("M3..W67")).toThrow("both Mersenne and Wagstaff");
});
