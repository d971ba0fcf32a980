import { InputError, isPrime, MAX_LARGE_EXPONENT, parseExponent, parseRange, type Range } from "@mfleet/math";
import { Command } from "../command.ts";
import { withEngine } from "../engine.ts";
import {
  addComputeOptions,
  type DeviceOptions,
  type FormatOptions,
  named,
  parsedOption,
  wholeNumber,
} from "../options/common.ts";
import { printRows } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";

type SquaringsOptions = FormatOptions & DeviceOptions & { readonly squarings: number };

/** Loads no coordinator, and records nothing. */
async function printSquarings({ from: p, to }: Range, options: SquaringsOptions): Promise<void> {
  if (p !== to) throw new InputError("--squarings takes one exponent, and not a range");
  if (p > MAX_LARGE_EXPONENT) throw new InputError(`exponent ${p} is too large: tests stop at ${MAX_LARGE_EXPONENT}`);
  if (!isPrime(p)) throw new InputError(`exponent ${p} is not prime`);
  const { squareThree } = await import("@mfleet/engine");
  const { res64, faults } = await withEngine({ ...options, forSteps: true }, (engine) =>
    squareThree(engine, Number(p), options.squarings),
  );
  if (faults > 0) notice(`Warning: the device computed wrongly, and the work was done again. Faults: ${faults}`);
  await printRows(options.format, ["exponent", "squarings", "res64"], [[[p, options.squarings, res64]]]);
}

export function prpCommand(): Command {
  const parseExponents = named("exponents", (text) => parseRange(text, parseExponent));
  const squarings = parsedOption(
    "--squarings <count>",
    "only square 3 so many times, and print the low 64 bits; nothing is recorded",
    wholeNumber(1, MAX_LARGE_EXPONENT),
  );
  const command = new Command("prp")
    .description("Square 3 modulo 2^p - 1, as a PRP test does")
    .argument("<exponents>", `a prime P, to ${MAX_LARGE_EXPONENT}`, parseExponents)
    .addOption(squarings.makeOptionMandatory());
  return addComputeOptions(command)
    .examples({ "prp 110503 --squarings 5000": "A residue to compare with another program's" })
    .action(printSquarings);
}
