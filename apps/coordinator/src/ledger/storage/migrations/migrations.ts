/** Migration n takes `user_version` from n to n + 1. All that are due run in one transaction. */
import { max, primesBetween } from "@mfleet/math";
import { type Row, subtractRanges } from "@mfleet/searches";
import { pagesOf } from "../../stores/pages.ts";
import { ResultStore } from "../../stores/result-store.ts";
import { Stores } from "../../stores/stores.ts";
import { WorkStore } from "../../stores/work-store.ts";
import { BlockMap, groupByKey } from "../block-map.ts";
import { type CheckedTable, checksumOf } from "../checksums.ts";
import { SCHEMA_1, SCHEMA_2, SCHEMA_3 } from "../schema.ts";
import type { Sql, Value } from "../sql.ts";
import { moveFromSchema2, OLD_FLAGS } from "./from-schema-2.ts";

/** A list cut wherever `differs` says so of two neighbours. */
function* runsOf<Item>(
  items: readonly Item[],
  differs: (before: Item, item: Item) => boolean,
): Generator<[Item, ...Item[]]> {
  let start = 0;
  for (const [index, item] of items.entries()) {
    const next = items[index + 1];
    if (next && !differs(item, next)) continue;
    yield items.slice(start, index + 1) as [Item, ...Item[]];
    start = index + 1;
  }
}

function addChecksums(sql: Sql): void {
  const keys: Partial<Record<CheckedTable, string>> = {
    coverage: "id",
    pending: "id",
    units: "id",
    receipts: "id",
    specs: "search",
  };
  for (const [table, key] of Object.entries(keys) as [CheckedTable, string][]) {
    for (const page of pagesOf<Record<string, Value>>(sql, table, [key])) {
      for (const row of page) {
        sql.run(`UPDATE ${table} SET checksum = ? WHERE ${key} = ?`, checksumOf(table, row), row[key] ?? null);
      }
    }
  }
}

/** A search knew the factors up to an id, and now knows them up to an arrival, so an arrival ends at each such id. */
function packFactors(sql: Sql): void {
  type OldFactor = { id: number; exponent: string; factor: string; search: number | null; foundAt: number };
  const factors = new Stores(sql).mersenne.factors;
  const known = new Set(sql.all<{ id: number }>("SELECT lastKnownFactor AS id FROM searches").map(({ id }) => id));
  const differs = (a: OldFactor, b: OldFactor): boolean =>
    a.search !== b.search || a.foundAt !== b.foundAt || known.has(a.id);
  for (const page of pagesOf<OldFactor>(sql, "factors", ["id"])) {
    for (const run of runsOf(page, differs)) {
      const [{ search, foundAt }] = run;
      factors.add(
        search,
        run.map(({ exponent, factor }): Row => [BigInt(exponent), BigInt(factor)]),
        foundAt,
      );
      const lastId = run.at(-1)?.id ?? 0;
      if (!known.has(lastId)) continue;
      sql.run(
        "UPDATE searches SET lastArrival = ? WHERE lastKnownFactor = ?",
        new Stores(sql).arrivals.last().id,
        lastId,
      );
    }
  }
}

function packResults(sql: Sql): void {
  const results = new ResultStore(sql);
  sql.run("UPDATE searches SET rowCount = 0");
  for (const table of ["results", "stops"]) {
    const key = table === "results" ? ["search", "key", "value"] : ["search", "key"];
    for (const page of pagesOf<{ search: number; key: string; value: string }>(sql, table, key)) {
      for (const run of runsOf(page, (a, b) => a.search !== b.search)) {
        const rows = run.map(({ key, value }): Row => [BigInt(key), BigInt(value)]);
        results.add(run[0].search, table === "results" ? { rows } : { rows: [], stops: rows });
      }
    }
  }
}

/** What the old searches say of exponents: the lower levels of assignments, and the Lucas-Lehmer tests. */
function addReports(sql: Sql): void {
  const [reports, results, factors] = [
    new BlockMap(sql, "reports"),
    new ResultStore(sql),
    new Stores(sql).mersenne.factors,
  ];
  for (const { id } of sql.all<{ id: number }>("SELECT id FROM searches WHERE kind IN ('factor', 'perfect')")) {
    type OldSpec = {
      kind: string;
      exponents: Record<"from" | "to", string>;
      assignments?: { exponent: string; bits: { from: number } }[];
    };
    const { json = "{}" } = sql.first<{ json: string }>("SELECT json FROM specs WHERE search = ?", id) ?? {};
    const { kind, exponents, assignments = [] }: OldSpec = JSON.parse(json);
    const assigned = groupByKey(
      assignments.filter(({ bits }) => bits.from > 1),
      ({ exponent }) => BigInt(exponent),
    );
    reports.update(assigned.keys, (p, [flags = 0n, , held = 0n]) => {
      const levels = (assigned.groups.get(p) ?? []).map(({ bits }) => BigInt(bits.from));
      return [flags, 0n, levels.reduce(max, held)];
    });
    if (kind !== "perfect") continue;

    const range = { from: BigInt(exponents.from), to: BigInt(exponents.to) };
    const [primes, factored] = [new Map(results.rows(id, range)), new Map(factors.within(range))];
    const tested = subtractRanges(range, new WorkStore(sql).unfinished(id, range))
      .flatMap(({ from, to }) => [...primesBetween(from, to)])
      .filter((p) => !factored.has(p));
    reports.update(tested, (p, [flags = 0n, ...rest]) => [
      flags | (primes.has(p) ? OLD_FLAGS.primeHere : OLD_FLAGS.compositeHere),
      ...rest,
    ]);
  }
}

function toSchema2(sql: Sql): void {
  sql.exec(SCHEMA_2);
  addChecksums(sql);
  packFactors(sql);
  packResults(sql);
  addReports(sql);
  sql.exec(
    "DROP TABLE factors; DROP TABLE results; DROP TABLE stops; ALTER TABLE searches DROP COLUMN lastKnownFactor",
  );
}

const MIGRATIONS: readonly ((sql: Sql) => void)[] = [
  (sql) => sql.exec(SCHEMA_1),
  toSchema2,
  (sql) => sql.exec(SCHEMA_3),
];

export const SCHEMA_VERSION = MIGRATIONS.length;

export function migrateFrom(sql: Sql, version: number): void {
  for (const migration of MIGRATIONS.slice(version)) migration(sql);
  if (version <= 2) moveFromSchema2(sql);
}
