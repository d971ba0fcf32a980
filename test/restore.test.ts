import { cpSync, existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { backupLedger, ledgerIn, openCoordinator, restoreLedger } from "@mfleet/coordinator";
import { SearchSpec } from "@mfleet/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { mfleet, removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const KILLER = `--require ${JSON.stringify(join(import.meta.dirname, "testing/kill-at-ledger-step.cjs"))}`;
const [OLD, RESTORED] = [["first", "in the log"], ["first"]];
const backup = join(scratchDir(), "backup.db");
const folders = { "a log": scratchDir(), "no log": scratchDir() };

function copyOf(folder) {
  const copy = scratchDir();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

async function namesIn(dataDir) {
  const coordinator = await openCoordinator({ dataDir });
  const names = coordinator.searches.list().map(({ name }) => name);
  await coordinator.close();
  return names.sort();
}

beforeAll(async () => {
  const dataDir = scratchDir();
  const submit = (coordinator, name) =>
    coordinator.searches.submit(SearchSpec.parse({ kind: "cycles", name, divisors: { from: "1", to: "9" } }));
  const first = await openCoordinator({ dataDir });
  submit(first, OLD[0]);
  await first.close();
  backupLedger(dataDir, backup);
  const second = await openCoordinator({ dataDir });
  submit(second, OLD[1]);
  // As a crash leaves it.
  cpSync(dataDir, folders["a log"], { recursive: true });
  expect(statSync(`${ledgerIn(folders["a log"])}-wal`).size).toBeGreaterThan(0);
  await second.close();
  cpSync(ledgerIn(dataDir), ledgerIn(folders["no log"]));
});

test.each([
  ["a log", {}, 5],
  ["a log", { NO_LINKS: "1" }, 5],
  ["no log", {}, 3],
])(
  "killed at each step, with %s and %o, a restore is all or nothing and keeps the old ledger",
  async (kind, env, steps) => {
    for (let step = 1; step <= steps + 1; step++) {
      const killed = copyOf(folders[kind]);
      const options = { env: { ...env, NODE_OPTIONS: KILLER, KILL_BEFORE: `${step}` } };
      const { status, stderr } = await mfleet(["restore", backup, "--data", killed], options);
      expect(status, stderr).toBe(step <= steps ? null : 0);
      expect(existsSync(ledgerIn(killed)) || "NO_LINKS" in env).toBe(true);
      const expected = step === 1 ? OLD : RESTORED;

      const [backedUp, restoredAgain] = [copyOf(killed), copyOf(killed)];
      const fresh = scratchDir();
      backupLedger(backedUp, ledgerIn(fresh));
      expect(await namesIn(fresh), `a backup after step ${step}`).toEqual(expected);
      expect(await namesIn(killed), `a start after step ${step}`).toEqual(expected);
      restoreLedger(backup, restoredAgain);
      expect(await namesIn(restoredAgain)).toEqual(RESTORED);

      const [kept] = readdirSync(restoredAgain)
        .filter((name) => /before-restore.*db$/.test(name))
        .sort();
      restoreLedger(join(restoredAgain, kept), restoredAgain);
      expect(await namesIn(restoredAgain), `the ledger kept at step ${step}`).toEqual(OLD);
    }
  },
);

test.each([
  ["its ledger deleted", (data) => rmSync(ledgerIn(data)), "ledger.created"],
  [
    "only the ledger that a restore kept",
    (data) => {
      renameSync(ledgerIn(data), join(data, "ledger-before-restore-1.db"));
      rmSync(join(data, "ledger.created"));
    },
    "ledger-before-restore-1.db",
  ],
])("a folder with %s gets no empty one until the user has cleared it", async (_, lose, trace) => {
  const data = copyOf(folders["no log"]);
  await namesIn(data);
  lose(data);
  const refusal = new RegExp(`is missing.*mfleet restore.*move ${trace} out`);
  await expect(namesIn(data)).rejects.toThrow(refusal);
  expect(existsSync(ledgerIn(data))).toBe(false);

  const mended = copyOf(data);
  restoreLedger(backup, mended);
  expect(await namesIn(mended)).toEqual(RESTORED);
  rmSync(join(data, trace));
  expect(await namesIn(data)).toEqual([]);
});

test("a new folder is not begun empty after a killed restore, but is after a refused one", async () => {
  const [killed, refused] = [scratchDir(), scratchDir()];
  await mfleet(["restore", backup, "--data", killed], { env: { NODE_OPTIONS: KILLER, KILL_BEFORE: "1" } });
  await expect(namesIn(killed)).rejects.toThrow(/is missing/);
  expect(() => restoreLedger(`${backup}.typo`, refused)).toThrow(/there is no ledger/);
  expect(await namesIn(refused)).toEqual([]);
});

test("a ledger whose tables were all in a log that is lost is not begun again", async () => {
  const [dataDir, copy] = [scratchDir(), scratchDir()];
  const coordinator = await openCoordinator({ dataDir });
  for (const name of ["ledger.db", "ledger.created"]) cpSync(join(dataDir, name), join(copy, name));
  await coordinator.close();
  await expect(namesIn(copy)).rejects.toThrow(/is missing/);
});
