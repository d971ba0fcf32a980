/** Work that is not finished: pending regions and open units. */
import type { Range } from "@mfleet/math";
import { HELD_BACK, mergeRanges, type Region } from "@mfleet/searches";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import {
  columnsOf,
  keysOf,
  keyText,
  type RegionColumns,
  regionOf,
  regionsFromText,
  regionsText,
} from "../storage/columns.ts";
import type { Sql, Value } from "../storage/sql.ts";
import type { Plan } from "./search-store.ts";

/** Where a piece of work stands in its search, and how it has fared. */
export interface WorkState {
  readonly position: number;
  readonly strikes: number;
  /** The workers on which it threw an error. */
  readonly failedOn: readonly number[];
}

export const freshAt = (position: number): WorkState => ({ position, strikes: 0, failedOn: [] });

export interface PendingRegion extends WorkState {
  readonly id: number;
  readonly search: number;
  readonly region: Region;
  readonly cost: number;
}

/** The light columns of an open unit. */
export interface UnitHead {
  readonly id: string;
  readonly search: number;
  readonly session: string | null;
  readonly cost: number;
  readonly strikes: number;
  /** Set on the second run of a unit. */
  readonly firstWorker: number | null;
}

export interface OpenUnit extends UnitHead, WorkState {
  readonly regions: readonly Region[];
  /** JSON, in the kind's schemas. */
  readonly unit: string;
  readonly firstResult: string | null;
  readonly runTwice: boolean;
}

type PendingRow = RegionColumns & Omit<PendingRegion, "region" | "failedOn"> & { failedOn: string };
type UnitRow = Omit<OpenUnit, "regions" | "failedOn" | "runTwice"> & {
  regions: string;
  failedOn: string;
  runTwice: number;
};

const pendingOf = (row: PendingRow): PendingRegion => ({
  ...row,
  region: regionOf(row),
  failedOn: JSON.parse(row.failedOn),
});

const unitOf = (row: UnitRow): OpenUnit => ({
  ...row,
  regions: regionsFromText(row.regions),
  failedOn: JSON.parse(row.failedOn),
  runTwice: row.runTwice === 1,
});

const HEAD = "id, search, session, cost, strikes, firstWorker";
const OF_ONE = "pending INDEXED BY pendingOfOne WHERE first = last AND search = ?1";
const OF_MANY = "pending INDEXED BY pendingOfMany WHERE first < last AND search = ?1";

/**
 * Each search's count of open units, and the count and cost of their first runs. Every round and view asks, and ten
 * thousand workers hold too many to add up each time. The cost starts again from 0 with each first unit, so rounding does not pile up.
 */
const KEEP_UNIT_TOTALS = `
  CREATE TEMP TABLE unitTotals (search INTEGER PRIMARY KEY, units INTEGER, firstRuns INTEGER, cost REAL);
  INSERT INTO unitTotals
    SELECT search, count(*), sum(firstWorker IS NULL), total(cost * (firstWorker IS NULL)) FROM units GROUP BY search;
  CREATE TEMP TRIGGER unitOpened AFTER INSERT ON main.units BEGIN
    INSERT INTO unitTotals VALUES (NEW.search, 1, NEW.firstWorker IS NULL, NEW.cost * (NEW.firstWorker IS NULL))
    ON CONFLICT DO UPDATE SET units = units + 1, firstRuns = firstRuns + excluded.firstRuns, cost = cost + excluded.cost;
  END;
  CREATE TEMP TRIGGER unitClosed AFTER DELETE ON main.units BEGIN
    UPDATE unitTotals SET units = units - 1, firstRuns = firstRuns - (OLD.firstWorker IS NULL),
      cost = iif(OLD.firstWorker IS NOT NULL, cost, iif(firstRuns = 1, 0, max(0, cost - OLD.cost)))
    WHERE search = OLD.search;
  END`;

