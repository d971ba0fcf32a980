/** `backup`, its inverse `restore`, and `check`: the commands that take a ledger as a file. */
import { Command } from "../command.ts";
import { serverDataOption } from "../options/data-dir.ts";
import { notice } from "../output/terminal.ts";

export function backupCommand(): Command {
  return new Command("backup")
    .description("Copy a ledger, without its residues, to one file, even while its coordinator runs")
    .argument("<file>", "the file to make")
    .addOption(serverDataOption())
    .examples({ "backup monday.db --data runs": "A consistent copy of every search and factor" })
    .action(async (file: string, { data }: { data: string }): Promise<void> => {
      const { backupLedger, hasResidues, residuesIn } = await import("@mfleet/coordinator");
      backupLedger(data, file);
      notice(`Copied the ledger in ${data} to ${file}`);
      if (hasResidues(data))
        notice(`The backup holds no residues: proofs and unfinished tests need the folder ${residuesIn(data)} too`);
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
      notice(
        `Restored ${file} to ${data}. Its residues are as they were, and a test goes on from the last that is there`,
      );
    });
}

export function checkCommand(): Command {
  return new Command("check")
    .description("Verify every page, row, factor and residue of a ledger, even while its coordinator runs")
    .argument("[file]", "a backup, in place of the data folder's ledger")
    .addOption(serverDataOption())
    .examples({ "check --data runs": "Exits with 1, and names the damage, if there is any" })
    .action(async (backup: string | undefined, { data }: { data: string }): Promise<void> => {
      const { checkLedger, checkResidues, ledgerIn, StorageError } = await import("@mfleet/coordinator");
      const file = backup ?? ledgerIn(data);
      notice(`${file} is sound, and holds ${checkLedger(file)} factors`);
      if (backup) return;
      const { count, damaged } = await checkResidues(data);
      for (const residue of damaged) notice(`${residue} is damaged`);
      if (damaged.length > 0) {
        const advice = "Put back copies, or delete them: a test falls back to the residue before";
        throw new StorageError(`${damaged.length} of its ${count} residues do not match their names. ${advice}`);
      }
      if (count > 0) notice(`Its ${count} residues match their names`);
    });
}
