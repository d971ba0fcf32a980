import { FACTOR_BITS } from "@mfleet/math";
import { Command } from "../command.ts";
import { parsedOption, wholeNumber } from "../options/common.ts";
import { chooseForm, type Exponents, type FormOptions, formOption } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { addExponents, type ListOptions, readExponents } from "./search/exponent-list.ts";
import { addReportOptions, type ReportOptions, runAndReport } from "./search/reports.ts";
import { tellOfSkippedWork } from "./search/word-taken.ts";

type DeepenOptions = Omit<SearchOptions, "format"> &
  ReportOptions &
  FormOptions &
  ListOptions & { readonly toBits?: number };

async function deepen(given: readonly Exponents[], options: DeepenOptions): Promise<void> {
  const { toBits } = options;
  const form = chooseForm(options, given);
  const { exponents, complete } = await readExponents(given, options, form);
  await runAndReport({ kind: "deepen", form: form.name, exponents, toBits }, options, {
    complete,
    prepare: tellOfSkippedWork,
  });
}

export function deepenCommand(): Command {
  const command = addExponents(new Command("deepen"))
    .description("Take every open exponent of a range or a list to its target depth, the cheapest work first")
    .addOption(formOption())
    .addOption(parsedOption("--to-bits <bits>", "the depth to reach; by default GIMPS's", wholeNumber(2, FACTOR_BITS)));
  return addReportOptions(addSearchOptions(command))
    .examples({
      "deepen 138e6..138.01e6 --to-bits 55 --data runs": "Only what the ledger lacks below 2^55",
      "deepen --file open.csv --to-bits 60 --data runs": "Only the exponents of a file",
      "deepen 138e6..139e6 --server http://rig1:8080 --detach": "To GIMPS's depth, on a fleet",
    })
    .action(deepen);
}
