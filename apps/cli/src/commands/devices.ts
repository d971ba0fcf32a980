import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { printItems } from "../output/rows.ts";

export function devicesCommand(): Command {
  return new Command("devices")
    .description("List the devices that --device can name")
    .addOption(formatOption())
    .examples({ devices: "The CPU engine and every GPU, by each runtime that reaches it" })
    .action(async ({ format }: FormatOptions): Promise<void> => {
      const { listDevices } = await import("@mfleet/engine");
      await printItems(format, await listDevices(), {
        device: "device",
        name: "name",
        target: "target",
        software: "software",
        detail: "detail",
      });
    });
}
