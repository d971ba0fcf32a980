import type { Factorization } from "@mfleet/engine";
import { checkPositive, DEFAULT_TRIAL_BOUND, MAX_TRIAL_BOUND } from "@mfleet/math";
import type { Command } from "../command.ts";
import { parsedOption, wholeNumber } from "../options/common.ts";
import { effortOption, type ListOptions, listCommand, runList } from "./number-list.ts";

const productOf = ({ factors }: Factorization): string =>
  factors.map(({ prime, power }) => (power === 1 ? `${prime}` : `${prime}^${power}`)).join("*") || "1";

export function factorizeCommand(): Command {
  const bound = parsedOption("--bound <b>", "divide by every prime up to this", wholeNumber(2, MAX_TRIAL_BOUND));
  return listCommand("factorize", "numbers", "from 1 to 2^128 - 1")
    .description("Factor numbers by trial division and Pollard's rho, as far as the effort reaches")
    .addOption(bound.default(DEFAULT_TRIAL_BOUND))
    .addOption(effortOption())
    .examples({
      "factorize 2^67-1 2^128-1": "Prime powers, the cofactor that they leave, and whether that is 1",
      "factorize 2^122-1 --bound 1e6 --effort 0": "Trial division alone",
    })
    .action((words: string[], options: ListOptions & { bound: number; effort: number }) =>
      runList(words, options, {
        columns: ["n", "factors", "cofactor", "complete"],
        check: checkPositive,
        async rowsOf(engine, numbers) {
          const factored = await (await import("@mfleet/engine")).factorize(engine, numbers, options);
          return factored.map((each, index) => [numbers[index] ?? null, productOf(each), each.cofactor, each.complete]);
        },
      }),
    );
}
