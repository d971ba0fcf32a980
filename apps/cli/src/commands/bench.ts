import type { Engine } from "@mfleet/engine";
import { Option } from "commander";
import { WORKLOAD_NAMES, type WorkloadName } from "../bench/names.ts";
import { Command } from "../command.ts";
import { printForEachDevice } from "../engine.ts";
import {
  addDeviceChoice,
  type DeviceOptions,
  type FormatOptions,
  formatOption,
  parsedOption,
  wholeNumber,
} from "../options/common.ts";
import { rounded } from "../output/figures.ts";
import type { Cells } from "../output/rows.ts";
import { notice, showProgress } from "../output/terminal.ts";

interface BenchOptions extends FormatOptions, DeviceOptions {
  readonly only?: readonly WorkloadName[];
  readonly seconds: number;
  readonly tune?: boolean;
  readonly report?: string;
}

async function tune(engine: Engine): Promise<void> {
  notice("Tuning; this takes a minute or so");
  const { trials, best, file } = await (await import("@mfleet/engine")).tune(engine);
  for (const { settings, kPerSecond, fault } of trials)
    notice(`${describeSettings(settings)}: ${fault ?? `${rounded(kPerSecond)} k/s`}`);
  notice(`Saved ${describeSettings(best.settings)} in ${file}`);
}

const describeSettings = (settings: object): string =>
  Object.entries(settings)
    .map((entry) => entry.join(" "))
    .join(", ");

async function bench(
  engine: Engine,
  { only = WORKLOAD_NAMES, seconds }: BenchOptions,
  hasOwnProcess: boolean,
): Promise<Cells[]> {
  const { measure, suitedTo } = await import("../bench/measure.ts");
  const { name, detail, device } = engine.info;
  notice(`Timing ${name} (${detail}${device === "cpu" ? `; threads: ${engine.threads}` : ""})`);
  const rows: Cells[] = [];
  const suited = suitedTo(engine, only);
  if (suited.length < only.length) notice("The squarings are left out: WebGPU takes no primality tests");
  for (const workload of suited) {
    showProgress(rows.length / suited.length, workload);
    rows.push([...(await measure(engine, workload, seconds, hasOwnProcess)), device]);
  }
  return rows;
}

export function benchCommand(): Command {
  return addDeviceChoice(new Command("bench").addOption(formatOption()))
    .description("Time real searches on each device, sieve and verification included")
    .addOption(new Option("--only <work...>", "time only these").choices(WORKLOAD_NAMES))
    .addOption(
      parsedOption("--seconds <count>", "about how long each timed run lasts", wholeNumber(1, 3600)).default(2),
    )
    .option("--tune", "first find the fastest settings for this GPU and driver, and save them")
    .option("--report <file>", "self-test, tune and time every card by every runtime, and write a page to share")
    .examples({
      "bench --device cpu --threads 1 --only deep-74": "One thread at p = 66362159, just below 2^74",
      "bench --device gpu:0 --tune": "Tune a card; every later command on it uses the result",
      "bench --report report.md": "A page for a bug report, with no host or user name in it",
    })
    .action(async (options: BenchOptions): Promise<void> => {
      if (options.report !== undefined) {
        return (await import("../bench/report.ts")).report({ ...options, file: options.report });
      }
      const { COLUMNS } = await import("../bench/measure.ts");
      await printForEachDevice(options, [...COLUMNS, "device"], async (withDevice, isOneOfSeveral) => {
        // An engine reads the saved settings when it opens.
        if (options.tune) await withDevice(tune);
        return withDevice((engine) => bench(engine, options, isOneOfSeveral && engine.info.isGpu));
      });
    });
}
