import { ResultPage, type RowPage } from "@mfleet/protocol";
import { z } from "zod";
import { allPages } from "../views/pages.ts";
import { sendDownload } from "./download.ts";
import { ById, pageQuery, type Routes, refusals } from "./route-parts.ts";

const LISTS = [
  { path: "results", list: "rows", summary: "The rows that the command prints" },
  { path: "survivors", list: "survivors", summary: "Exponents that it searched fully without finding a factor" },
  { path: "skipped", list: "skipped", summary: "Exponents that were skipped in whole or in part, and why" },
] as const;

/** For a route that gives rows in pages, or all of them as CSV. */
export const listing = {
  querystring: z.strictObject({
    format: z.enum(["json", "csv"]).default("json").describe("JSON comes in pages, and CSV whole"),
    ...pageQuery(1000, 10_000),
  }),
  response: { 200: ResultPage, ...refusals },
};

const SurvivorQuery = listing.querystring.extend({
  withState: z.stringbool().optional().describe("Add each one's `state` by all that the ledger knows"),
});

export function named({ columns, rows, next }: RowPage): ResultPage {
  const nameCells = (row: string[]): Record<string, string> =>
    Object.fromEntries(row.map((cell, index) => [columns[index], cell]));
  return { columns, rows: rows.map(nameCells), next };
}

/** Every cell is decimal digits or a few fixed words, so none needs quoting and none can be a spreadsheet's formula. */
export async function* csvOf(pages: AsyncIterable<RowPage>): AsyncGenerator<string> {
  let isFirst = true;
  for await (const { columns, rows } of pages) {
    yield (isFirst ? [columns, ...rows] : rows).map((row) => `${row.join(",")}\n`).join("");
    isFirst = false;
  }
}

export const resultRoutes: Routes = async (app, { coordinator }) => {
  for (const { path, list, summary } of LISTS) {
    const querystring = (list === "survivors" ? SurvivorQuery : listing.querystring) as typeof SurvivorQuery;
    const schema = { ...listing, querystring, tags: ["results"], params: ById, summary };
    app.get(`/searches/:id/${path}`, { schema }, async ({ params, query }, reply) => {
      const { format, ...page } = query;
      if (format === "json") return named(await coordinator.searches[list](params.id, page));
      const { id } = coordinator.searches.get(params.id);
      const pages = allPages((next) => coordinator.searches[list](id, { ...page, ...next }));
      return sendDownload(reply, `search-${id}-${path}.csv`, csvOf(pages));
    });
  }
};
