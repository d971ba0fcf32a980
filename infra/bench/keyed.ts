/**
 * `npm run bench:keyed -- [--workers N] [--seconds N] [--assignments N]`: one `mfleet serve` with a real Redis and ledger,
 * against stand-in workers that each have a key and are 200 ms away. Its settings are the defaults but for the cap on a
 * unit: a stand-in computes a short one, and holds it for as long as the coordinator means a unit to last.
 */
import assert from "node:assert/strict";
import { cpus, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { UnitJob } from "@mfleet/protocol";
import { killChildren } from "../../test/testing/child.ts";
import { removeScratchDirs, startServer } from "../../test/testing/mfleet.ts";
import { startRedis } from "../../test/testing/redis.ts";
import { until } from "../../test/testing/until.ts";
import { FeedProbe, regionsOf } from "./feed-probe.ts";
import { HttpStandIn } from "./http-stand-ins.ts";
import { mainThreadMs, peakBytes } from "./process-use.ts";
import { timeRequests } from "./request-timer.ts";

const ROUND_TRIP_MS = 200;
const JOIN_MS_PER_WORKER = 2;
const JOIN_LIMIT_MS = 300_000;
const SEARCH = { kind: "factor", exponents: { from: "66362159", to: "66362159" }, bits: { from: 74, to: 75 } };

const { values } = parseArgs({
  options: {
    workers: { type: "string", default: "10000" },
    seconds: { type: "string", default: "600" },
    assignments: { type: "string", default: "100" },
  },
});
const [count, seconds] = [Number(values.workers), Number(values.seconds)];
assert(count >= 1 && seconds >= 1, "give --workers and --seconds of 1 or more");
const probe = new FeedProbe(Number(values.assignments));
const searched = new Set([SEARCH.exponents.from, ...probe.exponents]);
let unitMs = 0;

/** A check reaches into other exponents, and takes a card next to no time. */
const msOf = (job: UnitJob): number => (regionsOf(job).every(({ from }) => searched.has(from)) ? unitMs : 0);

const redis = await startRedis({ local: true });
// Making the keys in one go would pass the limit on one address's requests. A worker's key has a limit of its own.
const server = await startServer({
  redis: redis.url,
  args: ["--max-unit-cost", "1e5", "--requests-per-minute", "600000"],
});
const standIns: HttpStandIn[] = [];
const report = (what: string, figure: string): void => console.log(`${what.padEnd(44)}${figure}`);

const quantile = (all: number[], share: number): number =>
  all.sort((a, b) => a - b)[Math.ceil(share * all.length) - 1] ?? 0;

type Reading = Record<"atMs" | "busyMs" | "cpuSeconds" | "mainMs" | "bytes" | "units" | "lost" | "unitMs", number>;

async function read(): Promise<Reading> {
  const text = await (await fetch(`${server.url}/metrics`)).text();
  const metric = (name: string): number => Number(new RegExp(`^${name} (.+)`, "m").exec(text)?.[1]);
  const units = (outcome: string): number => metric(`mfleet_units_total{outcome="${outcome}"}`);
  assert.equal(metric("mfleet_workers_quarantined"), 0, "a stand-in was quarantined");
  return {
    atMs: performance.now(),
    busyMs: standIns.reduce((sum, { busyMs }) => sum + busyMs, 0),
    cpuSeconds: metric("process_cpu_seconds_total"),
    mainMs: mainThreadMs(server.child.process.pid),
    bytes: peakBytes(server.child.process.pid),
    units: units("recorded") + units("rechecked"),
    unitMs: 1000 * metric("mfleet_unit_seconds"),
    lost: units("reclaimed") + units("failed"),
  };
}

async function measure(): Promise<void> {
  const joinedMs = performance.now();
  await server.json("/searches", SEARCH);
  const probing = probe.run(server, 2 * unitMs);
  await until("all to have work", () => standIns.every(({ busyMs }) => busyMs > 0), JOIN_LIMIT_MS);
  report("From a search until all have work", `${((performance.now() - joinedMs) / 1000).toFixed(1)} s`);
  // Each is given three units at the start, and then one for each that it ends.
  await sleep(unitMs);
  const before = await read();
  const timer = timeRequests(`${server.url}/api/v1/overview`);
  await Promise.all([sleep(1000 * seconds), probing]);
  const getMs = await timer.stop();
  const after = await read();
  const change = (name: keyof typeof after): number => after[name] - before[name];
  report("Measured for", `${(change("atMs") / 1000).toFixed(0)} s`);
  const cores = (1000 * change("cpuSeconds")) / change("atMs");
  report(
    `${count} workers at ${unitMs / 1000} s a unit: kept busy`,
    `${((100 * change("busyMs")) / count / change("atMs")).toFixed(1)}%`,
  );
  report(
    "Units verified",
    `${((1000 * change("units")) / change("atMs")).toFixed(0)} a second, on ${cores.toFixed(2)} cores`,
  );
  report("The coordinator's CPU time a unit", `${((1000 * change("cpuSeconds")) / change("units")).toFixed(2)} ms`);
  report("Of that, on its main thread", `${(change("mainMs") / change("units")).toFixed(2)} ms`);
  report("Units taken back or failed", `${change("lost")}`);
  report("Requests that failed", `${standIns.reduce((sum, { failedRequests }) => sum + failedRequests, 0)}`);
  report(
    "GET /overview meanwhile: median, p99",
    `${quantile(getMs, 0.5).toFixed(0)}, ${quantile(getMs, 0.99).toFixed(0)} ms`,
  );
  const minutes = [0.5, 1].map((share) => (quantile(probe.waitsMs, share) / 60_000).toFixed(1));
  if (probe.waitsMs.length > 0) report("Finished assignment to line: median, most", `${minutes.join(", ")} minutes`);
  report("Resident memory, at its peak", `${(after.bytes / 1e6).toFixed(0)} MB`);
  report("The machine's load", `${loadavg()[0]?.toFixed(1)}`);
}

async function join(): Promise<void> {
  console.log(`${cpus().length} x ${cpus()[0]?.model}, shared by the coordinator, Redis and the stand-ins`);
  const keys: string[] = [];
  let named = 0;
  const addKeys = async (): Promise<void> => {
    while (named < count) keys.push((await server.json("/keys", { name: `k${named++}`, role: "worker" })).key);
  };
  await Promise.all([addKeys(), addKeys(), addKeys()]);
  for (const key of keys) {
    const standIn = new HttpStandIn({
      url: server.url,
      key,
      msOf,
      onDone: (job) => probe.noteDone(job),
      roundTripMs: ROUND_TRIP_MS,
    });
    standIns.push(standIn);
    void standIn.run();
    await sleep(JOIN_MS_PER_WORKER);
  }
  await until("all to join", async () => (await server.json("/overview")).fleet.workersOnline === count, JOIN_LIMIT_MS);
  ({ unitMs } = await read());
}

try {
  await join();
  await measure();
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  await killChildren();
  removeScratchDirs();
  // The stand-ins would try again for ever.
  process.exit();
}
