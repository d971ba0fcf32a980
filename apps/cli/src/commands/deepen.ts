import type { Service } from "@mfleet/client";
import { FACTOR_BITS, parseExponentRange } from "@mfleet/math";
import type { SearchSpec } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { parsedOption, wholeNumber } from "../options/common.ts";
import { chooseForm, type Exponents, exponentsWith, type FormOptions, formOption } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { notice } from "../output/terminal.ts";
import { addReportOptions, type ReportOptions, runAndReport } from "./search/reports.ts";

type DeepenOptions = Omit<SearchOptions, "format"> & ReportOptions & FormOptions & { readonly toBits?: number };

/** Says how much of the work it will skip on the word of each source. */
async function tellOfSkippedWork(service: Service, spec: SearchSpec): Promise<void> {
  if ((await service.sources.list()).every(({ exponents }) => exponents === 0)) return;
  const [{ noticesOfWord }, { onWord }] = await Promise.all([
    import("@mfleet/protocol"),
    service.searches.estimate(spec),
  ]);
  for (const line of noticesOfWord(onWord)) notice(line);
}

export function deepenCommand(): Command {
  const command = new Command("deepen")
    .description("Take every open exponent of a range to its target depth, the cheapest work first")
    .argument("<exponents>", "a prime P, or P..P for the primes in a range", exponentsWith(parseExponentRange))
    .addOption(formOption())
    .addOption(parsedOption("--to-bits <bits>", "the depth to reach; by default GIMPS's", wholeNumber(2, FACTOR_BITS)));
  return addReportOptions(addSearchOptions(command))
    .examples({
      "deepen 138e6..138.01e6 --to-bits 55 --data runs": "Only what the ledger lacks below 2^55",
      "deepen 138e6..139e6 --server http://rig1:8080 --detach": "To GIMPS's depth, on a fleet",
    })
    .action((exponents: Exponents, options: DeepenOptions) =>
      runAndReport(
        {
          kind: "deepen",
          form: chooseForm(options, [exponents]).name,
          exponents: exponents.range,
          toBits: options.toBits,
        },
        options,
        { prepare: tellOfSkippedWork },
      ),
    );
}
