import type { Sql, Value } from "../storage/sql.ts";

const PAGE_ROWS = 10_000;

/** A table in pages, in the order of its key, so that a ledger of any size migrates in flat memory. */
export function* pagesOf<Page extends object>(sql: Sql, table: string, key: readonly string[]): Generator<Page[]> {
  const query = `SELECT * FROM ${table} WHERE (${key}) > (${key.map(() => "?")}) ORDER BY ${key} LIMIT ${PAGE_ROWS}`;
  for (let after: Value[] = key.map(() => -1); ; ) {
    const page = sql.all<Page & Record<string, Value>>(query, ...after);
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = key.map((column) => last[column] ?? null);
  }
}
