import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import { WorkList } from "@mfleet/protocol";
import fc from "fast-check";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { Dispatcher } from "../dispatch/dispatcher.ts";
import { Timing } from "../dispatch/timing.ts";
import { StorageError } from "../errors.ts";
import { Settings } from "../settings.ts";
import { bits, closeCoordinators, linesOf, open, range, run, specOf, submit } from "../testing/searches.ts";
import { EmbeddedBackend } from "../transport/embedded-backend.ts";
import { Gateway } from "../transport/gateway.ts";
import { Ledger } from "./ledger.ts";
import { checksumOf } from "./storage/checksums.ts";
import { backupLedger, restoreLedger } from "./storage/data-folder.ts";
import { Sql } from "./storage/sql.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const SWEEP = { exponents: range(1e8, 1e8 + 100_000), k: range(1, 10_000) };
const SWEEP_FACTORS = 2159;

test.each([
  ["slices", (n) => ({ from: 1009n, to: 1009n, depth: { unit: "k", from: 10n * n + 1n, to: 10n * n + 10n } })],
  ["levels", (n) => ({ from: 1009n, to: 1009n, depth: { unit: "bits", from: 20n + n, to: 21n + n } })],
  ["batches", (n) => ({ from: 1000n + 10n * n, to: 1009n + 10n * n, depth: { unit: "bits", from: 1n, to: 40n } })],
])("%s merge into one patch in any order, and can be taken back exactly", (_name, regionAt) => {
  const all = [...Array(12).keys()].map(BigInt);
  const ledger = new Ledger();
  let search = 0;
  const coverageOf = (only) => {
    const coverage = ledger.mersenne.coverage.read({ from: 0n, to: 2000n }, { only });
    return all.map((n) => coverage.searchedK(regionAt(n).to));
  };
  fc.assert(
    fc.property(fc.shuffledSubarray(all, { minLength: all.length }), fc.shuffledSubarray(all), (order, revoked) => {
      const [merged, direct] = [++search, ++search];
      for (const n of order) ledger.mersenne.coverage.add(merged, regionAt(n));
      const { wide, narrow } = ledger.mersenne.coverage.read({ from: 0n, to: 2000n }, { only: merged });
      expect([...wide, ...narrow.values()].flat()).toHaveLength(1);
      for (const n of revoked) ledger.mersenne.coverage.remove(merged, regionAt(n));
      for (const n of all) if (!revoked.includes(n)) ledger.mersenne.coverage.add(direct, regionAt(n));
      expect(coverageOf(merged)).toEqual(coverageOf(direct));
    }),
    { seed: 1, numRuns: 30 },
  );
  ledger.close();
});

test("a second coordinator on the same data is refused until the first has closed", async () => {
  const dataDir = scratchDir();
  const first = await open({ dataDir });
  const id = submit(first, SWEEP);
  await expect(open({ dataDir })).rejects.toThrow(/in use by another coordinator/);
  await first.close();
  expect((await open({ dataDir })).searches.get(id).state).toBe("queued");
});

test("a newer schema, a stranger's database and a file that is no database are each named", async () => {
  const [newer, foreign, text] = [scratchDir(), scratchDir(), scratchDir()];
  await (await open({ dataDir: newer })).close();
  new Sql(join(newer, "ledger.db")).exec("PRAGMA user_version = 99");
  new Sql(join(foreign, "ledger.db")).exec("CREATE TABLE accounts (id)");
  writeFileSync(join(text, "ledger.db"), "Factor=1000003,1,32\n".repeat(20));
  await expect(open({ dataDir: newer })).rejects.toThrow(/schema 99.*upgrade/);
  await expect(open({ dataDir: foreign })).rejects.toThrow(/not a ledger/);
  await expect(open({ dataDir: text })).rejects.toThrow(/not a database/);
  await expect(open({ dataDir: join(text, "ledger.db") })).rejects.toThrow(StorageError);
});

test("a full disk is reported, loses nothing, and work goes on once there is room", async () => {
  const ledger = new Ledger(scratchDir());
  const id = ledger.transaction(() => ledger.createSearch(specOf(SWEEP)));
  // SQLite fails at this limit exactly as it does on a full disk.
  ledger.sql.exec(`PRAGMA max_page_count = ${ledger.sql.number("PRAGMA page_count") + 3}`);
  const settings = Settings.parse({ maxUnitCost: 1e7 });
  const timing = new Timing(settings);
  const dispatcher = new Dispatcher({
    ledger,
    timing,
    transport: new Gateway(new EmbeddedBackend(engine), timing),
    runs: () => true,
  });
  await dispatcher.start();
  expect(await until("the disk to fill", () => dispatcher.problems()[0])).toMatch(
    /ledger.db: database or disk is full/,
  );
  expect(ledger.searches.get(id).rowCount).toBeLessThan(SWEEP_FACTORS);

  ledger.sql.exec("PRAGMA max_page_count = 1000000");
  await until("the search to end", () => ledger.searches.get(id).state === "done");
  expect(ledger.searches.get(id)).toMatchObject({ rowCount: SWEEP_FACTORS, work: "54110000" });
  expect(dispatcher.problems()).toEqual([]);
  await dispatcher.stop();
  ledger.close();
});

test("a backup taken in mid-search restores, finishes with the same results, and destroys nothing", async () => {
  const [dataDir, elsewhere] = [scratchDir(), scratchDir()];
  const backup = join(scratchDir(), "backup.db");
  const live = await open({ dataDir, engine, settings: { maxUnitCost: 1e6 } });
  const id = submit(live, SWEEP);
  while (live.searches.get(id).rowCount === 0) await new Promise(setImmediate);
  backupLedger(dataDir, backup);
  expect(() => backupLedger(dataDir, backup)).toThrow(/exists/);
  expect(() => restoreLedger(backup, dataDir)).toThrow(/in use/);
  const { progress } = await live.searches.wait(id);

  const replaced = await open({ dataDir: elsewhere, engine });
  await run(replaced, { exponents: range(11), bits: bits(1, 12) });
  await replaced.close();
  writeFileSync(`${backup}.txt`, "not a ledger".repeat(20));
  expect(() => restoreLedger(`${backup}.txt`, elsewhere)).toThrow(
    new InputError(`${backup}.txt is not a ledger of mfleet`),
  );
  expect(existsSync(join(elsewhere, "ledger.db"))).toBe(true);
  restoreLedger(backup, elsewhere);
  expect(readdirSync(elsewhere).filter((file) => /before-restore.*db$/.test(file))).toHaveLength(1);

  const restored = await open({ dataDir: elsewhere, engine });
  expect(restored.searches.get(id).state).toBe("running");
  expect((await restored.searches.wait(id)).progress).toMatchObject({ work: progress.work, credit: progress.credit });
  expect(await linesOf(restored, id)).toEqual(await linesOf(live, id));
});

test("a work file is still known when another release has estimated its size otherwise", () => {
  const ledger = new Ledger();
  const lines = [{ exponent: 1000003n, bits: { from: 1, to: 30 } }];
  const { digest, ...list } = ledger.lists.keep(lines);
  const stored = { digest, ...list, size: { ...list.size, cost: 1 } };
  const json = JSON.stringify(WorkList.encode(stored));
  ledger.sql.run("UPDATE workLists SET json = ?, checksum = ?", json, checksumOf("workLists", { digest, json }));
  expect([ledger.lists.keep(lines), ledger.lists.idOf(stored)]).toEqual([stored, 1]);
  ledger.close();
});
