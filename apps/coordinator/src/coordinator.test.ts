import { openEngine } from "@mfleet/engine";
import { bitLength, InputError, lastPossibleK, min, primesBetween } from "@mfleet/math";
import { FleetView, SearchView, WorkerView } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../test/testing/mfleet.ts";
import { until } from "../../../test/testing/until.ts";
import { ConflictError, LimitError, NotFoundError } from "./errors.ts";
import {
  bits,
  closeCoordinators,
  FAULTS,
  linesOf,
  open,
  range,
  referenceFactors,
  run,
  specOf,
  submit,
  tampered,
  untilAborted,
} from "./testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const VAST = { exponents: range(66362159), bits: bits(50, 128) };
const unitsDone = (coordinator, id) => coordinator.searches.get(id).progress.unitsDone;

describe("results", () => {
  const LAST_K = 1100;
  const known = referenceFactors(2, 1200, LAST_K);

  const searches = fc.record({
    from: fc.nat(1000),
    width: fc.integer({ min: 1, max: 200 }),
    depth: fc.oneof(
      fc.tuple(fc.integer({ min: 1, max: 100 }), fc.nat(1000)).map(([from, more]) => ({ k: range(from, from + more) })),
      fc.tuple(fc.nat(14), fc.integer({ min: 1, max: 6 })).map(([from, more]) => ({ bits: bits(from, from + more) })),
    ),
    stopAfter: fc.constantFrom("never", "level", "factor"),
    skipKnown: fc.boolean(),
    skipSearched: fc.boolean(),
  });

  /** What a search must cover of one exponent, and find there. */
  function modelOf(p, { depth, stopAfter }) {
    const inside = (k, q) =>
      depth.k ? k >= depth.k.from && k <= depth.k.to : bitLength(q) > depth.bits.from && bitLength(q) <= depth.bits.to;
    const found = known.filter((factor) => factor.p === p && inside(Number(factor.k), factor.q)).map(({ q }) => q);
    const wanted = (q) =>
      !found[0] || { never: true, level: bitLength(q) <= bitLength(found[0]), factor: q <= found[0] }[stopAfter];
    const ks = Array.from({ length: Number(min(BigInt(LAST_K), lastPossibleK(p))) }, (_, index) => index + 1);
    const qOf = (k) => 2n * BigInt(k) * p + 1n;
    return { factors: found.filter(wanted), ks: ks.filter((k) => inside(k, qOf(k)) && wanted(qOf(k))) };
  }

  test("rows, survivors and coverage equal a plain model's, however searches overlap, stop, skip and are cut", async () => {
    const property = fc.asyncProperty(
      fc.array(searches, { minLength: 2, maxLength: 4 }),
      fc.constantFrom(300, 1e5, 4e5, 1e9),
      async (list, maxUnitCost) => {
        const coordinator = await open({ engine, settings: { maxUnitCost, recheckShare: 0.1 } });
        const covered = new Map();
        // Near each other, so that they overlap, and from where 20 bits stay within the reference's k.
        const start = 480 + (list[0].from % 400);
        for (const search of list) {
          const from = start + (search.from % 100);
          const primes = [...primesBetween(BigInt(from), BigInt(from + search.width))];
          const skipped = primes.filter((p) => search.skipKnown && coordinator.exponents.get(p).factors.length > 0);
          const { depth, stopAfter, skipKnown, skipSearched } = search;
          const { id, progress, rowCount } = await run(coordinator, {
            exponents: range(from, from + search.width),
            ...depth,
            stopAfter,
            skipKnown,
            skipSearched,
          });

          const models = primes.filter((p) => !skipped.includes(p)).map((p) => ({ p, ...modelOf(p, search) }));
          const rows = models.flatMap(({ p, factors }) => factors.map((q) => `${p},${q}`));
          expect([await linesOf(coordinator, id), rowCount]).toEqual([rows, rows.length]);
          const survivors = models.filter(({ factors }) => factors.length === 0).map(({ p }) => `${p}`);
          expect(await linesOf(coordinator, id, "survivors")).toEqual(survivors);
          if (stopAfter === "never") {
            const fresh = models.flatMap(({ p, ks }) => ks.filter((k) => !skipSearched || !covered.get(p)?.has(k)));
            expect(progress.work).toBe(`${fresh.length}`);
          }
          for (const { p, ks } of models) covered.set(p, new Set([...(covered.get(p) ?? []), ...ks]));
          for (const p of primes) {
            const shown = coordinator.exponents
              .get(p)
              .searched.flatMap(({ from, to }) =>
                Array.from({ length: to - from + 1 }, (_, index) => Number(from) + index),
              );
            expect(shown.join()).toBe([...(covered.get(p) ?? [])].sort((a, b) => a - b).join());
          }
        }
        await coordinator.close();
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });

  test("small exponents give their factors, and never M(p) itself", async () => {
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { exponents: range(0, 1200), k: range(1, LAST_K) });
    expect(await linesOf(coordinator, id)).toEqual(known.map(({ p, q }) => `${p},${q}`));
    expect(await run(coordinator, { exponents: range(24, 28), bits: bits(1, 99) })).toMatchObject({
      state: "done",
      rowCount: 0,
    });
    expect(await run(coordinator, { exponents: range(0, 1), bits: bits(1, 99) })).toMatchObject({
      state: "done",
      rowCount: 0,
    });
  });

  test("the deep levels of a factored exponent really are skipped, in a slice and in a batch", async () => {
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { exponents: range(100043), bits: bits(17, 128), stopAfter: "level" });
    expect(await linesOf(coordinator, id)).toEqual(["100043,200087"]);
    expect(coordinator.exponents.get(100043n)).toMatchObject({ searchedToBits: 18, searchedToK: "1" });

    let asked = 0n;
    const counting = tampered(engine, (task, honest) => {
      for (const { firstK, lastK } of task.slices) asked += lastK - firstK + 1n;
      return honest();
    });
    const batched = await open({ engine: counting, settings: { recheckShare: 0 } });
    const spec = { exponents: range(1e6, 1e6 + 300), k: range(1, 1e6), stopAfter: "factor" };
    await run(batched, spec);
    expect(Number(asked)).toBeLessThan(
      0.85 * (await batched.searches.estimate(specOf({ ...spec, stopAfter: "never" }))).work,
    );
  });

  test("work and credit do not depend on the size of units", async () => {
    const spec = { exponents: range(2n ** 42n, 2n ** 42n + 100n), bits: bits(60, 65) };
    const whole = await run(await open({ engine }), spec);
    const pieces = await run(await open({ engine, settings: { maxUnitCost: 300_001 } }), spec);
    expect(pieces.progress.unitsDone).toBeGreaterThan(10 * whole.progress.unitsDone);
    expect(pieces.progress).toMatchObject({ work: whole.progress.work, credit: whole.progress.credit, share: 1 });
  });

  test("a work file of 10,000 lines is one search, and repeats count once", async () => {
    const primes = [...primesBetween(10n ** 8n, 10n ** 8n + 200_000n)].slice(0, 5000);
    const assignments = [...primes.toReversed(), ...primes].map((p, line) => ({
      exponent: `${p}`,
      bits: bits(1, 30 + (line % 2)),
    }));
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { assignments });
    const swept = await run(coordinator, { exponents: range(primes[0], primes.at(-1)), bits: bits(1, 31) });
    expect(swept.rowCount).toBeGreaterThan(100);
    expect(await linesOf(coordinator, id)).toEqual(await linesOf(coordinator, swept.id));
    expect(coordinator.searches.get(id).progress.work).toBe(swept.progress.work);
  });
});

