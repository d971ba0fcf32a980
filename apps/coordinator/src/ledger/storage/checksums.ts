/**
 * A row that states a fact carries the CRC-32 of the columns that state it, and is checked whenever it is read.
 * The sum runs over the table's name and those columns as text, joined by "|", and then over the row's `bytes`.
 */
import { crc32 } from "node:zlib";
import { type Sql, storable, type Value } from "./sql.ts";

const REGION = ["first", "last", "depthUnit", "depthFrom", "depthTo"] as const;

/** Whatever updates one of these columns in place writes a new sum with it. */
const CHECKED_COLUMNS = {
  blocks: ["shelf", "form", "owner", "first"],
  arrivals: ["id", "search", "foundAt", "total"],
  latestFactors: ["form", "exponent", "factor", "search", "foundAt"],
  coverage: ["form", "search", ...REGION, "finishedAt"],
  pending: ["search", ...REGION],
  units: ["id", "search", "regions", "unit"],
  receipts: ["worker", "search", "regions"],
  keyArchive: ["key", "total"],
  finishTimes: ["search", "first", "last", "finishedAt"],
  specs: ["search", "json"],
  tickets: ["search", "exponent", "fromBits", "toBits", "aid", "line"],
  workLists: ["digest", "json"],
  selections: ["digest", "json"],
  searchSelections: ["search", "selection"],
  chains: ["search", "exponent", "json"],
  conclusions: ["search", "exponent", "json"],
} as const;
export type CheckedTable = keyof typeof CHECKED_COLUMNS;

export function checksumOf(table: CheckedTable, row: object): number {
  const columns = row as Record<string, Value> & { bytes?: Uint8Array };
  const sum = crc32(`${table}|${CHECKED_COLUMNS[table].map((name) => storable(columns[name] ?? null)).join("|")}`);
  return columns.bytes ? crc32(columns.bytes, sum) : sum;
}

export function check<Row extends { readonly checksum: number }>(sql: Sql, table: CheckedTable, row: Row): void {
  if (row.checksum !== checksumOf(table, row)) throw sql.markDamaged(`a row of ${table} fails its checksum`);
}

/** Gives the new row's id. */
export function insertChecked(sql: Sql, table: CheckedTable, row: Record<string, Value>): number {
  const names = Object.keys(row);
  const query = `INSERT INTO ${table} (${names.join()}, checksum) VALUES (${"?, ".repeat(names.length)}?)`;
  return sql.insert(query, ...Object.values(row), checksumOf(table, row));
}

/** For a query that gives whole rows of one table. */
export function selectChecked<Row extends object>(
  sql: Sql,
  table: CheckedTable,
  query: string,
  ...values: Value[]
): Row[] {
  const rows = sql.all<Row & { checksum: number }>(query, ...values);
  for (const row of rows) check(sql, table, row);
  return rows;
}
