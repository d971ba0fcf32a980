import type { Pages, Service } from "@mfleet/client";
import { perfectNumber } from "@mfleet/math";
import type { SearchView } from "@mfleet/protocol";
import { type Cells, type Format, printPages, printRows, splitLines } from "../../output/rows.ts";

/** The first eleven fit a line of 100 characters. */
const MAX_PERFECT_DIGITS = 65;

async function* withPerfectNumbers(pages: Pages): AsyncGenerator<Cells[]> {
  const numberOf = (p: bigint, digits: number): string =>
    digits <= MAX_PERFECT_DIGITS ? `${perfectNumber(p)}` : `2^${p - 1n} * (2^${p} - 1)`;
  for await (const page of pages) {
    const rows = typeof page.rows === "string" ? splitLines(page.rows) : page.rows;
    yield rows.map((row) => [...row, numberOf(BigInt(`${row[0]}`), Number(row[1]))]);
  }
}

/** A search's rows. A table is for people, so it also has each perfect number itself. */
export function printResults(service: Service, { id, kind, columns }: SearchView, format: Format): Promise<void> {
  const pages = service.searches.pages(id, "rows");
  if (kind !== "perfect" || format !== "table") return printPages(format, columns, pages);
  return printRows(format, [...columns, "number"], withPerfectNumbers(pages));
}
