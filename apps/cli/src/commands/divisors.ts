import { parseExponent, parseRange, type Range } from "@mfleet/math";
import { Command } from "../command.ts";
import { named, parsedOption } from "../options/common.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { runSearch } from "./search/run-search.ts";

export function divisorsCommand(): Command {
  const parseExponents = (text: string): Range => parseRange(text, parseExponent);
  const command = new Command("divisors")
    .description("Find the primes in a range that divide a Mersenne number, each with its exponent")
    .argument("<divisors>", "A..B, below 2^64", named("divisors", parseRange))
    .addOption(parsedOption("--exponents <p..p>", "keep only the factors of these exponents", parseExponents));
  return addSearchOptions(command)
    .examples({
      "divisors 3..1e6": "Every Mersenne factor up to a million",
      "divisors 276e6..3e8 --exponents 138e6..139e6": "Only those that rule out these exponents",
      "divisors 2^40..2^41 --server http://rig1:8080 --detach": "Leave it to a fleet",
    })
    .action((divisors: Range, options: SearchOptions & { exponents?: Range }) =>
      runSearch({ kind: "divisors", divisors, exponents: options.exponents }, options),
    );
}
