/**
 * The names in a data folder, and how one ledger takes the place of another.
 *
 * A ledger and its log are several files, so no one rename replaces them. A restore therefore first brings the whole new
 * ledger into the folder, under a name of its own. From then on it is decided: whoever next holds the folder's lock
 * finishes it. Before then nothing has changed.
 */
import { closeSync, existsSync, fsyncSync, linkSync, openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StorageError } from "../../errors.ts";

const LEDGER_NAME = "ledger.db";
export const ledgerIn = (dataDir: string): string => join(dataDir, LEDGER_NAME);

/** An empty file, made once the folder has a ledger. */
const MARK_NAME = "ledger.created";
const INCOMING = /^ledger-restored-(\d+)\.db$/;
/** The endings of SQLite's files beside a database. */
const COMPANIONS = ["-wal", "-shm", "-journal"];
/** The mark, a restore that was killed as it copied, and a ledger that a restore has kept. */
const TRACE = /^ledger(\.created|\.db\.partial|-before-restore-\d+\.db)$/;

export function flush(path: string, flags: "r" | "r+"): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Puts the renames so far on the disk, so that a power cut keeps their order. */
export function flushFolder(folder: string): void {
  try {
    flush(folder, "r");
  } catch {
    // Windows and some network file systems cannot, and must be able to restore all the same.
  }
}

export function markLedger(dataDir: string): void {
  try {
    writeFileSync(join(dataDir, MARK_NAME), "", { flag: "wx" });
  } catch {
    // It is there already, or the disk is full, and then a later start makes it.
  }
}

/** For a folder in which a ledger is about to be begun. */
export function refuseIfLedgerIsLost(dataDir: string): void {
  const traces = readdirSync(dataDir).filter((name) => TRACE.test(name));
  if (traces.length === 0) return;
  throw new StorageError(
    `the ledger in ${dataDir} is missing. Put ${LEDGER_NAME} back, or a backup in its place with mfleet restore. ` +
      `For an empty ledger, choose another folder, or move ${traces.join(" and ")} out of this one`,
  );
}

const keptLedgerIn = (dataDir: string, stamp: number): string => join(dataDir, `ledger-before-restore-${stamp}.db`);

/** The name that decides a restore, once a whole ledger has it. */
export function incomingLedgerIn(dataDir: string): string {
  let stamp = Date.now();
  while (existsSync(keptLedgerIn(dataDir, stamp))) stamp++;
  return join(dataDir, `ledger-restored-${stamp}.db`);
}

const incomingNameIn = (dataDir: string): string | undefined =>
  readdirSync(dataDir).find((name) => INCOMING.test(name));

export const hasUnfinishedRestore = (dataDir: string): boolean => incomingNameIn(dataDir) !== undefined;

/** Needs the folder's lock. It can be killed at any step, and run again. */
export function finishRestore(dataDir: string): void {
  const incoming = incomingNameIn(dataDir);
  if (incoming === undefined) return;
  const ledger = ledgerIn(dataDir);
  const kept = keptLedgerIn(dataDir, Number(INCOMING.exec(incoming)?.[1]));
  if (existsSync(ledger) && !existsSync(kept)) {
    try {
      // A second name, so that the folder never looks as if it had no ledger.
      linkSync(ledger, kept);
    } catch {
      // FAT and some network file systems have no links.
      renameSync(ledger, kept);
    }
  }
  for (const end of COMPANIONS) if (existsSync(ledger + end)) renameSync(ledger + end, kept + end);
  // The old log must never be found beside the new ledger, or SQLite would write it there.
  flushFolder(dataDir);
  markLedger(dataDir);
  renameSync(join(dataDir, incoming), ledger);
  flushFolder(dataDir);
}
