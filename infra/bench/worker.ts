/**
 * `npm run bench:worker -- [DEVICE] [--seconds N]`: one thread's rate through Redis, and over HTTP from 200 ms away,
 * against its rate alone. Each turn is a whole search, its start and end included. Linux only.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { parseArgs } from "node:util";
import { findWitnesses, openEngine } from "@mfleet/engine";
import { lastKBelow } from "@mfleet/math";
import { type Child, killChildren } from "../../test/testing/child.ts";
import { openLine } from "../../test/testing/line.ts";
import { removeScratchDirs, startMfleet, startServer, startWorker } from "../../test/testing/mfleet.ts";
import { startRedis } from "../../test/testing/redis.ts";

const P = 66362159n;
const LAST_K = lastKBelow(P, 74);
const ROUND_TRIP_MS = 200;
/** The three take turns, so that a drift in the machine's speed falls on all. */
const ROUNDS = 3;
const TICKS_PER_SECOND = 100;

const { values, positionals } = parseArgs({
  options: { seconds: { type: "string", default: "40" } },
  allowPositionals: true,
});
const device = positionals[0] ?? "cpu";
const engine = await openEngine({ device, threads: 1 });
const redis = await startRedis({ local: true });
// Second runs are work that the engine alone would not do.
const server = await startServer({ redis: redis.url, args: ["--recheck-share", "0"] });
const line = await openLine(server.port, { roundTripMs: ROUND_TRIP_MS });

interface Way {
  readonly title: string;
  readonly worker?: Child;
  search(count: bigint): Promise<unknown>;
  seconds: number;
  cpuSeconds: number;
  /** In which it had no unit. */
  idleSeconds: number;
}

const procFile = ({ worker }: Way, name: string): string =>
  readFileSync(`/proc/${worker?.process.pid ?? "self"}/${name}`, "utf8");

function cpuSecondsOf(way: Way): number {
  const [user, system] = procFile(way, "stat").replace(/.*\) /, "").split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** From a worker's log, the time in which it had at least one unit. */
function busySecondsIn(log: string): number {
  const units = log.split("\n").flatMap((text) => (text.includes("Computed a unit") ? [JSON.parse(text)] : []));
  const spans = units.map(({ time, elapsedMs }) => ({ from: Date.parse(time) - elapsedMs, to: Date.parse(time) }));
  let [busyMs, reached] = [0, 0];
  for (const { from, to } of spans.sort((a, b) => a.from - b.from)) {
    busyMs += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return busyMs / 1000;
}

async function takeTurn(way: Way, count: bigint): Promise<void> {
  const [startMs, cpuBefore, logged] = [performance.now(), cpuSecondsOf(way), way.worker?.stderr.length];
  await way.search(count);
  const seconds = (performance.now() - startMs) / 1000;
  way.seconds += seconds;
  way.cpuSeconds += cpuSecondsOf(way) - cpuBefore;
  if (way.worker) way.idleSeconds += seconds - busySecondsIn(way.worker.stderr.slice(logged));
}

/** With every other worker paused. */
async function searchBy(name: string, count: bigint): Promise<void> {
  for (const worker of (await server.json("/workers")).workers) {
    await server.json(`/workers/${worker.id}/${worker.name === name ? "resume" : "pause"}`, {});
  }
  const k = { from: `${LAST_K - count + 1n}`, to: `${LAST_K}` };
  const { id } = await server.json("/searches", { kind: "factor", exponents: { from: `${P}`, to: `${P}` }, k });
  assert.equal((await server.ended(id)).state, "done");
}

try {
  const args = ["--log-level", "debug"];
  const near = await startWorker({ redis: redis.url, device, name: "near", args });
  const { key } = await server.json("/keys", { name: "far", role: "worker" });
  const farArgs = ["--server", `127.0.0.1:${line.port}`, "--device", device, "--threads", "1", "--name", "far"];
  const far = startMfleet(["worker", ...farArgs, ...args], { env: { MFLEET_KEY: key } });
  await far.printed(/Ready for work/);

  const unmeasured = { seconds: 0, cpuSeconds: 0, idleSeconds: 0 };
  const alone: Way = {
    title: "Alone",
    search: (count) =>
      findWitnesses(engine, {
        slices: [{ p: P, firstK: LAST_K - count + 1n, lastK: LAST_K }],
        witnessBits: 24,
        salt: 1,
      }),
    ...unmeasured,
  };
  const linked: Way[] = [
    { title: "Through Redis", worker: near, search: (count) => searchBy("near", count), ...unmeasured },
    {
      title: `Over HTTP, ${ROUND_TRIP_MS} ms away`,
      worker: far,
      search: (count) => searchBy("far", count),
      ...unmeasured,
    },
  ];

  await alone.search(10n ** 7n);
  const trial = { ...alone };
  await takeTurn(trial, 10n ** 9n);
  const count = BigInt(Math.round((Number(values.seconds) * 1e9) / trial.seconds));
  for (const way of linked) await way.search(count / 4n);
  for (let round = 0; round < ROUNDS; round++) for (const way of [alone, ...linked]) await takeTurn(way, count);

  console.log(`${engine.info.name} (${engine.info.detail}), at a load of ${loadavg()[1]?.toFixed(1)}`);
  console.log(`Alone: ${((ROUNDS * Number(count)) / alone.seconds).toPrecision(3)} k a second`);
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  for (const way of linked) {
    const peakKiB = Number(/VmHWM:\s*(\d+)/.exec(procFile(way, "status"))?.[1]);
    console.log(`${way.title}: ${percent(alone.seconds / way.seconds)} of that by the clock`);
    console.log(`  with a unit to work on ${percent(1 - way.idleSeconds / way.seconds)} of the time`);
    console.log(`  ${percent(alone.cpuSeconds / way.cpuSeconds)} for each CPU second of its process`);
    console.log(`  peak memory ${((peakKiB * 1024) / 1e6).toFixed(0)} MB`);
  }
} finally {
  line.close();
  await killChildren();
  await Promise.all([engine.close(), redis.stop()]);
  removeScratchDirs();
}
