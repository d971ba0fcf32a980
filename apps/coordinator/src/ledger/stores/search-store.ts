import { createHash } from "node:crypto";
import { type Form, formOf, MERSENNE } from "@mfleet/math";
import { hasEnded, SearchSpec, type SearchState, VERSION } from "@mfleet/protocol";
import { type Kind, kindOf, type Selection } from "@mfleet/searches";
import { NotFoundError } from "../../errors.ts";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import { formWithId } from "../storage/columns.ts";
import type { Sql } from "../storage/sql.ts";
import type { SelectionStore } from "./selection-store.ts";

export interface SearchRecord {
  readonly id: number;
  /** A *child* does a part of its parent's work. It is steered, listed and counted only through that. */
  readonly parent: number | null;
  readonly kind: string;
  readonly name: string | null;
  readonly summary: string;
  readonly briefSpec: string;
  readonly fingerprint: string;
  /** Of the mfleet that took the search. */
  readonly version: string;
  readonly state: SearchState;
  readonly error: string | null;
  readonly priority: number;
  readonly createdAt: number;
  readonly finishedAt: number | null;
  /** The newest batch of factors at submission. */
  readonly lastArrival: number;
  readonly totalCost: number;
  readonly pendingCost: number;
  readonly doneCost: number;
  /** See `advance`. Null before its first unit, and after work was taken back: the costs then give the share. */
  readonly share: number | null;
  /** The time for which it was worked on. */
  readonly runMs: number;
  readonly work: string;
  readonly credit: string;
  readonly expectedFactors: number;
  readonly rowCount: number;
  /** Times that a check failed in its steps. */
  readonly faults: number;
}

/** A search with what is needed to cut it. */
export interface Plan {
  readonly id: number;
  readonly spec: SearchSpec;
  readonly kind: Kind;
  readonly selection: Selection | undefined;
}

export interface Totals {
  readonly cost: number;
  readonly work: bigint;
  readonly credit: bigint;
  readonly expectedFactors: number;
}

const PLANS_KEPT = 256;
const IS_UNFINISHED = "state IN ('queued', 'running', 'paused', 'failed')";

/** The same for two searches that do the same work. */
export function fingerprintOf(spec: SearchSpec): string {
  const {
    name: _name,
    priority: _priority,
    notices: _notices,
    ...named
  } = { notices: undefined, ...spec, carryOver: undefined };
  // Naming the default form changes nothing, so a search from before there were forms is still resumed.
  const work = formOf(spec) === MERSENNE ? { ...named, form: undefined } : named;
  const text = JSON.stringify(work, (_key, value) => (typeof value === "bigint" ? String(value) : value));
  return createHash("sha256").update(text).digest("hex");
}

export class SearchStore {
  /** Hears of a search that has just ended, in that transaction. */
  onEnded?: (search: SearchRecord) => void;
  readonly #sql: Sql;
  readonly #plans = new Map<number, Plan>();
  readonly #selections: SelectionStore;

  constructor(sql: Sql, selections: SelectionStore) {
    this.#selections = selections;
    this.#sql = sql;
  }

  create(spec: SearchSpec, workList: number | null): Plan {
    const json = JSON.stringify(SearchSpec.encode(spec));
    const id = this.#sql.insert(
      `INSERT INTO searches
         (kind, name, summary, briefSpec, fingerprint, version, priority, createdAt, workList, form, state, lastArrival)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued', (SELECT coalesce(max(id), 0) FROM arrivals))`,
      spec.kind,
      spec.name || null,
      kindOf(spec.kind).labels.summarize(spec),
      json,
      fingerprintOf(spec),
      VERSION,
      spec.priority,
      Date.now(),
      workList,
      formOf(spec).id,
    );
    insertChecked(this.#sql, "specs", { search: id, json });
    const selection = kindOf(spec.kind).cutter.selectionOf(spec);
    if (selection) this.#selections.attach(id, selection);
    return this.#keep(id, spec);
  }

