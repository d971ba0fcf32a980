/** What the units of one transaction add to their searches and to the fleet's history, summed so that each row is written once. */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { Sql } from "./storage/sql.ts";
import type { SearchStore, Totals } from "./stores/search-store.ts";

export const MINUTES_KEPT = 7 * 24 * 60;

const NOTHING: Totals = { cost: 0, work: 0n, credit: 0n, expectedFactors: 0 };

export class BatchTotals {
  readonly #sql: Sql;
  readonly #searches: SearchStore;
  readonly #sums = new Map<number, Totals>();

  constructor({ sql, searches }: { sql: Sql; searches: SearchStore }) {
    this.#sql = sql;
    this.#searches = searches;
  }

  add(search: number, unit: Totals): void {
    const sum = this.#sums.get(search) ?? NOTHING;
    this.#sums.set(search, {
      cost: sum.cost + unit.cost,
      work: sum.work + unit.work,
      credit: sum.credit + unit.credit,
      expectedFactors: sum.expectedFactors + unit.expectedFactors,
    });
  }

  /** Call it before the transaction ends, and before any work is taken back in it. */
  flush(): void {
    const minute = Math.floor(Date.now() / 60_000);
    for (const [search, totals] of this.#sums) {
      this.#searches.advance(search, totals.cost);
      this.#searches.addTotals(search, totals);
      const query = "INSERT INTO minutes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET ghzDays = ghzDays + ?2";
      this.#sql.run(query, minute, ghzDaysOfCredit(totals.credit));
    }
    if (this.#sums.size > 0) this.#sql.run("DELETE FROM minutes WHERE minute < ?", minute - MINUTES_KEPT);
    this.#sums.clear();
  }
}
