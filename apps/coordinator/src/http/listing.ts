/** Lists that may have 10,000 entries, and that a client may take whole or in pages. */
import { Readable } from "node:stream";
import { pacer } from "@mfleet/searches";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { Listing } from "../views/pages.ts";

/** Few enough that making their views holds the event loop for milliseconds. */
const SLICE_LENGTH = 50;

export const ListingQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).optional().describe("Without it, all that are left"),
  after: z
    .string()
    .regex(/^\d{1,9}$/, "must be the `next` of the page before")
    .optional()
    .describe("The `next` of the page before"),
});
type ListingQuery = z.output<typeof ListingQuery>;

/** Lets the event loop run between them, every few milliseconds. */
export async function* slicesOf<Item>(items: readonly Item[]): AsyncGenerator<Item[]> {
  const pace = pacer();
  for (let start = 0; start < items.length; start += SLICE_LENGTH) {
    await pace();
    yield items.slice(start, start + SLICE_LENGTH);
  }
}

/** Answers with `{ total, next, [field]: views }`, written as the views are made. A cursor is a place in the list. */
export function sendListing<Item>(
  reply: FastifyReply,
  field: string,
  { items, viewsOf }: Listing<Item, object>,
  { limit = items.length, after = "0" }: ListingQuery,
): never {
  const end = Number(after) + limit;
  const next = end < items.length ? String(end) : null;
  async function* json(): AsyncGenerator<string> {
    yield `{"total":${items.length},"next":${JSON.stringify(next)},"${field}":[`;
    let separator = "";
    for await (const slice of slicesOf(items.slice(Number(after), end))) {
      yield separator +
        viewsOf(slice)
          .map((view) => JSON.stringify(view))
          .join(",");
      separator = ",";
    }
    yield "]}";
  }
  return reply.type("application/json; charset=utf-8").send(Readable.from(json(), { objectMode: false })) as never;
}
