/** `npm run test:feeds`: what takes too long for every run. */
import { primesBetween } from "@mfleet/math";
import { afterAll, expect, test } from "vitest";
import { startStandIn, stopStandIns } from "../../packages/feeder/src/servers/testing/stand-in.ts";
import { killChildren } from "../testing/child.ts";
import { mfleet, removeScratchDirs, scratchDir, startMfleet, startServer } from "../testing/mfleet.ts";
import { killedAfter, ON_CPU, workFolder } from "./testing/folder.ts";

afterAll(async () => {
  await killChildren();
  stopStandIns();
  removeScratchDirs();
});

const COUNT = 10_000;
const MAX_GROWTH_MB = 5;

test("watch, killed after every single change to its folder, gives each assignment one line", async () => {
  const server = await startServer({ env: ON_CPU });
  let step = 1;
  for (let status = null; status === null; step++) {
    const folder = workFolder({ "worktodo.txt": "// kept\n", "worktodo.add": "Test=11\nFactor=1000003,1,30\n" });
    const command = ["watch", ".", "--once", "--server", server.url];
    ({ status } = await mfleet(command, { ...folder, env: killedAfter(step) }));
    expect((await mfleet(command, folder)).status).toBe(0);
    expect(folder.results(), `step ${step}`).toMatchObject([{ exponent: 1000003 }]);
    expect(folder.read("worktodo.txt")).toBe("// kept\nTest=11\n");
    expect(folder.names()).toEqual(["results.json.txt", "worktodo.txt"]);
  }
  expect(step).toBeGreaterThan(20);
  await server.child.stop();
});

/** Runs a feeder to its end, and holds its live heap in the last quarter of the run against that in the second. */
async function expectFlatMemory(args, options) {
  const probe = `setInterval(() => { gc(); const m = process.memoryUsage(); console.log(m.heapUsed, m.rss) }, 500).unref()`;
  const preload = `import { isMainThread } from "node:worker_threads"; if (isMainThread) ${probe}`;
  const NODE_OPTIONS = `--expose-gc --import data:text/javascript,${encodeURIComponent(preload)}`;
  const { status, stdout, stderr } = await startMfleet(args, { ...options, env: { ...ON_CPU, NODE_OPTIONS } }).ended;
  expect(status, stderr.slice(-2000)).toBe(0);
  const samples = stdout
    .trim()
    .split("\n")
    .map((line) => line.split(" ").map((bytes) => bytes / 2 ** 20));
  function medianMb(quarter, column) {
    const part = samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4);
    return Math.round(part.map((sample) => sample[column]).sort((a, b) => a - b)[part.length >> 1]);
  }
  const [heap, rss] = [0, 1].map((column) => [1, 2, 3].map((quarter) => medianMb(quarter, column)));
  console.log(`${args[0]}: in the last three quarters, heap ${heap.join(", ")} MB and resident ${rss.join(", ")} MB`);
  expect(heap[2] - heap[0]).toBeLessThan(MAX_GROWTH_MB);
}

const primesFrom = (from) => [...primesBetween(from, from + 300_000n)].slice(0, COUNT).map(Number);

test("watch keeps memory flat over 10,000 assignments", async () => {
  const folder = workFolder({
    "worktodo.txt": primesFrom(100_000_000n)
      .map((p) => `Factor=${p},40,44\n`)
      .join(""),
  });
  await expectFlatMemory(["watch", ".", "--once"], folder);
  expect([new Set(folder.results().map(({ exponent }) => exponent)).size, folder.lines().length]).toEqual([
    COUNT,
    COUNT,
  ]);
});

test.each([
  ["primenet", 100_000_000n],
  ["tf1g", 1_000_000_000n],
])("%s keeps memory flat over 10,000 assignments", async (source, from) => {
  const standIn = await startStandIn(primesFrom(from).map((p) => [p, 40, 44]));
  const where = ["--url", standIn.url, "--data", scratchDir()];
  await expectFlatMemory(["gimps", "--user", "me", "--source", source, "--count", `${COUNT}`, ...where]);
  expect([standIn.accepted.length, standIn.received.length, standIn.violations]).toEqual([COUNT, COUNT, []]);
});
