/** An account follows its card, through restarts and into new containers. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openCoordinator } from "@mfleet/coordinator";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { LIGHT_DUTY } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startServer, startWorker } from "./testing/mfleet.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

const VAST = { kind: "factor", exponents: { from: "66362159", to: "66362159" }, bits: { from: 60, to: 90 } };

afterEach(killChildren);
afterAll(removeScratchDirs);

async function ownRedis() {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  return redis;
}

/** What a new container changes for a process: its host name. */
function container(host) {
  const preload = join(scratchDir(), "host.cjs");
  writeFileSync(preload, `require("os").hostname = () => "${host}"; require("module").syncBuiltinESMExports();`);
  return { env: { NODE_OPTIONS: `--require ${preload}` } };
}

const workersOf = async (server) => (await server.json("/workers")).workers;

test("a worker that is killed and restarted before it is missed keeps its one account, and its metrics", async () => {
  const redis = await ownRedis();
  const env = { MFLEET_WORKER_TIMEOUT_MS: "1000000", MFLEET_STRAGGLER_MS: "1000000", MFLEET_UNIT_MS: "100" };
  const [server, first] = await Promise.all([
    startServer({ redis: redis.url, env }),
    startWorker({ redis: redis.url, name: "rig", args: LIGHT_DUTY }),
  ]);
  await server.json("/searches", VAST);
  await until("some units", async () => (await workersOf(server))[0]?.unitsDone > 2);
  await first.stop("SIGKILL");
  const [before] = await workersOf(server);
  await startWorker({ redis: redis.url, name: "rig", args: LIGHT_DUTY });

  await until("more units", async () => (await workersOf(server))[0].unitsDone > before.unitsDone + 5);
  expect(await workersOf(server)).toMatchObject([{ id: before.id, state: "working" }]);
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  expect(Number(/^mfleet_worker_ghz_days_per_day{worker="rig"} (.+)/m.exec(metrics)[1])).toBeGreaterThan(0);
});

test("a quarantine follows the card into a new container, and not to a worker that was given a name", async () => {
  const redis = await ownRedis();
  const [server, first] = await Promise.all([
    startServer({ redis: redis.url }),
    startWorker({ redis: redis.url, ...container("3f2a9c") }),
  ]);
  const { id } = await until("the worker", async () => (await workersOf(server))[0]);
  await server.api(`/workers/${id}/quarantine`, {});
  await first.stop("SIGTERM");

  const [second] = await Promise.all([
    startWorker({ redis: redis.url, ...container("b71e04") }),
    startWorker({ redis: redis.url, name: "other" }),
  ]);
  await second.printed(/Quarantined/);
  await until("the other", async () => (await workersOf(server)).length === 2);
  expect(await workersOf(server)).toMatchObject([
    { id, name: "b71e04/cpu", state: "quarantined" },
    { name: "other", state: "idle" },
  ]);
});

test("a command keeps off an engine that the operator has quarantined, until it is released", async () => {
  const data = scratchDir();
  const search = `factor 100043 --bits 1..36 --device cpu --threads 1 --data ${data}`;
  const rows = await csvLines(search);
  const coordinator = await openCoordinator({ dataDir: data });
  coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  await coordinator.close();

  const refused = await mfleet(search, container("9d05aa"));
  expect(refused).toMatchObject({ status: 1, stdout: "" });
  expect(refused.stderr).toContain("it was quarantined by an operator");
  await csvLines(/run: mfleet (.+)/.exec(refused.stderr)[1]);
  expect(await csvLines(search)).toEqual(rows);
});
