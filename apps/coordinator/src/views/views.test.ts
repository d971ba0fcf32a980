import { openEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import { SearchMap } from "@mfleet/protocol";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import {
  bits,
  closeCoordinators,
  collect,
  importText,
  linesOf,
  open,
  range,
  run,
  specOf,
  submit,
  tampered,
  untilAborted,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(async () => {
  vi.useRealTimers();
  await closeCoordinators();
});
afterAll(() => engine.close());

const AID = "0123456789ABCDEF0123456789ABCDEF";

/** A search that has done its first unit, of 300 k, and will get no further. */
async function stuckSearch(fields) {
  const stuck = tampered(engine, (task, honest, signal) =>
    task.slices[0].firstK === 1n ? honest() : untilAborted(signal),
  );
  const coordinator = await open({ engine: stuck, settings: { maxUnitCost: 300, recheckShare: 0 } });
  const id = submit(coordinator, fields);
  await until("one unit", () => coordinator.searches.get(id).progress.unitsDone === 1);
  return { coordinator, id };
}

test("pages of any size join up to the whole", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { exponents: range(1e6, 1e6 + 1000), bits: bits(1, 32) });
  for (const table of ["rows", "survivors"]) {
    const whole = await linesOf(coordinator, id, table);
    const paged = [];
    for (let after = "0"; after !== null; ) {
      const { rows, next } = await coordinator.searches[table](id, { after, limit: 3 });
      expect(rows.length).toBeLessThanOrEqual(3);
      paged.push(...rows.map(String));
      after = next;
    }
    expect(paged).toEqual(whole);
    await expect(async () => coordinator.searches[table](id, { after: "1 OR 1" })).rejects.toThrow(InputError);
    await expect(async () => coordinator.searches[table](id, { limit: 0 })).rejects.toThrow(InputError);
  }
  expect(await linesOf(coordinator, id, "survivors")).toHaveLength(54);
});

test("imported factors may be of any size, and let a search skip their exponents", async () => {
  const coordinator = await open({ engine });
  const large = { p: 167n, q: (2n ** 167n - 1n) / 2349023n };
  expect(await importText(coordinator, `167,${large.q}\n167,${large.q}`)).toBe(1);
  expect(coordinator.exponents.get(167n).factors).toMatchObject([
    { factor: `${large.q}`, searchId: null, bits: expect.closeTo(145.84) },
  ]);

  const { id } = await run(coordinator, { exponents: range(163, 173), k: range(1, 500), skipKnown: true });
  expect(await linesOf(coordinator, id)).toEqual(["163,150287"]);
  expect(await linesOf(coordinator, id, "survivors")).toEqual(["173"]);
  expect(coordinator.exponents.get(167n).searched).toEqual([]);
  expect(coordinator.exponents.latestFactors()).toMatchObject([{ factor: "150287", k: "461", searchId: id }]);
});

const deepen = (exponents, toBits) => ({ kind: "deepen", exponents, toBits });
const cellsOf = async (coordinator, id) =>
  (await coordinator.searches.map(id)).columns.flatMap(({ cells }) => cells).filter(Boolean);

test("a deepen has skipped the factored exponents and no others, even if it is cancelled before it reaches them", async () => {
  const coordinator = await open({ engine });
  const exponents = range(1e6, 1_020_000);
  const first = await run(coordinator, { exponents, bits: bits(1, 30) });
  const factored = new Set((await linesOf(coordinator, first.id)).map((line) => line.replace(/,.*/, ",had a factor")));

  const cancelled = submit(coordinator, deepen(exponents, 70));
  coordinator.searches.cancel(cancelled);
  expect(await linesOf(coordinator, cancelled, "skipped")).toEqual([...factored]);

  const { id, rowCount } = await run(coordinator, deepen(exponents, 33));
  expect(rowCount).toBeGreaterThan(0);
  expect(await linesOf(coordinator, id, "skipped")).toEqual([...factored]);
  expect((await cellsOf(coordinator, id)).filter(({ done }) => done < 1)).toEqual([]);
});

test("a deepen of one exponent says why it did nothing", async () => {
  const coordinator = await open({ engine });
  await importText(coordinator, "1000151,2000303");
  await importText(coordinator, "no factor for M1000003 from 2^1 to 2^40", { name: "depths" });
  for (const [p, reason, cell] of [
    [1000151, "had a factor", { done: 0, skipped: 1 }],
    [1000003, "already searched", { done: 1, skipped: 0 }],
  ]) {
    const { id } = await run(coordinator, deepen(range(p), 30));
    expect(await linesOf(coordinator, id, "skipped")).toEqual([`${p},${reason}`]);
    expect((await cellsOf(coordinator, id)).at(-1)).toMatchObject(cell);
  }
});

