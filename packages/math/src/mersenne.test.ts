import fc from "fast-check";
import { expect, test } from "vitest";
import {
  classify,
  divisorOf,
  isMersenneFactor,
  lastKBelow,
  lastPossibleK,
  MERSENNE,
  powMod,
  referenceWitnesses,
  residueOf,
  WAGSTAFF,
} from "./index.ts";

test("the residue is the inverse of 2^p", () => {
  const inverse = fc.property(fc.bigInt(3n, 2n ** 64n), fc.bigInt(1n, 2n ** 62n), (p, k) => {
    const q = divisorOf({ p, k });
    expect((residueOf({ p, k }) * powMod(2n, p, q)) % q).toBe(1n);
  });
  fc.assert(inverse, { seed: 1 });
});

test("bit levels meet without a gap", () => {
  expect([32, 33, 34].map((bits) => lastKBelow(4294967291n, bits))).toEqual([0n, 1n, 2n]);
  expect([0, 1, 4, 5].map((bits) => lastKBelow(11n, bits))).toEqual([0n, 0n, 0n, 1n]);
});

test("the last possible k keeps the largest factor and leaves out M(p)", () => {
  expect([2n, 3n, 5n, 7n, 11n].map(lastPossibleK)).toEqual([0n, 0n, 0n, 0n, 4n]);
  expect(divisorOf({ p: 23n, k: lastPossibleK(23n) })).toBe(178481n);
});

test("a composite divisor, or M(p) itself, is no factor", () => {
  expect(classify({ p: 113n, k: 15n }, 30, 1)).toBe("factor");
  expect(classify({ p: 113n, k: (3391n * 23279n - 1n) / 226n }, 30, 1)).toBeUndefined();
  expect(isMersenneFactor(11n, 89n)).toBe(true);
  expect(isMersenneFactor(11n, 2047n)).toBe(false);
  expect(isMersenneFactor(7n, 127n)).toBe(false);
});

test("the candidates that the reference passes over hold no witness, not even a q that is a small prime", () => {
  const slice = { p: 11n, firstK: 1n, lastK: 3000n };
  const every = Array.from({ length: 3000 }, (_, index) => ({ p: 11n, k: BigInt(index + 1) }));
  for (const form of [MERSENNE, WAGSTAFF]) {
    expect(referenceWitnesses([slice], 0, 1, form)).toEqual(every.filter((each) => classify(each, 0, 1, form)));
  }
  expect(referenceWitnesses([slice], 0, 1)).toContainEqual({ p: 11n, k: 1n });
});
