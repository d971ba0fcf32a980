import { checkOperand, checkPositive, parseInteger } from "@mfleet/math";
import type { Command } from "../command.ts";
import { parsedOption } from "../options/common.ts";
import { type ListOptions, listCommand, runList } from "./number-list.ts";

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
        async rowsOf(engine, exponents) {
          const powers = exponents.map((exponent) => ({ exponent, modulus: options.modulus }));
          const residues = await (await import("@mfleet/engine")).powersOfTwo(engine, powers);
          return residues.map((residue, index) => [exponents[index] ?? null, residue]);
        },
      }),
    );
}
