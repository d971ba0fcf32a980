import { openEngine } from "@mfleet/engine";
import { HEARTBEAT_STREAM, KEY_PREFIX, PROTOCOL_VERSION, queueName } from "@mfleet/protocol";
import { Queue } from "bullmq";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { startPuppet, stopPuppets } from "../testing/puppet.ts";
import {
  closeCoordinators,
  FAULTS,
  linesOf,
  open,
  range,
  submit,
  tampered,
  untilAborted,
} from "../testing/searches.ts";

const SEARCH = { exponents: range(1e6, 1e6 + 2000), k: range(1, 50_000) };
const NEVER_MS = 1e9;

async function outcomeOf(coordinator, id) {
  const { state, progress } = await coordinator.searches.wait(id);
  const depths = [1000003n, 1001003n, 1001989n].map((p) => coordinator.exponents.get(p).searched);
  return { state, work: progress.work, credit: progress.credit, depths, rows: await linesOf(coordinator, id) };
}

const [redis, engine] = await Promise.all([startRedis(), openEngine({ device: "cpu", threads: 1 })]);
const embedded = await open({ engine });
const calm = await outcomeOf(embedded, submit(embedded, SEARCH));

afterEach(async () => {
  await Promise.all([stopPuppets(), closeCoordinators()]);
  await redis.wipe();
});
afterAll(async () => {
  await Promise.all([redis.stop(), engine.close()]);
  removeScratchDirs();
});

/** No timeout acts, and no check is sent, unless a test asks for it. */
function cluster(settings, dataDir) {
  const quiet = {
    maxUnitCost: 500_000,
    recheckShare: 0,
    checks: false,
    workerTimeoutMs: NEVER_MS,
    stragglerMs: NEVER_MS,
  };
  return open({ redisUrl: redis.url, dataDir, settings: { ...quiet, ...settings } });
}

const viewOf = (coordinator, name) => coordinator.workers.list().find((worker) => worker.name === name);

async function join(coordinator, name, options) {
  const puppet = startPuppet({ redisUrl: redis.url, engine, name, ...options });
  await until(`${name} to join`, () => viewOf(coordinator, name));
  return puppet;
}

const stuck = () => tampered(engine, (_task, _honest, signal) => untilAborted(signal));

/** Holds every answer until it is opened. */
function gate() {
  const held = { open: undefined, answer: async (_job, honest) => (await Promise.all([honest(), opened]))[0] };
  const opened = new Promise((resolve) => {
    held.open = resolve;
  });
  return held;
}

test("a small search is spread over all the workers present", async () => {
  const coordinator = await cluster({ maxUnitCost: 1e12 });
  for (const name of ["a", "b", "c"]) await join(coordinator, name);
  const id = submit(coordinator, SEARCH);
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect(coordinator.searches.get(id).workers.map(({ name }) => name)).toEqual(["a", "b", "c"]);
  expect(coordinator.queues().size).toBe(3);
  expect(calm.rows.length).toBeGreaterThan(50);
});

test("a dead worker's units are cut again to fit the one that is left, and its queue is cleared", async () => {
  const coordinator = await cluster({ workerTimeoutMs: 1000 });
  const dead = await join(coordinator, "dead", { engine: stuck() });
  const id = submit(coordinator, SEARCH);
  await until("its units to run", () => viewOf(coordinator, "dead").currentUnits.length === 2);
  await dead.vanish();
  await join(coordinator, "alive");
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect(viewOf(coordinator, "dead").state).toBe("offline");
  await until("its keys to go", async () => (await redis.call("keys", `*${dead.session}:*`)).length === 0);
});

test("a slow worker does not hold up the end, and is told to stop", async () => {
  const coordinator = await cluster({ stragglerMs: 500, unitMs: 100 });
  // Only an order that names a unit aborts it, and nothing else ends these.
  const signals = [];
  const hang = (_task, _honest, signal) => {
    signals.push(signal);
    return untilAborted(signal);
  };
  await join(coordinator, "slow", { engine: tampered(engine, hang) });
  const id = submit(coordinator, SEARCH);
  await until("its units to run", () => signals.length >= 2);
  await join(coordinator, "quick");
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect(coordinator.searches.get(id).workers).toMatchObject([{ name: "quick" }]);
  await until("every unit that it began to be aborted", () => signals.every(({ aborted }) => aborted));
  expect(coordinator.workers.fleet().counters.failed).toBe(0);
});

