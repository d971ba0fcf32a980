/** Faults put into a real engine. Where checks would catch one first they are off, so that each defence is seen alone. */
import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, describe, expect, test } from "vitest";
import {
  bits,
  closeCoordinators,
  collect,
  FAULTS,
  importText,
  linesOf,
  open,
  range,
  run,
  submit,
  tampered,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const ALONE = { checks: false, recheckShare: 0 };

/** It has the fault while `card.isBad`. */
function cardWith(fault, isBad = true) {
  const card = {
    isBad,
    engine: tampered(engine, (task, honest) => (card.isBad ? FAULTS[fault](task, honest) : honest())),
  };
  return card;
}

async function expectCaught(coordinator, fields, reason, mostUnits = 2) {
  const before = coordinator.workers.list()[0].unitsDone;
  const id = submit(coordinator, fields);
  await expect(coordinator.searches.wait(id)).rejects.toThrow(reason);
  expect(coordinator.workers.list()[0].unitsDone - before).toBeLessThanOrEqual(mostUnits);
  expect(await linesOf(coordinator, id, "survivors")).toEqual([]);
  if (!fields.k)
    expect((await collect(coordinator.searches.levelResults(id))).filter(({ factors }) => !factors[0])).toEqual([]);
}

describe("a worker that returns nothing is caught by its counts, or by a unit that is computed again, in", () => {
  test.each([
    ["short runs of k", { exponents: range(1e8, 1e8 + 1e5), bits: bits(1, 37) }],
    ["k = 1 alone", { exponents: range(1e8, 1e8 + 1e6), k: range(1) }],
    ["one large k", { exponents: range(1e8, 1e8 + 1e6), k: range(3000) }],
    ["tiny exponents", { exponents: range(700, 1000), bits: bits(1, 24) }],
    ["a search that stops at a factor", { exponents: range(1e8, 1e8 + 1e4), bits: bits(1, 40), stopAfter: "factor" }],
    ["a work file", { assignments: [{ exponent: 100000007, bits: bits(40, 44) }] }],
    ["deepening", { kind: "deepen", exponents: range(1e8, 1e8 + 1e4), toBits: 40 }],
    ["Wagstaff numbers", { form: "wagstaff", exponents: range(1e8, 1e8 + 1e4), k: range(1, 1000) }],
  ])("%s", async (_shape, fields) => {
    const coordinator = await open({ engine: cardWith("all hits").engine, settings: ALONE });
    await expectCaught(coordinator, fields, /too few|is missing/);
  });
});

describe("a worker that returns the right witnesses and no factors", () => {
  const sly = cardWith("every factor").engine;

  test("is caught by a factor that the ledger holds", async () => {
    const coordinator = await open({ engine: sly, settings: ALONE });
    await importText(coordinator, "100000037,579000214231");
    const fields = { exponents: range(100000037), bits: bits(1, 44) };
    await expectCaught(coordinator, fields, "the known factor 579000214231 of M100000037 is missing", 0);
  });

  test("is caught by its first check, where a search expects too few to tell", async () => {
    const coordinator = await open({ engine: sly });
    const fields = { exponents: range(66362159), bits: bits(70, 71) };
    await expectCaught(coordinator, fields, /failed a check: the known factor/, 1);
  });

  test('gives no "no factor" line once the ledger comes to hold the factor', async () => {
    const coordinator = await open({ engine: sly, settings: ALONE });
    const { id } = await run(coordinator, { exponents: range(100000037), bits: bits(39, 44) });
    expect(await collect(coordinator.searches.levelResults(id))).toMatchObject([{ factors: [] }]);
    await importText(coordinator, "100000037,579000214231");
    expect(await collect(coordinator.searches.levelResults(id))).toEqual([]);
  });
});

test("a worker that drops half its hits is caught in a repeat of a range, where no factor is known", async () => {
  const card = cardWith("half of its hits", false);
  const coordinator = await open({ engine: card.engine, settings: { ...ALONE, maxUnitCost: 1e6 } });
  const fields = { exponents: range(66362159), k: range(1e12, 1e12 + 3e7) };
  expect(await run(coordinator, fields)).toMatchObject({ rowCount: 0 });
  card.isBad = true;
  await expectCaught(coordinator, fields, /too few witnesses/, 12);
});

test("witnesses that were right for an earlier search of a range are false in the next", async () => {
  const kept = new Map();
  const replaying = tampered(engine, (task, honest) => {
    const key = task.slices.map(Object.values).join();
    return kept.get(key) ?? kept.set(key, honest()).get(key);
  });
  const coordinator = await open({ engine: replaying, settings: { ...ALONE, maxUnitCost: 5e6, unitMs: 1e9 } });
  const fields = { exponents: range(66362159), k: range(1e12, 1e12 + 2e7) };
  await run(coordinator, fields);
  await expectCaught(coordinator, fields, /false witness/);
});

test("an honest worker is not blamed for a range that is poor in factors, however often it is searched", async () => {
  const coordinator = await open({ engine });
  const fields = { exponents: range(2, 1100), bits: bits(1, 20) };
  for (const stopAfter of ["never", "level", "factor"]) {
    for (let time = 0; time < 4; time++) await run(coordinator, { ...fields, stopAfter });
  }
  // Six factors are expected here and there is none.
  for (let time = 0; time < 8; time++) {
    const { rowCount } = await run(coordinator, { exponents: range(1_095_000, 1_096_000), k: range(2, 12) });
    expect(rowCount).toBe(0);
  }
  expect(coordinator.workers.list()[0].state).toBe("idle");
});
