/** `backup`, its inverse `restore`, and `check`: the commands that take a ledger as a file. */
import { Command } from "../command.ts";
import { serverDataOption } from "../options/data-dir.ts";
import { notice } from "../output/terminal.ts";

export function backupCommand(): Command {
  return new Command("backup")
    .description("Copy a ledger to one file, even while its coordinator runs")
    .argument("<file>", "the file to make")
    .addOption(serverDataOption())
    .examples({ "backup monday.db --data runs": "A consistent copy of every search and factor" })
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
    .examples({ "restore monday.db --data runs": "With the coordinator stopped" })
    .action(async (file: string, { data }: { data: string }): Promise<void> => {
      const { restoreLedger } = await import("@mfleet/coordinator");
      restoreLedger(file, data);
      notice(`Restored ${file} to ${data}`);
    });
}

export function checkCommand(): Command {
  return new Command("check")
    .description("Verify every page, row and factor of a ledger, even while its coordinator runs")
    .argument("[file]", "a backup, in place of the data folder's ledger")
    .addOption(serverDataOption())
    .examples({ "check --data runs": "Exits with 1, and names the damage, if there is any" })
    .action(async (backup: string | undefined, { data }: { data: string }): Promise<void> => {
      const { checkLedger, ledgerIn } = await import("@mfleet/coordinator");
      const file = backup ?? ledgerIn(data);
      notice(`${file} is sound, and holds ${checkLedger(file)} factors`);
    });
}