  adopt(parent: SearchRecord, child: number): void {
    this.#sql.run("UPDATE searches SET parent = ?, priority = ? WHERE id = ?", parent.id, parent.priority, child);
  }

  /** Oldest first. */
  childrenOf(id: number): SearchRecord[] {
    return this.#sql.all("SELECT * FROM searches WHERE parent = ? ORDER BY id", id);
  }

  /** Those that are neither done nor cancelled. */
  unfinishedChildrenOf(id: number): SearchRecord[] {
    return this.#sql.all(`SELECT * FROM searches WHERE parent = ? AND ${IS_UNFINISHED}`, id);
  }

  lastChildOf(id: number): SearchRecord | undefined {
    return this.#sql.first("SELECT * FROM searches WHERE id = (SELECT max(id) FROM searches WHERE parent = ?)", id);
  }

  creditOfChildren(id: number): bigint {
    const credits = this.#sql.json<string[]>("SELECT json_group_array(credit) FROM searches WHERE parent = ?", id);
    return credits.reduce((sum, credit) => sum + BigInt(credit), 0n);
  }

  takeUnrecordedWorkFiles(): number[] {
    const rows = this.#sql.all<{ search: number }>("SELECT search FROM unrecordedWorkFiles ORDER BY search");
    if (rows.length > 0) this.#sql.run("DELETE FROM unrecordedWorkFiles");
    return rows.map(({ search }) => search);
  }

