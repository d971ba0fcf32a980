/**
 * When a search finished an exponent, which its result line states. Work that is taken back and done again keeps its
 * first time: to GIMPS, a line that differed in that alone would be a second result.
 */
import type { Range } from "@mfleet/math";
import { contains, overlapOf } from "@mfleet/searches";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import { keysOf } from "../storage/columns.ts";
import type { Sql } from "../storage/sql.ts";
import type { Coverage, Patch } from "./coverage-store.ts";
import type { SearchRecord } from "./search-store.ts";

type Search = Pick<SearchRecord, "id" | "createdAt">;
type KeptRow = Record<"first" | "last", string> & { finishedAt: number };

/** Batches merge as a sweep goes on, and keep no time of their own. */
const timeOf = ({ createdAt }: Search, patches: readonly Patch[]): number =>
  Math.max(...patches.map((patch) => (patch.from < patch.to ? createdAt : patch.finishedAt)));

export class FinishTimes {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** `coverage` is the search's own, of these exponents. */
  read(search: Search, exponents: Range, coverage: Coverage): (p: bigint) => number {
    const query = "SELECT * FROM finishTimes WHERE search = ? AND last >= ? AND first <= ? ORDER BY id";
    const kept = selectChecked<KeptRow>(this.#sql, "finishTimes", query, search.id, ...keysOf(exponents)).map(
      ({ first, last, finishedAt }) => ({ from: BigInt(first), to: BigInt(last), finishedAt }),
    );
    return (p) => kept.find((range) => contains(range, p))?.finishedAt ?? timeOf(search, coverage.patchesOf(p));
  }

  /** Before some of that coverage is taken back. The first row that holds an exponent counts. */
  keep(search: Search, exponents: Range, coverage: Coverage, unfinished: readonly Range[]): void {
    const add = (range: Range, finishedAt: number): void => {
      const [first, last] = keysOf(range);
      insertChecked(this.#sql, "finishTimes", { search: search.id, first, last, finishedAt });
    };
    for (const p of coverage.narrow.keys()) {
      if (!unfinished.some((range) => contains(range, p)))
        add({ from: p, to: p }, timeOf(search, coverage.patchesOf(p)));
    }
    for (const patch of coverage.wide) add(overlapOf(patch, exponents), search.createdAt);
  }

  delete(search: number): void {
    this.#sql.run("DELETE FROM finishTimes WHERE search = ?", search);
  }
}
