/** `sources` and `sources withdraw`. */
import type { SourceView } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { type Cells, type Format, printRows } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";
import { withLedger } from "../service.ts";

type SourceOptions = LedgerOptions & FormatOptions;

function printSources(format: Format, sources: readonly SourceView[]): Promise<void> {
  const rows = sources.map(
    ({ id, kind, name, exponents, factors, createdAt }): Cells => [id, kind, name, exponents, factors, createdAt],
  );
  return printRows(format, ["id", "kind", "name", "exponents", "factors", "created"], [rows]);
}

async function withdraw(id: string, options: SourceOptions): Promise<void> {
  const { reopened, ...source } = await withLedger(options, (service) => service.sources.withdraw(id));
  await printSources(options.format, [source]);
  notice(`Source ${source.id} is no longer believed. Its verified factors stay.`);
  if (reopened.length === 0) return;
  const next = options.server ? "" : " The same deepen command does that work.";
  notice(`Reopened what was skipped on its word, in search ${reopened.join(", ")}.${next}`);
}

export function sourcesCommand(): Command {
  const sources = addLedgerOptions(new Command("sources"))
    .description("List the imports, work files and feeds that a ledger believes, or withdraw one")
    .addOption(formatOption())
    .examples({
      "sources --data runs": "On whose word its depths and tests rest",
      "sources withdraw 3 --data runs": "Take back an import of the wrong file",
    })
    .action((options: SourceOptions) =>
      withLedger(options, async (service) => printSources(options.format, await service.sources.list())),
    );
  sources
    .command("withdraw")
    .description("Stop believing a source; its verified factors stay. It takes the options of mfleet sources.")
    .argument("<id>", "as mfleet sources shows it")
    .action((id: string) => withdraw(id, sources.opts()));
  return sources;
}
