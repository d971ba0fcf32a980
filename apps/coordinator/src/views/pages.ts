/** Rows and survivors, a page at a time. A cursor is the last row read, so pages stay right as rows arrive. */
import { setImmediate } from "node:timers/promises";
import { InputError, type Range } from "@mfleet/math";
import type { RowPage } from "@mfleet/protocol";
import type { Row } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { verdictOf } from "../ledger/statements.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { factorSearch, finishedChunksOf } from "./factor-search.ts";

export const MAX_PAGE_ROWS = 10_000;
const DEFAULT_PAGE_ROWS = 1000;

export interface PageQuery {
  readonly after?: string;
  readonly limit?: number;
}

export function readQuery({ after, limit = DEFAULT_PAGE_ROWS }: PageQuery): { last?: Row; limit: number } {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE_ROWS)
    throw new InputError(`limit must be from 1 to ${MAX_PAGE_ROWS}`);
  if (after === undefined) return { limit };
  const [, key, value = "0"] = /^(\d{1,20})(?:-(\d{1,39}))?$/.exec(after) ?? [];
  if (!key) throw new InputError("after must be the `next` of an earlier page");
  return { last: [BigInt(key), BigInt(value)], limit };
}

export function rowPage(ledger: Ledger, id: number, query: PageQuery): RowPage {
  const { last, limit } = readQuery(query);
  const columns = [...ledger.searches.plan(id).kind.labels.columns];
  const found = ledger.results.rowsAfter(id, last, limit + 1);
  const rows = found.slice(0, limit).map((row) => row.map(String));
  return { columns, rows, next: found.length > limit ? (rows.at(-1)?.join("-") ?? null) : null };
}

/** By a factor or a primality test. */
function settledIn({ form, factors, statements: said }: FormStores, exponents: Range): bigint[] {
  const tested = [...said.within(exponents)].filter(([p, statements]) => verdictOf(form, p, statements));
  return [...factors.within(exponents), ...tested].map(([p]) => p);
}

/**
 * A survivor is searched through the whole range without a factor. One that was skipped as settled is none.
 * Only the last page is short.
 */
export async function survivorPage(ledger: Ledger, id: number, query: PageQuery): Promise<RowPage> {
  const { last, limit } = readQuery(query);
  const search = factorSearch(ledger, id, "survivors");
  const page: RowPage = { columns: ["exponent"], rows: [], next: null };
  for await (const chunk of finishedChunksOf(ledger, search, last ? last[0] + 1n : 0n)) {
    if (chunk.primes.length === 0) continue;
    const out = new Set([...ledger.results.rows(id, chunk), ...ledger.results.stops(id, chunk)].map(([p]) => p));
    if (search.takesWord) for (const p of settledIn(ledger.ofSearchForm(id), chunk)) out.add(p);
    for (const p of chunk.primes) {
      if (out.has(p)) continue;
      if (page.rows.length === limit) return { ...page, next: page.rows.at(-1)?.[0] ?? null };
      page.rows.push([String(p)]);
    }
  }
  return page;
}

const ROWS_PER_TURN = 2000;

/** All pages, and at least one. */
export async function* allPages(read: (query: PageQuery) => RowPage | Promise<RowPage>): AsyncGenerator<RowPage> {
  for (let after: string | undefined; ; await setImmediate()) {
    const page = await read({ after, limit: ROWS_PER_TURN });
    yield page;
    if (page.next === null) return;
    after = page.next;
  }
}

/** A list whose views are costly, so that they are made only for the part that is wanted. */
export interface Listing<Item, View> {
  readonly items: readonly Item[];
  viewsOf(items: readonly Item[]): View[];
}
