/**
 * `npm run bench:scale -- [--units N] [--gpus N]`: what one `mfleet serve` sustains, with a real Redis and ledger.
 *
 * A unit holds 40 to 80 witnesses however long it is, and checking them is what costs the coordinator. So short units
 * at 74 bits, which are quick to compute, load it as a GPU's long ones do.
 */
import assert from "node:assert/strict";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { lastKBelow } from "@mfleet/math";
import type { FleetView } from "@mfleet/protocol";
import { killChildren } from "../../test/testing/child.ts";
import { removeScratchDirs, startServer } from "../../test/testing/mfleet.ts";
import { startRedis } from "../../test/testing/redis.ts";
import { mainThreadMs } from "./process-use.ts";
import { ENGINE, resultOf } from "./quick-results.ts";
import { StandIns } from "./scale-stand-ins.ts";

const P = 66362159n;
const UNIT_K = 100_000n;
const UNITS_PER_SEARCH = 2000n;
/** The coordinator's default aim for a unit's length. */
const GPU_UNIT_MS = 3000;
const TIRELESS_WORKERS = 16;
const PACED_MS = 30_000;
const POLL_MS = 50;

const { values } = parseArgs({
  options: { units: { type: "string", default: "100000" }, gpus: { type: "string", default: "300" } },
});
const [unitCount, gpuCount] = [Number(values.units), Number(values.gpus)];
assert(unitCount >= 1000 && gpuCount >= 1, "give --units 1000 or more, and --gpus 1 or more");

const firstK = lastKBelow(P, 74) + 1n;
const SEARCH = {
  kind: "factor",
  exponents: { from: `${P}`, to: `${P}` },
  k: { from: `${firstK}`, to: `${firstK + UNIT_K * UNITS_PER_SEARCH - 1n}` },
};

const redis = await startRedis({ local: true });
const env = { MFLEET_MAX_UNIT_COST: `${UNIT_K}`, MFLEET_REQUESTS_PER_MINUTE: "0", MFLEET_LOG_LEVEL: "info" };
const server = await startServer({ redis: redis.url, env });
const standIns = new StandIns({ info: ENGINE, compute: resultOf }, redis.url);

const report = (what: string, figure: string): void => console.log(`${what.padEnd(58)}${figure}`);
const percentile = (sample: readonly number[], share: number): number =>
  sample.toSorted((a, b) => a - b)[Math.ceil(share * sample.length) - 1] ?? Number.NaN;

async function timeMs(action: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await action();
  return performance.now() - startMs;
}

async function readFleet(): Promise<FleetView> {
  const { fleet } = await server.json("/overview");
  assert.equal(fleet.workersQuarantined, 0, "a stand-in was quarantined");
  return fleet;
}

async function metric(name: string): Promise<number> {
  const text = await (await fetch(`${server.url}/metrics`)).text();
  return Number(new RegExp(`^${name} (.+)`, "m").exec(text)?.[1]);
}

interface Stretch {
  /** Second runs are verified too, but are not counted as recorded. */
  readonly recordedPerSecond: number;
  readonly answeredPerSecond: number;
  readonly getP99Ms: number;
  readonly cores: number;
  readonly mainMsPerUnit: number;
}

/** Keeps searches waiting, and times a reader, until `isOver`. */
async function sustain(isOver: (fleet: FleetView) => boolean, openSearches: number): Promise<Stretch> {
  const [before, cpuBefore, startMs] = [
    await readFleet(),
    await metric("process_cpu_seconds_total"),
    performance.now(),
  ];
  const mainBeforeMs = mainThreadMs(server.child.process.pid);
  const getMs: number[] = [];
  let fleet = before;
  while (!isOver(fleet)) {
    if (fleet.searches.queued + fleet.searches.running < openSearches) await server.json("/searches", SEARCH);
    await sleep(POLL_MS);
    getMs.push(await timeMs(() => server.json("/searches/1")));
    getMs.push(await timeMs(() => server.json("/searches")));
    fleet = await readFleet();
  }
  const seconds = (performance.now() - startMs) / 1000;
  const rate = (name: "recorded" | "rechecked"): number => (fleet.counters[name] - before.counters[name]) / seconds;
  const answeredPerSecond = rate("recorded") + rate("rechecked");
  return {
    recordedPerSecond: rate("recorded"),
    answeredPerSecond,
    mainMsPerUnit: (mainThreadMs(server.child.process.pid) - mainBeforeMs) / (answeredPerSecond * seconds),
    getP99Ms: percentile(getMs, 0.99),
    cores: ((await metric("process_cpu_seconds_total")) - cpuBefore) / seconds,
  };
}

