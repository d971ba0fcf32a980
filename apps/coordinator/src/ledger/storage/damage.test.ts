import { cpSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { openEngine } from "@mfleet/engine";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../../test/testing/mfleet.ts";
import { DamageError, StorageError } from "../../errors.ts";
import { bits, closeCoordinators, collect, linesOf, open, range, run, submit } from "../../testing/searches.ts";
import { Ledger } from "../ledger.ts";
import { backupLedger, checkLedger, ledgerIn, restoreLedger } from "./data-folder.ts";
import { Sql } from "./sql.ts";

const PAGE_BYTES = 4096;
const EXPONENTS = { from: 1_000_000n, to: 1_020_000n };
const sound = scratchDir();

beforeAll(async () => {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const coordinator = await open({ dataDir: sound, engine });
  await run(coordinator, { exponents: range(EXPONENTS.from, EXPONENTS.to), bits: bits(1, 36), stopAfter: "level" });
  await run(coordinator, { exponents: range(1_000_003, 1_000_100), bits: bits(36, 42), name: "deeper" });
  coordinator.searches.pause(submit(coordinator, { exponents: range(100_000_007), bits: bits(90, 91) }));
  await closeCoordinators();
  await engine.close();
});
afterEach(closeCoordinators);
afterAll(removeScratchDirs);

function copyOf(damage) {
  const dataDir = scratchDir();
  cpSync(ledgerIn(sound), ledgerIn(dataDir));
  damage?.(ledgerIn(dataDir));
  return dataDir;
}

const bySql = (script) => (file) => new Sql(file).exec(`${script}; PRAGMA wal_checkpoint(TRUNCATE)`);

async function answersOf(dataDir) {
  const coordinator = await open({ dataDir });
  try {
    return {
      searches: coordinator.searches.list(),
      rows: [
        await linesOf(coordinator, "1"),
        await linesOf(coordinator, "2"),
        await linesOf(coordinator, "1", "survivors"),
      ],
      results: await collect(coordinator.searches.levelResults("2")),
      open: await collect(coordinator.exponents.openPages(EXPONENTS)),
    };
  } finally {
    await coordinator.close();
  }
}

test("three flipped bits give the right answers or a refusal, and no backup with wrong ones", async () => {
  const expected = await answersOf(copyOf());
  // Most of a small ledger is the zeros of unfilled pages, where a flip would prove nothing.
  const used = [...readFileSync(ledgerIn(sound)).entries()].filter(([, byte]) => byte !== 0).map(([place]) => place);
  const flip = fc.noBias(fc.tuple(fc.nat(used.length - 1), fc.nat(7)));
  let refusals = 0;
  for (const flips of fc.sample(fc.oneof(fc.tuple(flip), fc.tuple(flip, flip, flip)), { seed: 1, numRuns: 60 })) {
    const dataDir = copyOf((file) => {
      const bytes = readFileSync(file);
      for (const [index, bit] of flips) bytes[used[index]] ^= 1 << bit;
      writeFileSync(file, bytes);
    });
    const answers = await answersOf(dataDir).catch((error) => error);
    if (answers instanceof Error) {
      expect(answers.message).toMatch(/ledger.db is damaged: .* mfleet restore$/);
      expect(() => checkLedger(ledgerIn(dataDir))).toThrow(DamageError);
      expect(() => backupLedger(dataDir, join(dataDir, "backup.db"))).toThrow(DamageError);
      expect(existsSync(join(dataDir, "backup.db"))).toBe(false);
      refusals++;
    } else {
      expect(answers).toEqual(expected);
    }
  }
  expect(refusals).toBeGreaterThan(20);
});

test.each([
  [
    "a lost block of factors",
    bySql("DELETE FROM blocks WHERE id = (SELECT max(id) FROM blocks WHERE shelf = 'factors')"),
    /row of blocks/,
  ],
  ["lost stops, which would widen coverage", bySql("DELETE FROM blocks WHERE shelf = 'stops'"), /row of blocks/],
  ["lost work, which would end a search", bySql("DELETE FROM pending"), /row of pending/],
  ["a column with no checksum", bySql("UPDATE searches SET state = 'done' WHERE id = 3"), /row of searches/],
  ["text that is no UTF-8", bySql("UPDATE searches SET name = CAST(x'ff' AS TEXT) WHERE id = 2"), /row of searches/],
  ["a lost index", bySql("DROP INDEX coverageOfMany"), /definitions/],
  ["a changed header", bySql("PRAGMA user_version = 0"), /header/],
  ["a file cut to nothing", (file) => truncateSync(file, 0), /it is empty/],
  ["a file cut short", (file) => truncateSync(file, 3 * PAGE_BYTES), /malformed/],
  [
    "a zeroed page",
    (file) => writeFileSync(file, readFileSync(file).fill(0, PAGE_BYTES, 2 * PAGE_BYTES)),
    /SQLite says/,
  ],
  ["a zeroed first page", (file) => writeFileSync(file, readFileSync(file).fill(0, 0, PAGE_BYTES)), /not a database/],
])("%s is named when the ledger is opened, and the file is left as it is", (_, damage, finding) => {
  const dataDir = copyOf(damage);
  const before = readFileSync(ledgerIn(dataDir));
  expect(() => new Ledger(dataDir)).toThrow(DamageError);
  expect(() => new Ledger(dataDir)).toThrow(finding);
  expect(readFileSync(ledgerIn(dataDir)).equals(before)).toBe(true);
});

test("a log without its ledger is no new ledger", () => {
  const dataDir = copyOf((file) => rmSync(file));
  writeFileSync(`${ledgerIn(dataDir)}-wal`, "a log");
  expect(() => new Ledger(dataDir)).toThrow(/only its log is left/);
});

test("a damaged backup replaces nothing, and a sound one mends the folder", async () => {
  const dataDir = copyOf((file) => truncateSync(file, 0));
  expect(() => restoreLedger(ledgerIn(copyOf(bySql("DELETE FROM coverage"))), dataDir)).toThrow(/Nothing was replaced/);
  const backup = join(scratchDir(), "backup.db");
  backupLedger(sound, backup);
  restoreLedger(backup, dataDir);
  expect(await answersOf(dataDir)).toEqual(await answersOf(copyOf()));
});

test("the sums follow every sort of change, and none that is rolled back", () => {
  const dataDir = copyOf();
  const ledger = new Ledger(dataDir);
  ledger.sql.run("INSERT OR REPLACE INTO minutes VALUES (?, ?)", 1, 0.5);
  ledger.sql.run("INSERT OR REPLACE INTO minutes VALUES (?, ?)", 1, 3);
  ledger.sql.run("UPDATE searches SET name = ?, priority = ? WHERE id = 1", "a\0b", 7);
  ledger.transaction(() => ledger.deleteSearch(2));
  const failing = () => {
    ledger.sql.run("DELETE FROM coverage");
    throw new StorageError("undone");
  };
  expect(() => ledger.transaction(failing)).toThrow("undone");
  ledger.sql.run("DELETE FROM idempotencyKeys");
  expect(ledger.searches.get(1).name).toBe("a\u2400b");
  expect(checkLedger(ledgerIn(dataDir))).toBe(ledger.arrivals.last().total);
  ledger.close();
});

test.each([
  ["UPDATE factors SET factor = substr(factor, 1, 38) || '5' WHERE id = 1", /false factor/],
  [
    "DELETE FROM results WHERE (search, key, value) = (SELECT search, key, value FROM results LIMIT 1)",
    /lost or gained a row/,
  ],
])("a ledger of the first schema is not migrated after %s", (script, finding) => {
  const dataDir = copyOf((file) => {
    writeFileSync(file, gunzipSync(readFileSync(join(import.meta.dirname, "migrations/testing/schema-1.db.gz"))));
    expect(checkLedger(file)).toBeGreaterThan(0);
    bySql(script)(file);
  });
  expect(() => new Ledger(dataDir)).toThrow(finding);
});
