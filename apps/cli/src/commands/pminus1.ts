import type { Service } from "@mfleet/client";
import { MAX_PMINUS1_EXPONENT, parseInteger } from "@mfleet/math";
import type { SearchSpec } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { parsedOption } from "../options/common.ts";
import type { Exponents } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { addExponents, type ListOptions, readExponents } from "./search/exponent-list.ts";
import { addResultLineOptions, type ReportOptions, runAndReport } from "./search/reports.ts";

type Pminus1Options = Omit<SearchOptions, "format"> &
  ReportOptions &
  ListOptions & { readonly b1?: bigint; readonly b2?: bigint };

async function outlook(service: Service, spec: SearchSpec): Promise<string | undefined> {
  const { pminus1 } = await service.searches.estimate(spec);
  return pminus1 && (await import("@mfleet/protocol")).noticeOfPminus1(pminus1);
}

async function pminus1(given: readonly Exponents[], options: Pminus1Options): Promise<void> {
  const { b1, b2 } = options;
  const { exponents, complete } = await readExponents(given, options);
  await runAndReport(
    { kind: "pminus1", exponents, b1, b2 },
    { ...options, forSteps: true },
    { handsInEarly: true, outlook, complete },
  );
}

export function pminus1Command(): Command {
  const command = addExponents(new Command("pminus1"), MAX_PMINUS1_EXPONENT)
    .description("Find the factors 2kp + 1 whose k has only small primes, by Pollard's P-1")
    .addOption(
      parsedOption("--b1 <n>", "stage 1's bound; by default the one that saves the most testing", parseInteger),
    )
    .addOption(parsedOption("--b2 <n>", "stage 2's, likewise; at or below --b1 there is no stage 2", parseInteger));
  return addResultLineOptions(addSearchOptions(command))
    .examples({
      "pminus1 200513 --b1 10000 --b2 50000": "A factor of 78 bits",
      "pminus1 200513 --b1 20000 --data runs": "After a smaller B1 in that ledger, it carries on from there",
      "pminus1 138000013 --data runs --dry-run": "The best bounds at the ledger's depth, their chance, and the time",
    })
    .action(pminus1);
}
