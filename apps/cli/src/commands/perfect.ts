import { InputError, MAX_LARGE_EXPONENT, MERSENNE, parseExponent, parseRange, type Range } from "@mfleet/math";
import { Option } from "commander";
import { Command } from "../command.ts";
import { named } from "../options/common.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { write } from "../output/stdout.ts";
import { withLedger, withService } from "../service.ts";
import { runSearch } from "./search/run-search.ts";
import { tellOfSkippedWork } from "./search/word-taken.ts";

type PerfectOptions = SearchOptions & { decimal?: boolean };

async function printDecimal({ from: p, to }: Range, options: SearchOptions): Promise<void> {
  if (p !== to) throw new InputError("--decimal takes one exponent, and not a range");
  const view = await (options.data ? withLedger : withService)(options, (service) =>
    service.exponents.get(p, MERSENNE),
  );
  const { perfectDecimal } = await import("@mfleet/coordinator");
  await write(await perfectDecimal(view));
}

export function perfectCommand(): Command {
  const parseExponents = named("exponents", (text) => parseRange(text, parseExponent));
  const command = new Command("perfect")
    .description("Hunt for even perfect numbers 2^(p-1) * (2^p - 1), by trial factoring, P-1 and proved tests")
    .argument("<exponents>", `a prime P, or P..P for the primes in a range, to ${MAX_LARGE_EXPONENT}`, parseExponents)
    .addOption(
      new Option(
        "--decimal",
        "search nothing, and print the perfect number of P, if M(P) is prime in the ledger or known to be",
      ).conflicts(["dryRun", "detach"]),
    );
  return addSearchOptions(command)
    .examples({
      "perfect 2..2300": "The first 17, each with its exponent and its number of digits",
      "perfect 2..50000 --data runs": "A long search; the same command resumes it",
      "perfect 140e6..140.001e6 --dry-run": "Each stage's cost, and the chance of a prime",
      "perfect 1257787 --decimal": "All 757,263 digits of the 34th",
    })
    .action((exponents: Range, options: PerfectOptions) =>
      options.decimal
        ? printDecimal(exponents, options)
        : runSearch({ kind: "perfect", exponents }, options, { prepare: tellOfSkippedWork }),
    );
}
