import type { Engine } from "@mfleet/engine";
import type { Cells } from "../output/rows.ts";
import type { WorkloadName } from "./names.ts";
import { type Done, WORKLOADS } from "./workloads.ts";

export const COLUMNS = [
  "work",
  "unit",
  "count",
  "seconds",
  "per_second",
  "per_cpu_second",
  "ghz_days_a_day",
  "sieve_share",
];

interface Timed extends Done {
  readonly seconds: number;
  /** Of the whole process: every thread, a software adapter's included. */
  readonly cpuSeconds: number;
  /** Of a GPU's own time, where it has timestamp queries. */
  readonly sieveShare: number | undefined;
}

async function time(engine: Engine, work: () => Promise<Done>): Promise<Timed> {
  const before = await engine.run("gpuProfile", undefined);
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const done = await work();
  const [seconds, { user, system }] = [(performance.now() - startMs) / 1000, process.cpuUsage(startCpu)];
  const after = await engine.run("gpuProfile", undefined);
  const spentMs = (part: "sieveMs" | "testMs"): number => (after?.[part] ?? 0) - (before?.[part] ?? 0);
  const deviceMs = spentMs("sieveMs") + spentMs("testMs");
  const sieveShare = deviceMs > 0 ? spentMs("sieveMs") / deviceMs : undefined;
  return { seconds, cpuSeconds: (user + system) / 1e6, sieveShare, ...done };
}

const figure = (value: number | undefined): number | null =>
  value === undefined ? null : Number(value.toPrecision(3));

/** Those of the workloads that the engine does. WebGPU squares no large numbers. */
export const suitedTo = (engine: Engine, names: readonly WorkloadName[]): WorkloadName[] =>
  names.filter((name) => WORKLOADS[name].suits?.(engine) ?? true);

/** Grows the work until one run lasts about `targetSeconds`, and reports that run. The shorter ones are its warm-up. */
export async function measure(
  engine: Engine,
  name: WorkloadName,
  targetSeconds: number,
  hasOwnProcess = false,
): Promise<Cells> {
  const { unit, prepare } = WORKLOADS[name];
  const run = prepare(engine);
  // The first run compiles kernels, so its length says nothing of the rate.
  await run(1);
  for (let size = 1; ; ) {
    const { count, ghzDays, seconds, cpuSeconds, sieveShare } = await time(engine, () => run(size));
    if (seconds >= 0.7 * targetSeconds) {
      const figures = [
        seconds,
        count / seconds,
        // The CPU time of a card's own process is not counted.
        hasOwnProcess ? undefined : count / cpuSeconds,
        ghzDays && (ghzDays * 86_400) / seconds,
        sieveShare,
      ];
      return [name, unit, count, ...figures.map(figure)];
    }
    size = Math.ceil(size * (targetSeconds / Math.max(seconds, targetSeconds / 10)));
  }
}
