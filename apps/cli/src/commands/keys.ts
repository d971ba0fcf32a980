/** `keys add`, `keys list` and `keys revoke`. */
import { InputError } from "@mfleet/math";
import type { KeyRole, KeyView } from "@mfleet/protocol";
import { Option } from "commander";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { type Format, printItems } from "../output/rows.ts";
import { write } from "../output/stdout.ts";
import { notice } from "../output/terminal.ts";
import { requireLedger, withLedger, withService } from "../service.ts";

const printKeys = (format: Format, keys: readonly KeyView[]): Promise<void> =>
  printItems(format, keys, {
    name: "name",
    role: "role",
    state: "state",
    workers: "workersOnline",
    units: "unitsDone",
    ghz_days: ({ ghzDays }) => Number(ghzDays.toPrecision(6)),
    created: "createdAt",
    last_seen: "lastSeenAt",
  });

async function add(name: string, options: LedgerOptions & { role: KeyRole }): Promise<void> {
  const { NewKey, parseInput } = await import("@mfleet/protocol");
  const wanted = parseInput(NewKey, { name, role: options.role });
  // A fleet's keys may be made before its first start, so this may begin a ledger.
  requireLedger(options);
  const { key } = await withService(options, (service) => service.keys.add(wanted));
  await write(`${key}\n`);
  if (process.stderr.isTTY) notice("Copy the key now: only its hash is stored.");
}

async function revoke(name: string, options: LedgerOptions & FormatOptions & { redo?: boolean }): Promise<void> {
  if (!name.trim()) throw new InputError("name the key; mfleet keys list shows them");
  const revoked = await withLedger(options, (service) => service.keys.revoke(name, options.redo));
  await printKeys(options.format, [revoked]);
  for (const line of revoked.notices) notice(line);
}

export function keysCommand(): Command {
  const keys = new Command("keys").description("Make, list and revoke the keys of workers and viewers").examples({
    "keys add bob --role worker --server http://rig1:8080": "A key for MFLEET_KEY on Bob's machine",
    "keys revoke bob --redo --server http://rig1:8080": "Shut Bob out, and search his work again",
  });
  addLedgerOptions(keys.command("add"))
    .description("Make a key, and print it this once")
    .argument("<name>", "whom it is for")
    .addOption(
      new Option("--role <role>", "a worker takes and returns units; a viewer reads")
        .choices(["worker", "viewer"])
        .makeOptionMandatory(),
    )
    .action(add);
  addLedgerOptions(keys.command("list"))
    .description("List the keys, with what each has done")
    .addOption(formatOption())
    .action((options: LedgerOptions & FormatOptions) =>
      withLedger(options, async (service) => printKeys(options.format, await service.keys.list())),
    );
  addLedgerOptions(keys.command("revoke"))
    .description("End a key, on its open connections too")
    .argument("<name>", "the key")
    .option("--redo", "search its work again")
    .addOption(formatOption())
    .action(revoke);
  return keys;
}
