/** `testing/schema-1.db.gz` was written by release 0.1.0. It has every kind of search, one paused and one cancelled. */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../../../test/testing/mfleet.ts";
import { until } from "../../../../../../test/testing/until.ts";
import { closeCoordinators, open } from "../../../testing/searches.ts";
import { Ledger } from "../../ledger.ts";
import { ALL_KEYS } from "../block-map.ts";
import { regionOf } from "../columns.ts";
import { restoreLedger } from "../data-folder.ts";
import { Sql } from "../sql.ts";

afterEach(closeCoordinators);
afterAll(removeScratchDirs);

function releasedLedger() {
  const dataDir = scratchDir();
  const file = join(dataDir, "ledger.db");
  writeFileSync(file, gunzipSync(readFileSync(join(import.meta.dirname, "testing/schema-1.db.gz"))));
  return { dataDir, file, old: new Sql(file) };
}

const pairs = (rows) => rows.map((row) => Object.values(row).map(BigInt));

test("every row, stop and factor of a released backup comes through, with who found it and when", () => {
  const { file, old } = releasedLedger();
  const dataDir = scratchDir();
  restoreLedger(file, dataDir);
  const ledger = new Ledger(dataDir);

  const searches = old.all("SELECT * FROM searches");
  expect(searches).toHaveLength(10);
  expect([old.number("SELECT count(*) FROM receipts") > 0, ledger.receipts.workersUncleared().size]).toEqual([true, 0]);
  for (const { lastKnownFactor, briefSpec, fingerprint, ...search } of searches) {
    const { id } = search;
    const migrated = ledger.searches.get(id);
    expect(migrated).toMatchObject(search);
    expect(migrated.runMs).toBe((search.finishedAt ?? search.createdAt) - search.createdAt);
    // A work file has become a list.
    if (migrated.workList === null) expect(migrated).toMatchObject({ briefSpec, fingerprint });
    const listed = (table) => pairs(old.all(`SELECT key, value FROM ${table} WHERE search = ? ORDER BY 1, 2`, id));
    expect(ledger.results.rows(id, ALL_KEYS)).toEqual(listed("results"));
    expect([...ledger.results.stops(id, ALL_KEYS)]).toEqual(listed("stops"));
    const known = old.all("SELECT exponent, factor FROM factors WHERE id <= ? ORDER BY 1, 2", lastKnownFactor);
    expect(ledger.mersenne.factors.within(ALL_KEYS, (arrival) => arrival <= migrated.lastArrival)).toEqual(
      pairs(known),
    );
  }
  const factors = old.all("SELECT * FROM factors ORDER BY id DESC").map(({ exponent, factor, search, foundAt }) => ({
    ...{ exponent: `${BigInt(exponent)}`, factor: `${BigInt(factor)}`, search, foundAt },
  }));
  for (const factor of factors)
    expect(ledger.mersenne.factors.of(BigInt(factor.exponent))).toContainEqual({ ...factor, form: 0 });
  expect(ledger.arrivals.last().total).toBe(factors.length);
  expect(ledger.arrivals.latestFactors(25)).toMatchObject(factors.slice(0, 25));
  for (const table of ["pending", "receipts", "workers", "contributions"]) {
    const query = `SELECT * FROM ${table} ORDER BY 1, 2`;
    expect(ledger.sql.all(query)).toMatchObject(old.all(query));
  }
  for (const { search, finishedAt, ...columns } of old.all("SELECT * FROM coverage")) {
    const region = regionOf(columns);
    const patches = ledger.mersenne.coverage.readCleared(region).patchesOf(region.from);
    expect(patches).toContainEqual(expect.objectContaining({ ...region, search, finishedAt }));
  }
  ledger.close();
});

test("its searches answer for exponents, its paused one goes on, and its workers can still be quarantined", async () => {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const coordinator = await open({ dataDir: releasedLedger().dataDir, engine });
  expect((await coordinator.exponents.range({ from: 2n, to: 130n })).counts).toMatchObject({ open: 0, prime: 12 });
  expect(coordinator.exponents.get(101n)).toMatchObject({ state: "composite", tests: [{ source: "reported" }] });
  expect((await coordinator.exponents.range({ from: 101_000_000n, to: 101_020_000n })).depths).toMatchObject([
    { bits: 46, exponents: 672 },
  ]);
  // Under this release's version, a line that was handed in before would count as a second result.
  const range = coordinator.searches.list({ state: "done" }).find(({ spec }) => spec.bits);
  const lines = await text(coordinator.searches.resultsFile(range.id, {}));
  expect(new Set(lines.match(/"version":"[\d.]+"/g))).toEqual(new Set(['"version":"0.1.0"']));
  const engines = coordinator.workers.list().map(({ engine }) => engine);
  expect(engines).toContainEqual(expect.objectContaining({ target: "native", runtime: "native", isGpu: false }));
  const { rowCount } = coordinator.searches.resume("9");
  await until("another factor", () => coordinator.searches.get("9").rowCount > rowCount);
  const { work } = coordinator.searches.get("9").progress;
  for (const { id } of coordinator.workers.list()) coordinator.workers.quarantine(id);
  expect(Number(coordinator.searches.get("9").progress.work)).toBeLessThan(Number(work));
  await coordinator.close();
  await engine.close();
});

test("a migration that fails at its last step leaves the released ledger as it was", () => {
  const { dataDir, old } = releasedLedger();
  old.exec("CREATE INDEX inTheWay ON searches (lastKnownFactor)");
  const contents = () =>
    ["sqlite_schema", "searches", "factors", "results", "coverage"].map((table) => old.all(`SELECT * FROM ${table}`));
  const before = contents();
  expect(() => new Ledger(dataDir)).toThrow(/inTheWay/);
  expect([old.number("PRAGMA user_version"), contents()]).toEqual([1, before]);

  old.exec("DROP INDEX inTheWay");
  const ledger = new Ledger(dataDir);
  expect(ledger.results.rows(1, ALL_KEYS)).toHaveLength(487);
  ledger.close();
});
