import { parseServerUrl } from "@mfleet/client/server-url";
import { Option } from "commander";
import type { Command } from "../command.ts";
import { type AlertFlags, addAlertOptions } from "./alerts.ts";
import {
  addComputeOptions,
  type DeviceOptions,
  type FormatOptions,
  parsedOption,
  setting,
  wholeNumber,
} from "./common.ts";
import { type TokenOptions, tokenFileOption } from "./secrets.ts";

/** Where the ledger is. */
export interface LedgerOptions extends AlertFlags, TokenOptions {
  readonly server?: URL;
  readonly data?: string;
}

export interface SearchOptions extends LedgerOptions, DeviceOptions, FormatOptions {
  /** In seconds. */
  readonly keepAfter: number;
  readonly detach?: boolean;
  readonly dryRun?: boolean;
  readonly name?: string;
  readonly priority?: number;
  readonly idempotencyKey?: string;
}

export function addLedgerOptions(command: Command, dataDescription = "use the ledger in this folder"): Command {
  return command
    .addOption(setting("--server <url>", "use the coordinator at this URL; its token is MFLEET_TOKEN", parseServerUrl))
    .addOption(tokenFileOption())
    .option("--data <dir>", dataDescription)
    .hook("preAction", () => {
      if (!command.getOptionValue("data") || !command.getOptionValue("server")) return;
      if (command.getOptionValueSource("server") !== "env") command.error("give --data or --server, not both");
      command.setOptionValue("server", undefined);
    });
}

/** What every search command takes. */
export function addSearchOptions(command: Command): Command {
  const dataDescription =
    "keep the ledger in this folder, with its factors and depths; the same command resumes the search";
  return addAlertOptions(
    addLedgerOptions(addComputeOptions(command), dataDescription)
      .addOption(
        setting(
          "--keep-after <seconds>",
          "without --data, keep the progress of a search that has run this long, until it is done",
          wholeNumber(0, 2_000_000),
        ).default(60),
      )
      .addOption(new Option("--detach", "with --server, print the search's id and leave it running"))
      .option("--dry-run", "print an estimate of the work, and start nothing")
      .option("--name <name>", "a label for the search")
      .addOption(parsedOption("--priority <1-10>", "each step up doubles its share; 5 by default", wholeNumber(1, 10)))
      .option("--idempotency-key <key>", "with --server, repeating the command with this key submits nothing new"),
  );
}
