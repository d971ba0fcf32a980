/**
 * A receipt says which worker did a unit, so that the unit can be taken back. It is *uncleared* until its worker has
 * passed a later check, and is kept after that until the worker's counts have shown it sound. Then it is archived.
 */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import { max, min, type Range } from "@mfleet/math";
import { mergeRanges, type Region } from "@mfleet/searches";
import { check, insertChecked, selectChecked } from "../storage/checksums.ts";
import { keysOf, regionsFromText, regionsText } from "../storage/columns.ts";
import type { Sql, Value } from "../storage/sql.ts";
import { archivedWithin, archiveReceipts } from "./receipt-archive.ts";
import type { Totals } from "./search-store.ts";

/** What a receipt keeps of its unit's result. */
export interface Evidence {
  /** How many fewer factors it found than were expected, or 0. */
  readonly missingFactors: number;
  /** With this unit, its worker's count of factors was short enough to call for an audit. */
  readonly isShort: boolean;
}

export interface Receipt extends Totals, Evidence {
  readonly id: number;
  readonly worker: number;
  readonly search: number;
  readonly position: number;
  readonly regions: readonly Region[];
}

/** One that schema 2 archived has no evidence. */
type ReceiptRow = Pick<Receipt, "id" | "worker" | "search" | "position" | "cost" | "expectedFactors"> &
  Record<"regions" | "work" | "credit", string> & {
    checksum: number;
    missingFactors?: number;
    isShort?: number;
  };

const receiptOf = (row: ReceiptRow): Receipt => ({
  ...row,
  regions: regionsFromText(row.regions),
  work: BigInt(row.work),
  credit: BigInt(row.credit),
  missingFactors: row.missingFactors ?? 0,
  isShort: row.isShort === 1,
});

const UNCLEARED = "receipts INDEXED BY receiptsUncleared WHERE uncleared";
const AWAITED = "receipts INDEXED BY receiptsUnclearedInOrder WHERE uncleared AND search = ?";

