/** The chains that are under way: one row for each search and exponent. Their cost counts as their search's pending cost. */
import type { Range } from "@mfleet/math";
import type { Chain } from "@mfleet/searches";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import type { Sql, Value } from "../storage/sql.ts";

export interface ChainRecord extends Chain {
  readonly search: number;
  /** Times that a check failed in its steps. */
  readonly faults: number;
}

/** What follows from a chain's state, and is kept beside it for queries. */
export interface ChainFacts {
  /** Its next step is the coordinator's. */
  readonly isOwn: boolean;
  readonly cost: number;
  /** The disk that it will yet take. */
  readonly reservedBytes: number;
}

interface ChainRow {
  readonly search: number;
  readonly exponent: number;
  readonly faults: number;
  readonly json: string;
}

export class ChainStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  get(search: number, p: number): ChainRecord | undefined {
    return this.#select("search = ? AND exponent = ?", search, p)[0];
  }

  /** By exponent. */
  ofSearch(search: number, limit = -1): ChainRecord[] {
    return this.#select("search = ? ORDER BY exponent LIMIT ?", search, limit);
  }

  ofExponent(p: number): ChainRecord[] {
    return this.#select("exponent = ?", p);
  }

  /** In order, and each once. These two read no states, of which a large test's has 80 kB. */
  exponentsWithin({ from, to }: Range): number[] {
    const query = `SELECT json_group_array(exponent) FROM
      (SELECT DISTINCT exponent FROM chains WHERE exponent BETWEEN ? AND ? ORDER BY exponent)`;
    return this.#sql.json(query, Number(from), Number(to));
  }

  exponentsOf(search: number): number[] {
    return this.#sql.json("SELECT json_group_array(exponent) FROM chains WHERE search = ?", search);
  }

  all(): ChainRecord[] {
    return this.#select("true");
  }

  /** The exponents of those whose next step is the coordinator's. */
  ownOf(search: number, limit: number): number[] {
    const query = `SELECT json_group_array(exponent) FROM
      (SELECT exponent FROM chains INDEXED BY chainsOwn WHERE isOwn AND search = ? ORDER BY exponent LIMIT ?)`;
    return this.#sql.json(query, search, limit);
  }

  countOf(search: number): number {
    return this.#sql.number("SELECT count(*) FROM chains WHERE search = ?", search);
  }

  reservedBytes(): number {
    return this.#sql.number("SELECT total(reservedBytes) FROM chains");
  }

  put({ search, p, faults, state, inHand }: ChainRecord, { isOwn, cost, reservedBytes }: ChainFacts): void {
    this.remove(search, p);
    const json = JSON.stringify({ state, inHand });
    insertChecked(this.#sql, "chains", {
      search,
      exponent: p,
      isOwn: Number(isOwn),
      cost,
      reservedBytes,
      faults,
      json,
    });
    this.#sql.run("UPDATE searches SET pendingCost = pendingCost + ? WHERE id = ?", cost, search);
  }

  remove(search: number, p: number): void {
    const cost = this.#sql.number("SELECT cost FROM chains WHERE search = ? AND exponent = ?", search, p);
    if (this.#sql.run("DELETE FROM chains WHERE search = ? AND exponent = ?", search, p) === 0) return;
    this.#sql.run("UPDATE searches SET pendingCost = max(0, pendingCost - ?) WHERE id = ?", cost, search);
  }

  #select(where: string, ...values: Value[]): ChainRecord[] {
    return selectChecked<ChainRow>(this.#sql, "chains", `SELECT * FROM chains WHERE ${where}`, ...values).map(
      ({ search, exponent, faults, json }) => ({ search, p: exponent, faults, ...JSON.parse(json) }),
    );
  }
}
