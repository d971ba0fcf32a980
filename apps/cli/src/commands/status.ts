import type { Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import type { SearchView } from "@mfleet/protocol";
import { Option } from "commander";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption, parsedOption, wholeNumber } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { duration, percent, rate } from "../output/figures.ts";
import { linesOf, watchActivity } from "../output/live-view.ts";
import { type Cells, type Format, printRows } from "../output/rows.ts";
import { write } from "../output/stdout.ts";
import { isLive, notice, panelHeight, printable, showPanel } from "../output/terminal.ts";
import { HolderGone, withLedger } from "../service.ts";
import { untilStopped } from "../signals.ts";

const MAX_LISTED = 200;

/** A table is for people, and the other formats keep the exact figures for programs. */
export function printSearches(format: Format, searches: readonly SearchView[]): Promise<void> {
  const forPeople = format === "table";
  const rows = searches.map(({ id, kind, state, rowCount, summary, name, error, progress }): Cells => {
    const { share, ghzDaysPerDay, secondsLeft, workUnit, workPerSecond: perSecond } = progress;
    const figures = forPeople
      ? [
          kind === "feed" ? null : percent(share),
          rate(ghzDaysPerDay, [{ workUnit, perSecond }]),
          // A feed's search knows only of the assignments that it has begun.
          kind === "feed" ? null : secondsLeft && duration(secondsLeft),
        ]
      : [share, ghzDaysPerDay, secondsLeft];
    return [id, state, ...figures, rowCount, summary, name, error];
  });
  const figures = forPeople ? ["done", "rate", "left"] : ["share", "ghz_days_per_day", "seconds_left"];
  return printRows(format, ["id", "state", ...figures, "rows", "search", "name", "error"], [rows]);
}

interface StatusOptions extends LedgerOptions, FormatOptions {
  readonly limit: number;
  readonly watch?: boolean;
}

/** Redraws on a terminal, and otherwise prints one view after another. A ledger at rest is shown once. */
async function watch(service: Service, isAtRest: boolean, stop: AbortSignal): Promise<void> {
  try {
    for await (const activity of watchActivity(service, stop)) {
      if (isLive() && process.stdout.isTTY && !isAtRest) showPanel(linesOf(activity, panelHeight()));
      else await write(`${linesOf(activity).map(printable).join("\n")}\n\n`);
      if (isAtRest) return notice("No command is working on this ledger");
    }
  } catch (error) {
    if (!(error instanceof HolderGone)) throw error;
    notice("The command that was working on this ledger has ended");
  } finally {
    showPanel([]);
  }
}

function status(id: string | undefined, options: StatusOptions): Promise<void> {
  if (id && options.watch)
    throw new InputError(`--watch shows all the work: mfleet results ${id} --wait follows one search`);
  return withLedger(options, async (service, isAtRest) => {
    if (options.watch) return untilStopped((stop) => watch(service, isAtRest, stop));
    const { format, limit } = options;
    await printSearches(format, id ? [await service.searches.get(id)] : await service.searches.list({ limit }));
  });
}

export function statusCommand(): Command {
  return addLedgerOptions(new Command("status"))
    .description("Show one search, or the newest ones")
    .argument("[id]", "the search")
    .addOption(parsedOption("--limit <count>", "how many to list", wholeNumber(1, MAX_LISTED)).default(20))
    .addOption(
      new Option("--watch", "keep showing each device's work, and the latest results").conflicts(["format", "limit"]),
    )
    .addOption(formatOption())
    .examples({
      "status --server http://rig1:8080": "What a fleet is doing",
      "status --watch --data ~/gimps/mfleet-ledger": "What mfleet watch is doing there, from another terminal",
    })
    .action(status);
}
