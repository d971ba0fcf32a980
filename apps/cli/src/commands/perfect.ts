import { MAX_PERFECT_EXPONENT, parseExponent, parseRange, type Range } from "@mfleet/math";
import { Command } from "../command.ts";
import { named } from "../options/common.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { runSearch } from "./search/run-search.ts";

export function perfectCommand(): Command {
  const parseExponents = named("exponents", (text) => parseRange(text, parseExponent));
  const command = new Command("perfect")
    .description("Find the even perfect numbers 2^(p-1) * (2^p - 1), by trial factoring and Lucas-Lehmer")
    .argument(
      "<exponents>",
      `a prime P, or P..P for the primes in a range, to ${MAX_PERFECT_EXPONENT}`,
      parseExponents,
    );
  return addSearchOptions(command)
    .examples({
      "perfect 2..2300": "The first 17, each with its exponent and its number of digits",
      "perfect 2..50000 --data runs": "A long search; the same command resumes it",
    })
    .action((exponents: Range, options: SearchOptions) => runSearch({ kind: "perfect", exponents }, options));
}
