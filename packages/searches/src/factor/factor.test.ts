import { FORMS, formOf, isPrime, lastPossibleK, primesBetween, referenceWitnesses } from "@mfleet/math";
import { FactorSpec } from "@mfleet/protocol";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FalseResult } from "../kind.ts";
import { mergeRanges } from "../ranges.ts";
import { regionsOfAssignments } from "./assignments.ts";
import { checkUnits, MIN_LONG_K } from "./checks.ts";
import { kRangeOf } from "./depth.ts";
import { factor } from "./factor.ts";
import { sweepOf } from "./sweep.ts";
import { slicesOf } from "./unit.ts";

const NO_HISTORY = {
  stops: () => new Map(),
  factors: () => [],
  factorsAtSubmission: () => [],
  searched: () => undefined,
};
const specOf = (from, to, rest) =>
  FactorSpec.parse({ kind: "factor", exponents: { from: `${from}`, to: `${to}` }, ...rest });
const unitOf = (spec) => factor.job.unit(spec, factor.cutter.regions(spec), NO_HISTORY);
const honestResult = (unit) =>
  referenceWitnesses([...slicesOf(unit, new Map())], unit.witnessBits, unit.salt, formOf(unit));

describe("cutting", () => {
  test("takes every k of every prime exactly once, whatever the sizes asked for", () => {
    const starts = fc.constantFrom(0n, 50n, 10n ** 6n, 2n ** 32n - 200n, 2n ** 64n - 1000n);
    const sizes = fc.array(fc.double({ min: 0.002, max: 2, noNaN: true }), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(
        starts,
        fc.bigInt(1n, 900n),
        fc.nat(100),
        fc.integer({ min: 1, max: 28 }),
        fc.boolean(),
        sizes,
        (from, width, low, levels, byK, shares) => {
          const depth = byK ? { k: { from: low, to: low + 2 ** levels } } : { bits: { from: low, to: low + levels } };
          const spec = specOf(from, from + width, depth);
          const [whole] = factor.cutter.regions(spec);
          if (!whole) return;
          const pending = [whole];
          const taken = new Map();
          for (let turn = 0; pending.length > 0; turn++) {
            const cost = shares[turn % shares.length] * Math.max(1e5, factor.cutter.size(spec, whole).cost);
            const cut = factor.cutter.cut(spec, pending.pop(), cost, NO_HISTORY);
            pending.push(...cut.rest);
            for (const { p, firstK, lastK } of slicesOf({ regions: cut.taken }, new Map())) {
              taken.set(p, [...(taken.get(p) ?? []), { from: firstK, to: lastK }]);
            }
          }
          for (const p of primesBetween(from, from + width)) {
            const ranges = taken.get(p) ?? [];
            const wanted = mergeRanges([kRangeOf(whole.depth, p)]);
            const count = (list) => list.reduce((sum, range) => sum + range.to - range.from + 1n, 0n);
            expect([mergeRanges(ranges), count(ranges)]).toEqual([wanted, count(wanted)]);
          }
        },
      ),
      { seed: 1, numRuns: 100 },
    );
  });

  test("never goes past the largest possible factor of a small Mersenne number", () => {
    const spec = specOf(61, 61, { bits: { from: 50, to: 128 } });
    const { taken, rest } = factor.cutter.cut(spec, factor.cutter.regions(spec)[0], 1e6, NO_HISTORY);
    expect(taken[0].depth.to - taken[0].depth.from + 1n).toBe(1_000_000n);
    expect(rest[0].depth.to).toBe(lastPossibleK(61n));
  });

  test("joins the lines of a work file that repeat, touch or overlap, and keeps their order", () => {
    const lines = [
      [13, 1, 9],
      [11, 5, 8],
      [13, 9, 12],
      [11, 1, 3],
      [13, 4, 10],
      [13, 1, 9],
    ];
    const assignments = lines.map(([exponent, from, to]) => ({ exponent, bits: { from, to } }));
    const regions = regionsOfAssignments(FactorSpec.parse({ kind: "factor", assignments }).assignments);
    expect(regions.map((region) => factor.labels.describe({}, [region]))).toEqual([
      "M13, bits 1..12",
      "M11, bits 1..3",
      "M11, bits 5..8",
    ]);
  });
});

