import { InputError } from "@mfleet/math";
import type { Command } from "../command.ts";
import { logLevelOption } from "../output/log.ts";
import { addAlertOptions } from "./alerts.ts";
import { addDeviceOptions, type DeviceOptions, setting, wholeNumber } from "./common.ts";
import { addLedgerOptions, type LedgerOptions } from "./ledger.ts";
import { hostOption, portOption } from "./listen.ts";

export interface FeedOptions extends LedgerOptions, DeviceOptions {
  readonly feed?: string;
  readonly priority?: number;
  readonly port?: number;
  readonly host: string;
  readonly logLevel: string;
}

/** What every feeder takes. `defaultLedger` says where its ledger is with neither `--data` nor `--server`. */
export function addFeedOptions(command: Command, defaultLedger: string): Command {
  addLedgerOptions(addDeviceOptions(command), `keep the ledger in this folder; by default ${defaultLedger}`)
    .addOption(
      setting("--feed <name>", "the feed's name in the ledger; the same name carries on the same feed", parseName),
    )
    .addOption(setting("--priority <1-10>", "each step up doubles its share; 5 at first", wholeNumber(1, 10)))
    .addOption(portOption("also serve the dashboard and the HTTP API on this port"))
    .addOption(hostOption())
    .addOption(logLevelOption())
    .hook("preAction", () => {
      // MFLEET_PORT may be meant for the server.
      if (command.getOptionValue("server") && command.getOptionValueSource("port") === "cli")
        command.error("--port is for a ledger on this machine: with --server, the dashboard is that server's");
    });
  return addAlertOptions(command);
}

/** For a name that GIMPS limits to `length` characters. */
export function nameOf(length: number): (text: string) => string {
  return (text) => {
    const name = text.trim();
    if (!name || /\p{Cc}/u.test(name)) throw new InputError("give a name on one line");
    if (name.length > length) throw new InputError(`the limit is ${length} characters`);
    return name;
  };
}

const parseName = nameOf(200);
