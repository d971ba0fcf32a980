/**
 * Sources: the imports, work files and feeds on whose word the ledger believes something. A withdrawn source is
 * disbelieved at once, and its row stays until its statements have been cleared away.
 */
import type { Range } from "@mfleet/math";
import type { SourceKind } from "@mfleet/protocol";
import { NotFoundError } from "../../errors.ts";
import { keysOf, keyText } from "../storage/columns.ts";
import type { Sql } from "../storage/sql.ts";

/** Stands in for a source where a statement is this ledger's own. */
export const HERE = 0;

export interface SourceRecord {
  readonly id: number;
  readonly kind: SourceKind;
  readonly name: string;
  /** Of a work file or a feed. */
  readonly search: number | null;
  readonly createdAt: number;
  /** The verified factors that it was the first to bring. */
  readonly factors: number;
  /** Those of which it says something. They lie from `first` to `last`. */
  readonly exponents: number;
  readonly first: string | null;
  readonly last: string | null;
  /** A sum over its statements, the same for two sources that say the same. */
  readonly digest: number;
  readonly isWithdrawn: number;
}

export interface NewSource extends Pick<SourceRecord, "kind" | "name"> {
  readonly search?: number;
  /** Ties together the requests of one import. */
  readonly importKey?: string;
}

/** How one write has changed what a source says. */
export interface SourceChange {
  exponents: number;
  digest: number;
  span: Range;
}

export const spanOfSource = ({ first, last }: SourceRecord): Range => ({
  from: BigInt(first ?? 1),
  to: BigInt(last ?? 0),
});

export class SourceStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  create({ kind, name, search, importKey }: NewSource): number {
    const query = "INSERT INTO sources (kind, name, search, importKey, createdAt) VALUES (?, ?, ?, ?, ?)";
    return this.#sql.insert(query, kind, name, search ?? null, importKey ?? null, Date.now());
  }

  /** Oldest first. */
  believed(): SourceRecord[] {
    return this.#sql.all("SELECT * FROM sources WHERE NOT isWithdrawn ORDER BY id");
  }

  withdrawn(): SourceRecord[] {
    return this.#sql.all("SELECT * FROM sources INDEXED BY sourcesWithdrawn WHERE isWithdrawn");
  }

  get(id: number): SourceRecord {
    const source = this.#sql.first<SourceRecord>("SELECT * FROM sources WHERE id = ? AND NOT isWithdrawn", id);
    if (!source) throw new NotFoundError(`the ledger believes no source ${id}`);
    return source;
  }

  ofSearch(search: number): SourceRecord | undefined {
    return this.#sql.first("SELECT * FROM sources WHERE search = ? AND NOT isWithdrawn", search);
  }

  ofImport(importKey: string): SourceRecord | undefined {
    return this.#sql.first("SELECT * FROM sources WHERE importKey = ?", importKey);
  }

  /** An earlier import of the same name that says just the same. */
  twinOf({ id, name, exponents, digest }: SourceRecord): SourceRecord | undefined {
    const query = `SELECT * FROM sources WHERE kind = 'import' AND NOT isWithdrawn
      AND id < ? AND name = ? AND exponents = ? AND digest = ?`;
    return this.#sql.first(query, id, name, exponents, digest);
  }

  addFactors(id: number, count: number): void {
    if (count > 0) this.#sql.run("UPDATE sources SET factors = factors + ? WHERE id = ?", count, id);
  }

  count(id: number, { exponents, digest, span }: SourceChange): void {
    const query = `UPDATE sources SET exponents = exponents + ?2, digest = (digest + CAST(?3 AS INTEGER)) & 0xffffffffffff,
      first = min(coalesce(first, ?4), ?4), last = max(coalesce(last, ?5), ?5) WHERE id = ?1`;
    this.#sql.run(query, id, exponents, digest, ...keysOf(span));
  }

  withdraw(id: number): void {
    this.#sql.run("UPDATE sources SET isWithdrawn = 1 WHERE id = ?", id);
    this.#sql.run("DELETE FROM leanings WHERE source = ?", id);
  }

  /** A withdrawn source has no statement left below `first`, or with none given, none at all. */
  narrow(id: number, first?: bigint): void {
    if (first === undefined) this.#sql.run("DELETE FROM sources WHERE id = ?", id);
    else this.#sql.run("UPDATE sources SET first = ? WHERE id = ?", keyText(first), id);
  }

  /** The search may have skipped work on the word of these. */
  lean(search: number, sources: Iterable<number>): void {
    for (const source of sources) this.#sql.run("INSERT OR IGNORE INTO leanings VALUES (?, ?)", source, search);
  }

  /** By the search or by its children. */
  leanedOnBy(search: number): SourceRecord[] {
    const query = `SELECT * FROM sources WHERE id IN (SELECT source FROM leanings
      WHERE search = ?1 OR search IN (SELECT id FROM searches WHERE parent = ?1))`;
    return this.#sql.all(query, search);
  }

  searchesLeaningOn(source: number): number[] {
    const query = "SELECT search FROM leanings WHERE source = ?";
    return this.#sql.all<{ search: number }>(query, source).map(({ search }) => search);
  }
}
