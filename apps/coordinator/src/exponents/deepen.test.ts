import { openEngine } from "@mfleet/engine";
import { bitLength, divisorOf, isKnownPrime, lastKBelow, MERSENNE, primesBetween } from "@mfleet/math";
import { afterAll, afterEach, expect, test } from "vitest";
import {
  bits,
  closeCoordinators,
  collect,
  importText,
  linesOf,
  open,
  range,
  rangeOnRecord,
  run,
  specOf,
  submit,
  tampered,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const deepen = (exponents, toBits) => ({ kind: "deepen", exponents, toBits });
const boundsOf = ({ from, to }) => ({ from: BigInt(from), to: BigInt(to) });
const levelOf = (p, k) => bitLength(divisorOf({ p, k }));

/**
 * A coordinator that lists each slice that its engine is asked for. `before` may hold a task up.
 * The stages of two units interleave, so `openings` has only those of each unit's first task.
 */
async function watched(settings, before) {
  const [slices, openings, units] = [[], [], new Set()];
  const watching = tampered(engine, async (task, honest, signal) => {
    if (!units.has(signal)) openings.push(...task.slices);
    units.add(signal);
    await before?.(task);
    slices.push(...task.slices);
    return honest();
  });
  const coordinator = await open({ engine: watching, settings: { recheckShare: 0, checks: false, ...settings } });
  return { slices, openings, coordinator };
}

test.each([
  ["batches", range(1e6, 1e6 + 3000), 40, {}],
  ["slices", range(1e6, 1e6 + 200), 41, { maxUnitCost: 2e5 }],
  ["tiny exponents", range(0, 300), 27, {}],
])("finds what a search that stops after a level finds, in %s", async (_name, exponents, toBits, settings) => {
  const plain = await open({ engine });
  const expected = await run(plain, { exponents, bits: bits(1, toBits), stopAfter: "level" });
  const coordinator = await open({ engine, settings });
  const { id } = await run(coordinator, deepen(exponents, toBits));
  for (const table of ["rows", "survivors"]) {
    expect(await linesOf(coordinator, id, table)).toEqual(await linesOf(plain, expected.id, table));
  }
  const claims = async (from, search) =>
    (await collect(from.searches.levelResults(search))).map(({ p, toBits, factors }) => [p, toBits, factors]);
  expect(await claims(coordinator, id)).toEqual(await claims(plain, expected.id));
  expect(await rangeOnRecord(coordinator, boundsOf(exponents))).toEqual(
    await rangeOnRecord(plain, boundsOf(exponents)),
  );
  expect((await coordinator.searches.map(id)).levels.at(-1)).toBe(toBits);
});

test.each([1e9, 3e5])("repeats nothing that is searched, reported or settled, in units of %d", async (maxUnitCost) => {
  const { coordinator, slices } = await watched({ maxUnitCost });
  const exponents = range(1e6, 1e6 + 600);
  await run(coordinator, { exponents: range(1e6, 1e6 + 300), bits: bits(36, 38) });
  await run(coordinator, { exponents: range(1e6 + 200, 1e6 + 400), k: range(1, 1000) });
  await importText(
    coordinator,
    "M1000003 no factor to 2^39\nM1000037 no factor to 2^70\nM1000039 is not prime\n1000151,2000303",
  );
  const before = new Map([...primesBetween(1_000_000n, 1_000_600n)].map((p) => [p, coordinator.exponents.get(p)]));

  slices.length = 0;
  await run(coordinator, deepen(exponents, 40));
  expect(slices.length).toBeGreaterThan(20);
  for (const [index, { p, firstK, lastK }] of slices.entries()) {
    const { state, searched, reportedBits } = before.get(p);
    const earlier = slices.slice(0, index).filter((slice) => slice.p === p);
    const known = [
      ...searched,
      { from: 1, to: lastKBelow(p, reportedBits) },
      ...earlier.map((s) => ({ from: s.firstK, to: s.lastK })),
    ];
    expect([state, known.filter(({ from, to }) => BigInt(from) <= lastK && BigInt(to) >= firstK)]).toEqual([
      "open",
      [],
    ]);
  }
  expect((await coordinator.exponents.range(boundsOf(exponents))).depths.map((depth) => depth.bits)).toEqual([40, 70]);
  expect(await run(coordinator, deepen(exponents, 40))).toMatchObject({ rowCount: 0, progress: { work: "0" } });
});

test("does the cheapest work for each expected factor first, across the whole range", async () => {
  const { coordinator, openings: slices } = await watched({ maxUnitCost: 3e6 });
  // Four exponents a factor of two apart are open, at different depths, and all else is settled.
  const depths = new Map([
    [1009n, 28],
    [2003n, 31],
    [4001n, 29],
    [8009n, 33],
  ]);
  const lineOf = (p) =>
    depths.has(p)
      ? `M${p} no factor to 2^${depths.get(p)}`
      : `M${p} is ${isKnownPrime(MERSENNE, p) ? "" : "not "}prime`;
  await importText(coordinator, [...primesBetween(1000n, 8100n)].map(lineOf).join("\n"));
  await run(coordinator, deepen(range(1000, 8100), 35));
  const costs = slices.map(({ p, firstK }) => (levelOf(p, firstK) * 2 ** levelOf(p, firstK)) / Number(p));
  expect(new Set(slices.map(({ p }) => p))).toEqual(new Set(depths.keys()));
  // A band spans a fifth, and the small levels that share a unit are computed together.
  const large = costs.filter((cost) => cost > 35 * 4 * 2e6);
  expect(large.length).toBeGreaterThan(3);
  for (const [index, cost] of large.entries()) expect(cost).toBeGreaterThan(Math.max(...large.slice(0, index)) / 1.25);
});

test("a factor that is imported while it runs ends its exponent, and what was searched stays", async () => {
  let imported: Promise<number> | undefined;
  const { coordinator, slices } = await watched({ maxUnitCost: 1e6 }, async ({ slices: [{ firstK }] }) => {
    if (firstK > 3e6) imported ??= importText(coordinator, "137,32032215596496435569");
    await imported;
  });
  const { id, state } = await run(coordinator, deepen(range(137), 60));
  expect([state, await linesOf(coordinator, id), await linesOf(coordinator, id, "survivors")]).toEqual([
    "done",
    [],
    [],
  ]);
  const lastK = Math.max(...slices.map((slice) => Number(slice.lastK)));
  expect(lastK).toBeLessThan(1e7);
  expect(coordinator.exponents.get(137n).searched).toEqual([range(1, lastK)]);
});

test("goes to GIMPS's depth by default, and is accepted for every exponent there is", async () => {
  const coordinator = await open({ engine });
  const lines = [...primesBetween(999_900n, 1_000_100n)].map((p) => `M${p} no factor to 2^${p > 1e6 ? 60 : 43}`);
  await importText(coordinator, lines.join("\n"));
  expect((await run(coordinator, deepen(range(999_900, 1_000_100)))).summary).toContain("to 44-60 bits");
  const { depths, shortOfTarget, ghzDaysLeft } = await coordinator.exponents.range({
    from: 999_900n,
    to: 1_000_100n,
  });
  expect([depths.map((depth) => depth.bits), shortOfTarget, ghzDaysLeft]).toEqual([[44, 60], 0, 0]);

  const id = submit(coordinator, deepen(range(2, "2^64-1")));
  await expect.poll(() => coordinator.searches.get(id).progress.unitsDone, { timeout: 60_000 }).toBeGreaterThan(1);
  expect(coordinator.searches.cancel(id).state).toBe("cancelled");
});

test("searches again what it skipped on the word of a worker that is then quarantined", async () => {
  let isBlind = true;
  const blind = tampered(engine, async (_task, honest) => (await honest()).filter(({ k }) => !isBlind || k !== 3n));
  const coordinator = await open({ engine: blind, settings: { checks: false } });
  const first = await run(coordinator, { exponents: range(1000033), bits: bits(1, 37) });
  const { id, rowCount } = await run(coordinator, deepen(range(1000033), 38));
  expect(rowCount).toBe(0);
  await coordinator.searches.delete(first.id);
  isBlind = false;
  coordinator.workers.release(coordinator.workers.quarantine(coordinator.workers.list()[0].id).id);
  await coordinator.searches.wait(id);
  expect(await linesOf(coordinator, id)).toEqual(["1000033,6000199"]);
});

const SWEPT = range(1e8, 1e8 + 100_000);
test.each([
  ["skipKnown", { exponents: SWEPT, bits: bits(1, 40), skipKnown: true }],
  ["skipSearched", { exponents: SWEPT, bits: bits(1, 40), skipSearched: true }],
  ["stopAfter", { exponents: SWEPT, bits: bits(1, 40), stopAfter: "level" }],
  ["deepen", deepen(SWEPT, 40)],
])("an estimate allows for what %s skips", async (_name, fields) => {
  const coordinator = await open({ engine });
  await run(coordinator, { exponents: range(1e8, 1e8 + 70_000), bits: bits(1, 39) });
  const whole = await coordinator.searches.estimate(specOf({ exponents: SWEPT, bits: bits(1, 40) }));
  const estimate = await coordinator.searches.estimate(specOf(fields));
  const { progress } = await run(coordinator, fields);
  expect(estimate.work / whole.work).toBeLessThan(0.85);
  expect(estimate.work / progress.work).toBeCloseTo(1, 1);
  expect(estimate.expectedFactors / progress.expectedFactors).toBeCloseTo(1, 0.7);
});