test("an estimate is close to what the search then does", async () => {
  const coordinator = await open({ engine });
  const fields = { exponents: range(1e8, 1e8 + 100_000), bits: bits(1, 38) };
  const estimate = await coordinator.searches.estimate(specOf(fields));
  const { progress, rowCount } = await run(coordinator, fields);
  expect(estimate.work / progress.work).toBeCloseTo(1, 1);
  expect(estimate.ghzDays / progress.ghzDays).toBeCloseTo(1, 1);
  expect(estimate.expectedFactors / progress.expectedFactors).toBeCloseTo(1, 1);
  expect(Math.abs(rowCount / progress.expectedFactors - 1)).toBeLessThan(0.1);
  expect(estimate.seconds).toBeGreaterThan(0);
  expect((await (await open()).searches.estimate(specOf(fields))).seconds).toBeNull();
});

test("the map shows what is done, running and factored, in a bounded size", async () => {
  const { coordinator, id } = await stuckSearch({ exponents: range(100043), bits: bits(1, 30) });
  const { levels, columns } = SearchMap.parse(await coordinator.searches.map(id));
  const cellAt = (level) => columns[0].cells[levels.indexOf(level)];
  expect([levels[0], levels.at(-1), columns.length]).toEqual([18, 30, 1]);
  expect(cellAt(24)).toEqual({ done: 1, skipped: 0, running: false, factors: 1 });
  expect(cellAt(26)).toEqual({ done: expect.closeTo(133 / 168), skipped: 0, running: true, factors: 1 });
  expect(cellAt(30)).toEqual({ done: 0, skipped: 0, running: false, factors: 0 });
  const vast = await coordinator.searches.map(
    submit(coordinator, { exponents: range(2, "2^64-1"), bits: bits(1, 128) }),
  );
  expect([vast.columns.length, vast.levels.at(-1)]).toEqual([96, 128]);
});

describe("results for GIMPS", () => {
  const claims = async (coordinator, id) =>
    (await collect(coordinator.searches.levelResults(id))).map(
      (r) => `${r.p} ${r.fromBits}..${r.toBits} ${r.rangeComplete} [${r.factors}]`,
    );

  test.each([
    ["never", "100043 1..38 true [200087,9604129,47420383]"],
    ["level", "100043 1..18 true [200087]"],
    ["factor", "100043 1..38 false [200087]"],
  ])("with stopAfter %s", async (stopAfter, claim) => {
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { exponents: range(100043), bits: bits(1, 38), stopAfter });
    expect(await claims(coordinator, id)).toEqual([claim]);
  });

  test("give each line its own range and id, and the same records a day later", async () => {
    const coordinator = await open({ engine, settings: { maxUnitCost: 100 } });
    const first = { exponent: "100043", bits: bits(1, 20), id: AID };
    const { id } = await run(coordinator, {
      assignments: [
        { exponent: "1000003", bits: bits(1, 30) },
        first,
        first,
        { exponent: "100043", bits: bits(20, 27) },
      ],
    });
    expect(await claims(coordinator, id)).toEqual([
      "100043 1..20 true [200087]",
      "100043 20..27 true [9604129,47420383]",
      "1000003 1..30 true []",
    ]);
    const records = await collect(coordinator.searches.levelResults(id));
    expect(records.map(({ aid }) => aid)).toEqual([AID, undefined, undefined]);
    vi.setSystemTime(Date.now() + 86_400_000);
    expect(await collect(coordinator.searches.levelResults(id))).toEqual(records);
  });

  test.each([
    [1000003, "1000003 1..29 true []"],
    [100043, "100043 1..40 false [200087,9604129,47420383]"],
  ])("claim no more of M%i than was done before it was cancelled", async (p, claim) => {
    const { coordinator, id } = await stuckSearch({ exponents: range(p), bits: bits(1, 40) });
    expect(await claims(coordinator, id)).toEqual([]);
    coordinator.searches.cancel(id);
    expect(await claims(coordinator, id)).toEqual([claim]);
  });

  test("leave out what was skipped, and refuse a range of k", async () => {
    const coordinator = await open({ engine });
    const exponents = range(100043, 100057);
    await run(coordinator, { exponents, bits: bits(1, 25) });
    const { id } = await run(coordinator, { exponents, bits: bits(1, 27), skipSearched: true });
    expect((await claims(coordinator, id))[0]).toBe("100043 25..27 true [47420383]");
    const known = await run(coordinator, { exponents: range(100043), bits: bits(1, 27), skipKnown: true });
    expect(await claims(coordinator, known.id)).toEqual([]);
    const byK = await run(coordinator, { exponents, k: range(1, 1000) });
    expect(() => coordinator.searches.levelResults(byK.id)).toThrow(/range of k/);
  });
});
