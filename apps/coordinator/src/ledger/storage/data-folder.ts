/** The files of a data folder: opening the ledger, keeping a second coordinator out, checking, backup and restore. */

import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { assert, InputError } from "@mfleet/math";
import { makeFolder } from "@mfleet/runtime/folder";
import { DamageError, InUseError, messageOf, StorageError } from "../../errors.ts";
import {
  finishRestore,
  flush,
  flushFolder,
  hasUnfinishedRestore,
  incomingLedgerIn,
  ledgerIn,
  markLedger,
  refuseIfLedgerIsLost,
} from "./folder-files.ts";
import { inspectRows, inspectWhole } from "./inspection.ts";
import { migrateFrom, SCHEMA_VERSION } from "./migrations/migrations.ts";
import { Sql, sqliteCodeOf } from "./sql.ts";
import { keepSums, resetSums } from "./table-sums.ts";

export { ledgerIn };

/** "mflt", in SQLite's header. */
const APPLICATION_ID = 0x6d666c74;

/** SQLite's lock on an empty database. Unlike a file holding a process id, it ends with its process. */
function lock(dataDir: string): () => void {
  try {
    makeFolder(dataDir);
  } catch (error) {
    throw new StorageError(`cannot use ${dataDir} as the data folder: ${messageOf(error)}`);
  }
  const holder = new Sql(join(dataDir, "ledger.lock"));
  try {
    holder.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    holder.close();
    if (sqliteCodeOf(error) !== "SQLITE_BUSY") throw error;
    throw new InUseError(`${dataDir} is in use by another coordinator: stop that one, or choose another folder`);
  }
  return () => holder.close();
}

/** SQLite would take an empty file for a new database, and delete the log beside it. */
function openFile(file: string, beforeCreating?: () => void): Sql {
  const size = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;
  if (size(file) === 0) throw new DamageError(file, "it is empty (if it never held anything, delete it)");
  if (size(file) === undefined && size(`${file}-wal`))
    throw new DamageError(file, "it is gone, and only its log is left");
  if (size(file) === undefined) beforeCreating?.();
  const sql = new Sql(file);
  sql.exec("PRAGMA busy_timeout = 5000");
  return sql;
}

/** 0 for a new database, and `undefined` for one that is not ours. Refuses one that is newer than this release. */
function versionOf(sql: Sql, file: string): number | undefined {
  const [version, application] = [sql.number("PRAGMA user_version"), sql.number("PRAGMA application_id")];
  if (version === 0 && application === 0 && sql.number("SELECT count(*) FROM sqlite_schema") === 0) return 0;
  const isOurs = sql.number("SELECT count(*) FROM sqlite_schema WHERE name = 'coverageBySearch'") === 1;
  if (application !== APPLICATION_ID && !isOurs) return undefined;
  if (application !== APPLICATION_ID || version < 1) throw sql.markDamaged("its header has changed");
  if (version > SCHEMA_VERSION) {
    throw new StorageError(`${file} has schema ${version}, newer than this mfleet's ${SCHEMA_VERSION}: upgrade mfleet`);
  }
  return version;
}