test("a worker that eases off keeps the units that it holds, while one as slow at full duty loses them", async () => {
  const coordinator = await cluster({ stragglerMs: 3000, unitMs: 600 });
  const { open: release, answer } = gate();
  let duty = 100;
  const gentle = await join(coordinator, "gentle", { engine: { ...engine, duty: () => duty }, answer });
  const id = submit(coordinator, SEARCH);
  await until("its units to run", () => gentle.jobs.length === 2);
  duty = 10;
  // Its units are younger, so the gentle one's would have gone first.
  const slow = await join(coordinator, "slow", { engine: stuck() });
  await until("the slow one to begin", () => slow.jobs.length > 0);
  await join(coordinator, "quick");
  await until("the slow one to lose its units", () => coordinator.workers.fleet().counters.reclaimed > 0);
  expect(viewOf(coordinator, "gentle").currentUnits).not.toEqual([]);
  expect(gentle.orders.abandon ?? []).toEqual([]);
  release();
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
});

test("results that come late, or twice, count for nothing", async () => {
  const coordinator = await cluster();
  const { open: release, answer } = gate();
  const late = await join(coordinator, "late", { answer });
  const id = submit(coordinator, SEARCH);
  await until("its units to run", () => late.jobs.length === 2);
  coordinator.searches.pause(id);
  coordinator.searches.resume(id);
  await until("them to be given up", () => late.orders.abandon?.length === 2);
  release();
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  await until("the late results", () => coordinator.workers.fleet().counters.discarded >= 2);

  const { discarded } = coordinator.workers.fleet().counters;
  const queue = new Queue(queueName(late.session), { connection: { url: redis.url }, prefix: KEY_PREFIX });
  const again = late.jobs.at(-4);
  await queue.add("again", again, { jobId: again.id });
  await queue.close();
  await until("the repeated result", () => coordinator.workers.fleet().counters.discarded > discarded);
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
});

test.each([
  ["is wiped", () => redis.wipe()],
  [
    "goes down and comes back empty",
    async (coordinator) => {
      await redis.stop();
      await until("the reason", () => /Redis is unreachable.*ECONNREFUSED/.test(coordinator.problems()));
      expect(coordinator.searches.cancel(submit(coordinator, SEARCH)).state).toBe("cancelled");
      await redis.restart();
    },
  ],
])("nothing is lost when Redis %s", async (_name, fault) => {
  const coordinator = await cluster();
  const { open: release, answer } = gate();
  const puppet = await join(coordinator, "a", { answer });
  const id = submit(coordinator, SEARCH);
  await until("its units to run", () => puppet.jobs.length === 2);
  await fault(coordinator);
  release();
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect(coordinator.problems()).toEqual([]);
});

test("a coordinator starts and closes with Redis down, and says so", async () => {
  await redis.stop();
  const coordinator = await cluster();
  expect(coordinator.problems()).toEqual([expect.stringMatching(/Redis is unreachable/)]);
  await coordinator.close();
  await redis.restart();
});

test("a Redis that is slow to start is waited for, and is an error only after a minute", async () => {
  await redis.stop();
  const logger = { info: vi.fn(), error: vi.fn() };
  const coordinator = await open({ redisUrl: redis.url, logger });
  await until("the wait", () => logger.info.mock.calls.some(([text]) => /^Waiting for Redis/.test(text)));
  expect(logger.error).not.toHaveBeenCalled();

  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 60_000);
  await until("the error", () => logger.error.mock.calls.some(([, text]) => /^Redis is unreachable/.test(text)));
  clock.mockRestore();
  await coordinator.close();
  await redis.restart();
});

test("a restarted coordinator collects what was finished while it was away", async () => {
  const dataDir = scratchDir();
  const first = await cluster({}, dataDir);
  const { open: release, answer } = gate();
  const puppet = await join(first, "a", { answer });
  const id = submit(first, SEARCH);
  await until("its units to run", () => puppet.jobs.length === 2);
  await first.close();
  release();
  const second = await cluster({}, dataDir);
  expect(await outcomeOf(second, id)).toEqual(calm);
  expect(second.searches.get(id).progress.unitsDone).toBe(puppet.jobs.length);
  expect(second.workers.list()).toHaveLength(1);
});

