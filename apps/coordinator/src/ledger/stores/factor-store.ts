/** The factors of one form that all searches and imports share. Under its exponent, each is its k and the id of its arrival. */
import { compare, divisorOf, type Form, max, type Range, type SweepCandidates } from "@mfleet/math";
import type { Row } from "@mfleet/searches";
import { BlockMap, groupByKey, spanOf, tuplesOf } from "../storage/block-map.ts";
import type { Sql } from "../storage/sql.ts";
import type { ArrivalStore, FactorRecord } from "./arrival-store.ts";
import type { PackedFactors } from "./packed-factors.ts";
import { eachRowOfSweep, rowsOfSweep } from "./result-store.ts";

/** The factors of one arrival, in the order of their exponents. A sweep's get their BigInts only if they are needed. */
export interface NewFactors {
  readonly exponents: Range;
  readonly count: number;
  rows(): readonly Row[];
}

/** Its thousands of factors came all at once, and a row of its own costs as much as packing two hundred. */
const LATEST_OF_A_SWEEP = 25;

export class FactorStore {
  readonly map: BlockMap;
  /** Hears of the factors that a search is the first to bring, in their transaction and by exponent. */
  onFound?: (search: number, factors: Iterable<Row>) => void;
  /** Hears of all new factors, imported ones too, in their transaction. */
  onNew?: (factors: NewFactors) => void;
  readonly #arrivals: ArrivalStore;
  readonly #form: Form;

  constructor({ sql, arrivals }: { sql: Sql; arrivals: ArrivalStore }, form: Form) {
    this.#form = form;
    this.#arrivals = arrivals;
    this.map = new BlockMap(sql, "factors", 0, form);
  }

  /** Gives the number that were new. */
  add(search: number | null, factors: readonly Row[]): number {
    if (factors.length === 0) return 0;
    const last = this.#arrivals.last();
    const id = last.id + 1;
    const { keys, groups } = groupByKey(factors, ([p]) => p);
    const added: Row[] = [];
    this.map.update(keys, (p, values) => {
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
    this.#arrivals.add({ id, search, total: last.total + added.length }, this.#form, added);
    if (search !== null) this.onFound?.(search, added);
    const exponents = { from: added[0]?.[0] ?? 0n, to: added.at(-1)?.[0] ?? 0n };
    this.onNew?.({ exponents, count: added.length, rows: () => added });
    return added.length;
  }

  /** The same for a sweep's. They are written in bulk where the ledger has no factor among their exponents. */
  addSwept(search: number, factors: SweepCandidates): void {
    const { p, k } = factors;
    if (p.length === 0) return;
    if (this.map.holdsAny(spanOf(p))) {
      this.add(search, rowsOfSweep(factors));
      return;
    }
    const last = this.#arrivals.last();
    this.map.fill(p, k, last.id + 1);
    const listed = rowsOfSweep({ p: p.subarray(-LATEST_OF_A_SWEEP), k: k.subarray(-LATEST_OF_A_SWEEP) });
    this.#arrivals.add({ id: last.id + 1, search, total: last.total + p.length }, this.#form, listed);
    this.onFound?.(search, eachRowOfSweep(factors));
    this.onNew?.({ exponents: spanOf(p), count: p.length, rows: () => rowsOfSweep(factors) });
  }

  /** Still packed, for another thread to read with `unpackFactors`. */
  packedWithin(exponents: Range): PackedFactors {
    return [...this.map.blocks(exponents, Number.POSITIVE_INFINITY)];
  }

  /** By exponent and then by factor. `isWanted` chooses among their arrivals. */
  within(exponents: Range, isWanted = (_arrival: number): boolean => true): Row[] {
    return [...this.map.entries(exponents)].flatMap(([p, values]) =>
      pairsOf(values)
        .filter(({ arrival }) => isWanted(arrival))
        .map(({ k }): Row => [p, divisorOf({ p, k })]),
    );
  }

  /** The first `count` of them, or of those after one. */
  after(exponents: Range, last: Row | undefined, count: number): Row[] {
    const [lastP, lastQ] = last ?? [0n, 0n];
    const rows: Row[] = [];
    for (const [p, values] of this.map.entries({ ...exponents, from: max(exponents.from, lastP) })) {
      for (const { k } of pairsOf(values)) {
        const q = divisorOf({ p, k });
        if ((p > lastP || q > lastQ) && rows.push([p, q]) === count) return rows;
      }
    }
    return rows;
  }

  of(p: bigint): FactorRecord[] {
    return pairsOf(this.map.get(p)).map(({ k, arrival }) => {
      const { search, foundAt } = this.#arrivals.get(arrival);
      return { form: this.#form.id, exponent: `${p}`, factor: `${divisorOf({ p, k })}`, search, foundAt };
    });
  }
}

function pairsOf(values: readonly bigint[]): { k: bigint; arrival: number }[] {
  return tuplesOf(values, 2)
    .map(([k = 0n, arrival]) => ({ k, arrival: Number(arrival) }))
    .sort((a, b) => compare(a.k, b.k));
}
