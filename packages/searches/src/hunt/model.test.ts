import { targetBits } from "@mfleet/gimps/target";
import { knownPrimesOf, MERSENNE, primesBetween } from "@mfleet/math";
import { expect, test } from "vitest";
import { bandOf, huntDepth, prospectOf } from "./model.ts";

const CPU = { factoring: 1e9, steps: 1e9 };
const FRESH = { bits: 0, hasPminus1: false, isProbablePrime: false };

test("bands follow each other, and each holds its own ends", () => {
  for (let band = bandOf(2); band.from < 1e9; band = bandOf(Number(band.to) + 1)) {
    expect(bandOf(Number(band.from))).toEqual(band);
    expect(bandOf(Number(band.to))).toEqual(band);
    expect(bandOf(Number(band.to) + 1).from).toBe(band.to + 1n);
  }
});

test("a CPU's depth is near Prime95's, and a fleet that factors sixteen times as fast goes about four bits further", () => {
  const depth = huntDepth(138e6, CPU);
  expect(Math.abs(depth - (targetBits(138_000_000n) - 4))).toBeLessThanOrEqual(2);
  expect(huntDepth(138e6, { ...CPU, factoring: 16e9 }) - depth).toBeOneOf([4, 5]);
  expect(huntDepth(138e6, { factoring: 16e9, steps: 16e9 })).toBe(depth);
});

test("the primes expected up to 110,503 are about those that there are", () => {
  let expected = 0;
  for (const p of primesBetween(2n, 110_503n)) expected += prospectOf({ ...FRESH, p: Number(p) }, 40).chanceOfPrime;
  expect(Math.abs(expected - knownPrimesOf(MERSENNE).filter((p) => p <= 110_503n).length)).toBeLessThan(6);
});

test("an exponent goes through only the stages that it lacks", () => {
  const namesOf = (known) => prospectOf({ ...FRESH, p: 138e6, ...known }, 74).stages.map(({ name }) => name);
  expect(namesOf({})).toEqual(["trial factoring", "P-1", "PRP test", "Lucas-Lehmer"]);
  expect(namesOf({ bits: 77 })[0]).toBe("P-1");
  expect(namesOf({ bits: 77, hasPminus1: true })[0]).toBe("PRP test");
  expect(namesOf({ isProbablePrime: true })).toEqual(["Lucas-Lehmer"]);
  expect(namesOf({ p: 1009, bits: 77 })[0]).toBe("PRP test");
});