test("results that waited for a restarted coordinator count the time that they took", async () => {
  const dataDir = scratchDir();
  const deep = { exponents: range(66362159), k: range(1e12, 1e15) };
  const first = await cluster({ maxUnitCost: 4e6 }, dataDir);
  // By its own clock each unit takes it 1,000 s, so the real time of this test counts for nothing.
  const [unitMs, waiting] = [1e6, gate()];
  let begun = 0;
  const answer = async (job, honest) => {
    const place = begun++;
    const returned = await (place < 4 ? waiting : gate()).answer(job, honest);
    return { ...returned, ran: { fromMs: place * unitMs, toMs: (place + 1) * unitMs } };
  };
  const puppet = await join(first, "a", { answer });
  const id = submit(first, deep);
  const jobsIn = (command, list) => redis.call(command, `${KEY_PREFIX}:${queueName(puppet.session)}:${list}`);
  await until("it to hold three units", async () => begun === 2 && (await jobsIn("llen", "wait")) === 1);
  await first.close();
  waiting.open();
  await until("their results to wait", async () => (await jobsIn("zcard", "completed")) === 3);

  const second = await cluster({ unitMs, maxUnitCost: 1e12 }, dataDir);
  await until("one more result, and new units", () => begun === 6 && second.searches.get(id).progress.unitsDone === 4);
  const kOf = ({ unit }) => Number(unit.regions[0].depth.to) - Number(unit.regions[0].depth.from);
  const kPerUnit = kOf(puppet.jobs[0]);
  const { progress } = second.searches.get(id);
  expect(progress.unitsDone).toBe(4);
  for (const job of puppet.jobs) expect(kOf(job) / kPerUnit).toBeCloseTo(1, 1);
  for (const kPerSecond of [
    second.workers.fleet().kPerSecond,
    second.workers.list()[0].kPerSecond,
    progress.workPerSecond,
  ]) {
    expect((kPerSecond * unitMs) / 1000 / kPerUnit).toBeCloseTo(1, 0);
  }
});

test("a second ledger keeps off a Redis that is in use", async () => {
  const first = await cluster();
  const second = await cluster();
  expect([first.problems(), second.problems()]).toEqual([[], ["Redis is unusable: another coordinator is using it"]]);
  await first.close();
  await until("the second to take over", () => second.problems().length === 0);
});

test("a worker of another protocol version is refused by name, and noise is ignored", async () => {
  const coordinator = await cluster();
  for (const json of ["{", "null", '{"protocol":1,"session":"a:b","name":"x"}'])
    await redis.call("xadd", HEARTBEAT_STREAM, "*", "json", json);
  const future = await join(coordinator, "rig9", { protocol: PROTOCOL_VERSION + 1, version: "9.0.0" });
  const id = submit(coordinator, SEARCH);
  expect(await until("the refusal", () => future.orders.refusal)).toContain(
    `rig9 speaks protocol version ${PROTOCOL_VERSION + 1}, and the coordinator speaks ${PROTOCOL_VERSION}`,
  );
  expect(coordinator.workers.list()).toMatchObject([{ name: "rig9", state: "refused", version: "9.0.0" }]);
  expect([future.jobs, coordinator.searches.get(id).state]).toEqual([[], "queued"]);
});

test("broken workers and malformed results do not fail a search that another can do", async () => {
  const coordinator = await cluster();
  await join(coordinator, "throws", { answer: () => Promise.reject(new Error("out of memory")) });
  await join(coordinator, "babbles", {
    answer: async (_job, honest) => ({ ...(await honest()), result: ["1e999,<b>"] }),
  });
  await join(coordinator, "mistimes", {
    answer: async (_job, honest) => ({ ...(await honest()), ran: { fromMs: 2, toMs: 1 } }),
  });
  await join(coordinator, "misplaces", { answer: async (_job, honest) => ({ ...(await honest()), id: "another" }) });
  await join(coordinator, "sound");
  const id = submit(coordinator, SEARCH);
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect(coordinator.searches.get(id).workers).toMatchObject([{ name: "sound" }]);
});

test("a quarantined worker's work is done again by another, and a restart does not free it", async () => {
  const coordinator = await cluster();
  const faulty = { engine: tampered(engine, FAULTS["half of its hits"]) };
  const bad = await join(coordinator, "bad", faulty);
  const id = submit(coordinator, SEARCH);
  expect(await until("the quarantine", () => bad.orders.quarantine)).toMatch(/too few witnesses/);
  const restarted = await join(coordinator, "bad", faulty);
  await until("the quarantine to follow it", () => restarted.orders.quarantine);
  await join(coordinator, "good");
  expect(await outcomeOf(coordinator, id)).toEqual(calm);
  expect([restarted.jobs, coordinator.searches.get(id).workers]).toMatchObject([[], [{ name: "good" }]]);
});

test("a second run, on another worker, exposes one that withholds only factors", async () => {
  const coordinator = await cluster({ recheckShare: 1 });
  const isFactor = ({ p, k }) => calm.rows.includes(`${p},${2n * k * p + 1n}`);
  const sly = tampered(engine, async (_task, honest) => (await honest()).filter((witness) => !isFactor(witness)));
  await join(coordinator, "sly", { engine: sly });
  await join(coordinator, "good");
  expect(await outcomeOf(coordinator, submit(coordinator, SEARCH))).toEqual(calm);
  expect(coordinator.workers.list()).toMatchObject([
    { name: "good", reason: null },
    { name: "sly", state: "quarantined", reason: expect.stringMatching(/missed .* another run found|known factor/) },
  ]);
});
