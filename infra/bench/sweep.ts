/**
 * `npm run bench:sweep [shares|waves|commands]`: what a sweep costs the coordinator's main thread, and how many exponents that thread can take.
 * It needs Linux, which keeps each thread's CPU time.
 *
 * Salted results cannot be replayed, and two cores cannot compute a million exponents a second. So the stand-ins work in
 * waves: they compute all the units that they hold, then answer at once, and rest until the coordinator has recorded them.
 */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { openCoordinator } from "@mfleet/coordinator";
import { computeJob, openEngine } from "@mfleet/engine";
import { parseInput, SearchSpec, type UnitJob } from "@mfleet/protocol";
import { killChildren } from "../../test/testing/child.ts";
import { removeScratchDirs, scratchDir, startServer } from "../../test/testing/mfleet.ts";
import { startRedis } from "../../test/testing/redis.ts";
import { until } from "../../test/testing/until.ts";
import { mainThreadMs } from "./process-use.ts";
import { StandIns } from "./scale-stand-ins.ts";
import { measureCommands } from "./sweep-commands.ts";

const [part] = process.argv.slice(2);
const K = 10_000;
const RUNS = 5;
const STAND_INS = 8;
const WAVES = 3;
/** Earlier waves, whose units are still growing, are smaller. */
const FULL_WAVE_EXPONENTS = 400_000;
/** Time for the next units to arrive. */
const SETTLE_MS = 500;

const sweepTo = (to: string): object => ({ kind: "factor", exponents: { from: "1e8", to }, k: { from: 1, to: K } });
const mainThreadSeconds = (pid = process.pid): number => mainThreadMs(pid) / 1000;

/** A check may be a sweep too, but of another depth. The coordinator's counters leave it out, so no wave may wait for it. */
function isCheck({ unit }: UnitJob): boolean {
  const { regions } = unit as { regions: { depth: { to: string } }[] };
  return regions.some(({ depth }) => Number(depth.to) !== K);
}

function report(what: string, sample: readonly number[], unit: string): void {
  const sorted = sample.toSorted((a, b) => a - b).map((figure) => Number(figure.toPrecision(3)));
  console.log(`${what.padEnd(74)}${sorted[sorted.length >> 1]}${unit} (${sorted[0]} to ${sorted.at(-1)})`);
}

const engine = await openEngine({ device: "cpu", threads: 1 });

/** As `mfleet factor` runs it, less the printing. */
async function timeSweep(to: string, dataDir?: string): Promise<{ share: number; rate: number }> {
  const coordinator = await openCoordinator({ engine, dataDir });
  const [mainBefore, before] = [mainThreadSeconds(), process.cpuUsage()];
  const { search } = coordinator.searches.submit(parseInput(SearchSpec, sweepTo(to)));
  const { state, progress } = await coordinator.searches.wait(search.id);
  assert.equal(state, "done");
  const [mainSeconds, { user, system }] = [mainThreadSeconds() - mainBefore, process.cpuUsage(before)];
  await coordinator.close();
  return { share: (1e8 * mainSeconds) / (user + system), rate: Number(progress.work) / (user + system) };
}

async function measureShares(): Promise<void> {
  await timeSweep("1.02e8");
  for (const [to, onDisk, runs] of [
    ["1.06e8", false, RUNS],
    ["1.06e8", true, RUNS],
    ["1.6e8", true, 1],
  ] as const) {
    const timed = [];
    while (timed.length < runs) timed.push(await timeSweep(to, onDisk ? scratchDir() : undefined));
    const sweep = `1e8..${to}, ${onDisk ? "with --data" : "on a temporary ledger"}`;
    report(
      `${sweep}: k a CPU second`,
      timed.map(({ rate }) => rate),
      " million",
    );
    report(
      `${sweep}: the main thread's share`,
      timed.map(({ share }) => share),
      "%",
    );
  }
}

async function measureWaves(): Promise<void> {
  const redis = await startRedis({ local: true });
  const env = { MFLEET_REQUESTS_PER_MINUTE: "0", MFLEET_STRAGGLER_MS: "600000" };
  const server = await startServer({ redis: redis.url, env });
  const standIns = new StandIns(
    { info: engine.info, compute: (job) => computeJob(job, engine, new AbortController().signal) },
    redis.url,
  );
  let [start, rested] = [() => {}, Promise.resolve()];
  const held: (() => void)[] = [];
  let computing = 0;
  for (let n = 0; n < STAND_INS; n++) {
    standIns.join(`sweeper-${n}`, 0, async (job, compute) => {
      if (isCheck(job)) return compute();
      await rested;
      computing++;
      const returned = await compute();
      computing--;
      await new Promise<void>((resolve) => held.push(resolve));
      return returned;
    });
  }
  const { id } = await server.json("/searches", sweepTo("1e10"));
  const read = async (): Promise<{ answered: number; exponents: number }> => {
    const { fleet, searches } = await server.json("/overview");
    assert.equal(fleet.workersQuarantined + fleet.counters.reclaimed, 0, "a stand-in lost its units");
    return { answered: fleet.counters.recorded + fleet.counters.rechecked, exponents: searches[0].progress.work / K };
  };

  const byCpu: number[] = [];
  const byClock: number[] = [];
  try {
    while (byCpu.length < WAVES) {
      start();
      do await sleep(SETTLE_MS);
      while (computing > 0 || held.length === 0);
      rested = new Promise((resolve) => (start = resolve));
      const before = await read();
      const [awaited, mainBefore, startMs] = [
        before.answered + held.length,
        mainThreadSeconds(server.child.process.pid),
        performance.now(),
      ];
      for (const answer of held.splice(0)) answer();
      const after = await until("a wave to be recorded", async () => {
        const counts = await read();
        return counts.answered >= awaited && counts;
      });
      const millions = (after.exponents - before.exponents) / 1e6;
      if (1e6 * millions < FULL_WAVE_EXPONENTS) continue;
      byClock.push((1000 * millions) / (performance.now() - startMs));
      byCpu.push(millions / (mainThreadSeconds(server.child.process.pid) - mainBefore));
    }
  } finally {
    await server.api(`/searches/${id}/cancel`, {});
    await standIns.close(true);
  }
  report("Exponents recorded, for each CPU second of the main thread", byCpu, " million");
  report("Exponents fetched, verified and recorded, for each second of the clock", byClock, " million");
}

try {
  if (!part || part === "shares") await measureShares();
  if (!part || part === "waves") await measureWaves();
  if (!part || part === "commands") await measureCommands(report);
} finally {
  await engine.close();
  await killChildren();
  removeScratchDirs();
}
