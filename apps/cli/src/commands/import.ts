import type { KnownFactorFormat } from "@mfleet/gimps";
import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { chooseForm, type FormOptions, formOption } from "../options/form.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { printRows } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";
import { requireLedger, withService } from "../service.ts";
import { type AssumeOptions, assumeOption, knownFormatOption, openImport } from "./search/gimps-files.ts";

interface ImportOptions extends LedgerOptions, FormatOptions, FormOptions, AssumeOptions {
  readonly knownFormat?: KnownFactorFormat;
}

async function importFile(path: string, options: ImportOptions): Promise<void> {
  requireLedger(options);
  const { taken, added, source, rejectedCount } = await withService(
    options,
    await openImport(path, chooseForm(options), options),
  );
  await printRows(options.format, ["verified", "added", "false"], [[[taken.factor, added, rejectedCount]]]);
  if (taken.depth + taken.assumed + taken.pminus1 + taken.test > 0) {
    notice(`Taken as reported: depths ${taken.depth}, runs of P-1 ${taken.pminus1}, primality tests ${taken.test}`);
    if (taken.assumed > 0) notice(`Assumed to be searched: the lower levels of ${taken.assumed} of its lines`);
    if (source) notice(`This is source ${source}. To take it back: mfleet sources withdraw ${source}`);
  }
  if (rejectedCount > 0) throw new InputError("the lines named above were left out; the rest are imported");
}

export function importCommand(): Command {
  return addLedgerOptions(new Command("import"))
    .description("Add what others did to a ledger: factors, depths, P-1 and primality tests")
    .argument("<file>", "results.json.txt, results.txt, lowM lines or a table; - is standard input")
    .addOption(knownFormatOption())
    .addOption(assumeOption())
    .addOption(formOption())
    .addOption(formatOption())
    .examples({
      "import results.json.txt --data runs": "Results of any GIMPS program",
      "import known_factors.txt --known-format p,k --data runs": "Two bare columns, from mersenne.ca",
    })
    .action(importFile);
}
