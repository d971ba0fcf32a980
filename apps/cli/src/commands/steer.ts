/** `pause`, `resume` and `cancel`, which differ only in their verb. */

import type { Steering } from "@mfleet/client";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { withLedger } from "../service.ts";
import { printSearches } from "./status.ts";

function steeringCommand(steering: Steering, description: string): Command {
  return addLedgerOptions(new Command(steering))
    .description(description)
    .argument("<id>", "the search")
    .addOption(formatOption())
    .examples({ [`${steering} 12 --server http://rig1:8080`]: "Prints the search's new state" })
    .action((id: string, options: LedgerOptions & FormatOptions) =>
      withLedger(options, async (service) => printSearches(options.format, [await service.searches[steering](id)])),
    );
}

export const pauseCommand = (): Command => steeringCommand("pause", "Give a search no more work until it is resumed");
export const resumeCommand = (): Command => steeringCommand("resume", "Carry on with a paused search");
export const cancelCommand = (): Command => steeringCommand("cancel", "End a search, keeping what it has found");
