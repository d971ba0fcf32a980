/** What chains have concluded. A conclusion outlives its search, and the proof that is kept with it does not. */
import type { Range } from "@mfleet/math";
import type { ResidueId } from "@mfleet/protocol";
import type { Concluded } from "@mfleet/searches";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import type { Sql, Value } from "../storage/sql.ts";

export interface ConclusionRecord extends Concluded {
  readonly id: number;
  readonly search: number;
  readonly p: number;
  readonly concludedAt: number;
}

type ConclusionRow = Pick<ConclusionRecord, "id" | "search" | "concludedAt"> & {
  readonly exponent: number;
  readonly json: string;
  readonly residues: string;
};

export class ConclusionStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  add(search: number, p: number, { conclusion, residues }: Concluded): void {
    insertChecked(this.#sql, "conclusions", {
      ...{ search, exponent: p, type: conclusion.type, concludedAt: Date.now() },
      ...{ json: JSON.stringify(conclusion), residues: JSON.stringify(residues) },
    });
  }

  /** Oldest first. */
  ofExponent(p: number): ConclusionRecord[] {
    return this.#select("exponent = ? ORDER BY id", p);
  }

  /** By exponent. */
  ofSearch(search: number, { from, to }: Range, limit = -1): ConclusionRecord[] {
    const where = "search = ? AND exponent BETWEEN ? AND ? ORDER BY exponent, id LIMIT ?";
    return this.#select(where, search, Number(from), Number(to), limit);
  }

  /** How many exponents of a range have a factor from P-1. */
  factoredWithin({ from, to }: Range): number {
    const query = `SELECT count(DISTINCT exponent) FROM conclusions
      WHERE exponent BETWEEN ? AND ? AND type = 'pminus1' AND json_array_length(json, '$.factors') > 0`;
    return this.#sql.number(query, Number(from), Number(to));
  }

  /** Gives the exponents that had one. Their files are the caller's to remove. */
  forgetProofsOf(search: number): number[] {
    const held = "search = ? AND type = 'test' AND residues <> '[]'";
    const query = `SELECT json_group_array(DISTINCT exponent) FROM conclusions WHERE ${held}`;
    const exponents = this.#sql.json<number[]>(query, search);
    this.#sql.run(`UPDATE conclusions SET residues = '[]' WHERE ${held}`, search);
    return exponents;
  }

  /** The runs of P-1 that have a residue, newest first. */
  keptRuns(): { id: number; exponent: number }[] {
    return this.#sql.all(
      "SELECT id, exponent FROM conclusions WHERE type = 'pminus1' AND residues <> '[]' ORDER BY id DESC",
    );
  }

  /** Gives them. Their files are the caller's to remove. */
  forgetResiduesOf(id: number): readonly ResidueId[] {
    const [record] = this.#select("id = ?", id);
    this.#sql.run("UPDATE conclusions SET residues = '[]' WHERE id = ?", id);
    return record?.residues ?? [];
  }

  /** The runs of P-1 that rest on any of these workers. */
  runsOf(workers: readonly number[]): ConclusionRecord[] {
    const resting = `type = 'pminus1' AND EXISTS
      (SELECT 1 FROM json_each(conclusions.json, '$.workers') WHERE value IN (SELECT value FROM json_each(?)))`;
    return this.#select(resting, JSON.stringify(workers));
  }

  remove(id: number): void {
    this.#sql.run("DELETE FROM conclusions WHERE id = ?", id);
  }

  #select(where: string, ...values: Value[]): ConclusionRecord[] {
    const query = `SELECT * FROM conclusions WHERE ${where}`;
    return selectChecked<ConclusionRow>(this.#sql, "conclusions", query, ...values).map(
      ({ id, search, exponent, concludedAt, json, residues }) => ({
        ...{ id, search, p: exponent, concludedAt },
        ...{ conclusion: JSON.parse(json), residues: JSON.parse(residues) },
      }),
    );
  }
}
