import { EXPONENT_BITS, FACTOR_BITS, InputError, isPrime, lastKBelow, parseExponent } from "@mfleet/math";
import { TYPICAL_CARDS } from "@mfleet/runtime/registry";
import { Option } from "commander";
import { Command } from "../command.ts";
import { parsedOption, wholeNumber } from "../options/common.ts";
import { write } from "../output/stdout.ts";

interface KernelOptions {
  readonly target: string;
  readonly exponent: bigint;
  readonly bits: number;
}

function parseOddPrime(text: string): bigint {
  const p = parseExponent(text);
  if (p < 3n || p >> BigInt(EXPONENT_BITS) > 0n || !isPrime(p)) {
    throw new InputError(`${text} is not an odd prime below 2^${EXPONENT_BITS}`);
  }
  return p;
}

export function kernelCommand(): Command {
  return new Command("kernel")
    .description("Print the source with which a GPU would test candidates; it needs no device")
    .addOption(
      new Option("--target <target>", "a maker of cards, or a language for any card")
        .choices([...TYPICAL_CARDS.keys()])
        .makeOptionMandatory(),
    )
    .addOption(parsedOption("--exponent <p>", "a prime", parseOddPrime).makeOptionMandatory())
    .addOption(
      parsedOption("--bits <bits>", "for q just below 2^bits", wholeNumber(1, FACTOR_BITS)).makeOptionMandatory(),
    )
    .examples({ "kernel --target nvidia --exponent 66362159 --bits 76": "What an NVIDIA card compiles for 76 bits" })
    .action(async ({ target, exponent, bits }: KernelOptions): Promise<void> => {
      if (lastKBelow(exponent, bits) < 1n)
        throw new InputError(`--bits: M${exponent} has no candidate below 2^${bits}`);
      const { printKernel } = await import("@mfleet/engine");
      await write(printKernel(target, exponent, bits));
    });
}
