import { InputError, MAX_LARGE_EXPONENT, parseExponentRange } from "@mfleet/math";
import type { RangeView } from "@mfleet/protocol";
import { Option } from "commander";
import { Command } from "../command.ts";
import { formatOption } from "../options/common.ts";
import { chooseForm, type Exponents, exponentsWith, type FormOptions, formOption } from "../options/form.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { rounded } from "../output/figures.ts";
import { chanceOf, printStages, timeOf } from "../output/hunt.ts";
import { type Cells, type Format, printPages, printRows } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";
import { withLedger } from "../service.ts";
import {
  addHandOffOptions,
  checkHandOffOptions,
  type HandOffOptions,
  isWorkFormat,
  printHandOff,
} from "./search/hand-off.ts";

function rowsOf({ depths, counts }: RangeView): Cells[] {
  const settled = (["factored", "composite", "prime"] as const).filter((state) => counts[state] > 0);
  return [
    ...depths.map(({ bits, exponents }) => ["open", bits, exponents]),
    ...settled.map((state) => [state, null, counts[state]]),
  ];
}

async function printFunnel(format: Format, { funnel, counts }: RangeView): Promise<void> {
  if (!funnel) throw new InputError(`--funnel is for Mersenne numbers, with exponents up to ${MAX_LARGE_EXPONENT}`);
  await printStages(format, funnel);
  if (counts.open > 0) notice(`The hunt has roughly ${timeOf(funnel)} left. ${chanceOf(funnel)}`);
}

function range(
  given: Exponents,
  options: LedgerOptions & FormOptions & HandOffOptions & { open?: boolean; factors?: boolean; funnel?: boolean },
): Promise<void> {
  const { format, nextBits } = options;
  const [exponents, form] = [given.range, chooseForm(options, [given])];
  checkHandOffOptions(options);
  const table = (["factors", "funnel"] as const).find((name) => options[name]);
  if (table && isWorkFormat(format))
    throw new InputError(`--format ${format} is for open exponents: print --${table} as a table, csv or json`);
  return withLedger(options, async (service): Promise<void> => {
    if (isWorkFormat(format)) return printHandOff(service, exponents, { format, nextBits, form: form.name });
    if (options.factors)
      return printPages(format, ["exponent", "factor"], service.exponents.factorPages(exponents, form));
    if (options.open) return printPages(format, ["exponent", "bits"], service.exponents.openPages(exponents, form));
    const view = await service.exponents.range(exponents, undefined, form);
    if (options.funnel) return printFunnel(format, view);
    await printRows(format, ["state", "bits", "exponents"], [rowsOf(view)]);
    if (format !== "table" || view.counts.open === 0) return;
    const reported = view.depths.reduce(
      (sum, { bits, exponents, searchedHere }) => sum + (bits && exponents - searchedHere),
      0,
    );
    notice(
      `${view.counts.open} open, ${reported} of them at a depth that rests on reports. ` +
        `${view.shortOfTarget} short of GIMPS's target, by ${rounded(view.ghzDaysLeft)} GHz-days.`,
    );
  });
}

export function rangeCommand(): Command {
  const command = new Command("range")
    .description("Count a range's exponents by state and depth, list its factors, or hand off the open ones")
    .argument("<exponents>", "P..P for the primes in a range", exponentsWith(parseExponentRange))
    .addOption(formOption())
    .option("--open", "list each open exponent and its depth")
    .addOption(new Option("--factors", "list every factor that the ledger holds, found or imported").conflicts("open"))
    .addOption(
      new Option("--funnel", "show what each stage of the hunt has removed, and what waits for it").conflicts([
        "open",
        "factors",
      ]),
    )
    .addOption(formatOption());
  return addHandOffOptions(addLedgerOptions(command))
    .examples({
      "range 138e6..139e6 --data runs": "What is open, and how deep",
      "range 138e6..139e6 --data runs --funnel": "How far the hunt has got, stage by stage",
      "range 138e6..139e6 --data runs --factors --format csv": "Every factor that is known",
      "range 138e6..139e6 --data runs --format prp": "The open exponents as primality tests",
    })
    .action(range);
}
