import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HEARTBEAT_STREAM } from "@mfleet/protocol";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { digestOf, ENDLESS_JOB, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import {
  mfleet,
  removeScratchDirs,
  scratchDir,
  startMfleet,
  startServer,
  startWorker,
  type TestServer,
} from "./testing/mfleet.ts";
import { startRedis, type TestRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

const PASSWORD = "p@ss/word#for%this-test";
let redis: TestRedis;
let server: TestServer;

beforeAll(async () => {
  redis = await startRedis({ args: ["--user", "rig", "on", `>${PASSWORD}`, "~mfleet:*", "+@all"] });
  // No test lasts this long, so a unit that moves was handed back and not timed out.
  const args = ["--worker-timeout-ms", "600000", "--straggler-ms", "600000", "--unit-ms", "500"];
  server = await startServer({ redis: redis.url, args });
});

afterAll(async () => {
  await redis?.stop();
  await killChildren();
  removeScratchDirs();
});

const viewOf = async (name) => (await server.json("/workers")).workers.find((worker) => worker.name === name);
const reaches = (name, state) => until(`${name} to be ${state}`, async () => (await viewOf(name))?.state === state);

async function expectMainJob() {
  const { id } = await server.json("/searches", MAIN_JOB.spec);
  await server.ended(id);
  expect(digestOf((await server.results(id)).slice(1))).toBe(MAIN_JOB.digest);
}

test("a worker's engine takes --duty, and its heartbeat says so", async () => {
  const worker = await startWorker({ redis: redis.url, name: "gentle", args: ["--duty", "40%"] });
  await worker.stop();
  const client = new Redis(redis.url);
  const entries = await client.xrange(HEARTBEAT_STREAM, "-", "+").finally(() => client.disconnect());
  const heartbeats = entries.map(([, [, json]]) => JSON.parse(json));
  expect(heartbeats.find(({ name }) => name === "gentle").duty).toBe(40);
});

test("on SIGTERM a worker hands its units back at once, and none counts as failed", async () => {
  const worker = await startWorker({ redis: redis.url, name: "leaver" });
  const { id } = await server.json("/searches", ENDLESS_JOB.spec);
  await reaches("leaver", "working");
  expect((await worker.stop()).status).toBe(0);
  await reaches("leaver", "offline");
  await until(
    "its units to be taken back",
    async () => (await server.json(`/searches/${id}`)).progress.unitsOpen === 0,
  );
  const { counters } = (await server.json("/overview")).fleet;
  expect(counters.reclaimed).toBeGreaterThan(0);
  expect(counters.failed).toBe(0);
  await server.json(`/searches/${id}/cancel`, {});
});

test("a worker outlives its Redis, sits out a quarantine, and never logs its password", async () => {
  const cwd = scratchDir();
  writeFileSync(join(cwd, "password"), `${PASSWORD}\r\n`);
  const args = ["--redis-password-file", "password", "--health-file", "alive", "--log-level", "debug"];
  const worker = await startWorker({ redis: redis.url.replace("//", "//rig@"), name: "stayer", args, cwd });
  expect(existsSync(join(cwd, "alive"))).toBe(true);

  await redis.stop();
  await worker.printed(/Trouble with Redis/);
  await redis.restart();
  await worker.printed(/Redis answers again/);
  const { id } = await until("the worker to be known", () => viewOf("stayer"));
  await server.json(`/workers/${encodeURIComponent(id)}/quarantine`, {});
  await worker.printed(/Quarantined/);
  expect((await mfleet(`release stayer --server ${server.url}`)).status).toBe(0);
  await worker.printed(/Released from quarantine/);
  await expectMainJob();

  await redis.stop();
  const { status, stderr } = await worker.stop();
  await redis.restart();
  expect(status, "it stops even with no Redis to say so to").toBe(0);
  expect(stderr).not.toContain("this-test");
  for (const line of stderr.trimEnd().split("\n")) expect(JSON.parse(line)).toMatchObject({ worker: "stayer" });
});

test("a wrong password ends the worker with a message that does not repeat it", async () => {
  const url = redis.url.replace("//", "//rig:not-the-password@");
  const { status, stderr } = await mfleet(`worker --redis ${url} --device cpu --threads 1`);
  expect(status).toBe(2);
  expect(stderr).toMatch(/refused this worker \(WRONGPASS/);
  expect(stderr).not.toContain("not-the-password");
});

test("a worker that the coordinator refuses says why and exits", async () => {
  const worker = await startWorker({ redis: redis.url, name: "refused" });
  const [, session] = await worker.printed(/"session":"([\w-]+)"/);
  await until("the worker to exit", async () => {
    await redis.call("set", `mfleet:orders:${session}`, JSON.stringify({ refusal: "it speaks another protocol" }));
    return !worker.running;
  });
  expect(await worker.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("it speaks another protocol"),
  });
});

test("a worker that must have a GPU and sees none says what to fix", async () => {
  const env = { VK_DRIVER_FILES: join(scratchDir(), "none.json"), MFLEET_REQUIRE_GPU: "1" };
  const { status, stderr } = await mfleet(`worker --redis ${redis.url}`, { env });
  expect(status).toBe(2);
  expect(stderr).toMatch(/no hardware GPU.*NVIDIA_DRIVER_CAPABILITIES.*\/dev\/dri/);
});

test("with several devices, a card has a process, comes back if that dies, and stops with the rest", async () => {
  const args = ["worker", "--redis", redis.url, "--device", "cpu,gpu:0", "--threads", "1", "--name", "rig"];
  const supervisor = startMfleet(args);
  const startsOf = (name) => supervisor.stderr.match(new RegExp(`"worker":"${name}".*"Testing`, "g"))?.length;
  await until("a worker for each", () => startsOf("rig/cpu") === 1 && startsOf("rig/gpu:0") === 1);
  process.kill(supervisor.processOf("gpu:0"), "SIGKILL");
  await until("it to be started again", () => startsOf("rig/gpu:0") === 2);
  expect(startsOf("rig/cpu")).toBe(1);

  const pid = supervisor.processOf("gpu:0");
  expect((await supervisor.stop()).status).toBe(0);
  await until("its process to end", () => !existsSync(`/proc/${pid}/exe`));
});
