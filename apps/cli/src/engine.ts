import type { Engine, EngineOptions } from "@mfleet/engine";
import type { Logger } from "pino";
import type { DeviceOptions, FormatOptions } from "./options/common.ts";
import { type Cells, printRows } from "./output/rows.ts";
import { notice } from "./output/terminal.ts";

type Wanted = DeviceOptions & Pick<EngineOptions, "callerTests">;

/** Each device says which it is, where the options left that open. */
async function engineOptionsOf(wanted: Wanted, log?: Logger): Promise<EngineOptions> {
  const { device, threads, duty, forSteps, callerTests } = wanted;
  const { describeDevice } = await import("@mfleet/engine");
  const isPlain = !/^(auto$|all$|card:)|,/.test(device);
  return {
    ...{ device, threads, duty, forSteps, callerTests },
    warn: (line) => (log ? log.warn(line) : notice(`Warning: ${line}`)),
    onOpen({ info }) {
      if (isPlain && !info.software) return;
      if (log) log.info(`Using ${describeDevice(info)}`);
      else notice(`Using ${describeDevice(info)}`);
    },
  };
}

/** Opens the devices that the options name as one engine, and closes it afterwards. */
export async function withEngine<T>(options: Wanted, use: (engine: Engine) => Promise<T>, log?: Logger): Promise<T> {
  return (await import("@mfleet/engine")).withEngine(await engineOptionsOf(options, log), use);
}

/** Opens one device for as long as `use` runs. */
export type WithDevice = <T>(use: (engine: Engine) => Promise<T>) => Promise<T>;

/** Takes the devices in turn, and prints their rows. Of several, one that fails is named and the rest go on. */
export async function printForEachDevice(
  options: Wanted & FormatOptions,
  columns: readonly string[],
  rowsOf: (withDevice: WithDevice, isOneOfSeveral: boolean) => Promise<Cells[]>,
): Promise<void> {
  const devices = await (await import("@mfleet/engine")).devicesOf(await engineOptionsOf(options));
  const [rows, failed]: [Cells[], string[]] = [[], []];
  for (const { title, open } of devices) {
    const withDevice: WithDevice = async (use) => {
      const engine = await open();
      return use(engine).finally(() => engine.close());
    };
    try {
      rows.push(...(await rowsOf(withDevice, devices.length > 1)));
    } catch (error) {
      if (devices.length === 1) throw error;
      notice(`Warning: ${title} has failed: ${(error as Error).message}`);
      failed.push(title);
    }
  }
  await printRows(options.format, columns, [rows]);
  if (failed.length > 0) throw new Error(`${failed.join(" and ")} failed`);
}