test("sizes a range of exponents without walking it", () => {
  const sizeOf = (spec) => factor.cutter.size(spec, factor.cutter.regions(spec)[0]);
  // There are 455,052,511 primes below 10^10.
  expect(sizeOf(specOf(2, "1e10", { k: { from: 1, to: 10 } })).work / 4_550_525_110).toBeCloseTo(1, 2);
  expect(sizeOf(specOf(100000007, 100000007, { bits: { from: 74, to: 75 } })).ghzDays).toBeCloseTo(38.260424988, 6);
});

describe("verifying", () => {
  const unit = { ...unitOf(specOf(100043, 100043, { k: { from: 1, to: 20_000 } })), salt: 0x3_1f0e_77a9_c5b3 };
  const honest = honestResult(unit);
  const withWitness = (p, k) => [...honest, { p, k }].sort((a, b) => Number(a.p - b.p) || Number(a.k - b.k));

  test("gives an honest result's factors, and counts its other witnesses", async () => {
    const { rows, work, witnesses } = await factor.validator.verify(
      unit,
      factor.job.resultSchema.parse(factor.job.resultSchema.encode(honest)),
    );
    expect(rows).toEqual([200087n, 9604129n, 47420383n].map((q) => [100043n, q]));
    expect(work).toBe(20_000n);
    expect(witnesses.found).toBe(honest.length - rows.length);
    expect(witnesses.expected).toBeGreaterThan(20);
  });

  test.each([
    ["a wrong k", () => withWitness(100043n, 5n), /false witness/],
    ["k = 0", () => withWitness(100043n, 0n), /false witness/],
    ["a repeat", () => withWitness(100043n, 48n), /repeated/],
    ["a factor of another exponent", () => withWitness(1000151n, 1n), /outside/],
    ["a product of two factors", () => withWitness(100043n, 1921661359223n / 200086n), /false witness/],
    [
      "a witness past the end",
      () => [
        ...honest,
        ...referenceWitnesses([{ p: 100043n, firstK: 20_001n, lastK: 25_000n }], unit.witnessBits, unit.salt),
      ],
      /outside/,
    ],
  ])("refuses %s", async (_name, result, message) => {
    await expect(factor.validator.verify(unit, result())).rejects.toThrow(FalseResult);
    await expect(factor.validator.verify(unit, result())).rejects.toThrow(message);
  });

  test("refuses a composite whose residue would do", async () => {
    const k = [...Array(100).keys()].map((n) => BigInt(4 * n + 4)).find((k) => !isPrime(200086n * k + 1n));
    await expect(factor.validator.verify({ ...unit, witnessBits: 0 }, [{ p: 100043n, k }])).rejects.toThrow(
      /false witness/,
    );
  });

  test("refuses a result that was true of another salt", async () => {
    await expect(factor.validator.verify({ ...unit, salt: 7 }, honest)).rejects.toThrow(/false witness/);
  });

  test("refuses a result without a factor that the ledger holds, unless the unit does not reach it", async () => {
    const without = honest.filter(({ k }) => k !== 48n);
    await expect(factor.validator.verify(unit, without, () => [[100043n, 9604129n]])).rejects.toThrow(
      "the known factor 9604129 of M100043 is missing",
    );
    const stopped = { ...unit, stopAfter: "factor" };
    expect((await factor.validator.verify(stopped, honest.slice(0, 1), () => [[100043n, 9604129n]])).work).toBe(1n);
  });

  test("takes no factor of M(p) for one of W(p), though its residue is 1", async () => {
    const wagstaff = unitOf(specOf(29, 29, { k: { from: 1, to: 100 }, form: "wagstaff" }));
    expect(honestResult(wagstaff)).toContainEqual({ p: 29n, k: 4n });
    expect((await factor.validator.verify(wagstaff, honestResult(wagstaff))).rows).toEqual([[29n, 59n]]);
  });

  test("computes a unit again that is too small to be counted", async () => {
    const small = unitOf(specOf(100049, 100049, { k: { from: 1, to: 300 } }));
    await expect(factor.validator.verify(small, honestResult(small).slice(0, -1))).rejects.toThrow(
      /witness \d+ .* is missing/,
    );
  });

  test.each([
    ["small exponents", specOf(2, 300, { k: { from: 1, to: 1500 } })],
    ["tiny k", specOf(1e6, 1e6 + 50_000, { k: { from: 1, to: 30 } })],
    ["a single k", specOf(1e6, 1e6 + 150_000, { k: { from: 3000, to: 3000 } })],
    ["a slice at 74 bits", specOf(66362159, 66362159, { k: { from: "14e13", to: "14e13+100000" } })],
    ["a long run of a small exponent", specOf(1009, 1009, { k: { from: 1, to: 150_000 } })],
    ["tiny k of Wagstaff numbers", specOf(1e6, 1e6 + 10_000, { k: { from: 1, to: 80 }, form: "wagstaff" })],
    ["a batch of Wagstaff numbers", specOf(1e8, 1e8 + 500, { k: { from: 1, to: 2000 }, form: "wagstaff" })],
    ["a shallow batch", specOf(1e8, 1e8 + 1500, { k: { from: 1, to: 2000 } })],
  ])("expects as many witnesses as the reference finds in %s", async (_name, spec) => {
    const dense = { ...unitOf(spec), witnessBits: 0, salt: 1 };
    const { found, expected, least } = (await factor.validator.verify(dense, honestResult(dense))).witnesses;
    expect(expected).toBeGreaterThan(900);
    expect(Math.abs(found - expected)).toBeLessThan(3 * Math.sqrt(expected));
    expect(least).toBeLessThan(found);
    expect(least).toBeGreaterThan(0.7 * found);
  });
});

