import { ResultPage, type RowPage } from "@mfleet/protocol";
import { z } from "zod";
import { sendDownload } from "./download.ts";
import { ById, pageQuery, type Routes, refusals } from "./route-parts.ts";

const LISTS = [
  { path: "results", list: "rows", summary: "The rows that the command prints" },
  { path: "survivors", list: "survivors", summary: "Exponents that were fully searched and gave no factor" },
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
    const schema = { ...listing, tags: ["results"], params: ById, summary };
    app.get(`/searches/:id/${path}`, { schema }, async ({ params, query }, reply) => {
      const { format, ...page } = query;
      if (format === "json") return named(await coordinator.searches[list](params.id, page));
      const { id } = coordinator.searches.get(params.id);
      return sendDownload(reply, `search-${id}-${path}.csv`, csvOf(coordinator.searches.pages(id, list)));
    });
  }
};
