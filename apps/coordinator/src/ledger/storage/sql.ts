import type Database from "libsql";
import { DamageError, DiskError, messageOf, StorageError } from "../../errors.ts";
import { loadLibsql } from "./libsql.ts";

const Libsql = loadLibsql();

/** Neither `boolean` nor `bigint`: libsql aborts the process on the one and rounds the other. */
export type Value = string | number | Uint8Array | null;

const STORAGE_FAULT = /^SQLITE_(FULL|IOERR|READONLY|CANTOPEN)/;
const DISK_FAULT = /^SQLITE_(FULL|IOERR)/;
const DAMAGE = /^SQLITE_(CORRUPT|NOTADB)/;

/** libsql would end a text at a NUL, so that is stored as its picture, U+2400. */
export const storable = (value: Value): Value => (typeof value === "string" ? value.replaceAll("\0", "\u2400") : value);

export const sqliteCodeOf = (error: unknown): string => (error instanceof Libsql.SqliteError ? error.code : "");

/** One SQLite connection, with its statements prepared once. */
export class Sql {
  #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  #file: string;
  readonly #setUps: string[] = [];
  readonly #afterCommit: (() => void)[] = [];
  /** Once set, every statement throws it. */
  damage: DamageError | undefined;
  /** Runs at the end of every transaction. While it is set, a lone change gets a transaction of its own. */
  beforeCommit: (() => void) | undefined;
  /** Hears of the error before it is thrown, and must not use the connection. */
  onDiskError: ((error: DiskError) => void) | undefined;

  /** The empty name gives a temporary database, which spills to disk and is gone when it closes. */
  constructor(file: string) {
    this.#file = file;
    try {
      this.#database = new Libsql(file);
    } catch (error) {
      throw new StorageError(`cannot open ${file}: ${messageOf(error)}`);
    }
  }

  exec(script: string): void {
    this.#guarded(() => this.#database.exec(script));
  }

  /** For what SQLite keeps with a connection and not in its file. It runs again after `switchTo`. */
  setUp(script: string): void {
    this.exec(script);
    this.#setUps.push(script);
  }

  /** Takes over the connection of `copy`, which must hold the same rows. Never call it in a transaction. */
  switchTo(copy: Sql): void {
    for (const script of this.#setUps) copy.exec(script);
    this.close();
    [this.#database, this.#file] = [copy.#database, copy.#file];
  }

  /** Gives the number of rows changed. */
  run(query: string, ...values: Value[]): number {
    return this.#change(query, values).changes;
  }

  /** Gives the new row's id. */
  insert(query: string, ...values: Value[]): number {
    return Number(this.#change(query, values).lastInsertRowid);
  }

  all<Row>(query: string, ...values: Value[]): Row[] {
    return this.#guarded(() => this.#prepared(query).all(values.map(storable)) as Row[]);
  }

  /** Each row as a list of its columns, in flat memory. */
  *stream<Row extends unknown[]>(query: string): Generator<Row> {
    const rows = this.#guarded(() => this.#prepared(query).raw().iterate([]) as Iterator<Row>);
    for (let next = this.#guarded(() => rows.next()); !next.done; next = this.#guarded(() => rows.next()))
      yield next.value;
  }

  first<Row>(query: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(query, ...values)[0];
  }

  /** The first column of the first row, or 0. */
  number(query: string, ...values: Value[]): number {
    return Object.values(this.first<Record<string, number | null>>(query, ...values) ?? {})[0] ?? 0;
  }

  /** For a query that gives one JSON text. Many small rows come faster so, as libsql is slow to hand over each. */
  json<Parsed>(query: string, ...values: Value[]): Parsed {
    return JSON.parse(Object.values(this.first<Record<string, string>>(query, ...values) ?? {})[0] ?? "null");
  }

  transaction<T>(body: () => T): T {
    this.exec("BEGIN");
    let result: T;
    try {
      result = body();
      this.beforeCommit?.();
      this.exec("COMMIT");
    } catch (error) {
      this.#afterCommit.length = 0;
      // On a full disk SQLite has rolled back already, and a second ROLLBACK would hide the cause.
      if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
      throw error;
    }
    for (const action of this.#afterCommit.splice(0)) action();
    return result;
  }

  /** Runs once what has been written so far is committed, and never if that is rolled back. */
  afterCommit(action: () => void): void {
    if (this.#database.inTransaction) this.#afterCommit.push(action);
    else action();
  }

  /** Gives the error to throw. */
  markDamaged(finding: string): DamageError {
    this.damage ??= new DamageError(this.#file || "the temporary ledger", finding);
    return this.damage;
  }

  close(): void {
    this.#statements.clear();
    this.#database.close();
  }

  #change(query: string, values: readonly Value[]): Database.RunResult {
    const change = (): Database.RunResult => this.#guarded(() => this.#prepared(query).run(values.map(storable)));
    return this.beforeCommit && this.#database.open && !this.#database.inTransaction
      ? this.transaction(change)
      : change();
  }

  #prepared(query: string): Database.Statement {
    const statement = this.#statements.get(query) ?? this.#database.prepare(query);
    this.#statements.set(query, statement);
    return statement;
  }

  #guarded<T>(action: () => T): T {
    if (!this.#database.open) throw new StorageError("the ledger is closed");
    if (this.damage) throw this.damage;
    try {
      return action();
    } catch (error) {
      const code = sqliteCodeOf(error);
      if (DAMAGE.test(code)) throw this.markDamaged(`SQLite says "${messageOf(error)}"`);
      if (!STORAGE_FAULT.test(code)) throw error;
      const hint = code.startsWith("SQLITE_IOERR") ? " (is the disk full?)" : "";
      const message = `cannot use ${this.#file || "the temporary ledger"}: ${messageOf(error)}${hint}`;
      if (!DISK_FAULT.test(code)) throw new StorageError(message);
      const diskError = new DiskError(message);
      this.onDiskError?.(diskError);
      throw diskError;
    }
  }
}
