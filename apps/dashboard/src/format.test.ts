import { expect, test } from "vitest";
import { amount, bitsOf, duration, integer, kOf, percent, ungrouped } from "./format.ts";

test("integers past 2^53 keep every digit", () => {
  expect(integer("18446744073709551557")).toBe("18,446,744,073,709,551,557");
  expect(kOf("137", "32032215596496435569")).toBe(116905896337578232n);
});

test("amounts are short at every scale", () => {
  expect([0, 2.5e-7, 0.03826, 38.26, 6349.4, 3.2e30].map(amount)).toEqual([
    "0",
    "2.5 × 10⁻⁷",
    "0.0383",
    "38.3",
    "6,349",
    "3.2 × 10³⁰",
  ]);
});

test("unfinished work never reads 100%", () => {
  expect([0, 0.99999, 1].map(percent)).toEqual(["0%", "99.9%", "100%"]);
});

test("durations show their two largest units", () => {
  expect([0.2, 59.9, 3600, 3725, 90_000, 1e12].map(duration)).toEqual([
    "under 1 s",
    "59 s",
    "1 h",
    "1 h 2 min",
    "1 d 1 h",
    "31,688 years",
  ]);
});

test("a factor just under a power of two stays in its bit level", () => {
  expect(["8589934583", String(2n ** 100n - 15n), "34359738857"].map(bitsOf)).toEqual(["32.99", "99.99", "35.00"]);
  expect(bitsOf(String(3n << 1100n))).toBe("1101.58");
});

test("only whole groups of three lose their separators", () => {
  const typed = [" 138,000,001 ", "M1 000 151", "1,5", "70,71", "1e9"];
  expect(typed.map(ungrouped)).toEqual(["138000001", "M1000151", "1,5", "70,71", "1e9"]);
});
