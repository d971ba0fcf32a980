/** Gives rows their checksums, and packs `factors`, `results` and `stops` into blocks. Released, and so never edited. */
import { compare, max, primesBetween } from "@mfleet/math";
import type { Sql, Value } from "../sql.ts";
import { checksumOf, type Entry, insertRow, keyText, REPORT_FLAGS, shorten, writeMaps } from "./format-2.ts";
import { SCHEMA_2 } from "./schema-2.ts";

const REGION = "first, last, depthUnit, depthFrom, depthTo";
const SUMMED_COLUMNS = {
  coverage: `form, search, ${REGION}, finishedAt`,
  pending: `search, ${REGION}`,
  units: "id, search, regions, unit",
  receipts: "worker, search, regions",
  specs: "search, json",
};
const LATEST_KEPT = 100;

function addChecksums(sql: Sql): void {
  for (const [table, columns] of Object.entries(SUMMED_COLUMNS)) {
    for (const [id, ...values] of sql.stream<[number, ...Value[]]>(
      `SELECT rowid, ${columns} FROM ${table} NOT INDEXED`,
    ))
      sql.run(`UPDATE ${table} SET checksum = ? WHERE rowid = ?`, checksumOf(table, values), id);
  }
}

/**
 * An arrival is a run of factors with one search and one time. A search knew the factors up to an id, and now knows them
 * up to an arrival, so an arrival also ends at each such id.
 */
function addArrivals(sql: Sql): void {
  sql.exec(`CREATE TEMP TABLE arrivalEnds (lastFactor INTEGER PRIMARY KEY, arrival INTEGER NOT NULL)`);
  const ends = `SELECT id, search, foundAt, total FROM (
      SELECT id, search, foundAt, row_number() OVER inOrder AS total,
        search IS lead(search) OVER inOrder AND foundAt IS lead(foundAt) OVER inOrder AS goesOn
      FROM factors WINDOW inOrder AS (ORDER BY id))
    WHERE NOT goesOn OR id IN (SELECT lastKnownFactor FROM searches) ORDER BY id`;
  let id = 0;
  for (const [lastFactor, search, foundAt, total] of sql.stream<[number, number | null, number, number]>(ends)) {
    insertRow(sql, "arrivals", { id: ++id, search, foundAt, total });
    sql.run("INSERT INTO arrivalEnds VALUES (?, ?)", lastFactor, id);
  }
  sql.exec("UPDATE searches SET lastArrival = arrival FROM arrivalEnds WHERE lastFactor = lastKnownFactor");

  type Factor = { exponent: string; factor: string; search: number; foundAt: number };
  const latest = `SELECT * FROM factors WHERE search IS NOT NULL ORDER BY id DESC LIMIT ${LATEST_KEPT}`;
  for (const { exponent, factor, search, foundAt } of sql.all<Factor>(latest).reverse()) {
    const found = { exponent: `${BigInt(exponent)}`, factor: `${BigInt(factor)}` };
    insertRow(sql, "latestFactors", { form: 0, ...found, search, foundAt });
  }
}

/** Under its exponent, each is its k and its arrival. */
function* factorsOf(sql: Sql): Generator<Entry> {
  const query = `SELECT exponent, factor,
      (SELECT arrival FROM arrivalEnds WHERE lastFactor >= factors.id ORDER BY lastFactor LIMIT 1)
    FROM factors ORDER BY exponent, factor`;
  for (const [exponent, factor, arrival] of sql.stream<[string, string, number]>(query)) {
    const p = BigInt(exponent);
    yield { form: 0, owner: 0, key: p, values: [BigInt(factor) / (2n * p), BigInt(arrival)] };
  }
}

function* rowsOf(sql: Sql, table: "results" | "stops"): Generator<Entry> {
  const query = `SELECT search, key, value FROM ${table} ORDER BY search, key, value`;
  for (const [owner, key, value] of sql.stream<[number, string, string]>(query))
    yield { form: 0, owner, key: BigInt(key), values: [shorten(BigInt(key), BigInt(value))] };
}

/** The flag for the Lucas-Lehmer test that a search of kind `perfect` has done of an exponent, or 0 for none. */
function testFlagOf(sql: Sql, search: number, p: bigint): bigint {
  const hasNoTest = `SELECT EXISTS (SELECT 1 FROM factors WHERE exponent = ?2)
    OR EXISTS (SELECT 1 FROM pending WHERE search = ?1 AND ?2 BETWEEN first AND last)
    OR EXISTS (SELECT 1 FROM units, json_each(regions) AS region WHERE search = ?1 AND firstWorker IS NULL
      AND ?2 BETWEEN region.value ->> 'first' AND region.value ->> 'last')`;
  if (sql.number(hasNoTest, search, keyText(p))) return 0n;
  const isPrime = sql.number("SELECT 1 FROM results WHERE search = ? AND key = ?", search, keyText(p));
  return isPrime ? REPORT_FLAGS.primeHere : REPORT_FLAGS.compositeHere;
}

/** What the old searches say of exponents: the lower levels of assignments, and the Lucas-Lehmer tests. */
function reportsOf(sql: Sql): Entry[] {
  type Spec = {
    kind: string;
    exponents: Record<"from" | "to", string>;
    assignments?: { exponent: string; bits: { from: number } }[];
  };
  const reports = new Map<bigint, readonly [flags: bigint, echoedBits: bigint]>();
  function report(p: bigint, flag: bigint, bits: bigint): void {
    const [flags, held] = reports.get(p) ?? [0n, 0n];
    if (flag || bits > 1n) reports.set(p, [flags | flag, max(held, bits)]);
  }
  for (const [search, json] of sql.stream<[number, string]>("SELECT search, json FROM specs")) {
    const { kind, exponents, assignments = [] }: Spec = JSON.parse(json);
    for (const { exponent, bits } of assignments) report(BigInt(exponent), 0n, BigInt(bits.from));
    if (kind !== "perfect") continue;
    for (const p of primesBetween(BigInt(exponents.from), BigInt(exponents.to)))
      report(p, testFlagOf(sql, search, p), 0n);
  }
  return [...reports]
    .sort(([a], [b]) => compare(a, b))
    .map(([key, [flags, bits]]) => ({ form: 0, owner: 0, key, values: [flags, 0n, bits] }));
}

export function toSchema2(sql: Sql): void {
  sql.exec(SCHEMA_2);
  addChecksums(sql);
  addArrivals(sql);
  writeMaps(sql, "factors", factorsOf(sql));
  for (const table of ["results", "stops"] as const) writeMaps(sql, table, rowsOf(sql, table));
  writeMaps(sql, "reports", reportsOf(sql));
  sql.exec(`DROP TABLE arrivalEnds; DROP TABLE factors; DROP TABLE results; DROP TABLE stops;
    ALTER TABLE searches DROP COLUMN lastKnownFactor`);
}
