/** `isprime`, `pow2mod`, `factorize` and `order`, which answer for each number of a list. */
import type { Factorization } from "@mfleet/engine";
import {
  checkOdd,
  checkOperand,
  checkPositive,
  DEFAULT_TRIAL_BOUND,
  MAX_TRIAL_BOUND,
  parseInteger,
} from "@mfleet/math";
import type { Command } from "../command.ts";
import { parsedOption, wholeNumber } from "../options/common.ts";
import { notice } from "../output/terminal.ts";
import { effortOption, type ListOptions, listCommand, runList } from "./number-list.ts";

const operations = (): Promise<typeof import("@mfleet/engine")> => import("@mfleet/engine");

export function isprimeCommand(): Command {
  return listCommand("isprime", "numbers", "below 2^128")
    .description("Test numbers for primality: exact below 2^64, Baillie-PSW above")
    .examples({
      "isprime 2047 2^61-1": "Two numbers",
      "isprime --file numbers.txt --format csv": "A file with a number on each line",
    })
    .action((words: string[], options: ListOptions) =>
      runList(words, options, {
        columns: ["n", "prime"],
        check: checkOperand,
        async answer(engine, numbers) {
          const verdicts = await (await operations()).testPrimality(engine, numbers);
          return verdicts.map((isPrime) => [isPrime]);
        },
      }),
    );
}

export function pow2modCommand(): Command {
  const modulus = parsedOption("--modulus <m>", "from 1 to 2^128 - 1", (text) => checkPositive(parseInteger(text)));
  return listCommand("pow2mod", "exponents", "below 2^128")
    .description("Compute 2^e mod m for each exponent e")
    .addOption(modulus.makeOptionMandatory())
    .examples({ "pow2mod --modulus 193707721 67": "The residue is 1, so this divides 2^67 - 1" })
    .action((words: string[], options: ListOptions & { modulus: bigint }) =>
      runList(words, options, {
        columns: ["exponent", "residue"],
        check: checkOperand,
        async answer(engine, exponents) {
          const powers = exponents.map((exponent) => ({ exponent, modulus: options.modulus }));
          const residues = await (await operations()).powersOfTwo(engine, powers);
          return residues.map((residue) => [residue]);
        },
      }),
    );
}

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
        async answer(engine, numbers) {
          const factored = await (await operations()).factorize(engine, numbers, options);
          return factored.map((each) => [productOf(each), each.cofactor, each.complete]);
        },
      }),
    );
}

async function order(words: string[], options: ListOptions & { effort: number }): Promise<void> {
  let unresolved = 0;
  await runList(words, options, {
    columns: ["n", "order"],
    check: checkOdd,
    async answer(engine, numbers) {
      const orders = await (await operations()).findOrders(engine, numbers, options);
      unresolved += orders.filter((each) => each === undefined).length;
      return orders.map((each) => [each ?? "unresolved"]);
    },
  });
  if (unresolved > 0) notice(`${unresolved} unresolved at --effort ${options.effort}; a larger one may settle more`);
}

export function orderCommand(): Command {
  return listCommand("order", "numbers", "odd and below 2^128")
    .description("Find the order of 2 modulo each number: the least e with 2^e = 1")
    .addOption(effortOption())
    .examples({
      "order 2047 193707721": "Orders 11 and 67, so these divide 2^11 - 1 and 2^67 - 1",
      "order --file hard.txt --effort 2^30": "Work longer before a row says unresolved",
    })
    .action(order);
}
