/** A real coordinator and worker on the kinds of Redis that a fleet meets. The tests mostly wait, so they overlap. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, createServer } from "node:tls";
import { HEARTBEAT_MS } from "@mfleet/protocol";
import { afterAll, expect, test } from "vitest";
import { digestOf, ENDLESS_JOB, LIGHT_DUTY, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { mfleet, removeScratchDirs, scratchDir, startServer, startWorker } from "./testing/mfleet.ts";
import { RedisEndpoint, relay } from "./testing/network.ts";
import { freePort } from "./testing/ports.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

async function readinessOf(server) {
  const response = await fetch(`${server.url}/readyz`);
  return `${response.status} ${(await response.json()).reasons}`;
}

async function expectMainJob(server) {
  const { id } = await server.json("/searches", MAIN_JOB.spec);
  await server.ended(id);
  expect(digestOf((await server.results(id)).slice(1))).toBe(MAIN_JOB.digest);
}

/** `outage(endpoint, meanwhile)` keeps Redis away until `meanwhile` has ended. */
test.concurrent.for([
  [
    "a silent cut",
    /^503 Redis/,
    async (endpoint, meanwhile) => {
      endpoint.cut();
      await meanwhile();
      endpoint.mend();
    },
  ],
  ["a failover", /^503 Redis.*READONLY/, (endpoint, meanwhile) => endpoint.failOver(meanwhile)],
])(
  "work resumes after %s, and both health checks fail meanwhile",
  async ([_name, reason, outage], { onTestFinished }) => {
    const endpoint = await RedisEndpoint.start();
    onTestFinished(() => endpoint.stop());
    const healthFile = join(scratchDir(), "alive");
    // No test lasts this long, so the worker must itself finish the units that it held.
    const args = ["--worker-timeout-ms", "600000", "--straggler-ms", "600000", "--unit-ms", "200"];
    const [server, worker] = await Promise.all([
      startServer({ redis: endpoint.url, args }),
      startWorker({ redis: endpoint.url, args: ["--health-file", healthFile, ...LIGHT_DUTY] }),
    ]);
    const { id } = await server.json("/searches", ENDLESS_JOB.spec);
    const unitsDone = async () => (await server.json(`/searches/${id}`)).progress.unitsDone;
    await until("work to begin", async () => (await unitsDone()) > 3);

    let before = 0;
    await outage(endpoint, async () => {
      await worker.printed(/Trouble with Redis/);
      await until("the coordinator to say why", async () => reason.test(await readinessOf(server)));
      before = await unitsDone();
      rmSync(healthFile);
      await sleep(1.5 * HEARTBEAT_MS);
      expect(await readinessOf(server)).toMatch(/^503/);
      expect(existsSync(healthFile)).toBe(false);
      expect(worker.stderr).not.toContain("answers again");
    });

    await until("more units than the worker held", async () => (await unitsDone()) > before + 3);
    await until("both to be healthy", async () => existsSync(healthFile) && (await readinessOf(server)) === "200 ");
    await server.json(`/searches/${id}/cancel`, {});
    await expectMainJob(server);
    expect((await server.json("/overview")).fleet.counters).toMatchObject({ failed: 0, reclaimed: 0 });
    expect(worker.stderr).toContain("Redis answers again");
  },
);

test.concurrent("a managed Redis serves: TLS by server name, a password alone, and no CONFIG or CLIENT", async ({
  onTestFinished,
}) => {
  const [key, cert] = ["key", "crt"].map((ending) => join(scratchDir(), `redis.${ending}`));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const context = createSecureContext({ key: readFileSync(key), cert: readFileSync(cert) });
  const hidden = ["CONFIG", "CLIENT"].flatMap((command) => ["--rename-command", command, ""]);
  const redis = await startRedis({ args: ["--requirepass", "secret", ...hidden] });
  // It has no certificate for a client that sends no name.
  const front = createServer({ SNICallback: (name, use) => use(null, name === "localhost" ? context : undefined) });
  front.on("secureConnection", (client) => relay(client, redis.port));
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    front.close();
    await redis.stop();
  });

  const options = { redis: `rediss://:secret@localhost:${front.address().port}`, env: { NODE_EXTRA_CA_CERTS: cert } };
  const [server] = await Promise.all([startServer(options), startWorker(options)]);
  await expectMainJob(server);
});

test.concurrent("cluster mode is refused by name: at the start, or by /readyz if Redis comes later", async () => {
  const cluster = ["--cluster-enabled", "yes", "--cluster-port", `${await freePort()}`, "--dir", scratchDir()];
  const redis = await startRedis({ args: cluster, local: true });
  const refusal = `Redis at ${redis.url} is in cluster mode`;
  await redis.call("cluster", "addslotsrange", 0, 16383);
  await until("the cluster to form", async () => /cluster_state:ok/.test(await redis.call("cluster", "info")));

  for (const command of [`serve --port 0 --data ${scratchDir()}`, "worker --device cpu --threads 1"]) {
    const { status, stderr } = await mfleet(`${command} --redis ${redis.url}`);
    expect([status, stderr]).toEqual([2, expect.stringContaining(refusal)]);
    expect(stderr).not.toMatch(/Listening on|Ready for work/);
  }

  await redis.stop();
  const server = await startServer({ redis: redis.url });
  await redis.restart();
  await until("the refusal", async () => (await readinessOf(server)).startsWith(`503 ${refusal}`));
});
