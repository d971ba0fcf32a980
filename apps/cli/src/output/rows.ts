/** Rows as a table, CSV or JSON, a batch at a time: memory does not grow with their number. */

import type { Pages } from "@mfleet/client";
import type { CycleRun } from "@mfleet/engine";
import { LineSplitter } from "@mfleet/gimps/line-splitter";
import { CSV_PATTERN, cycleText, type RowPattern, widthsOf } from "./cycle-text.ts";
import { write } from "./stdout.ts";
import { clearProgress, escapeControls, printable } from "./terminal.ts";

export const FORMATS = ["table", "csv", "json"] as const;
export type Format = (typeof FORMATS)[number];

/** In JSON a bigint becomes a decimal string; the other types stay what they are. */
export type Cell = string | number | bigint | boolean | null;
export type Cells = readonly Cell[];

/**
 * Rows; or whole newline-ended CSV lines of numbers and plain words, which as CSV are written untouched; or divisors and
 * their cycles, which are the fastest in every format.
 */
export type Batch = readonly Cells[] | string | CycleRun;

interface RowWriter {
  /** The next rows, after the header if none came before. */
  rows(rows: readonly Cells[]): string;
  /** How it would print these, after at least one row. */
  patternFor(run: CycleRun): RowPattern;
  readonly end: string;
}

const PLAIN = /^[\w.]*$/;
const NUMERIC = /^-?[\d.,]+(e[+-]\d+)?%?$/;

function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return cell === null ? "" : `${cell}`;
  if (PLAIN.test(cell)) return cell;
  // A spreadsheet would run such a name as a formula.
  const inert = /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  // CSV has no way to escape a control character, and it may well be printed to a terminal.
  const text = inert.replace(/[^\t\r\n]+/g, printable);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvWriter(columns: readonly string[]): RowWriter {
  let header = `${columns.map(csvCell).join(",")}\n`;
  return {
    end: "",
    patternFor: () => CSV_PATTERN,
    rows(rows) {
      let text = header;
      header = "";
      for (const row of rows) {
        let line = csvCell(row[0] ?? null);
        for (let index = 1; index < row.length; index++) line += `,${csvCell(row[index] ?? null)}`;
        text += `${line}\n`;
      }
      return text;
    },
  };
}

function jsonWriter(columns: readonly string[]): RowWriter {
  const keys = columns.map((column, index) => `${index === 0 ? "{" : ","}${JSON.stringify(column)}:`);
  let opening = "[";
  let separator = "\n";
  return {
    end: "\n]\n",
    patternFor: () => ({ before: `,\n${keys[0]}"`, between: `"${keys[1]}"`, after: '"}' }),
    rows(rows) {
      let text = opening;
      opening = "";
      for (const row of rows) {
        text += separator;
        separator = ",\n";
        row.forEach((cell, index) => {
          text += keys[index] + (typeof cell === "bigint" ? `"${cell}"` : escapeControls(JSON.stringify(cell)));
        });
        text += "}";
      }
      return text;
    },
  };
}

/** Columns are as wide as the widest cell so far. Those that begin with numbers are set to the right. */
function tableWriter(columns: readonly string[]): RowWriter {
  const widths = columns.map((column) => column.length);
  let toRight: boolean[] | undefined;
  const line = (cells: readonly string[]): string => {
    const padded = cells.map((cell, index) => cell[toRight?.[index] ? "padStart" : "padEnd"](widths[index] ?? 0));
    return `${padded.join("  ").trimEnd()}\n`;
  };
  return {
    end: "",
    patternFor(run) {
      for (const [index, width] of widthsOf(run).entries()) widths[index] = Math.max(widths[index] ?? 0, width);
      return { before: "", between: "  ", after: "\n", widths };
    },
    rows(rows) {
      const texts = rows.map((row) =>
        row.map((cell) => (typeof cell === "string" ? printable(cell) : `${cell ?? ""}`)),
      );
      for (const cells of texts) {
        cells.forEach((cell, index) => {
          widths[index] = Math.max(widths[index] ?? 0, cell.length);
        });
      }
      if (!toRight) {
        toRight = columns.map((_, index) => texts.some((cells) => NUMERIC.test(cells[index] ?? "")));
        texts.unshift([...columns]);
      }
      return texts.map(line).join("");
    },
  };
}

export const tableLines = (columns: readonly string[], rows: readonly Cells[]): string[] =>
  tableWriter(columns).rows(rows).trimEnd().split("\n");

const WRITERS = { table: tableWriter, csv: csvWriter, json: jsonWriter };

export const splitLines = (text: string): Cells[] => new LineSplitter().split(text).map((line) => line.split(","));

/** The first row goes the slow way, which prints the header. */
async function printCycles(writer: RowWriter, run: CycleRun): Promise<void> {
  const pattern = writer.patternFor(run);
  await write(writer.rows([[run.first, run.cycles[0] ?? null]]));
  await write(cycleText({ first: run.first + 2n, cycles: run.cycles.subarray(1) }, pattern));
}

/** Prints the header and every batch. A source that fails before its first row leaves standard output empty. */
export async function printRows(
  format: Format,
  columns: readonly string[],
  batches: Iterable<Batch> | AsyncIterable<Batch>,
): Promise<void> {
  const writer = WRITERS[format](columns);
  try {
    for await (const batch of batches) {
      if (typeof batch !== "string" && "cycles" in batch) await printCycles(writer, batch);
      else if (batch.length === 0) continue;
      else if (typeof batch !== "string") await write(writer.rows(batch));
      else if (format !== "csv") await write(writer.rows(splitLines(batch)));
      else await write(writer.rows([])).then(() => write(batch));
    }
    await write(writer.rows([]) + writer.end);
  } finally {
    clearProgress();
  }
}

/** For a table as a coordinator gives it. */
export function printPages(format: Format, columns: readonly string[], pages: Pages): Promise<void> {
  async function* batches(): AsyncGenerator<Batch> {
    for await (const { rows } of pages) yield rows;
  }
  return printRows(format, columns, batches());
}

/** A row for each item. Each of `columns` is a heading, with the item's field or a function that gives the cell. */
export function printItems<Item>(
  format: Format,
  items: readonly Item[],
  columns: Readonly<Record<string, keyof Item | ((item: Item) => Cell)>>,
): Promise<void> {
  const rowOf = (item: Item): Cells =>
    Object.values(columns).map((field) => (typeof field === "function" ? field(item) : (item[field] as Cell)));
  return printRows(format, Object.keys(columns), [items.map(rowOf)]);
}
