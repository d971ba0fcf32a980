import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import { bits, closeCoordinators, open, range, run, submit, tampered } from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(async () => {
  vi.restoreAllMocks();
  await closeCoordinators();
});
afterAll(() => engine.close());

test.each([
  ["a range whose last primes are counted and not estimated", {}],
  ["a search that skips", { stopAfter: "factor" }],
])("the share done only rises, for %s", async (_name, options) => {
  const shares = [];
  const watched = tampered(engine, (_task, honest) => {
    shares.push(coordinator.searches.list()[0].progress.share);
    return honest();
  });
  const coordinator = await open({ engine: watched, settings: { maxUnitCost: 1e5, recheckShare: 0 } });
  const id = submit(coordinator, { exponents: range(138000000, 138003000), bits: bits(1, 44), ...options });
  await coordinator.searches.wait(id);
  expect(new Set(shares).size).toBeGreaterThan(20);
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect(shares.at(-1)).toBeGreaterThan(0.9);
});

test("a pause is part of neither the time run nor the rate", async () => {
  const coordinator = await open({ engine, settings: { maxUnitCost: 1e6 } });
  const id = submit(coordinator, { exponents: range(100000007), bits: bits(90, 91) });
  const progress = () => coordinator.searches.get(id).progress;
  await until("a time run", () => progress().secondsRun > 0);
  expect(coordinator.searches.pause(id).progress).toMatchObject({ secondsLeft: null, workPerSecond: 0 });
  // A real hour has rounds in it, and the first ends the rate. This makes sure of one before the clock jumps.
  await run(coordinator, { exponents: range(11), bits: bits(1, 12) });

  const [before, now] = [progress(), performance.now.bind(performance)];
  vi.spyOn(performance, "now").mockImplementation(() => now() + 3_600_000);
  coordinator.searches.resume(id);
  await until("more time run", () => progress().secondsRun > before.secondsRun);
  expect(progress().secondsRun).toBeLessThan(600);
  expect(progress().workPerSecond).toBeGreaterThan(1e6 / 600);
});

test("a worker has a rate in the unit of what it does, and none in that of what it did before", async () => {
  const coordinator = await open({ engine, settings: { maxUnitCost: 1e6 } });
  const unitsOfWork = () => coordinator.workers.list()[0].rates.map(({ workUnit }) => workUnit);
  const factoring = submit(coordinator, { exponents: range(100000007), bits: bits(90, 91) });
  submit(coordinator, { kind: "divisors", divisors: range(1e12, 1e15) });
  await until("both rates", () => unitsOfWork().length === 2);
  coordinator.searches.cancel(factoring);
  await until("one rate", () => String(unitsOfWork()) === "divisors");
  expect(coordinator.workers.fleet()).toMatchObject({
    kPerSecond: 0,
    ghzDaysPerDay: 0,
    rates: [{ workUnit: "divisors" }],
  });
});
