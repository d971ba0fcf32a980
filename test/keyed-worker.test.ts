// Keys and `worker --server`, as real processes.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { digestOf, ENDLESS_JOB, MAIN_JOB } from "./testing/cases.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet, startServer } from "./testing/mfleet.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

afterAll(removeScratchDirs);

const env = { MFLEET_TOKEN: "correct-horse" };
const ONE_THREAD = ["--device", "cpu", "--threads", "1"];

function killedAtEnd(child) {
  onTestFinished(() => void child.process.kill("SIGKILL"));
  return child;
}

const startKeyed = (url, args, workerEnv) =>
  killedAtEnd(startMfleet(["worker", "--server", url, ...ONE_THREAD, ...args], { env: workerEnv }));

test("a worker with only an address and a key does the main job, outlasts a restart, is paused, and is shut out", async () => {
  const [redis, data] = [await startRedis(), join(scratchDir(), "new")];
  onTestFinished(() => redis.stop());
  const { stdout } = await mfleet(`keys add bob --role worker --data ${data}`);
  expect(stdout).toMatch(/^mfk_[\da-f]{64}\n$/);
  const key = stdout.trim();
  const keyFile = join(scratchDir(), "key.txt");
  writeFileSync(keyFile, `\ufeff${key}\r\n`, "utf16le");

  let server = await startServer({ redis: redis.url, data, env });
  killedAtEnd(server.child);
  const worker = startKeyed(server.url, ["--key-file", keyFile, "--name", "attic"]);
  const { id } = await server.json("/searches", MAIN_JOB.spec);
  await server.ended(id);
  expect(digestOf((await server.results(id)).slice(1))).toBe(MAIN_JOB.digest);

  const endless = await server.json("/searches", ENDLESS_JOB.spec);
  const unitsDone = async () => (await server.json(`/searches/${endless.id}`)).progress.unitsDone;
  await until("a unit", unitsDone);
  server.child.process.kill("SIGKILL");
  await server.child.ended;
  server = await startServer({ redis: redis.url, data, env, port: server.port, args: ["--unit-ms", "100"] });
  killedAtEnd(server.child);
  const before = await unitsDone();
  await until("work to go on", async () => (await unitsDone()) > before);

  const at = `--server ${server.url}`;
  expect((await csvLines(`workers pause bob ${at}`, { env }))[1]).toMatch(/^attic,paused,.*,bob,\d+\.\d+\.\d+$/);
  await worker.printed(/Paused by an operator/);
  expect((await csvLines(`keys revoke bob ${at}`, { env }))[1]).toMatch(/^bob,worker,revoked,0,[1-9]/);
  const { status, stderr } = await worker.ended;
  expect([status, stderr]).toEqual([2, expect.stringContaining("the key has been revoked")]);
  expect(stderr).not.toContain(key);
  for (const file of readdirSync(data)) expect(readFileSync(join(data, file)).includes(key), file).toBe(false);
});

test.each([
  ["worker --server localhost:1", {}, /needs a key, in MFLEET_KEY or --key-file/],
  ["worker --server localhost:1", { MFLEET_KEY: "mfk_123" }, /MFLEET_KEY does not hold a whole key/],
  ["worker --server localhost:1 --redis redis://localhost:1", {}, /not both/],
  ["keys add bob --role admin", {}, /worker, viewer/],
  ["keys add bob --role worker", {}, /--server URL .* or --data DIR/],
  ["serve --trusted-proxy 10.0.0.0/33", {}, /"10.0.0.0\/33" is not an address/],
])("%s is refused in one line", async (line, lineEnv, cause) => {
  const { status, stderr } = await mfleet(line, { env: lineEnv });
  expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(cause)]]);
});