export class ReceiptStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  add(worker: number, receipt: Omit<Receipt, "id" | "worker">, needsCheck: boolean): void {
    const { search, position, regions, cost, work, credit, expectedFactors, missingFactors, isShort } = receipt;
    const [first, last] = keysOf({
      from: regions.map(({ from }) => from).reduce(min),
      to: regions.map(({ to }) => to).reduce(max),
    });
    insertChecked(this.#sql, "receipts", {
      ...{ worker, search, position, first, last, regions: regionsText(regions), uncleared: Number(needsCheck) },
      ...{ cost, work: String(work), credit: String(credit), expectedFactors },
      ...{ missingFactors, isShort: Number(isShort) },
    });
    this.countContribution(search, worker);
  }

  countContribution(search: number, worker: number): void {
    this.#sql.run(
      "INSERT INTO contributions VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET units = units + 1",
      search,
      worker,
    );
  }

  /** Up to and including `lastReceipt`. */
  clear(worker: number, lastReceipt: number): void {
    this.#sql.run("UPDATE receipts SET uncleared = 0 WHERE uncleared AND worker = ? AND id <= ?", worker, lastReceipt);
  }

  /** The worker has proved sound over a run of units. A fault may have begun within it, so this archives the run before. */
  markSound(worker: number): void {
    const older =
      "receipts WHERE worker = ?1 AND id <= (SELECT lastSoundReceipt FROM workers WHERE id = ?1) AND NOT uncleared";
    archiveReceipts(this.#sql, worker, this.#sql.all(`SELECT * FROM ${older}`, worker));
    this.#sql.run(`DELETE FROM ${older}`, worker);
    this.#sql.run(
      "UPDATE workers SET lastSoundReceipt = (SELECT coalesce(max(id), 0) FROM receipts WHERE worker = ?1) WHERE id = ?1",
      worker,
    );
  }

  /** Among some accounts, or all. */
  workersUncleared(among?: readonly number[]): Set<number> {
    const accounts = among ? "(SELECT value AS id FROM json_each(?))" : "workers";
    const query = `SELECT json_group_array(id) AS ids FROM ${accounts} AS account
      WHERE EXISTS (SELECT 1 FROM ${UNCLEARED} AND worker = account.id)`;
    const values = among ? [JSON.stringify(among)] : [];
    return new Set(this.#sql.json<number[]>(query, ...values));
  }

  searchesAwaiting(worker: number): number[] {
    const query = `SELECT DISTINCT search FROM ${UNCLEARED} AND worker = ?`;
    return this.#sql.all<{ search: number }>(query, worker).map(({ search }) => search);
  }

  /** Newest first. */
  unclearedOf(worker: number): Receipt[] {
    return this.#select(`SELECT * FROM ${UNCLEARED} AND worker = ? ORDER BY id DESC`, worker);
  }

  workersAwaitedBy(search: number): number[] {
    return this.#sql
      .all<{ worker: number }>(`SELECT DISTINCT worker FROM ${AWAITED}`, search)
      .map(({ worker }) => worker);
  }

  /** The exponents of a search's uncleared units. Most units have just one, which the index gives. */
  exponentsAwaitedBy(search: number): { singles: Set<bigint>; others: Range[] } {
    const query = `SELECT json_group_array(DISTINCT last) AS keys FROM ${AWAITED} AND first = last`;
    const keys = this.#sql.json<string[]>(query, search);
    const regions = this.#select(`SELECT * FROM ${AWAITED} AND first < last`, search).flatMap(({ regions }) => regions);
    const singles = [...keys.map(BigInt), ...regions.flatMap(({ from, to }) => (from === to ? from : []))];
    return { singles: new Set(singles), others: mergeRanges(regions.filter(({ from, to }) => from < to)) };
  }

  /** The regions of a search's uncleared units that meet some exponents, and perhaps others. */
  unclearedWithin(search: number, exponents: Range): Region[] {
    const query = `SELECT * FROM receipts INDEXED BY receiptsUnclearedInOrder
      WHERE uncleared AND search = ? AND last >= ? AND first <= ?`;
    return this.#select(query, search, ...keysOf(exponents)).flatMap(({ regions }) => regions);
  }

  /** A search's receipts that meet some exponents, and perhaps others: cleared or not, and archived or not. */
  everWithin(search: number, exponents: Range): Receipt[] {
    const query = `SELECT * FROM receipts WHERE worker IN (SELECT worker FROM contributions WHERE search = ?1)
      AND search = ?1 AND last >= ?2 AND first <= ?3`;
    const archived = archivedWithin(this.#sql, search, exponents) as unknown as ReceiptRow[];
    for (const row of archived) check(this.#sql, "receipts", row);
    return [...this.#select(query, search, ...keysOf(exponents)), ...archived.map(receiptOf)];
  }

  /** What `take` would take of all a worker's, by search. */
  totalsOf(worker: number): { search: number; units: number; credit: number }[] {
    const query =
      "SELECT search, count(*) AS units, total(credit) AS credit FROM receipts WHERE worker = ? GROUP BY search";
    return this.#sql.all(query, worker);
  }

  /** Removes and gives a worker's receipts, with its share in their searches. */
  take(worker: number, which: "all" | "uncleared"): Receipt[] {
    const chosen = `receipts WHERE worker = ? ${which === "all" ? "" : "AND uncleared"}`;
    const receipts = this.#select(`SELECT * FROM ${chosen}`, worker);
    this.#sql.run(`DELETE FROM ${chosen}`, worker);
    for (const { search } of receipts) {
      this.#sql.run("UPDATE contributions SET units = units - 1 WHERE search = ? AND worker = ?", search, worker);
    }
    const ghzDays = ghzDaysOfCredit(receipts.reduce((sum, { credit }) => sum + credit, 0n));
    this.#sql.run("UPDATE workers SET ghzDays = max(0, ghzDays - ?) WHERE id = ?", ghzDays, worker);
    return receipts;
  }

  #select(query: string, ...values: Value[]): Receipt[] {
    return selectChecked<ReceiptRow>(this.#sql, "receipts", query, ...values).map(receiptOf);
  }
}
