import { MAX_LARGE_EXPONENT, MERSENNE } from "@mfleet/math";
import { Option } from "commander";
import { Command } from "../command.ts";
import type { Exponents } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { write } from "../output/stdout.ts";
import { withLedger, withService } from "../service.ts";
import { addExponents, type ListOptions, loneExponent, readExponents } from "./search/exponent-list.ts";
import { runSearch } from "./search/run-search.ts";
import { tellOfSkippedWork } from "./search/word-taken.ts";

type PerfectOptions = SearchOptions & ListOptions & { decimal?: boolean };

async function printDecimal(p: bigint, options: SearchOptions): Promise<void> {
  const view = await (options.data ? withLedger : withService)(options, (service) =>
    service.exponents.get(p, MERSENNE),
  );
  const { perfectDecimal } = await import("@mfleet/coordinator");
  await write(await perfectDecimal(view));
}

async function perfect(given: readonly Exponents[], options: PerfectOptions): Promise<void> {
  if (options.decimal) return printDecimal(loneExponent(given, "--decimal"), options);
  const { exponents, complete } = await readExponents(given, options);
  await runSearch({ kind: "perfect", exponents }, options, { complete, prepare: tellOfSkippedWork });
}

export function perfectCommand(): Command {
  const command = addExponents(new Command("perfect"), MAX_LARGE_EXPONENT)
    .description("Hunt for even perfect numbers 2^(p-1) * (2^p - 1), by trial factoring, P-1 and proved tests")
    .addOption(
      new Option(
        "--decimal",
        "search nothing, and print the perfect number of P, if M(P) is prime in the ledger or known to be",
      ).conflicts(["file", "dryRun", "detach"]),
    );
  return addSearchOptions(command)
    .examples({
      "perfect 2..2300": "The first 17, each with its exponent and its number of digits",
      "perfect 2..50000 --data runs": "A long search; the same command resumes it",
      "perfect 140e6..140.001e6 --dry-run": "Each stage's cost, and the chance of a prime",
      "perfect 1257787 --decimal": "All 757,263 digits of the 34th",
    })
    .action(perfect);
}
