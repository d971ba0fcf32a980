import { openEngine } from "@mfleet/engine";
import { divisorOf, formOf, isFactor } from "@mfleet/math";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { startPuppet, stopPuppets } from "../testing/puppet.ts";
import {
  bits,
  closeCoordinators,
  collect,
  FAULTS,
  isCheck,
  linesOf,
  open,
  range,
  run,
  submit,
  tampered,
  untilAborted,
} from "../testing/searches.ts";

const [redis, engine] = await Promise.all([startRedis(), openEngine({ device: "cpu", threads: 1 })]);
afterEach(async () => {
  await Promise.all([stopPuppets(), closeCoordinators()]);
  await redis.wipe();
});
afterAll(async () => {
  await Promise.all([redis.stop(), engine.close()]);
  removeScratchDirs();
});

const NEVER_MS = 1e9;
const QUIET = { recheckShare: 0, checkMs: NEVER_MS, workerTimeoutMs: NEVER_MS, stragglerMs: NEVER_MS };
/** M100043 has factors, and M110503 is prime. */
const SEARCH = { assignments: [100043, 110503].map((exponent) => ({ exponent, bits: bits(1, 38) })) };
const VAST = { exponents: range(66362159), bits: bits(60, 90) };

const claimsOf = async (coordinator, id) =>
  (await collect(coordinator.searches.levelResults(id))).map(
    ({ p, factors }) => `${p}: ${factors.length > 0 ? "found" : "none"}`,
  );
const BOTH = ["100043: found", "110503: none"];

const isWorkedOut = (coordinator, id) => {
  const { unitsOpen, unitsDone, share } = coordinator.searches.get(id).progress;
  return unitsDone > 0 && unitsOpen === 0 && share > 0.999;
};

/** An engine on which `fault` takes over every check but the first. */
function failingLaterChecks(fault) {
  const card = { checks: 0, isMended: false };
  card.engine = tampered(engine, (task, honest, signal) =>
    isCheck(task) && ++card.checks > 1 && !card.isMended ? fault(task, honest, signal) : honest(),
  );
  return card;
}
const hang = (_task, _honest, signal) => untilAborted(signal);

async function join(coordinator, name, options) {
  const puppet = startPuppet({ redisUrl: redis.url, engine, name, ...options });
  await until(`${name} to join`, () => coordinator.workers.list().some((worker) => worker.name === name));
  return puppet;
}

test('a factor goes out at once; a "no factor" and the end of the search wait for a check, over a restart too', async () => {
  const dataDir = scratchDir();
  const first = await open({ dataDir, engine: failingLaterChecks(hang).engine, settings: QUIET });
  const id = submit(first, SEARCH);
  await until("its units", () => isWorkedOut(first, id));
  expect([first.searches.get(id).state, await claimsOf(first, id)]).toEqual(["running", ["100043: found"]]);
  await first.close();

  const second = await open({ dataDir, engine, settings: QUIET });
  expect((await second.searches.wait(id)).state).toBe("done");
  expect([await claimsOf(second, id), second.workers.fleet().counters.recorded]).toEqual([BOTH, 0]);
});

test("a worker that goes blind to factors part-way is caught by the check at the end, and no line of its leaves", async () => {
  let calls = 0;
  const failing = tampered(engine, (task, honest) => (++calls > 1 ? FAULTS["every factor"](task, honest) : honest()));
  const coordinator = await open({ engine: failing, settings: QUIET });
  const id = submit(coordinator, SEARCH);
  await expect(coordinator.searches.wait(id)).rejects.toThrow(/failed a check: the known factor/);
  expect([await claimsOf(coordinator, id), coordinator.exponents.get(110503n).searched]).toEqual([[], []]);
});

