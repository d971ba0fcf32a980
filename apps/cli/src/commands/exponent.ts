import { InputError, parseExponentRange, type Range } from "@mfleet/math";
import type { ExponentView } from "@mfleet/protocol";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { chooseForm, type Exponents, exponentsWith, type FormOptions, formOption } from "../options/form.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { percent } from "../output/figures.ts";
import { type Cells, printRows } from "../output/rows.ts";
import { withLedger } from "../service.ts";

function parseOne(text: string): Range {
  const range = parseExponentRange(text);
  if (range.from < range.to) throw new InputError(`give one exponent, or use mfleet range ${text}`);
  return range;
}

const span = ({ from, to }: { from: string | number; to: string | number }): string => `${from}..${to}`;

function rowOfStatement({ source, name, type, bits }: ExponentView["statements"][number]): Cells {
  const by = `source ${source} (${name})`;
  if (bits) return [`${type} bits`, span(bits), by];
  return type === "pminus1" ? ["pminus1", "run", by] : ["test", type, by];
}

/** A fact a row, with who says so. */
function rowsOf(view: ExponentView): Cells[] {
  const { pminus1 } = view;
  return [
    ["state", view.state, null],
    ["bits", view.bits, view.bitsSource],
    ["target bits", view.targetBits, "GIMPS"],
    ...view.factors.map(({ factor, searchId }) => [
      "factor",
      factor,
      searchId ? `search ${searchId}` : "verified here",
    ]),
    ...(view.cofactor
      ? [
          ["cofactor", view.cofactor, null],
          ["fully factored", view.isFullyFactored ? "yes" : "no", null],
        ]
      : []),
    ...view.searched.map((k) => ["searched k", span(k), "here"]),
    ...view.gaps.map((k) => ["gap in k", span(k), null]),
    ...view.tests.filter(({ source }) => source === "here").map(({ outcome }) => ["test", outcome, "here"]),
    ...view.provedTests.map(({ factors, result, res64, searchId }) => [
      factors.length > 0 ? "proof of a cofactor" : "proof",
      `${result} res64=${res64}`,
      `search ${searchId}`,
    ]),
    ...view.unfinished.map(({ stage, share, searchId, searchState }) => [
      "unfinished",
      `${stage} ${percent(share)}`,
      `search ${searchId} (${searchState})`,
    ]),
    ...(pminus1 ? [["pminus1 bounds", `B1=${pminus1.b1} B2=${pminus1.b2}`, pminus1.source]] : []),
    ...view.statements.map(rowOfStatement),
  ];
}

async function exponent(given: Exponents, options: LedgerOptions & FormOptions & FormatOptions): Promise<void> {
  const form = chooseForm(options, [given]);
  const view = await withLedger(options, (service) => service.exponents.get(given.range.from, form));
  await printRows(options.format, ["fact", "value", "by"], [rowsOf(view)]);
}

export function exponentCommand(): Command {
  const command = new Command("exponent")
    .description("Show all that is known of one exponent, and who says so")
    .argument("<exponent>", "a prime P", exponentsWith(parseOne))
    .addOption(formOption())
    .addOption(formatOption());
  return addLedgerOptions(command)
    .examples({ "exponent 138000001 --data runs": "Its state, depth, factors, gaps and tests" })
    .action(exponent);
}