async function measureAcceptance(): Promise<void> {
  const vast = { kind: "factor", exponents: { from: "2", to: "1e10" }, bits: { from: 1, to: 76 } };
  // Loading this script's HTTP client is not the coordinator's time.
  await fetch(`${server.url}/healthz`);
  let id = "";
  const ms = await timeMs(async () => {
    ({ id } = await server.json("/searches", vast));
  });
  await server.api(`/searches/${id}/cancel`, {});
  report("Accepting all exponents to 10^10 (its first search)", `${ms.toFixed(0)} ms`);
}

async function measureThroughput(): Promise<void> {
  for (let n = 0; n < TIRELESS_WORKERS; n++) standIns.join(`tireless-${n}`, 0);
  // This one warms the stand-ins and the coordinator.
  assert.equal((await server.ended((await server.json("/searches", SEARCH)).id)).state, "done");

  const base = (await readFleet()).counters.recorded;
  const upTo = async (units: number): Promise<Stretch> => {
    const stretch = await sustain(({ counters }) => counters.recorded - base >= units, 2);
    const megabytes = (await metric("process_resident_memory_bytes")) / 1e6;
    report(`Coordinator's resident memory after ${units} units`, `${megabytes.toFixed(0)} MB`);
    return stretch;
  };
  await upTo(unitCount / 10);
  const { recordedPerSecond, getP99Ms, cores, mainMsPerUnit } = await upTo(unitCount);
  report("Units verified and recorded", `${recordedPerSecond.toFixed(0)} a second, on ${cores.toFixed(2)} cores`);
  report("The main thread's CPU time a unit", `${mainMsPerUnit.toFixed(2)} ms`);
  report("GET meanwhile, p99", `${getP99Ms.toFixed(0)} ms`);
  report("GPUs that this rate would serve, at 3 s a unit", ((recordedPerSecond * GPU_UNIT_MS) / 1000).toFixed(0));
  await standIns.leave();
}

/** The estimate from the rate leaves out what each worker costs by being there: its heartbeats and its queue. */
async function measureFleet(): Promise<void> {
  for (let n = 0; n < gpuCount; n++) {
    standIns.join(`gpu-${n}`, GPU_UNIT_MS);
    await sleep(GPU_UNIT_MS / gpuCount);
  }
  const lasting = (ms: number): Promise<Stretch> => {
    const endMs = performance.now() + ms;
    return sustain(() => performance.now() > endMs, 2 + Math.ceil(gpuCount / 200));
  };
  await lasting(PACED_MS / 3);
  const { answeredPerSecond, getP99Ms, cores } = await lasting(PACED_MS);
  const busy = (answeredPerSecond * GPU_UNIT_MS) / 1000 / gpuCount;
  report(
    `${gpuCount} stand-ins at 3 s a unit: time kept busy`,
    `${(100 * busy).toFixed(0)}%, on ${cores.toFixed(2)} cores`,
  );
  report("GET meanwhile, p99", `${getP99Ms.toFixed(0)} ms`);
}

try {
  console.log(`${cpus().length} x ${cpus()[0]?.model}, shared by the coordinator, Redis and the stand-ins`);
  await measureAcceptance();
  await measureThroughput();
  await measureFleet();
} finally {
  await standIns.close();
  await killChildren();
  removeScratchDirs();
}