test.each(Object.values(FORMS))(
  "a check of $name numbers, like any region, is computed again whole and holds factors",
  async (form) => {
    for (const [p, bits] of [
      [2, 5],
      [11, 128],
      [137, 73],
      [1e8, 30],
      [1e8, 128],
      [2n ** 64n - 1000n, 70],
    ]) {
      const [like] = factor.cutter.regions(specOf(p, BigInt(p) + 900n, { bits: { from: 1, to: bits } }));
      const parts = checkUnits([{ form, regions: [like] }], { cost: MIN_LONG_K });
      const [short, long] = [parts[0], parts.at(-1)];
      const answer = referenceWitnesses([...slicesOf(short, new Map())], short.witnessBits, short.salt, form);
      const { rows, isRecomputed } = await factor.validator.verify(
        short,
        answer.sort((a, b) => Number(a.p - b.p) || Number(a.k - b.k)),
      );
      expect([rows.length >= 3, isRecomputed]).toEqual([true, true]);
      await expect(factor.validator.verify(long, [])).rejects.toThrow(/known factor/);
    }
  },
);

test("a check has a part for each form, and for its sweeps, and such a part is computed again whole", async () => {
  const sweepFrom = (p) => factor.cutter.regions(specOf(p, p + 20_000, { k: { from: "1", to: "3" } }));
  const narrow = factor.cutter.regions(specOf(1e8, 1e8 + 900, { bits: { from: 1, to: 40 } }));
  const forms = Object.values(FORMS);
  const done = forms.flatMap((form) => [narrow, sweepFrom(1e8), narrow].map((regions) => ({ form, regions })));
  expect(checkUnits(done, { cost: 0 }).map((unit) => [unit.form, sweepOf(unit) !== undefined])).toEqual(
    forms.flatMap(({ name }) => [false, true].map((isSweep) => [name, isSweep])),
  );

  for (const form of forms) {
    for (const p of [257, 1e8, 2 ** 46]) {
      const unit = checkUnits([{ form, regions: sweepFrom(p) }], { cost: 0 }).at(-1);
      const answer = referenceWitnesses([...slicesOf(unit, new Map())], unit.witnessBits, unit.salt, form);
      const { isRecomputed, factors } = await factor.validator.verify(
        unit,
        answer.map(({ p, k }) => `${p},${k} `).join(""),
      );
      expect([sweepOf(unit) !== undefined, isRecomputed, factors.length > 0]).toEqual([true, true, true]);
    }
  }
});