test.each([
  ["sweeps", ({ slices }) => slices.length > 100, { exponents: range(1e8, 1e8 + 1e5), bits: bits(1, 36) }],
  [
    "Wagstaff numbers",
    ({ form }) => form === "wagstaff",
    { exponents: range(100003), bits: bits(1, 38), form: "wagstaff" },
  ],
])(
  "a worker that is blind only to the factors of %s is caught by a check, amid other work",
  async (_name, isAffected, fields) => {
    const blind = tampered(engine, async (task, honest) => {
      const hits = await honest();
      return isAffected(task) ? hits.filter((hit) => !isFactor(formOf(task), hit.p, divisorOf(hit))) : hits;
    });
    const coordinator = await open({ engine: blind, settings: { ...QUIET, maxUnitCost: 2e7 } });
    await run(coordinator, SEARCH);
    const id = submit(coordinator, { ...fields, skipKnown: true });
    submit(coordinator, VAST);
    await expect(coordinator.searches.wait(id)).rejects.toThrow(
      /failed a check: the (known )?factor \d+ of [MW]\d+ is missing/,
    );
  },
);

test("a busy worker is checked now and then, and at once when a search waits for nothing else", async () => {
  const card = failingLaterChecks((_task, honest) => honest());
  const settings = { ...QUIET, maxUnitCost: 1e6 };
  const coordinator = await open({ engine: card.engine, settings });
  submit(coordinator, VAST);
  expect(await claimsOf(coordinator, (await run(coordinator, SEARCH)).id)).toEqual(BOTH);
  await coordinator.close();

  card.checks = 0;
  const watchful = await open({ engine: card.engine, settings: { ...settings, checkMs: 100 } });
  submit(watchful, VAST);
  await until("three checks", () => card.checks >= 3);
});

test("a worker whose counts are short is checked again until the doubt is settled", async () => {
  // 24 witnesses of 63: enough for doubt, and not for an alarm.
  let longChecks = 0;
  const unlucky = tampered(engine, async (task, honest) => {
    const [hits, [{ p }]] = [await honest(), task.slices];
    longChecks += Number(task.slices.length === 1 && p !== 66362159n);
    return p === 66362159n && !isCheck(task) ? hits.slice(0, 24) : hits;
  });
  const coordinator = await open({ engine: unlucky, settings: QUIET });
  const { state, progress } = await run(coordinator, { exponents: range(66362159), k: range(1e12, 1e12 + 1.2e7) });
  expect([state, progress.unitsDone, longChecks > 0]).toEqual(["done", 1, true]);
});

test("a check that always throws fails its search with the reason, until it is resumed", async () => {
  const card = failingLaterChecks(() => Promise.reject(new Error("the device was lost")));
  const coordinator = await open({ engine: card.engine, settings: QUIET });
  const { id, state, error } = await run(coordinator, SEARCH);
  expect([state, error]).toEqual(["failed", expect.stringMatching(/check .* failed repeatedly: the device was lost/)]);
  expect(await claimsOf(coordinator, id)).toEqual(["100043: found"]);
  card.isMended = true;
  coordinator.searches.resume(id);
  await coordinator.searches.wait(id);
  expect(await claimsOf(coordinator, id)).toEqual(BOTH);
});

test.each([
  ["has gone", { workerTimeoutMs: 1000 }, (puppet) => puppet.vanish()],
  ["does not answer its check", { stragglerMs: 2000, unitMs: 400 }, () => {}],
])("the unchecked work of a worker that %s is done again by another, with no blame", async (_name, timeouts, end) => {
  const coordinator = await open({ redisUrl: redis.url, settings: { ...QUIET, ...timeouts } });
  const first = await join(coordinator, "first", { engine: failingLaterChecks(hang).engine });
  const id = submit(coordinator, SEARCH);
  await until("its units", () => isWorkedOut(coordinator, id));
  const { work } = coordinator.searches.get(id).progress;
  await end(first);
  await join(coordinator, "second");
  expect(await coordinator.searches.wait(id)).toMatchObject({ progress: { work }, workers: [{ name: "second" }] });
  expect([await claimsOf(coordinator, id), coordinator.workers.fleet().workersQuarantined]).toEqual([BOTH, 0]);
});

