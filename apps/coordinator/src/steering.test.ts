/** Pausing, sharing, resuming and failing of searches on one engine. */
import { openEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import { FleetView, SearchView, WorkerView } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../test/testing/mfleet.ts";
import { until } from "../../../test/testing/until.ts";
import { ConflictError, LimitError, NotFoundError } from "./errors.ts";
import { bits, closeCoordinators, linesOf, open, range, run, specOf, submit, tampered } from "./testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const VAST = { exponents: range(66362159), bits: bits(50, 128) };
const unitsDone = (coordinator, id) => coordinator.searches.get(id).progress.unitsDone;

const settings = { maxUnitCost: 1e6, unitMs: 1e6 };

test("a vast search reports progress, pauses, resumes and is cancelled", async () => {
  const coordinator = await open({ engine, settings });
  const id = submit(coordinator, VAST);
  await until("progress", () => unitsDone(coordinator, id) > 3);
  const { state, progress } = SearchView.parse(coordinator.searches.get(id));
  expect(state).toBe("running");
  expect(Math.min(progress.workPerSecond, progress.ghzDaysPerDay, progress.secondsLeft - 1e9)).toBeGreaterThan(0);
  expect(WorkerView.parse(coordinator.workers.list()[0]).state).toBe("working");
  expect(FleetView.parse(coordinator.workers.fleet())).toMatchObject({
    mode: "embedded",
    workersOnline: 1,
    searches: { running: 1 },
  });
  expect(coordinator.workers.rateHistory(10).at(-1).ghzDaysPerDay).toBeGreaterThan(0);

  const paused = coordinator.searches.pause(id);
  await run(coordinator, { exponents: range(1009), k: range(1, 5e6) });
  expect(coordinator.searches.get(id)).toEqual({ ...paused, state: "paused" });
  coordinator.searches.resume(id);
  await until("more progress", () => unitsDone(coordinator, id) > paused.progress.unitsDone + 3);
  expect(coordinator.searches.cancel(id)).toMatchObject({ state: "cancelled", progress: { unitsOpen: 0 } });
  expect(coordinator.searches.cancel(id).state).toBe("cancelled");
  expect(() => coordinator.searches.resume(id)).toThrow(ConflictError);
  expect(await linesOf(coordinator, id, "survivors")).toEqual([]);
});

test("searches share the engine by priority, and a small one is not stuck behind them", async () => {
  const coordinator = await open({ engine, settings: { ...settings, recheckShare: 0 } });
  const [low, high] = [submit(coordinator, VAST), submit(coordinator, { ...VAST, bits: bits(51, 128) })];
  coordinator.searches.setPriority(high, 7);
  await until("progress", () => unitsDone(coordinator, low) >= 20);
  expect(unitsDone(coordinator, high) / unitsDone(coordinator, low)).toBeCloseTo(4, 0);
  expect(await run(coordinator, { exponents: range(11), bits: bits(1, 12), priority: 1 })).toMatchObject({
    rowCount: 2,
  });
  expect(() => coordinator.searches.setPriority(low, 0)).toThrow(InputError);
});

test("a long examination holds up no other search, and its worker is not taken for slow", async () => {
  const { validator } = kindOf("cycles");
  const { verify } = validator;
  let isHeld = true;
  const held = vi.spyOn(validator, "verify").mockImplementation(async (...given) => {
    await until("the examination to be let go", () => !isHeld);
    return verify(...given);
  });
  onTestFinished(() => held.mockRestore());
  const coordinator = await open({ engine, settings: { stragglerMs: 100, unitMs: 20, recheckShare: 0 } });
  const id = submit(coordinator, { kind: "cycles", divisors: range(1, 23) });
  await until("its examination", () => held.mock.calls.length > 0);
  const { reclaimed } = coordinator.workers.fleet().counters;

  expect(await run(coordinator, { exponents: range(11), bits: bits(1, 12) })).toMatchObject({ rowCount: 2 });
  expect([coordinator.searches.get(id).state, coordinator.workers.fleet().counters.reclaimed]).toEqual([
    "running",
    reclaimed,
  ]);
  isHeld = false;
  expect(await coordinator.searches.wait(id)).toMatchObject({ state: "done", rowCount: 12 });
});

test("a key makes a submission repeatable, and open searches are limited", async () => {
  const coordinator = await open({ settings: { maxOpenSearches: 2 } });
  const everything = { exponents: range(2, "1e10"), bits: bits(1, 128) };
  const id = submit(coordinator, everything, { idempotencyKey: "a" });
  submit(coordinator, VAST);
  expect(coordinator.searches.submit(specOf(everything), { idempotencyKey: "a" })).toMatchObject({
    search: { id, state: "queued" },
    created: false,
  });
  expect(() => submit(coordinator, VAST, { idempotencyKey: "a" })).toThrow(ConflictError);
  expect(() => submit(coordinator, VAST)).toThrow(LimitError);
  coordinator.searches.cancel(id);
  expect(submit(coordinator, VAST)).toBe("3");
  expect(coordinator.searches.list({ state: "queued", before: "3" }).map((search) => search.id)).toEqual(["2"]);
  for (const unknown of ["4", "x", "1e0"]) expect(() => coordinator.searches.get(unknown)).toThrow(NotFoundError);
});

test("an interrupted search resumes where it stopped, and others in the ledger are left alone", async () => {
  const spec = { exponents: range(100043), k: range(1, 2e7) };
  const options = {
    dataDir: scratchDir(),
    onlySubmitted: true,
    settings: { ...settings, recheckShare: 0, checks: false },
  };
  let calls = 0;
  const stalling = tampered(engine, (_task, honest) => (++calls > 5 ? new Promise(() => {}) : honest()));
  const first = await open({ ...options, engine: stalling });
  const id = submit(first, spec, { reuse: true });
  await until("five units", () => unitsDone(first, id) === 5);
  const other = submit(first, VAST);
  await first.close();

  const second = await open({ ...options, engine });
  expect(submit(second, { ...spec, name: "again" }, { reuse: true })).toBe(id);
  expect(await second.searches.wait(id)).toMatchObject({
    rowCount: 3,
    progress: { work: "20000000", unitsDone: 20 },
  });
  expect(second.workers.fleet().counters.recorded).toBe(15);
  expect(unitsDone(second, other)).toBe(0);
});

test("a unit that always fails ends its search with the reason and the findings, until it is resumed", async () => {
  let broken = true;
  const failing = tampered(engine, async (task, honest) => {
    if (broken && task.slices[0].lastK === 3_000_000n) throw new Error("the device was lost");
    return honest();
  });
  const coordinator = await open({ engine: failing, settings });
  const search = await run(coordinator, { exponents: range(100043), k: range(1, 3e6) });
  expect(search).toMatchObject({
    state: "failed",
    rowCount: 3,
    error: expect.stringMatching(/M100043.*the device was lost/),
  });
  expect(search.progress.work).toBe("2000000");
  broken = false;
  coordinator.searches.resume(search.id);
  expect(await coordinator.searches.wait(search.id)).toMatchObject({
    state: "done",
    error: null,
    progress: { work: "3000000" },
  });
});
