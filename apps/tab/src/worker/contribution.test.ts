import { ghzDaysOfSlice } from "@mfleet/gimps/credit";
import {
  byExponentThenK,
  divisorOf,
  formOf,
  isMersenneFactor,
  MERSENNE,
  primesBetween,
  referenceWitnesses,
} from "@mfleet/math";
import { factor, slicesOf } from "@mfleet/searches";
import { expect, test } from "vitest";
import { Contribution } from "./contribution.ts";

const SLICE = { p: 113n, firstK: 1n, lastK: 100n };

function add(contribution, fromMs, toMs, form, p = SLICE.p) {
  const regions = [{ from: `${p}`, to: `${p}`, depth: { unit: "k", from: "1", to: "100" } }];
  const unit = { form, regions, stops: [], stopAfter: "never", witnessBits: 4, salt: 1 };
  const result = referenceWitnesses([{ ...SLICE, p }], 4, 1, formOf({ form })).map(({ k }) => `${p},${k}`);
  return contribution.add({ kind: "factor", unit }, { result, ran: { fromMs, toMs } });
}

test("a unit that is run twice earns twice, and its factors count once, under their own number", async () => {
  const contribution = new Contribution();
  for (const form of ["mersenne", "mersenne", "wagstaff"]) await add(contribution, 0, 1, form);
  const { ghzDays, units, findCount, latestFinds } = contribution.figures;
  expect([ghzDays / ghzDaysOfSlice(SLICE), units, findCount]).toEqual([expect.closeTo(3), 3, 2]);
  expect(latestFinds.map(({ number, factor }) => `${number} ${factor}`).join()).toBe("W113 227,M113 3391");
});

test("a factor that workers are checked with is no find", async () => {
  const contribution = new Contribution();
  await add(contribution, 0, 1, "wagstaff", 29n);
  expect(contribution.figures).toMatchObject({ units: 1, findCount: 0 });
});

test("the factors of a short check are no finds, though one is new each time", async () => {
  const contribution = new Contribution();
  const regions = [{ from: 138_000_000n, to: 138_000_100n, depth: { unit: "bits", from: 40n, to: 48n } }];
  const [unit] = factor.checker.checks([{ form: MERSENNE, regions }], { cost: 0 });
  const witnesses = referenceWitnesses([...slicesOf(unit, new Map())], unit.witnessBits, unit.salt);
  const result = factor.job.resultSchema.encode(witnesses.sort(byExponentThenK));
  await contribution.add(
    { kind: "factor", unit: factor.job.unitSchema.encode(unit) },
    { result, ran: { fromMs: 0, toMs: 1 } },
  );
  expect(contribution.figures).toMatchObject({ units: 1, findCount: 0 });
});

test("a sweep's factors are finds, unless it is a check", async () => {
  const contribution = new Contribution();
  const findsAfterSweep = async (lastK) => {
    const regions = [{ from: "1000000", to: "1008192", depth: { unit: "k", from: "1", to: `${lastK}` } }];
    const unit = { regions, stops: [], stopAfter: "never", witnessBits: 4, salt: 1 };
    const slices = Array.from(primesBetween(1_000_000n, 1_008_192n), (p) => ({ p, firstK: 1n, lastK }));
    const witnesses = referenceWitnesses(slices, 4, 1);
    const result = witnesses.map(({ p, k }) => `${p},${k} `).join("");
    await contribution.add({ kind: "factor", unit }, { result, ran: { fromMs: 0, toMs: 1 } });
    return [contribution.figures.findCount, witnesses.filter((hit) => isMersenneFactor(hit.p, divisorOf(hit))).length];
  };
  expect((await findsAfterSweep(8n))[0]).toBe(0);
  const [finds, factors] = await findsAfterSweep(40n);
  expect([finds, factors > 50]).toEqual([factors, true]);
});

test("the rate leaves out idle time and a unit's wait for the one before, and forgets old units", async () => {
  const contribution = new Contribution();
  expect(contribution.figures.kPerSecond).toBe(0);
  await add(contribution, 0, 1000);
  await add(contribution, 0, 2000);
  await add(contribution, 5000, 6000);
  expect(contribution.figures.kPerSecond).toBe(100);
  await add(contribution, 60_000, 64_000);
  expect(contribution.figures.kPerSecond).toBe(25);
});
