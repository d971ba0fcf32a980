/**
 * A row's own checksum cannot show that the row is gone, and most columns have none. So the ledger also keeps, for
 * each table, the sum of a CRC-32 of every whole row. Triggers on this connection note what each transaction changes,
 * and its commit moves the sums to match. A new table or column is covered without a line of its own.
 */
import { crc32 } from "node:zlib";
import type { Sql } from "./sql.ts";

const SUMS = "tableSums";
/** Stands for the text of the tables and indexes. */
const SCHEMA = "sqlite_schema";
const MODULUS = 2 ** 48;

interface Table {
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

function tablesOf(sql: Sql): Table[] {
  const query = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> '${SUMS}'`;
  return sql.all<{ name: string }>(query).map(({ name }) => ({
    name,
    // A block's bytes are most of a large ledger, and its own checksum, which is summed, stands for them.
    columns: sql.all("SELECT name, type FROM pragma_table_info(?) WHERE type <> 'BLOB'", name),
  }));
}

/**
 * SQL for a row as one text. Hex keeps a damaged text from libsql, which aborts on one that is not UTF-8. A REAL is
 * only ever an estimate, and is rounded since its spelling may change with SQLite's version.
 */
function rowText({ columns }: Table, row: string): string {
  const parts = columns.map(({ name, type }) => {
    const column = `${row}."${name}"`;
    const value = type === "REAL" ? `CAST(1024 * ${column} AS INTEGER)` : column;
    return `iif(${column} IS NULL, '-', hex(${value}))`;
  });
  return parts.join(" || ',' || ");
}

const plus = (sum: number, change: number): number => (sum + change + MODULUS) % MODULUS;

/** `texts` is a query of one column. */
function sumOf(sql: Sql, texts: string): number {
  let sum = 0;
  for (const [text] of sql.stream<[string]>(texts)) sum = plus(sum, crc32(text));
  return sum;
}

const sumOfSchema = (sql: Sql): number => sumOf(sql, "SELECT hex(name) || ',' || hex(sql) FROM sqlite_schema");
const sumOfTable = (sql: Sql, table: Table): number =>
  sumOf(sql, `SELECT ${rowText(table, table.name)} FROM ${table.name}`);

/** For the end of a migration: the ledger as it stands becomes what it is held to. */
export function resetSums(sql: Sql): void {
  sql.exec(
    `CREATE TABLE IF NOT EXISTS ${SUMS} (name TEXT PRIMARY KEY, sum INTEGER NOT NULL) WITHOUT ROWID; DELETE FROM ${SUMS}`,
  );
  const insert = `INSERT INTO ${SUMS} VALUES (?, ?)`;
  sql.run(insert, SCHEMA, sumOfSchema(sql));
  for (const table of tablesOf(sql)) sql.run(insert, table.name, sumOfTable(sql, table));
}

/** Reads every row. Call it in a transaction, if another connection may be writing. */
export function checkSums(sql: Sql): void {
  const expect = (name: string, sum: number, finding: string): void => {
    if (sql.number(`SELECT count(*) FROM ${SUMS} WHERE name = ? AND sum = ?`, name, sum) !== 1)
      throw sql.markDamaged(finding);
  };
  expect(SCHEMA, sumOfSchema(sql), "the definitions of its tables have changed");
  for (const table of tablesOf(sql)) {
    expect(table.name, sumOfTable(sql, table), `a row of ${table.name} was changed, lost or added`);
  }
}

/** From now on, every change through this connection moves the sums in the same transaction. */
export function keepSums(sql: Sql): void {
  // Without recursive triggers, the row that a REPLACE removes would go unnoticed.
  sql.exec(`PRAGMA recursive_triggers = ON;
    CREATE TEMP TABLE changedRows (name TEXT NOT NULL, sign INTEGER NOT NULL, text TEXT NOT NULL)`);
  for (const table of tablesOf(sql)) {
    const note = (sign: number, row: string): string =>
      `INSERT INTO changedRows VALUES ('${table.name}', ${sign}, ${rowText(table, row)});`;
    const [added, removed] = [note(1, "NEW"), note(-1, "OLD")];
    for (const [event, notes] of Object.entries({ INSERT: added, DELETE: removed, UPDATE: removed + added })) {
      sql.exec(`CREATE TEMP TRIGGER ${table.name}_${event} AFTER ${event} ON main.${table.name} BEGIN ${notes} END`);
    }
  }
  sql.beforeCommit = () => {
    const changes = new Map<string, number>();
    for (const [name, sign, text] of sql.stream<[string, number, string]>("SELECT * FROM changedRows")) {
      changes.set(name, plus(changes.get(name) ?? 0, sign * crc32(text)));
    }
    if (changes.size === 0) return;
    sql.run("DELETE FROM changedRows");
    for (const [name, change] of changes) {
      if (change !== 0)
        sql.run(`UPDATE ${SUMS} SET sum = (sum + CAST(? AS INTEGER)) % ${MODULUS} WHERE name = ?`, change, name);
    }
  };
}
