/** `backup` and its inverse, `restore`. */
import { Command } from "commander";
import { serverDataOption } from "../fleet/data-dir.ts";
import { examples } from "../options.ts";
import { notice } from "../output/terminal.ts";

export function backupCommand(): Command {
  return new Command("backup")
    .description("Copy a ledger to one file, even while its coordinator runs")
    .argument("<file>", "the file to make")
    .addOption(serverDataOption())
    .addHelpText("after", examples({ "backup monday.db --data runs": "A consistent copy of every search and factor" }))
    .action(async (file: string, { data }: { data: string }): Promise<void> => {
      const { backupLedger } = await import("@mfleet/coordinator");
      backupLedger(data, file);
      notice(`Copied the ledger in ${data} to ${file}`);
    });
}

export function restoreCommand(): Command {
  return new Command("restore")
    .description("Put a backup in place of a ledger, which is kept beside it")
    .argument("<file>", "a file that backup made")
    .addOption(serverDataOption())
    .addHelpText("after", examples({ "restore monday.db --data runs": "With the coordinator stopped" }))
    .action(async (file: string, { data }: { data: string }): Promise<void> => {
      const { restoreLedger } = await import("@mfleet/coordinator");
      restoreLedger(file, data);
      notice(`Restored ${file} to ${data}`);
    });
}
