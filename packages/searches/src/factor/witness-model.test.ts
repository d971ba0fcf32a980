import { divisorOf, FORMS, isHit, MAX_WITNESS_BITS, referenceWitnesses, residueOf, saltOf } from "@mfleet/math";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FactorUnit, slicesOf } from "./unit.ts";
import { chooseTarget, Expectation } from "./witness-model.ts";

const regionOf = (from, to, low, high) => ({
  from: BigInt(from),
  to: BigInt(to),
  depth: { unit: "k", from: BigInt(low), to: BigInt(high) },
});

const RANDOM_SALTS = fc.sample(fc.noBias(fc.bigInt(0n, 2n ** 64n)), { seed: 1, numRuns: 150 }).map(saltOf);
/** Next to simple fractions of 2^50. A hash that was only a small residue times one of these would miss nearly all. */
const FRACTION_SALTS = [2n, 3n, 4n, 5n, 7n].flatMap((n) => [-2n, 2n].map((by) => saltOf(2n ** 50n / n + by)));

test.each([
  ["tiny exponents", "mersenne", regionOf(11, 200, 1, 1000)],
  ["M37, where 2^p is near q", "mersenne", regionOf(37, 37, 1, 40_000)],
  ["M61 at its last k", "mersenne", regionOf(61, 61, 1.6e10, 1.6e10 + 60_000)],
  ["tiny k, where many residues are -1", "mersenne", regionOf(1e6, 1.06e6, 1, 12)],
  ["74 bits", "mersenne", regionOf(66362159, 66362159, 14e13, 14e13 + 40_000)],
  ["tiny Wagstaff exponents", "wagstaff", regionOf(11, 200, 1, 1000)],
  ["tiny k of Wagstaff numbers", "wagstaff", regionOf(1e6, 1.06e6, 1, 12)],
])("over the salts, the witnesses of %s are a Poisson count or narrower, of at least `least`", (_, name, region) => {
  const [form, { witnessBits }] = [FORMS[name], chooseTarget([region])];
  const slices = [...slicesOf({ regions: [region] }, new Map())];
  const expectation = new Expectation(witnessBits, form);
  for (const slice of slices) expectation.add(slice);
  const { expected, least } = expectation.witnesses(0);
  const primes = referenceWitnesses(slices, 0, 1, form)
    .map((candidate) => [divisorOf(candidate), residueOf(candidate, form)])
    .filter(([, residue]) => residue !== 1n);
  const countOf = (salt) => primes.filter(([q, residue]) => isHit(q, residue, witnessBits, salt)).length;

  const counts = RANDOM_SALTS.map(countOf);
  const mean = counts.reduce((sum, count) => sum + count) / counts.length;
  const variance = counts.reduce((sum, count) => sum + (count - mean) ** 2, 0) / counts.length;
  expect(witnessBits).toBeGreaterThan(3);
  expect(Math.abs(mean / expected - 1)).toBeLessThan(0.1);
  expect(least).toBeLessThan(mean);
  expect(least).toBeGreaterThan(0.25 * mean);
  expect(variance).toBeLessThan(1.35 * mean);
  expect(Math.min(...counts, ...FRACTION_SALTS.map(countOf))).toBeGreaterThan(least - 3.5 * Math.sqrt(least));
});

test("two minutes of a large card get more than 32 bits, and still a few dozen witnesses", () => {
  const region = regionOf(66362159, 66362159, 2n ** 47n, 2n ** 47n + 2n ** 46n);
  const { witnessBits } = chooseTarget([region]);
  const expectation = new Expectation(witnessBits, FORMS.mersenne);
  expectation.add({ p: region.from, firstK: region.depth.from, lastK: region.depth.to });
  const { expected, least } = expectation.witnesses(0);
  expect(witnessBits).toBe(34);
  expect([least > 40, expected < 82, least / expected > 0.999]).toEqual([true, true, true]);
});

test.each([undefined, 0, 6, -1, 2 ** 50 + 1])("a unit with the salt %s is refused", (salt) => {
  const unit = { regions: [], stops: [], stopAfter: "never", witnessBits: MAX_WITNESS_BITS };
  expect([salt, 2 ** 50 - 1].map((each) => FactorUnit.safeParse({ ...unit, salt: each }).success)).toEqual([
    false,
    true,
  ]);
});
