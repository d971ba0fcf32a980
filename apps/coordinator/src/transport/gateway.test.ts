import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { Redis } from "ioredis";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startRedis } from "../../../../test/testing/redis.ts";
import { Timing } from "../dispatch/timing.ts";
import { LimitError } from "../errors.ts";
import { Settings } from "../settings.ts";
import { Gateway, HELD_BYTES_PER_KEY } from "./gateway.ts";
import { MemoryQueues } from "./memory-queues.ts";
import { RedisQueues } from "./redis-queues.ts";

const server = await startRedis();
const redis = new Redis(server.url);
afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

const LARGE = "x".repeat(8e6);
const ONE = "session-0";
const jobOf = (id) => ({ protocol: PROTOCOL_VERSION, id, kind: "factor", unit: { of: id } });
const heartbeatOf = (session) => ({ protocol: PROTOCOL_VERSION, session, name: session });

async function redisQueues() {
  await redis.flushall();
  return new RedisQueues(redis);
}

/** No dispatcher is behind it, so nothing is collected unless the test does: the worst that any stall can be. */
function openGateway(queues, settings = {}) {
  const timing = new Timing(Settings.parse(settings));
  const gateway = new Gateway({ queues, problem() {}, async close() {} }, timing);
  onTestFinished(() => gateway.close());
  let sequence = 0;
  const poll = (held = [], session = ONE, key = 1) =>
    gateway.poll(key, { heartbeat: heartbeatOf(session), sequence: sequence++, held, waitMs: 1 });
  const supply = (open, more = {}, session = ONE, key = 1) =>
    gateway.supply(`${key}:${session}`, { open: new Set(open), jobs: open.map(jobOf), stale: [], ...more });
  const report = (outcome, session = ONE, key = 1) =>
    gateway.report(key, { heartbeat: heartbeatOf(session), sequence: sequence++, outcome });
  async function give(ids, session, key) {
    await poll([], session, key);
    await supply(ids, {}, session, key);
    return (await poll([], session, key)).jobs;
  }
  return { gateway, timing, poll, supply, report, give, collect: () => gateway.collect(`1:${ONE}`) };
}

describe.each([
  ["in memory", () => new MemoryQueues()],
  ["in Redis", redisQueues],
])("with its queues %s", (_name, openQueues) => {
  test("a job is offered until its worker holds it, and its first outcome is kept until it is removed", async () => {
    const { poll, supply, report, give, collect } = openGateway(await openQueues());
    expect(await give(["a", "b"])).toEqual([jobOf("a"), jobOf("b")]);
    expect((await poll(["a"])).jobs).toEqual([jobOf("b")]);
    await report({ id: "a", returned: { first: true } });
    await report({ id: "a", returned: { first: false } });
    await report({ id: "b", error: "it threw" });
    await report({ id: "meta", returned: "no job of its own" });
    expect((await poll()).jobs).toEqual([]);
    expect(await collect()).toEqual([
      { id: "a", returned: { first: true } },
      { id: "b", error: "it threw" },
    ]);
    await supply([], { stale: ["a", "b"] });
    expect(await collect()).toEqual([]);
  });

  test("a job that is taken back is abandoned, and its outcome is dropped", async () => {
    const { poll, supply, report, give, collect } = openGateway(await openQueues());
    await give(["a", "b"]);
    await supply(["b"], { stale: ["a"], jobs: [] });
    expect((await poll(["a", "b"])).orders.abandon).toEqual(["a"]);
    await report({ id: "a", returned: 1 });
    expect(await collect()).toEqual([]);
  });

  test("after a restart an outcome is put off until the worker's jobs are known, and none is lost", async () => {
    const queues = await openQueues();
    const before = openGateway(queues);
    await before.give(["a", "b"]);
    await before.report({ id: "a", returned: 1 });

    const { poll, supply, report, collect } = openGateway(queues);
    await expect(report({ id: "b", returned: 2 })).rejects.toThrow(LimitError);
    expect(await poll(["b"])).toMatchObject({ jobs: [], orders: { abandon: [] } });
    expect(await collect()).toEqual([{ id: "a", returned: 1 }]);
    await supply(["b"], { stale: ["a"] });
    await report({ id: "b", returned: 2 });
    expect(await collect()).toEqual([{ id: "b", returned: 2 }]);
  });

  test("an outcome from before a restart is collected even if the queue was filled first", async () => {
    const queues = await openQueues();
    const before = openGateway(queues);
    await before.give(["a"]);
    await before.report({ id: "a", returned: 1 });

    const { give, collect } = openGateway(queues);
    expect(await give(["a"])).toEqual([]);
    expect(await collect()).toEqual([{ id: "a", returned: 1 }]);
  });

  test("a job whose answer was lost is offered again, however many a worker's earlier lives left behind", async () => {
    const { poll, give } = openGateway(await openQueues());
    for (let life = 0; life < 20; life++) await give([`old-${life}`]);
    await give(["a"]);
    expect((await poll()).jobs).toEqual([jobOf("a")]);
  });
});

test("a keyed worker's jobs go through BullMQ's states, and many workers share one connection", async () => {
  const queues = await redisQueues();
  const { poll, supply, report, give } = openGateway(queues);
  const counts = () => queues.bullQueueOf(`1:${ONE}`).getJobCounts("waiting", "active", "completed", "failed");
  await poll();
  await supply(["a", "b", "c"]);
  expect(await counts()).toMatchObject({ waiting: 3, active: 0 });
  await poll();
  await report({ id: "a", returned: 1 });
  await report({ id: "b", error: "it threw" });
  expect(await counts()).toMatchObject({ waiting: 0, active: 1, completed: 1, failed: 1 });

  const listeners = redis.listenerCount("error");
  for (let key = 2; key < 30; key++) await give(["a"], ONE, key);
  expect([(await redis.client("LIST")).trim().split("\n").length, redis.listenerCount("error")]).toEqual([
    1,
    listeners,
  ]);
  await queues.keepOnly(new Set([`1:${ONE}`]));
  expect(new Set((await redis.keys("*")).map((key) => key.split(":")[1]))).toEqual(new Set([`units.1.${ONE}`]));
});

