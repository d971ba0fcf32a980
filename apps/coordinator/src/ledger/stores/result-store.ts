/** Each search's rows and stops. */
import { bitLength, bitsIn, compare, min, type Range, type SweepCandidates, SweepList } from "@mfleet/math";
import { type Findings, lowerStops, type Row, type Swept } from "@mfleet/searches";
import { ALL_KEYS, BlockMap, groupByKey, spanOf } from "../storage/block-map.ts";
import type { Sql } from "../storage/sql.ts";

/** Most values are a factor 2kp + 1 or the end of a level, and k or the level is shorter. Two bits say which. */
function shorten(key: bigint, value: bigint): bigint {
  if ((value & (value + 1n)) === 0n) return BigInt(4 * bitLength(value) + 2);
  return key > 0n && value % (2n * key) === 1n ? (4n * (value / (2n * key))) | 1n : 4n * value;
}

function lengthen(key: bigint, short: bigint): bigint {
  const n = short >> 2n;
  return short & 1n ? 2n * n * key + 1n : short & 2n ? (1n << n) - 1n : n;
}

export function* eachRowOfSweep({ p, k }: SweepCandidates): Generator<Row> {
  for (const [index, exponent] of p.entries())
    yield [BigInt(exponent), BigInt(2 * exponent * (k[index] as number) + 1)];
}

export const rowsOfSweep = (factors: SweepCandidates): Row[] => [...eachRowOfSweep(factors)];

/** Each exponent's first factor sets its stop. The values are as `shorten` gives them. */
function stopsOfSweep({ factors, stopAfter }: Swept): SweepCandidates {
  const stops = new SweepList();
  for (let index = 0; stopAfter !== "never" && index < factors.p.length; index++) {
    const p = factors.p[index] as number;
    const k = factors.k[index] as number;
    if (index === 0 || p !== factors.p[index - 1])
      stops.push(p, stopAfter === "factor" ? 4 * k + 1 : 4 * bitsIn(2 * k * p + 1) + 2);
  }
  return stops.finish();
}

const keyOf = ([key]: Row): bigint => key;

export class ResultStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Adding the same findings twice, or any findings in another order, leaves the same rows. */
  add(search: number, { rows, stops = [] }: Pick<Findings, "rows" | "stops">): void {
    if (rows.length + stops.length === 0) return;
    const [newRows, newStops] = [groupByKey(rows, keyOf).groups, groupByKey(stops, keyOf).groups];
    const keys = [...new Set([...newRows.keys(), ...newStops.keys()])].sort(compare);
    const limits = new Map<bigint, bigint>();
    const stopMap = new BlockMap(this.#sql, "stops", search);
    if (stops.length > 0 || !stopMap.isEmpty()) {
      stopMap.update(keys, (key, [short]) => {
        const held = short === undefined ? [] : [lengthen(key, short)];
        const offered = [...held, ...(newStops.get(key) ?? []).map(([, stop]) => stop)];
        if (offered.length === 0) return undefined;
        const stop = offered.reduce(min);
        limits.set(key, stop);
        return stop === held[0] ? undefined : [shorten(key, stop)];
      });
    }
    this.#change(search, keys, (key, held) => {
      const values = new Set([...held, ...(newRows.get(key) ?? []).map(([, value]) => value)]);
      return [...values].filter((value) => value <= (limits.get(key) ?? value)).sort(compare);
    });
  }

  /** The same for a sweep's. They are written in bulk where the search has nothing yet among their exponents. */
  addSwept(search: number, swept: Swept): void {
    const { p, k } = swept.factors;
    const [results, stopMap] = [new BlockMap(this.#sql, "results", search), new BlockMap(this.#sql, "stops", search)];
    if (results.holdsAny(spanOf(p)) || stopMap.holdsAny(spanOf(p))) {
      const rows = rowsOfSweep(swept.factors);
      this.add(search, { rows, stops: lowerStops(new Map(), rows, swept.stopAfter) });
      return;
    }
    const shorts = new Float64Array(k.length);
    for (let index = 0; index < k.length; index++) shorts[index] = 4 * (k[index] as number) + 1;
    results.fill(p, shorts);
    const stops = stopsOfSweep(swept);
    stopMap.fill(stops.p, stops.k);
    this.#sql.run("UPDATE searches SET rowCount = rowCount + ? WHERE id = ?", p.length, search);
  }

  removeRows(search: number, keys: Range): void {
    this.#change(search, [...new Set(this.rows(search, keys).map(keyOf))], () => []);
  }

  removeStop(search: number, key: bigint): void {
    new BlockMap(this.#sql, "stops", search).update([key], () => []);
  }

  rowsAfter(search: number, after: Row | undefined, limit: number): Row[] {
    const [key, value] = after ?? [0n, -1n];
    return this.#rows(search, { ...ALL_KEYS, from: key }, limit, (row) => row[0] > key || row[1] > value);
  }

  rows(search: number, keys: Range, limit = Number.POSITIVE_INFINITY): Row[] {
    return this.#rows(search, keys, limit, () => true);
  }

  stops(search: number, keys: Range): Map<bigint, bigint> {
    const entries = new BlockMap(this.#sql, "stops", search).entries(keys);
    return new Map(Array.from(entries, ([key, [short = 0n]]) => [key, lengthen(key, short)]));
  }

  /** The first key from `from` on that has a stop. */
  nextStopped(search: number, from: bigint): bigint | undefined {
    const [entry] = new BlockMap(this.#sql, "stops", search).entries({ ...ALL_KEYS, from });
    return entry?.[0];
  }

  #rows(search: number, keys: Range, limit: number, isWanted: (row: Row) => boolean): Row[] {
    const rows: Row[] = [];
    for (const [key, shorts] of new BlockMap(this.#sql, "results", search).entries(keys)) {
      for (const short of shorts) {
        const row: Row = [key, lengthen(key, short)];
        if (isWanted(row) && rows.push(row) >= limit) return rows;
      }
    }
    return rows;
  }

  #change(search: number, keys: readonly bigint[], change: (key: bigint, held: bigint[]) => bigint[]): void {
    let added = 0;
    new BlockMap(this.#sql, "results", search).update(keys, (key, shorts) => {
      const held = shorts.map((short) => lengthen(key, short));
      const values = change(key, held);
      added += values.length - held.length;
      const isSame = values.length === held.length && values.every((value, index) => value === held[index]);
      return isSame ? undefined : values.map((value) => shorten(key, value));
    });
    if (added !== 0) this.#sql.run("UPDATE searches SET rowCount = rowCount + ? WHERE id = ?", added, search);
  }
}