describe("steering", () => {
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
    const perfect = kindOf("perfect").validator;
    const { verify } = perfect;
    let isHeld = true;
    const held = vi.spyOn(perfect, "verify").mockImplementation(async (...given) => {
      await until("the examination to be let go", () => !isHeld);
      return verify(...given);
    });
    onTestFinished(() => held.mockRestore());
    const coordinator = await open({ engine, settings: { stragglerMs: 100, unitMs: 20, recheckShare: 0 } });
    const id = submit(coordinator, { kind: "perfect", exponents: range(2, 130) });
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

  test("a Lucas-Lehmer test near the limit is given its time, where trial factoring is taken back", async () => {
    const stuck = tampered(engine, (_task, _honest, signal) => untilAborted(signal));
    const start = async (spec) => {
      const coordinator = await open({ engine: stuck, settings: { stragglerMs: 100, unitMs: 20, maxUnitCost: 2e5 } });
      const id = submit(coordinator, spec);
      await until("its first unit", () => coordinator.searches.get(id).state === "running");
      return () => coordinator.workers.fleet().counters.reclaimed;
    };
    const testsTakenBack = await start({ kind: "perfect", exponents: range(99_991) });
    const slicesTakenBack = await start(VAST);
    // A worker holds three units at most, so this is the second time.
    await until("slices to be taken back", () => slicesTakenBack() > 3);
    expect(testsTakenBack()).toBe(0);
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
});

describe("a bad card", () => {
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
});