  /** For the same search in another shape. */
  replaceSpec(id: number, spec: SearchSpec, workList: number): void {
    const json = JSON.stringify(SearchSpec.encode(spec));
    const query = "UPDATE searches SET briefSpec = ?, fingerprint = ?, workList = ? WHERE id = ?";
    this.#sql.run(query, json, fingerprintOf(spec), workList, id);
    this.#sql.run("DELETE FROM specs WHERE search = ?", id);
    insertChecked(this.#sql, "specs", { search: id, json });
    this.#keep(id, spec);
  }

  setTotalCost(id: number, cost: number): void {
    this.#sql.run("UPDATE searches SET totalCost = ? WHERE id = ?", cost, id);
  }

  get(id: number): SearchRecord {
    const search = this.#sql.first<SearchRecord>("SELECT * FROM searches WHERE id = ?", id);
    if (!search) throw this.#notFound(id);
    return search;
  }

  plan(id: number): Plan {
    const kept = this.#plans.get(id);
    if (kept) return kept;
    const [row] = selectChecked<{ json: string }>(this.#sql, "specs", "SELECT * FROM specs WHERE search = ?", id);
    if (!row) throw this.#notFound(id);
    return this.#keep(id, SearchSpec.parse(JSON.parse(row.json)));
  }

  /** Leaves its credit, and its kind for any quarantine of its workers. */
  delete(id: number): void {
    this.#sql.run("INSERT INTO deletedSearches SELECT id, kind, form, credit FROM searches WHERE id = ?", id);
    this.#sql.run("DELETE FROM searches WHERE id = ?", id);
    for (const table of ["specs", "idempotencyKeys", "leanings"])
      this.#sql.run(`DELETE FROM ${table} WHERE search = ?`, id);
    this.#plans.delete(id);
  }

  /** `undefined` for a search that was not deleted. */
  kindOfDeleted(id: number): Kind | undefined {
    const row = this.#sql.first<{ kind: string }>("SELECT kind FROM deletedSearches WHERE id = ?", id);
    return row && kindOf(row.kind);
  }

  /** Also of a search that was deleted. */
  kindOf(id: number): Kind {
    return this.#plans.get(id)?.kind ?? this.kindOfDeleted(id) ?? this.plan(id).kind;
  }

  /** Parts of searches, in their order, under the kind whose job computes them. */
  byJob<Part extends { readonly search: number }>(parts: readonly Part[]): Map<Kind, Part[]> {
    const groups = new Map<Kind, Part[]>();
    for (const part of parts) {
      const { job, chaining } = this.kindOf(part.search);
      // Steps leave no receipts, but an older ledger has some from the former job of a hunt.
      if (chaining) continue;
      const kind = kindOf(job.name);
      if (!groups.get(kind)?.push(part)) groups.set(kind, [part]);
    }
    return groups;
  }

  /** Also of a search that was deleted. */
  formOf(id: number): Form {
    const query = "SELECT form FROM searches WHERE id = ?1 UNION ALL SELECT form FROM deletedSearches WHERE id = ?1";
    const kept = this.#plans.get(id);
    return kept ? formOf(kept.spec) : formWithId(this.#sql.number(query, id));
  }

  /** Also of a search that was deleted. */
  selectionOf(id: number): Selection | undefined {
    const kept = this.#plans.get(id);
    return kept ? kept.selection : this.#selections.ofSearch(id);
  }

  #notFound(id: number): NotFoundError {
    return new NotFoundError(this.kindOfDeleted(id) ? `search ${id} was deleted` : `there is no search ${id}`);
  }

  #keep(id: number, spec: SearchSpec): Plan {
    const plan = { id, spec, kind: kindOf(spec.kind), selection: this.#selections.ofSearch(id) };
    if (this.#plans.size >= PLANS_KEPT) this.#plans.clear();
    this.#plans.set(id, plan);
    return plan;
  }

  /** Newest first. */
  list(state: SearchState | undefined, before: number, limit: number): SearchRecord[] {
    const query = `SELECT * FROM searches WHERE id < ?1 AND (?2 IS NULL OR state = ?2) AND parent IS NULL
      ORDER BY id DESC LIMIT ?3`;
    return this.#sql.all(query, before, state ?? null, limit);
  }

  runnable(): SearchRecord[] {
    return this.#sql.all("SELECT * FROM searches WHERE state IN ('queued', 'running') ORDER BY id");
  }

  runnableIdsOf(kind: string): number[] {
    const query = "SELECT json_group_array(id) FROM searches WHERE state IN ('queued', 'running') AND kind = ?";
    return this.#sql.json(query, kind);
  }

  openIds(): number[] {
    return this.#sql.json("SELECT json_group_array(id) FROM searches WHERE state IN ('queued', 'running', 'paused')");
  }

  counts(): Record<SearchState, number> {
    const counts = { queued: 0, running: 0, paused: 0, done: 0, cancelled: 0, failed: 0 };
    const query = "SELECT state, count(*) AS count FROM searches WHERE parent IS NULL GROUP BY state";
    for (const { state, count } of this.#sql.all<{ state: SearchState; count: number }>(query)) counts[state] = count;
    return counts;
  }

  totalCredit(): bigint {
    return BigInt(
      this.#sql.number(
        "SELECT total(credit) FROM (SELECT credit FROM searches UNION ALL SELECT credit FROM deletedSearches)",
      ),
    );
  }

  /** The newest that does the same work and was not given up. */
  identicalTo(spec: SearchSpec): SearchRecord | undefined {
    return this.#sql.first(
      "SELECT * FROM searches WHERE fingerprint = ? AND state <> 'cancelled' AND parent IS NULL ORDER BY id DESC LIMIT 1",
      fingerprintOf(spec),
    );
  }

  withKey(key: string): SearchRecord | undefined {
    return this.#sql.first("SELECT searches.* FROM idempotencyKeys JOIN searches ON id = search WHERE key = ?", key);
  }

  addKey(key: string, id: number): void {
    this.#sql.run("INSERT INTO idempotencyKeys VALUES (?, ?)", key, id);
  }

  setState(id: number, state: SearchState, error: string | null = null): void {
    const finishedAt = hasEnded(state) ? Date.now() : null;
    this.#sql.run(
      "UPDATE searches SET state = ?, error = ?, finishedAt = ? WHERE id = ?",
      state,
      error,
      finishedAt,
      id,
    );
    const ended = hasEnded(state) ? this.get(id) : undefined;
    if (ended?.parent === null) this.onEnded?.(ended);
  }

  setPriority(id: number, priority: number): void {
    this.#sql.run("UPDATE searches SET priority = ?1 WHERE id = ?2 OR parent = ?2", priority, id);
  }

  /** The search has skipped work on the strength of the ledger's coverage. */
  markBorrower(id: number): void {
    const last = this.#sql.number("SELECT seq FROM sqlite_sequence WHERE name = 'receipts'");
    this.#sql.run(
      "UPDATE searches SET hasBorrowed = 1, lastBorrowedReceipt = ?2 WHERE id = ?1 AND (NOT hasBorrowed OR lastBorrowedReceipt < ?2)",
      id,
      last,
    );
  }

