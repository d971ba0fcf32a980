/** An *arrival* is one batch of new factors, which says when they came and from which search. All forms share them. */
import type { Form } from "@mfleet/math";
import type { Row } from "@mfleet/searches";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import type { Sql } from "../storage/sql.ts";

export interface FactorRecord {
  /** `Form.id`. */
  readonly form: number;
  readonly exponent: string;
  readonly factor: string;
  /** Null for an import. */
  readonly search: number | null;
  readonly foundAt: number;
}

interface Arrival extends Pick<FactorRecord, "search" | "foundAt"> {
  readonly id: number;
  /** The factors that the ledger held once these were added. */
  readonly total: number;
}

const LATEST_KEPT = 100;

export class ArrivalStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** `listed` are those of its factors that join the latest finds, unless they were imported. */
  add(arrival: Omit<Arrival, "foundAt">, form: Form, listed: readonly Row[]): void {
    const [{ search }, foundAt] = [arrival, Date.now()];
    insertChecked(this.#sql, "arrivals", { ...arrival, foundAt });
    if (search === null) return;
    for (const [p, q] of listed.slice(-LATEST_KEPT))
      insertChecked(this.#sql, "latestFactors", { form: form.id, exponent: `${p}`, factor: `${q}`, search, foundAt });
    this.#sql.run("DELETE FROM latestFactors WHERE id <= (SELECT max(id) FROM latestFactors) - ?", LATEST_KEPT);
  }

  get(id: number): Arrival {
    const [arrival] = selectChecked<Arrival>(this.#sql, "arrivals", "SELECT * FROM arrivals WHERE id = ?", id);
    if (!arrival) throw this.#sql.markDamaged("a row of arrivals is lost");
    return arrival;
  }

  last(): Pick<Arrival, "id" | "total"> {
    const [last] = selectChecked<Arrival>(this.#sql, "arrivals", "SELECT * FROM arrivals ORDER BY id DESC LIMIT 1");
    return last ?? { id: 0, total: 0 };
  }

  /** Found by a search, and not imported. */
  latestFactors(limit: number): FactorRecord[] {
    return selectChecked(this.#sql, "latestFactors", "SELECT * FROM latestFactors ORDER BY id DESC LIMIT ?", limit);
  }
}