test("a search skips no work of another that is still unchecked", async () => {
  const card = failingLaterChecks(hang);
  const dataDir = scratchDir();
  const coordinator = await open({ dataDir, engine: card.engine, settings: QUIET });
  const lender = submit(coordinator, SEARCH);
  await until("its units", () => isWorkedOut(coordinator, lender));
  const id = submit(coordinator, { ...SEARCH, skipSearched: true });
  await until("its own units", () => isWorkedOut(coordinator, id));
  const { work } = coordinator.searches.get(lender).progress;
  expect(coordinator.searches.get(id)).toMatchObject({ state: "running", progress: { work } });
  await coordinator.close();

  const restarted = await open({ dataDir, engine, settings: QUIET });
  await restarted.searches.wait(id);
  expect(await linesOf(restarted, id, "survivors")).toEqual(["110503"]);
});

test("work that two quarantines both reopen is no fault of the worker that does it again", async () => {
  const coordinator = await open({ redisUrl: redis.url, settings: QUIET });
  const upTo = (level) => ({ exponents: range(110503), bits: bits(1, level), skipSearched: true });
  await join(coordinator, "lender");
  await coordinator.searches.delete((await run(coordinator, upTo(28))).id);
  coordinator.workers.pause("1");
  await join(coordinator, "borrower");
  const { id } = await run(coordinator, upTo(30));
  for (const worker of ["1", "2"]) coordinator.workers.quarantine(worker);

  await join(coordinator, "third");
  const third = () => coordinator.workers.list().find(({ name }) => name === "third");
  await until("the work to be redone", () => third().reason || coordinator.searches.get(id).state === "done");
  expect([third().reason, await claimsOf(coordinator, id)]).toEqual([null, ["110503: none"]]);
});

test("work that a quarantine has done again gives the same lines, with the same times", async () => {
  const coordinator = await open({ engine, settings: { ...QUIET, maxUnitCost: 3e5 } });
  for (const fields of [SEARCH, { exponents: range(1e6, 1e6 + 3000), bits: bits(1, 32) }]) {
    const { id } = await run(coordinator, fields);
    const lines = await collect(coordinator.searches.levelResults(id));
    for (let time = 0; time < 2; time++) {
      const worker = coordinator.workers.quarantine(coordinator.workers.list()[0].id);
      const standing = fields === SEARCH ? lines.filter(({ factors }) => factors.length > 0) : [];
      expect(await collect(coordinator.searches.levelResults(id))).toEqual(standing);
      coordinator.workers.release(worker.id);
      await coordinator.searches.wait(id);
      expect(await collect(coordinator.searches.levelResults(id))).toEqual(lines);
    }
  }
});

test("the revocable work is what a quarantine then takes back, and a cancelled search is not run again", async () => {
  const coordinator = await open({ engine, settings: { ...QUIET, maxUnitCost: 1e6 } });
  const done = await run(coordinator, SEARCH);
  const id = submit(coordinator, VAST);
  await until("a unit", () => coordinator.searches.get(id).progress.unitsDone > 0);
  const { progress } = coordinator.searches.cancel(id);
  const [worker] = coordinator.workers.list();
  expect(coordinator.workers.revocableWork(worker.id)).toEqual({
    units: done.progress.unitsDone + progress.unitsDone,
    ghzDays: expect.closeTo(done.progress.ghzDays + progress.ghzDays, 12),
    searches: 2,
    unitsNotRedone: progress.unitsDone,
    others: { count: 0, names: [] },
  });
  coordinator.workers.quarantine(worker.id);
  expect(coordinator.searches.list()).toMatchObject([
    { state: "cancelled", progress: { unitsDone: 0 } },
    { state: "running", progress: { unitsDone: 0 } },
  ]);
  expect(coordinator.workers.revocableWork(worker.id).units).toBe(0);
});
