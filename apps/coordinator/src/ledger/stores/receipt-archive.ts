/**
 * Receipts that were dropped as sound, packed. Witnesses show that a card was sound, not that its owner was honest, so
 * a missed factor, or whoever revokes a key, may want back more than a quarantine takes.
 *
 * The rows of `keyArchive` belong to a key, with the worker 0, or to the account of a worker without one, with the key 0.
 */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Range } from "@mfleet/math";
import { check, insertChecked } from "../storage/checksums.ts";
import { keysOf } from "../storage/columns.ts";
import type { Sql, Value } from "../storage/sql.ts";

/** For each key or account: a week of one card at 3 s a unit. It bounds the ledger's growth, and the time that a restore takes. */
export const ARCHIVED_UNITS = 200_000;
/** A smaller row takes the next receipts too, since every start visits every row. */
const FULL_BYTES = 16_384;
const OF_HOLDER = "keyArchive WHERE key = ?1 AND worker = ?2";

type Row = Record<string, Value>;
interface Parcel {
  readonly total: number;
  readonly bytes: Uint8Array;
}

function holderOf(sql: Sql, worker: number): [key: number, worker: number] {
  const key = sql.number("SELECT key FROM workers WHERE id = ?", worker);
  return key ? [key, 0] : [0, worker];
}

function parcelsOf(sql: Sql, rows: string, ...values: Value[]): Parcel[] {
  type Stored = { total: number; bytes: ArrayBuffer; checksum: number };
  return sql.all<Stored>(`SELECT * FROM ${rows}`, ...values).map((row) => {
    const parcel = { ...row, bytes: new Uint8Array(row.bytes) };
    check(sql, "keyArchive", parcel);
    return parcel;
  });
}

/** By column, as like values side by side pack to half the size. */
const pack = (rows: readonly Row[]): Uint8Array =>
  deflateRawSync(JSON.stringify(Object.keys(rows[0] ?? {}).map((name) => [name, rows.map((row) => row[name])])));

function unpack({ bytes }: Parcel): Row[] {
  const columns: [string, Value[]][] = JSON.parse(inflateRawSync(bytes).toString());
  return (columns[0]?.[1] ?? []).map((_, index) =>
    Object.fromEntries(columns.map(([name, values]) => [name, values[index] ?? null])),
  );
}

/** Call it with the rows of `receipts` that are about to be deleted as sound. */
export function archiveReceipts(sql: Sql, account: number, added: readonly Row[]): void {
  if (added.length === 0) return;
  const [key, worker] = holderOf(sql, account);
  const total = sql.number(`SELECT max(total) FROM ${OF_HOLDER}`, key, worker) + added.length;
  // A row of schema 2 has no range of exponents, and its receipts have other columns.
  const unfilled = `${OF_HOLDER} AND total = ?3 AND first IS NOT NULL AND length(bytes) < ${FULL_BYTES}`;
  const rows = [...parcelsOf(sql, unfilled, key, worker, total - added.length).flatMap(unpack), ...added];
  sql.run(`DELETE FROM ${unfilled}`, key, worker, total - added.length);
  const ends = rows.flatMap(({ first, last }) => [String(first), String(last)]).sort();
  const [first = null, last = null] = rows.every((row) => row.first) ? [ends[0], ends.at(-1)] : [];
  insertChecked(sql, "keyArchive", { key, worker, total, first, last, bytes: pack(rows) });
  sql.run(`DELETE FROM ${OF_HOLDER} AND total <= ?3`, key, worker, total - ARCHIVED_UNITS);
}

/** The archived rows of `receipts` of a search that meet some exponents, and perhaps others of it. */
export function archivedWithin(sql: Sql, search: number, exponents: Range): Row[] {
  const meeting = `keyArchive WHERE (first IS NULL OR (last >= ?2 AND first <= ?3)) AND (key, worker) IN
    (SELECT coalesce(key, 0), iif(key IS NULL, id, 0) FROM contributions JOIN workers ON id = worker WHERE search = ?1)`;
  return parcelsOf(sql, meeting, search, ...keysOf(exponents)).flatMap((parcel) =>
    unpack(parcel).filter((row) => row.search === search),
  );
}

/** Puts back those of an account, or of its key, for a quarantine in the same transaction to take. */
export function restoreReceipts(sql: Sql, account: number): void {
  const holder = holderOf(sql, account);
  for (const parcel of parcelsOf(sql, OF_HOLDER, ...holder)) {
    for (const row of unpack(parcel)) {
      const names = Object.keys(row);
      sql.run(`INSERT INTO receipts (${names}) VALUES (${names.map(() => "?")})`, ...Object.values(row));
    }
  }
  sql.run(`DELETE FROM ${OF_HOLDER}`, ...holder);
}
