/** The Redis of the compose files, started by the same script, with a real coordinator and a real worker. */
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MAIN_JOB } from "../testing/cases.ts";
import { Child, killChildren } from "../testing/child.ts";
import { removeScratchDirs, scratchDir, startMfleet, startServer, startWorker } from "../testing/mfleet.ts";
import { freePort } from "../testing/ports.ts";
import { ROOT } from "./testing/compose.ts";
import { expectMainJobFactors } from "./testing/main-job.ts";

const secrets = scratchDir();
const passwordFile = (user) => join(secrets, user, "password");
const certificate = join(secrets, "tls/redis.crt");
let port: number;
let tlsPort: number;
let redis: Child;

async function start() {
  const env = { ...process.env, SECRETS_DIR: secrets, REDIS_TLS_HOST: "127.0.0.1", REDIS_TLS_PORT: `${tlsPort}` };
  redis = new Child("sh", [join(ROOT, "infra/redis/start.sh"), "--bind", "127.0.0.1", "--port", `${port}`], { env });
  await redis.printed(/Ready to accept connections/);
}

async function call(user, command, ...args) {
  const login = user && { username: user, password: readFileSync(passwordFile(user), "utf8").trim() };
  const client = new Redis({ host: "127.0.0.1", port, ...login, retryStrategy: null, enableReadyCheck: false });
  client.on("error", () => {});
  try {
    return await client.call(command, ...args);
  } finally {
    client.disconnect();
  }
}

/** Redis counts what an ACL turns down, inside a script too, where the client may never report it. */
async function rejections() {
  const statistics = await call("coordinator", "info", "commandstats");
  return [...statistics.matchAll(/cmdstat_(.+?):.*rejected_calls=([1-9]\d*)/g)].map((match) => match.slice(1));
}

beforeAll(async () => {
  [port, tlsPort] = [await freePort(), await freePort()];
  await start();
});

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("secrets are random, private, and kept over a restart", async () => {
  const files = [passwordFile("worker"), passwordFile("coordinator"), join(secrets, "tls/redis.key")];
  const read = () => files.map((file) => readFileSync(file, "utf8"));
  const before = read();
  expect(before[0]).toMatch(/^[0-9a-f]{64}\n$/);
  expect(before[0]).not.toBe(before[1]);
  for (const file of files) expect(statSync(file).mode & 0o077).toBe(0);
  await redis.stop();
  await start();
  expect(read()).toEqual(before);
});

test("nothing runs without a password", async () => {
  await expect(call(undefined, "get", "mfleet:orders:a")).rejects.toThrow(/NOAUTH|closed/);
});

test("the main job and a PRP test run over TLS within the ACLs, as does the queue board", async () => {
  const rejectedBefore = await rejections();
  const server = await startServer({
    redis: `redis://coordinator@127.0.0.1:${port}`,
    args: ["--redis-password-file", passwordFile("coordinator")],
  });
  const worker = await startWorker({
    redis: `rediss://worker@127.0.0.1:${tlsPort}`,
    args: ["--redis-password-file", passwordFile("worker")],
    env: { NODE_EXTRA_CA_CERTS: certificate },
  });
  const { id } = await server.json("/searches", MAIN_JOB.spec);
  await server.ended(id);
  expectMainJobFactors((await server.results(id)).join("\n"));
  const prp = await server.json("/searches", { kind: "prp", exponents: { from: "4423", to: "4423" } });
  await server.ended(prp.id);
  expect(await server.results(prp.id)).toContain("4423,prime,0000000000000001");
  expect(await call("coordinator", "scan", "0", "match", "*residues*", "count", "9999")).toEqual(["0", []]);
  expect((await (await fetch(`${server.url}/queues/api/queues`)).json()).queues).toHaveLength(1);

  const outcomes = [await worker.stop(), await server.child.stop()];
  expect(await rejections()).toEqual(rejectedBefore);
  for (const { stdout, stderr } of outcomes) expect(stdout + stderr).not.toMatch(/[0-9a-f]{64}/);
});

test("a worker does not trust a certificate that it was not given", async () => {
  const url = `rediss://worker@127.0.0.1:${tlsPort}`;
  const worker = startMfleet(["worker", "--device", "cpu", "--threads", "1", "--redis", url], {
    env: { MFLEET_REDIS_PASSWORD_FILE: passwordFile("worker") },
  });
  await worker.printed(/self.signed certificate/);
  expect((await worker.stop()).stderr).not.toContain("Ready for work");
});

test.each([
  ["worker", "flushall"],
  ["worker", "keys *"],
  ["worker", "client pause 1"],
  ["worker", "scan 0"],
  ["worker", "config get dir"],
  ["worker", "set other 1"],
  ["worker", "set mfleet:orders:a {}"],
  ["worker", "xrange mfleet:heartbeats - +"],
  ["coordinator", "flushall"],
  ["coordinator", "config get dir"],
  ["coordinator", "set other 1"],
])("the %s may not run %s", async (user, command) => {
  await expect(call(user, ...command.split(" "))).rejects.toThrow("NOPERM");
});