function migrate(sql: Sql, version: number): void {
  if (version === SCHEMA_VERSION) return;
  sql.transaction(() => {
    migrateFrom(sql, version);
    resetSums(sql);
    sql.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${SCHEMA_VERSION}`);
  });
  try {
    // Gives back the space of the tables that were dropped.
    if (version > 0) sql.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (error) {
    // With no room for that, the ledger is whole all the same, and uses the space again.
    if (!(error instanceof StorageError)) throw error;
  }
}

export interface OpenDatabase {
  readonly sql: Sql;
  /**
   * Carries a temporary ledger on in this folder, which must hold none. If it throws, the ledger is still temporary.
   * `copyFiles` runs once the folder is held, and before the ledger is there.
   */
  moveTo(dataDir: string, copyFiles: () => void): void;
  close(): void;
}

function makeDurable(sql: Sql): void {
  // macOS reaches the disk itself only with fullfsync.
  sql.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  // In KiB, and only as it is needed. The open units and recent receipts of ten thousand workers take most of this.
  sql.exec("PRAGMA cache_size = -65536");
}

function closeFile(sql: Sql, unlock: () => void): void {
  try {
    // libsql closes a connection only once its statements are collected, too late to fold the log in.
    sql.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (error) {
    // On a full disk, or beside a damaged file, the log stays, and the next start reads it.
    if (!(error instanceof StorageError)) throw error;
  } finally {
    sql.close();
    unlock();
  }
}

function openTemporary(): OpenDatabase {
  const sql = new Sql("");
  migrate(sql, 0);
  let close = (): void => sql.close();
  function moveTo(dataDir: string, copyFiles: () => void): void {
    const [unlock, file] = [lock(dataDir), ledgerIn(dataDir)];
    try {
      if (existsSync(file)) throw new StorageError(`${dataDir} holds a ledger already`);
      copyFiles();
      // A temporary ledger does not keep its sums.
      sql.transaction(() => resetSums(sql));
      writeSnapshot(sql, file);
      const copy = openFile(file);
      makeDurable(copy);
      sql.switchTo(copy);
    } catch (error) {
      unlock();
      throw error;
    }
    close = () => closeFile(sql, unlock);
    keepSums(sql);
    markLedger(dataDir);
  }
  return { sql, moveTo, close: () => close() };
}

/** Without a folder, the ledger is temporary. */
export function openDatabase(dataDir?: string): OpenDatabase {
  if (dataDir === undefined) return openTemporary();
  const unlock = lock(dataDir);
  try {
    finishRestore(dataDir);
    const file = ledgerIn(dataDir);
    const sql = openFile(file, () => refuseIfLedgerIsLost(dataDir));
    const version = versionOf(sql, file);
    if (version === undefined) throw new StorageError(`${file} is not a ledger of mfleet`);
    // With no tables: its first log, which held them, is lost.
    if (version === 0) refuseIfLedgerIsLost(dataDir);
    else inspectRows(sql, version);
    makeDurable(sql);
    migrate(sql, version);
    keepSums(sql);
    markLedger(dataDir);
    return { sql, moveTo: () => assert(false, "only a temporary ledger moves"), close: () => closeFile(sql, unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}

function withLock(dataDir: string, work: () => void): void {
  const unlock = lock(dataDir);
  try {
    work();
  } finally {
    unlock();
  }
}

/** For reading beside a coordinator that may be running. */
function withLedgerFile<T>(file: string, use: (sql: Sql, version: number) => T): T {
  const folder = dirname(file);
  // Halfway through a restore, the ledger may be the old one without its log.
  if (resolve(file) === resolve(ledgerIn(folder)) && existsSync(folder) && hasUnfinishedRestore(folder))
    withLock(folder, () => finishRestore(folder));
  if (!existsSync(file)) throw new InputError(`there is no ledger at ${file}`);
  const sql = openFile(file);
  try {
    const version = versionOf(sql, file);
    if (!version) throw new InputError(`${file} is not a ledger of mfleet`);
    return use(sql, version);
  } finally {
    sql.close();
  }
}

/** Checks all of a ledger or a backup, even one in use. Gives the number of its factors. */
export const checkLedger = (file: string): number => withLedgerFile(file, inspectWhole);

/** It takes the name `target` only once it is whole, and on the disk. */
function writeSnapshot(sql: Sql, target: string, partial = `${target}.partial`): void {
  try {
    rmSync(partial, { force: true });
    new Sql(partial).close();
    sql.run("VACUUM INTO ?", partial);
    flush(partial, "r+");
    renameSync(partial, target);
    flushFolder(dirname(target));
  } finally {
    rmSync(partial, { force: true });
  }
}

/** A consistent snapshot, checked first. */
function copyLedger(source: string, target: string, partial?: string): void {
  withLedgerFile(source, (sql, version) => {
    inspectWhole(sql, version);
    writeSnapshot(sql, target, partial);
  });
}

/** Safe while a coordinator is running on the folder. */
export function backupLedger(dataDir: string, file: string): void {
  if (existsSync(file)) throw new InputError(`${file} exists already, and a backup overwrites nothing`);
  copyLedger(ledgerIn(dataDir), file);
}

/** Refused while a coordinator is running on the folder. A ledger already there is kept under another name. */
export function restoreLedger(file: string, dataDir: string): void {
  try {
    withLock(dataDir, () => {
      finishRestore(dataDir);
      copyLedger(file, incomingLedgerIn(dataDir), `${ledgerIn(dataDir)}.partial`);
      finishRestore(dataDir);
    });
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    if (/not a database/.test(error.finding)) throw new InputError(`${file} is not a ledger of mfleet`);
    throw new StorageError(`${file} is damaged: ${error.finding}. Nothing was replaced; restore another backup`);
  }
}