export class WorkStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
    sql.setUp(KEEP_UNIT_TOTALS);
  }

  /** `stateOf` is given each region's index. Gives the cost added. */
  addPending(
    { id, spec, kind, selection }: Plan,
    regions: readonly Region[],
    stateOf: (index: number) => WorkState,
  ): number {
    let total = 0;
    for (const [index, region] of regions.entries()) {
      const { cost } = kind.cutter.size(spec, region, selection);
      const { position, strikes, failedOn } = stateOf(index);
      const state = {
        position: kind.cutter.rank(region) ?? region.position ?? position,
        strikes,
        failedOn: JSON.stringify(failedOn),
      };
      insertChecked(this.#sql, "pending", { search: id, ...columnsOf(region), cost, ...state });
      total += cost;
    }
    if (total > 0) this.#sql.run("UPDATE searches SET pendingCost = pendingCost + ? WHERE id = ?", total, id);
    return total;
  }

  /** The first region on which no worker has failed, and that is not held back. */
  nextPending(search: number): PendingRegion | undefined {
    const query = `SELECT * FROM pending WHERE search = ? AND failedOn = '[]' AND position < ${HELD_BACK}
      ORDER BY position, first, depthFrom LIMIT 1`;
    return this.#pending(query, search)[0];
  }

  /** The first `count` that have one position. */
  pendingAt(search: number, position: number, count: number): PendingRegion[] {
    const query = "SELECT * FROM pending WHERE search = ? AND failedOn = '[]' AND position = ? ORDER BY first LIMIT ?";
    return this.#pending(query, search, position, count);
  }

  /** Those that meet `keys`. */
  pendingWithin(search: number, keys: Range): PendingRegion[] {
    const query = `SELECT * FROM ${OF_ONE} AND first BETWEEN ?2 AND ?3
      UNION ALL SELECT * FROM ${OF_MANY} AND last >= ?2 AND first <= ?3`;
    return this.#pending(query, search, ...keysOf(keys));
  }

  /** Some of the regions on which a worker has failed. */
  retries(search: number): PendingRegion[] {
    const query = "SELECT * FROM pending INDEXED BY pendingRetries WHERE search = ? AND failedOn <> '[]' LIMIT 32";
    return this.#pending(query, search);
  }

  pendingOfSearch(search: number): PendingRegion[] {
    return this.#pending("SELECT * FROM pending WHERE search = ?", search);
  }

  /** Only those that hold no other exponent. */
  pendingOfExponent(search: number, p: bigint): PendingRegion[] {
    return this.#pending(`SELECT * FROM ${OF_ONE} AND first = ?2`, search, keyText(p));
  }

  forgive(search: number): void {
    this.#sql.run(
      "UPDATE pending SET strikes = 0, failedOn = '[]' WHERE search = ? AND (strikes > 0 OR failedOn <> '[]')",
      search,
    );
  }

  removePending({ id, search, cost }: PendingRegion): void {
    this.#sql.run("DELETE FROM pending WHERE id = ?", id);
    this.#sql.run("UPDATE searches SET pendingCost = max(0, pendingCost - ?) WHERE id = ?", cost, search);
  }

  addUnit(unit: OpenUnit): void {
    const { id, search, session, position, cost, strikes, firstWorker, firstResult } = unit;
    insertChecked(this.#sql, "units", {
      ...{ id, search, session, position, cost, strikes, firstWorker, firstResult, unit: unit.unit },
      ...{
        failedOn: JSON.stringify(unit.failedOn),
        runTwice: Number(unit.runTwice),
        regions: regionsText(unit.regions),
      },
    });
  }

  unit(id: string): OpenUnit | undefined {
    const [row] = selectChecked<UnitRow>(this.#sql, "units", "SELECT * FROM units WHERE id = ?", id);
    return row && unitOf(row);
  }

  isOpen(id: string): boolean {
    return this.#sql.number("SELECT count(*) FROM units WHERE id = ?", id) > 0;
  }

  /** False if the unit was no longer open, which is what makes a result count only once. */
  closeUnit(id: string): boolean {
    return this.#sql.run("DELETE FROM units WHERE id = ?", id) > 0;
  }

  assignUnit(id: string, session: string): void {
    this.#sql.run("UPDATE units SET session = ? WHERE id = ?", session, id);
  }

  dropSecondRunsOf(firstWorker: number): void {
    this.#sql.run("DELETE FROM units WHERE firstWorker = ?", firstWorker);
  }

  /** `null` gives the second runs that await a worker. */
  unitsOfSession(session: string | null): UnitHead[] {
    return this.#sql.all(`SELECT ${HEAD} FROM units WHERE session IS ? ORDER BY rowid`, session);
  }

  /** For display, oldest first. As one text, since an overview asks for each of hundreds of workers. */
  outlinesOfSession(session: string): Pick<OpenUnit, "id" | "search" | "regions">[] {
    const query =
      "SELECT json_group_array(json_array(id, search, regions) ORDER BY rowid) FROM units WHERE session = ?";
    const rows = this.#sql.json<[string, number, string][]>(query, session);
    return rows.map(([id, search, regions]) => ({ id, search, regions: regionsFromText(regions) }));
  }

  /** Oldest first. A session that holds none is left out. */
  unitIdsOf(sessions: readonly string[]): Map<string, string[]> {
    // As one text, since libsql takes longer to hand over a row than to find it.
    const query = `SELECT json_group_array(json_array(session, id) ORDER BY rowid) AS units FROM units
      WHERE session IN (SELECT value FROM json_each(?))`;
    const ids = new Map<string, string[]>();
    for (const [session, id] of this.#sql.json<[string, string][]>(query, JSON.stringify(sessions))) {
      if (!ids.get(session)?.push(id)) ids.set(session, [id]);
    }
    return ids;
  }

  unitsOfSearch(search: number): UnitHead[] {
    return this.#sql.all(`SELECT ${HEAD} FROM units WHERE search = ?`, search);
  }

  countOfSearch(search: number): number {
    return this.#sql.number("SELECT units FROM unitTotals WHERE search = ?", search);
  }

  unitCount(): number {
    return this.#sql.number("SELECT total(units) FROM unitTotals");
  }

  unitCounts(): Map<string | null, number> {
    // As one text, since every round asks, and libsql takes longer to hand over a row than to find it.
    const query = `SELECT json_group_array(json_array(session, count)) AS counts
      FROM (SELECT session, count(*) AS count FROM units GROUP BY session)`;
    return new Map(this.#sql.json<[string | null, number][]>(query));
  }

  openRegions(search: number): Region[] {
    const query = "SELECT regions FROM units WHERE search = ? AND firstWorker IS NULL";
    return this.#sql.all<{ regions: string }>(query, search).flatMap(({ regions }) => regionsFromText(regions));
  }

  /** A sample of the work left: the costliest pending regions or, once none is pending, those of some open units. */
  costliestRegions(search: number, limit: number): Region[] {
    const pending = this.#pending("SELECT * FROM pending WHERE search = ? ORDER BY cost DESC LIMIT ?", search, limit);
    if (pending.length > 0) return pending.map(({ region }) => region);
    const query = "SELECT regions FROM units WHERE search = ? AND firstWorker IS NULL ORDER BY cost DESC LIMIT ?";
    const units = this.#sql.all<{ regions: string }>(query, search, limit);
    return units.flatMap(({ regions }) => regionsFromText(regions).slice(0, 1));
  }

  /** The first key of each of those regions, once. */
  openKeys(search: number): bigint[] {
    const query = `SELECT json_group_array(DISTINCT value ->> 'first') AS keys FROM units, json_each(regions)
      WHERE search = ? AND firstWorker IS NULL`;
    return this.#sql.json<string[]>(query, search).map(BigInt);
  }

  /** The keys within `keys` on which the search has work left, and perhaps others. */
  unfinished(search: number, keys: Range): Range[] {
    return mergeRanges(this.regionsLeft(search, keys));
  }

  /** The pending and open regions that meet `keys`, and perhaps others. */
  regionsLeft(search: number, keys: Range): Region[] {
    return [...this.pendingWithin(search, keys).map(({ region }) => region), ...this.openRegions(search)];
  }

  /** The key after a pending range that holds `key`, or else `key` itself. */
  skipPending(search: number, key: bigint): bigint {
    const query = `SELECT * FROM ${OF_MANY} AND last >= ?2 AND first <= ?2 ORDER BY last LIMIT 1`;
    const [pending] = this.#pending(query, search, keyText(key));
    return pending ? pending.region.to + 1n : key;
  }

  removeAllOf(search: number): void {
    for (const table of ["pending", "units"]) this.#sql.run(`DELETE FROM ${table} WHERE search = ?`, search);
  }

  #pending(query: string, ...values: Value[]): PendingRegion[] {
    return selectChecked<PendingRow>(this.#sql, "pending", query, ...values).map(pendingOf);
  }
}
