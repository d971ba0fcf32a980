import type { Service } from "@mfleet/client";
import { parseExponent, parseInteger, parseRange, type Range } from "@mfleet/math";
import type { SearchSpec } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { named, parsedOption } from "../options/common.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { addResultLineOptions, type ReportOptions, runAndReport } from "./search/reports.ts";

type Pminus1Options = Omit<SearchOptions, "format"> & ReportOptions & { readonly b1?: bigint; readonly b2?: bigint };

async function outlook(service: Service, spec: SearchSpec): Promise<string | undefined> {
  const { pminus1 } = await service.searches.estimate(spec);
  return pminus1 && (await import("@mfleet/protocol")).noticeOfPminus1(pminus1);
}

function pminus1(exponents: Range, options: Pminus1Options): Promise<void> {
  const { b1, b2 } = options;
  return runAndReport(
    { kind: "pminus1", exponents, b1, b2 },
    { ...options, forSteps: true },
    { handsInEarly: true, outlook },
  );
}

export function pminus1Command(): Command {
  const parseExponents = named("exponents", (text) => parseRange(text, parseExponent));
  const command = new Command("pminus1")
    .description("Find the factors 2kp + 1 whose k has only small primes, by Pollard's P-1")
    .argument("<exponents>", "a prime P, or P..P for the primes in a range", parseExponents)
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