  borrowers(): { id: number; lastBorrowedReceipt: number }[] {
    return this.#sql.all("SELECT id, lastBorrowedReceipt FROM searches WHERE hasBorrowed");
  }

  /** Of the work that is pending, or out for its first run. */
  costLeft({ id, pendingCost }: SearchRecord): number {
    return pendingCost + this.#sql.number("SELECT cost FROM unitTotals WHERE search = ?", id);
  }

  /**
   * Moves the share done on by units that were just closed, before their totals are added. The cost left is estimated
   * anew at every cut and may grow, so they take their part of the share that was left, and the share never falls.
   */
  advance(id: number, cost: number): void {
    const search = this.get(id);
    if (search.parent !== null) this.advance(search.parent, cost);
    const costLeft = [search, ...this.unfinishedChildrenOf(id)].reduce((sum, each) => sum + this.costLeft(each), cost);
    const before = search.share ?? (search.doneCost / (search.doneCost + costLeft) || 0);
    this.#sql.run("UPDATE searches SET share = ? WHERE id = ?", before + (1 - before) * (cost / costLeft || 0), id);
  }

  addFaults(id: number, faults: number): void {
    this.#sql.run("UPDATE searches SET faults = faults + ? WHERE id = ?", faults, id);
  }

  forgetShare(id: number): void {
    this.#sql.run("UPDATE searches SET share = NULL WHERE id = ?", id);
  }

  /** A child's time is its parent's too, until that has results of its own to measure it by. */
  addRunTime(id: number, runMs: number): void {
    const query = `UPDATE searches SET runMs = runMs + CAST(?1 AS INTEGER)
      WHERE id = ?2 OR id = (SELECT parent FROM searches WHERE id = ?2) AND doneCost = 0`;
    this.#sql.run(query, Math.round(runMs), id);
  }

  addTotals(id: number, { cost, work, credit, expectedFactors }: Totals): void {
    const search = this.get(id);
    this.#sql.run(
      `UPDATE searches SET doneCost = max(0, doneCost + ?), work = ?, credit = ?,
       expectedFactors = max(0, expectedFactors + ?) WHERE id = ?`,
      cost,
      String(BigInt(search.work) + work),
      String(BigInt(search.credit) + credit),
      expectedFactors,
      id,
    );
  }

  /** The open searches that have nothing left. A feed is never among them, as it waits for more. */
  withoutWork(): number[] {
    const empty = this.#sql.all<{ id: number }>(
      `SELECT id FROM searches WHERE state IN ('queued', 'running') AND id NOT IN (SELECT search FROM feeds)
       AND NOT EXISTS (SELECT 1 FROM searches AS child WHERE parent = searches.id AND child.${IS_UNFINISHED})
       AND NOT EXISTS (SELECT 1 FROM chains WHERE search = searches.id)
       AND NOT EXISTS (SELECT 1 FROM pending WHERE search = searches.id)
       AND NOT EXISTS (SELECT 1 FROM units WHERE search = searches.id)`,
    );
    return empty.map(({ id }) => id);
  }
}
