/**
 * Migration n takes `user_version` from n to n + 1. All that are due run in one transaction.
 *
 * A released migration is frozen. It reads and writes with code of its own, and imports only this folder, the
 * connection and plain mathematics, so that no later change to a store or a kind of search can break an old upgrade.
 */
import type { Sql } from "../sql.ts";
import { SCHEMA_1 } from "./schema-1.ts";
import { toSchema2 } from "./to-schema-2.ts";
import { toSchema3 } from "./to-schema-3.ts";

const MIGRATIONS: readonly ((sql: Sql) => void)[] = [(sql) => sql.exec(SCHEMA_1), toSchema2, toSchema3];

export const SCHEMA_VERSION = MIGRATIONS.length;

export function migrateFrom(sql: Sql, version: number): void {
  for (const migration of MIGRATIONS.slice(version)) migration(sql);
}
