import { afterAll, beforeAll, expect, test } from "vitest";
import { digestOf } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, removeScratchDirs, startServer, startWorker, type TestServer } from "./testing/mfleet.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

let redis: Awaited<ReturnType<typeof startRedis>>;
let server: TestServer;

beforeAll(async () => {
  redis = await startRedis();
  // Small units, and none taken from a slow worker, so that each has a part however their speeds differ.
  const args = ["--max-unit-cost", "1e6", "--straggler-ms", "600000", "--worker-timeout-ms", "120000"];
  [server] = await Promise.all([
    startServer({ redis: redis.url, args }),
    startWorker({ redis: redis.url, name: "webgpu", device: "gpu" }),
    startWorker({ redis: redis.url, name: "cpu", device: "cpu" }),
  ]);
  await until("both workers to be known", async () => (await server.json("/workers")).workers.length === 2);
});

afterAll(async () => {
  await killChildren();
  await redis?.stop();
  removeScratchDirs();
});

/** Posts a search, and expects the rows that the command prints by itself. Gives the workers that took part. */
async function expectRowsOf(command, spec) {
  const { id } = await server.json("/searches", spec);
  const search = await server.ended(id);
  const lines = await server.results(id);
  expect([search.state, lines]).toEqual(["done", await csvLines(command)]);
  return { rows: lines.slice(1), workers: search.workers.map(({ name }) => name).sort() };
}

const factorsOf = async (p) => (await server.json(`/exponents/${p}`)).factors.map(({ factor }) => factor);

test("a range of divisors gives the command's rows, from a WebGPU worker and a CPU worker", async () => {
  const spec = { kind: "divisors", divisors: { from: "3", to: "1e6" } };
  const { rows, workers } = await expectRowsOf("divisors 3..1e6", spec);
  // PARI/GP's znorder gives the same.
  expect(digestOf(rows)).toBe("8f31471126c23cf43b09658ab9cbe4caeff77d2ab5a1b8b4579e96a573b25c7c");
  expect(workers).toEqual(["cpu", "webgpu"]);
  expect(await factorsOf(29)).toEqual(["233", "1103", "2089"]);
});

test("so do cycles, whose factors join the same table", async () => {
  const spec = { kind: "cycles", divisors: { from: "761838257000", to: "761838257400" } };
  const { rows } = await expectRowsOf("cycles 761838257000..761838257400", spec);
  expect(rows).toHaveLength(200);
  expect(await factorsOf(67)).toEqual(["761838257287"]);
});

test("a hunt runs on a fleet", async () => {
  const spec = { kind: "perfect", exponents: { from: "500", to: "620" } };
  const { rows, workers } = await expectRowsOf("perfect 500..620", spec);
  expect([rows, workers]).toEqual([["521,314", "607,366"], expect.arrayContaining(["cpu"])]);
});

test.each(["divisors 2^32..2^32+50000", "cycles 1..999", "perfect 2..31"])("%s takes --server", async (command) => {
  const lines = await csvLines(`${command} --server ${server.url}`);
  expect(lines.length).toBeGreaterThan(8);
  expect(lines).toEqual(await csvLines(command));
});