test("when Redis is wiped, an outcome still counts, and a job that was not yet taken is sent again", async () => {
  const { poll, supply, report, give, collect } = openGateway(await redisQueues());
  await give(["a"]);
  await supply(["a", "b"]);
  await redis.flushall();
  expect((await poll(["a"])).jobs).toEqual([]);
  await report({ id: "a", returned: 1 });
  expect(await collect()).toEqual([{ id: "a", returned: 1 }]);
  await supply(["b"], { stale: ["a"] });
  expect((await poll()).jobs).toEqual([jobOf("b")]);
});

test("a new outcome is collected without reading it back, and from Redis if it is asked for again", async () => {
  const queues = await redisQueues();
  const { supply, report, give, collect } = openGateway(queues);
  await give(["a", "b", "c"]);
  await collect();
  const read = vi.spyOn(queues, "collect");
  const [a, b, c] = ["a", "b", "c"].map((id) => ({ id, returned: id }));
  await report(a);
  expect([await collect(), read.mock.calls.length]).toEqual([[a], 0]);
  await report(b);
  expect([await collect(), read.mock.calls.length]).toEqual([[a, b], 1]);
  await report(c);
  await supply([], { stale: ["a", "b", "c"] });
  expect(await collect()).toEqual([]);
});

test("Redis keeps no copy of a result once its job is removed", async () => {
  const { supply, report, give } = openGateway(await redisQueues());
  await give(["a"]);
  await report({ id: "a", returned: "x".repeat(1e6) });
  await supply([], { stale: ["a"] });
  const sizes = await Promise.all((await redis.keys("*")).map((key) => redis.memory("USAGE", key, "SAMPLES", 0)));
  expect(Math.max(...sizes)).toBeLessThan(1e5);
});

describe("in a large fleet", () => {
  function openLarge(settings) {
    const opened = openGateway(new MemoryQueues(), settings);
    opened.timing.workers = 10_000;
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    return opened;
  }

  test("a long poll still brings its worker a job after the fleet has shrunk", async () => {
    const { gateway, timing, supply } = openLarge();
    const offer = gateway.poll(1, { heartbeat: heartbeatOf(ONE), sequence: 0, held: [], waitMs: timing.pollMs });
    await vi.advanceTimersByTimeAsync(20_000);
    timing.workers = 1;
    await gateway.keepOnly(new Set([`1:${ONE}`]));
    await supply(["a"]);
    await vi.runAllTimersAsync();
    expect((await offer).jobs).toEqual([jobOf("a")]);
  });

  test("a worker that has left frees its place on its key as soon as in a small one", async () => {
    const { gateway, timing } = openLarge({ workersPerKey: 1 });
    const leave = (session) =>
      gateway.poll(1, { heartbeat: { ...heartbeatOf(session), leaving: true }, sequence: 0, held: [], waitMs: 1 });
    await leave(ONE);
    await expect(leave("session-1")).rejects.toThrow(LimitError);
    await vi.advanceTimersByTimeAsync(timing.settings.workerTimeoutMs + 1);
    await expect(leave("session-1")).resolves.toMatchObject({ jobs: [] });
  });
});

describe("a key's uncollected outcomes", () => {
  const SESSIONS = Array.from({ length: 6 }, (_, index) => `session-${index}`);

  async function fill(returned) {
    const opened = openGateway(new MemoryQueues());
    async function isTaken(session, key = 1) {
      await opened.give(["a"], session, key);
      return opened.report({ id: "a", returned }, session, key).then(
        () => true,
        (error) => (error instanceof LimitError ? false : Promise.reject(error)),
      );
    }
    const taken = [];
    for (const session of SESSIONS) if (await isTaken(session)) taken.push(session);
    return { ...opened, isTaken, taken };
  }

  test.each([
    ["text", LARGE, 16e6],
    ["objects, which are short as JSON", Array(199_000).fill({}), 12e6],
    ["the names of fields", { [LARGE]: 0 }, 16e6],
  ])("of %s are bounded over all its sessions", async (_, returned, leastBytes) => {
    const { supply, isTaken, taken } = await fill(returned);
    expect(taken).toEqual(SESSIONS.slice(0, 4));
    expect(taken.length * leastBytes).toBeLessThan(HELD_BYTES_PER_KEY);
    expect(await isTaken(ONE), "a repeat takes no room").toBe(true);
    expect(await isTaken(ONE, 2), "another key has its own").toBe(true);
    await supply([], { stale: ["a"] });
    expect(await isTaken(SESSIONS[5])).toBe(true);
  });

  test("may be one that is past the bound, as a raised limit on bodies allows", async () => {
    expect((await fill(Array(5).fill(LARGE))).taken).toHaveLength(1);
  });

  test("go with the queues of workers that are gone", async () => {
    const { gateway, isTaken } = await fill(LARGE);
    await gateway.keepOnly(new Set([`1:${SESSIONS[5]}`]));
    expect(await isTaken(SESSIONS[5])).toBe(true);
  });

  test("are none of a refused session's", async () => {
    const { poll, supply, report } = openGateway(new MemoryQueues());
    await poll();
    await supply([], { orders: { refusal: "too old", abandon: [] } });
    await expect(report({ id: "a", returned: LARGE })).rejects.toThrow(/is refused/);
  });
});
