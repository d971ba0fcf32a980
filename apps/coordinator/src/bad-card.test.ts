/** What a quarantine takes back from an engine that loses or invents hits. */
import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, expect, test } from "vitest";
import { until } from "../../../test/testing/until.ts";
import {
  bits,
  closeCoordinators,
  FAULTS,
  linesOf,
  open,
  range,
  run,
  submit,
  tampered,
  untilAborted,
} from "./testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const unitsDone = (coordinator, id) => coordinator.searches.get(id).progress.unitsDone;

const spec = { exponents: range(1e6, 1e6 + 48_000), k: range(1, 20_000) };
const settings = { maxUnitCost: 200_000, unitMs: 1e6, recheckShare: 0, checks: false };

test.each([
  ["all hits", 1],
  ["half of its hits", 10],
  ["a tenth of its k", 600],
])("that drops %s is caught by its counts alone, within %i units, and nothing of it stands", async (fault, most) => {
  const coordinator = await open({
    engine: tampered(engine, FAULTS[fault]),
    settings: { ...settings, maxUnitCost: 5e6 },
  });
  const id = submit(coordinator, { exponents: range(1000003), k: range(1e9, 1e12) });
  await expect(coordinator.searches.wait(id)).rejects.toThrow(/too few witnesses/);
  const [worker] = coordinator.workers.list();
  expect(worker.state).toBe("quarantined");
  expect(worker.unitsDone).toBeLessThanOrEqual(most);
  expect(coordinator.searches.get(id).progress).toMatchObject({ work: "0", credit: "0", unitsOpen: 0 });
  expect(coordinator.exponents.get(1000003n).searched).toEqual([]);
});

test("loses only what it did since it was last known good, and a release makes the search whole", async () => {
  const short = { ...spec, exponents: range(1e6, 1e6 + 25_000) };
  const calm = await open({ engine });
  const expected = await run(calm, short);

  let calls = 0;
  const overheating = tampered(engine, (_task, honest) =>
    ++calls === 300 ? Promise.resolve([{ p: 11n, k: 2n }]) : honest(),
  );
  const coordinator = await open({ engine: overheating, settings });
  const id = submit(coordinator, short);
  await expect(coordinator.searches.wait(id)).rejects.toThrow(/k = 2 of M11 is a false witness/);
  expect(unitsDone(coordinator, id)).toBeGreaterThan(50);
  expect(unitsDone(coordinator, id)).toBeLessThan(299);

  expect(coordinator.workers.release(coordinator.workers.list()[0].id).reason).toBeNull();
  expect((await coordinator.searches.wait(id)).progress).toMatchObject({
    work: expected.progress.work,
    credit: expected.progress.credit,
  });
  expect(await linesOf(coordinator, id)).toEqual(await linesOf(calm, expected.id));
});

test("cannot hide a factor from a search that skipped its range as searched", async () => {
  let isBlind = true;
  const blind = tampered(engine, async (_task, honest) => (await honest()).filter(({ k }) => !isBlind || k !== 48n));
  const coordinator = await open({ engine: blind, settings });
  const exponents = range(100043, 100057);
  await run(coordinator, { exponents, bits: bits(1, 33) });
  const { id } = await run(coordinator, { exponents, bits: bits(20, 25), skipSearched: true });
  expect(await linesOf(coordinator, id, "survivors")).toContain("100043");

  isBlind = false;
  const worker = coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  expect(await linesOf(coordinator, id, "survivors")).toEqual([]);
  coordinator.workers.release(worker.id);
  await coordinator.searches.wait(id);
  expect(await linesOf(coordinator, id)).toContain("100043,9604129");
});

test("does not double the work left of a search that skips what is searched", async () => {
  let isStuck = false;
  const sticky = tampered(engine, (_task, honest, signal) => (isStuck ? untilAborted(signal) : honest()));
  const coordinator = await open({ engine: sticky, settings: { recheckShare: 0, checks: false } });
  const linesTo = (to) => [100043, 100049, 100057].map((exponent) => ({ exponent, bits: bits(1, to) }));
  await run(coordinator, { assignments: linesTo(25) });
  isStuck = true;
  const id = submit(coordinator, { assignments: linesTo(32), skipSearched: true });
  await until("its unit to run", () => coordinator.searches.get(id).progress.unitsOpen > 0);
  const worker = coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  coordinator.searches.cancel("1");
  isStuck = false;
  coordinator.workers.release(worker.id);

  // A range that is twice in a unit repeats its witnesses, and every honest worker would be quarantined for that.
  const { progress, rowCount } = await coordinator.searches.wait(id);
  const whole = await run(coordinator, { assignments: linesTo(32) });
  expect([progress.work, rowCount]).toEqual([whole.progress.work, whole.rowCount]);
});

test("reopens a finished search, and loses its unproven cycles", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { kind: "cycles", divisors: range(1, 99) });
  const worker = coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  expect(coordinator.searches.get(id)).toMatchObject({ state: "running", rowCount: 0, finishedAt: null });
  coordinator.workers.release(worker.id);
  expect(await coordinator.searches.wait(id)).toMatchObject({ state: "done", rowCount: 50 });
});
