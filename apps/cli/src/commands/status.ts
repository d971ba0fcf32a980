import type { SearchView } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption, parsedOption, wholeNumber } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { duration, percent, rate } from "../output/figures.ts";
import { type Cells, type Format, printRows } from "../output/rows.ts";
import { withLedger } from "../service.ts";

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
          secondsLeft && duration(secondsLeft),
        ]
      : [share, ghzDaysPerDay, secondsLeft];
    return [id, state, ...figures, rowCount, summary, name, error];
  });
  const figures = forPeople ? ["done", "rate", "left"] : ["share", "ghz_days_per_day", "seconds_left"];
  return printRows(format, ["id", "state", ...figures, "rows", "search", "name", "error"], [rows]);
}

export function statusCommand(): Command {
  return addLedgerOptions(new Command("status"))
    .description("Show one search, or the newest ones")
    .argument("[id]", "the search")
    .addOption(parsedOption("--limit <count>", "how many to list", wholeNumber(1, MAX_LISTED)).default(20))
    .addOption(formatOption())
    .examples({ "status --server http://rig1:8080": "What a fleet is doing" })
    .action((id: string | undefined, options: LedgerOptions & FormatOptions & { limit: number }) =>
      withLedger(options, async (service): Promise<void> => {
        await printSearches(
          options.format,
          id ? [await service.searches.get(id)] : await service.searches.list({ limit: options.limit }),
        );
      }),
    );
}
