/** Rows and survivors, a page at a time. A cursor is the last row read, so pages stay right as rows arrive. */
import { setImmediate } from "node:timers/promises";
import { InputError, type Range } from "@mfleet/math";
import type { RowPage } from "@mfleet/protocol";
import type { Row } from "@mfleet/searches";
import { statusesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { verdictOf } from "../ledger/statements.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { factorSearch, finishedChunksOf } from "./factor-search.ts";

const MAX_PAGE_ROWS = 10_000;
const DEFAULT_PAGE_ROWS = 1000;

export interface PageQuery {
  readonly after?: string;
  readonly limit?: number;
}

export interface SurvivorQuery extends PageQuery {
  /** Adds each one's state by all that the ledger knows. */
  readonly withState?: boolean;
}

function readQuery({ after, limit = DEFAULT_PAGE_ROWS }: PageQuery): { last?: Row; limit: number } {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE_ROWS)
    throw new InputError(`limit must be from 1 to ${MAX_PAGE_ROWS}`);
  if (after === undefined) return { limit };
  // An imported factor may be far longer than any that a search finds.
  const [, key, value = "0"] = /^(\d{1,20})(?:-(\d{1,400}))?$/.exec(after) ?? [];
  if (!key) throw new InputError("after must be the `next` of an earlier page");
  return { last: [BigInt(key), BigInt(value)], limit };
}

/** `rowsAfter` gives up to `count` rows in order, from the one after `last`. */
export function pageOfRows(
  columns: string[],
  query: PageQuery,
  rowsAfter: (last: Row | undefined, count: number) => Row[],
  cellsOf = (row: Row): string[] => row.map(String),
): RowPage {
  const { last, limit } = readQuery(query);
  const found = rowsAfter(last, limit + 1);
  const rows = found.slice(0, limit);
  return { columns, rows: rows.map(cellsOf), next: found.length > limit ? (rows.at(-1)?.join("-") ?? null) : null };
}

export function rowPage(ledger: Ledger, id: number, query: PageQuery): RowPage {
  const { kind, spec } = ledger.searches.plan(id);
  const rowsAfter = (last: Row | undefined, count: number): Row[] => ledger.results.rowsAfter(id, last, count);
  return pageOfRows([...kind.labels.columns], query, rowsAfter, (row) => kind.labels.cellsOf(spec, row));
}

/** By a factor or a primality test. */
function settledIn({ form, factors, statements: said }: FormStores, exponents: Range): bigint[] {
  const tested = [...said.within(exponents)].filter(([p, statements]) => verdictOf(form, p, statements));
  return [...factors.within(exponents), ...tested].map(([p]) => p);
}

/** A page of rows that begin with an exponent. `batchesFrom` gives them in order from an exponent on. Only the last page is short. */
export async function exponentPage(
  columns: string[],
  query: PageQuery,
  batchesFrom: (p: bigint) => AsyncIterable<Iterable<string[]>>,
): Promise<RowPage> {
  const { last, limit } = readQuery(query);
  const rows: string[][] = [];
  for await (const batch of batchesFrom(last ? last[0] + 1n : 0n)) {
    for (const row of batch) {
      if (rows.length === limit) return { columns, rows, next: rows.at(-1)?.[0] ?? null };
      rows.push(row);
    }
  }
  return { columns, rows, next: null };
}

/** A survivor is searched through the whole range without a factor. One that was skipped as settled is none. */
export function survivorPage(ledger: Ledger, id: number, query: SurvivorQuery): Promise<RowPage> {
  return exponentPage(query.withState ? ["exponent", "state"] : ["exponent"], query, async function* (from) {
    const search = factorSearch(ledger, id, "survivors");
    for await (const chunk of finishedChunksOf(ledger, search, from)) {
      const out = new Set([...ledger.results.rows(id, chunk), ...ledger.results.stops(id, chunk)].map(([p]) => p));
      if (search.takesWord) for (const p of settledIn(ledger.ofSearchForm(id), chunk)) out.add(p);
      const survivors = chunk.primes.filter((p) => !out.has(p));
      const states = query.withState ? statusesOf(ledger.ofSearchForm(id), survivors).map(({ state }) => state) : [];
      yield survivors.map((p, index) => [`${p}`, ...states.slice(index, index + 1)]);
    }
  });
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
