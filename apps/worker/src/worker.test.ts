import { openCoordinator } from "@mfleet/coordinator";
import { openEngine } from "@mfleet/engine";
import { SearchSpec } from "@mfleet/protocol";
import pino from "pino";
import { expect, onTestFinished, test } from "vitest";
import { ENDLESS_JOB } from "../../../test/testing/cases.ts";
import { startRedis } from "../../../test/testing/redis.ts";
import { until } from "../../../test/testing/until.ts";
import { runWorker } from "./worker.ts";

const quiet = { name: "rig", log: pino({ level: "silent" }), stop: new AbortController().signal };

async function setUp() {
  const [redis, engine] = await Promise.all([startRedis(), openEngine({ device: "cpu", threads: 1 })]);
  onTestFinished(() => Promise.all([redis.stop(), engine.close()]));
  return { redis, engine };
}

test("a device that fails the self-test never announces itself", async () => {
  const { redis, engine } = await setUp();
  await engine.close();
  await expect(runWorker({ ...quiet, engine, redisUrl: redis.url })).rejects.toThrow(/closed/);
  expect(await redis.call("keys", "*")).toEqual([]);
});

test("a device that is lost at work ends the worker, and its units are not blamed", async () => {
  const { redis, engine } = await setUp();
  const told = [];
  const alerts = { channels: [{ name: "webhook", send: async ({ text }) => void told.push(text) }] };
  const coordinator = await openCoordinator({ redisUrl: redis.url, alerts, settings: { workerTimeoutMs: 600_000 } });
  onTestFinished(() => coordinator.close());
  const { id } = coordinator.searches.submit(SearchSpec.parse(ENDLESS_JOB.spec)).search;
  const outcome = runWorker({ ...quiet, engine, redisUrl: redis.url }).catch((error) => error.message);
  await until("a unit to be done", () => coordinator.searches.get(id).progress.unitsDone > 0);

  await engine.close();
  expect(await outcome).toMatch(/^cpu \(.*\) has stopped working/);
  await until("the worker to have left", () => coordinator.workers.list()[0].state === "offline");
  expect(coordinator.workers.fleet().counters.failed).toBe(0);
  expect(coordinator.searches.get(id).state).toBe("running");
  await coordinator.close();
  expect(told).toEqual([expect.stringMatching(/is lost: cpu .* has stopped working/)]);
});
