import { InputError, isPrime, MAX_LARGE_EXPONENT, MAX_PROOF_POWER } from "@mfleet/math";
import { Command } from "../command.ts";
import { withEngine } from "../engine.ts";
import { type DeviceOptions, type FormatOptions, parsedOption, wholeNumber } from "../options/common.ts";
import type { Exponents } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { printRows } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";
import { requireLedger } from "../service.ts";
import { addExponents, type ListOptions, loneExponent, readExponents } from "./search/exponent-list.ts";
import { proofOption } from "./search/proofs.ts";
import { addResultLineOptions, type ReportOptions, runAndReport } from "./search/reports.ts";

type SquaringsOptions = FormatOptions & DeviceOptions & { readonly squarings: number };

interface PrpOptions extends Omit<SearchOptions, "format">, Omit<ReportOptions, "format">, ListOptions {
  readonly format: FormatOptions["format"] | "gimps";
  readonly cofactor?: boolean;
  readonly power?: number;
  readonly squarings?: number;
}

/** Loads no coordinator, and records nothing. */
async function printSquarings(p: bigint, options: SquaringsOptions): Promise<void> {
  if (p > MAX_LARGE_EXPONENT) throw new InputError(`exponent ${p} is too large: tests stop at ${MAX_LARGE_EXPONENT}`);
  if (!isPrime(p)) throw new InputError(`exponent ${p} is not prime`);
  const { squareThree } = await import("@mfleet/engine");
  const { res64, faults } = await withEngine({ ...options, forSteps: true }, (engine) =>
    squareThree(engine, Number(p), options.squarings),
  );
  if (faults > 0) notice(`Warning: the device computed wrongly, and the work was done again. Faults: ${faults}`);
  await printRows(options.format, ["exponent", "squarings", "res64"], [[[p, options.squarings, res64]]]);
}

async function prp(given: readonly Exponents[], options: PrpOptions, command: Command): Promise<void> {
  const { cofactor, power, squarings, format } = options;
  if (squarings) {
    // MFLEET_SERVER may be meant for other commands.
    if (format === "gimps" || command.getOptionValueSource("server") === "cli")
      throw new InputError(
        "--squarings runs on this machine and gives no result line, so takes no --server or --format gimps",
      );
    return printSquarings(loneExponent(given, "--squarings"), { ...options, format, squarings });
  }
  if (cofactor) requireLedger(options, "--cofactor needs a ledger that holds the known factors");
  const { exponents, complete } = await readExponents(given, options);
  await runAndReport(
    { kind: "prp", exponents, cofactor, power },
    { ...options, forSteps: true },
    { handsInEarly: true, complete },
  );
}

export function prpCommand(): Command {
  const squarings = parsedOption(
    "--squarings <count>",
    "only square 3 so many times, and print the low 64 bits; nothing is recorded",
    wholeNumber(1, MAX_LARGE_EXPONENT),
  );
  const power = parsedOption(
    `--power <1-${MAX_PROOF_POWER}>`,
    "of the proofs; by default the cheapest that fits the disk",
    wholeNumber(1, MAX_PROOF_POWER),
  );
  const command = addExponents(new Command("prp"), MAX_LARGE_EXPONENT)
    .description("Test whether 2^p - 1 is prime, with a proof that is verified")
    .addOption(proofOption())
    .option("--cofactor", "test what the ledger's factors leave of each number")
    .addOption(power)
    .addOption(squarings.conflicts(["file", "proof", "cofactor", "power", "data", "detach", "dryRun", "results"]));
  return addResultLineOptions(addSearchOptions(command))
    .examples({
      "prp 9929..9973": "Each is prime or composite, with the residue that GIMPS compares",
      "prp 1257787 --proof proof --results results.json.txt": "With its proof file and its result line",
      "prp --file open.csv --data runs": "The exponents of a file, such as range --open prints",
      "prp 1063 --cofactor --data runs": "Whether the known factors leave a probable prime",
      "prp 138000013 --dry-run": "The time and the disk that it would take",
      "prp 110503 --squarings 5000": "A residue to compare with another program's",
    })
    .action(prp);
}
