/**
 * The factors that all searches and imports share. Under its exponent, each is its k and the id of its arrival: the
 * batch that brought it, which says when and from which search. Arrivals are counted across all forms.
 */

import { compare, divisorOf, MERSENNE, type Range, type SweepCandidates } from "@mfleet/math";
import type { Row } from "@mfleet/searches";
import { groupByKey, Shelf, spanOf, tuplesOf } from "../storage/block-map.ts";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import type { Sql } from "../storage/sql.ts";
import type { PackedFactors } from "./packed-factors.ts";
import { eachRowOfSweep, rowsOfSweep } from "./result-store.ts";

export interface FactorRecord {
  /** `Form.id`. */
  readonly form: number;
  readonly exponent: string;
  readonly factor: string;
  /** Null for an import. */
  readonly search: number | null;
  readonly foundAt: number;
}

interface Arrival extends Pick<FactorRecord, "search" | "foundAt"> {
  readonly id: number;
  /** The factors that the ledger held once these were added. */
  readonly total: number;
}

/** The factors of one arrival, in the order of their exponents. A sweep's get their BigInts only if they are needed. */
export interface NewFactors {
  readonly exponents: Range;
  readonly count: number;
  rows(): readonly Row[];
}

const LATEST_KEPT = 100;
/** Its thousands of factors came all at once, and a row of its own costs as much as packing two hundred. */
const LATEST_OF_A_SWEEP = 25;

export class FactorStore {
  readonly shelf: Shelf;
  /** Hears of the factors that a search is the first to bring, in their transaction and by exponent. */
  onFound?: (search: number, factors: Iterable<Row>) => void;
  /** Hears of all new factors, imported ones too, in their transaction. */
  onNew?: (factors: NewFactors) => void;
  readonly #sql: Sql;
  readonly #form: number;

  constructor(sql: Sql, form = MERSENNE) {
    this.#form = form.id;
    this.#sql = sql;
    this.shelf = new Shelf(sql, "factors", 0, form);
  }

  /** Gives the number that were new. */
  add(search: number | null, factors: readonly Row[], foundAt = Date.now()): number {
    if (factors.length === 0) return 0;
    const last = this.lastArrival();
    const id = last.id + 1;
    const { keys, groups } = groupByKey(factors, ([p]) => p);
    const added: Row[] = [];
    this.shelf.update(keys, (p, values) => {
      const heldLength = values.length;
      for (const [, q] of groups.get(p) ?? []) {
        const k = q / (2n * p);
        if (values.some((value, index) => index % 2 === 0 && value === k)) continue;
        values.push(k, BigInt(id));
        added.push([p, q]);
      }
      return values.length > heldLength ? values : undefined;
    });
    if (added.length === 0) return 0;
    insertChecked(this.#sql, "arrivals", { id, search, foundAt, total: last.total + added.length });
    if (search !== null) this.#addLatest(search, added.slice(-LATEST_KEPT), foundAt);
    if (search !== null) this.onFound?.(search, added);
    const exponents = { from: added[0]?.[0] ?? 0n, to: added.at(-1)?.[0] ?? 0n };
    this.onNew?.({ exponents, count: added.length, rows: () => added });
    return added.length;
  }

  /** The same for a sweep's. They are written in bulk where the ledger has no factor among their exponents. */
  addSwept(search: number, factors: SweepCandidates): void {
    const { p, k } = factors;
    if (p.length === 0) return;
    if (this.shelf.holdsAny(spanOf(p))) {
      this.add(search, rowsOfSweep(factors));
      return;
    }
    const [last, foundAt] = [this.lastArrival(), Date.now()];
    this.shelf.fill(p, k, last.id + 1);
    insertChecked(this.#sql, "arrivals", { id: last.id + 1, search, foundAt, total: last.total + p.length });
    this.#addLatest(
      search,
      rowsOfSweep({ p: p.subarray(-LATEST_OF_A_SWEEP), k: k.subarray(-LATEST_OF_A_SWEEP) }),
      foundAt,
    );
    this.onFound?.(search, eachRowOfSweep(factors));
    this.onNew?.({ exponents: spanOf(p), count: p.length, rows: () => rowsOfSweep(factors) });
  }

  /** Still packed, for another thread to read with `unpackFactors`. */
  packedWithin(exponents: Range): PackedFactors {
    return [...this.shelf.blocks(exponents, Number.POSITIVE_INFINITY)];
  }

  /** By exponent and then by factor. */
  within(exponents: Range, lastArrival = Number.MAX_SAFE_INTEGER): Row[] {
    return [...this.shelf.entries(exponents)].flatMap(([p, values]) =>
      pairsOf(values)
        .filter(({ arrival }) => arrival <= lastArrival)
        .map(({ k }): Row => [p, divisorOf({ p, k })]),
    );
  }

  /** Those that came after an arrival. */
  since(arrival: number, exponents: Range): Row[] {
    return [...this.shelf.entries(exponents)].flatMap(([p, values]) =>
      pairsOf(values).flatMap((pair): Row[] => (pair.arrival > arrival ? [[p, divisorOf({ p, k: pair.k })]] : [])),
    );
  }

  of(p: bigint): FactorRecord[] {
    return pairsOf(this.shelf.get(p)).flatMap(({ k, arrival }) =>
      selectChecked<Arrival>(this.#sql, "arrivals", "SELECT * FROM arrivals WHERE id = ?", arrival).map(
        ({ search, foundAt }) => ({
          form: this.#form,
          exponent: `${p}`,
          factor: `${divisorOf({ p, k })}`,
          search,
          foundAt,
        }),
      ),
    );
  }

  /** Of any form, found by a search and not imported. */
  latest(limit: number): FactorRecord[] {
    return selectChecked(this.#sql, "latestFactors", "SELECT * FROM latestFactors ORDER BY id DESC LIMIT ?", limit);
  }

  lastArrival(): Pick<Arrival, "id" | "total"> {
    const [last] = selectChecked<Arrival>(this.#sql, "arrivals", "SELECT * FROM arrivals ORDER BY id DESC LIMIT 1");
    return last ?? { id: 0, total: 0 };
  }

  #addLatest(search: number, factors: readonly Row[], foundAt: number): void {
    for (const [p, q] of factors) {
      insertChecked(this.#sql, "latestFactors", {
        form: this.#form,
        exponent: `${p}`,
        factor: `${q}`,
        search,
        foundAt,
      });
    }
    this.#sql.run("DELETE FROM latestFactors WHERE id <= (SELECT max(id) FROM latestFactors) - ?", LATEST_KEPT);
  }
}

function pairsOf(values: readonly bigint[]): { k: bigint; arrival: number }[] {
  return tuplesOf(values, 2)
    .map(([k = 0n, arrival]) => ({ k, arrival: Number(arrival) }))
    .sort((a, b) => compare(a.k, b.k));
}
