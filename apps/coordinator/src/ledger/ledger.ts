/** The record of everything. The stores each keep their tables; the changes here span several. */

import { FORMS, MERSENNE, type Range } from "@mfleet/math";
import type { SearchSpec } from "@mfleet/protocol";
import { contains, type Findings, type History, kindOf, type Selection, type Verified } from "@mfleet/searches";
import { correctSentLines } from "../assignments/records.ts";
import { noteProgress, recordWorkFiles } from "../assignments/work-file.ts";
import { Chains } from "../chains/chains.ts";
import { ResidueStore } from "../residues/residue-store.ts";
import type { BatchTotals } from "./batch-totals.ts";
import { historyOf } from "./history.ts";
import { MissedFactors } from "./missed-factors.ts";
import { Reopener } from "./reopener.ts";
import { BlockMap, type BlockMapName } from "./storage/block-map.ts";
import { type OpenDatabase, openDatabase } from "./storage/data-folder.ts";
import type { Evidence } from "./stores/receipt-store.ts";
import { endedAtStops } from "./stores/region-sets.ts";
import type { SearchRecord } from "./stores/search-store.ts";
import { Stores } from "./stores/stores.ts";
import { freshAt, type OpenUnit } from "./stores/work-store.ts";

export class Ledger extends Stores {
  readonly chains: Chains = new Chains(this);
  readonly reopener: Reopener = new Reopener(this);
  readonly missedFactors = new MissedFactors(this, this.reopener);
  readonly residues: ResidueStore;
  readonly #database: OpenDatabase;

  constructor(dataDir?: string) {
    const database = openDatabase(dataDir);
    super(database.sql);
    this.#database = database;
    this.residues = new ResidueStore(dataDir, (error) => this.sql.onDiskError?.(error));
    for (const form of Object.values(FORMS))
      this.ofForm(form).factors.onNew = (factors) => this.missedFactors.hear(form, factors);
    try {
      this.transaction(() => recordWorkFiles(this));
    } catch (error) {
      database.close();
      throw error;
    }
  }

  createSearch(spec: SearchSpec): number {
    const { cutter } = kindOf(spec.kind);
    const list = cutter.listOf(spec);
    const plan = this.searches.create(spec, list ? this.lists.idOf(list) : null);
    this.searches.setTotalCost(plan.id, this.work.addPending(plan, cutter.regions(spec, plan.selection), freshAt));
    if (plan.kind.chaining?.beginsAtOnce) this.chains.takeOverNext(this.searches.get(plan.id));
    return plan.id;
  }

  /** Its factors and coverage stay, with the stops and the selection that bound it, and the receipts by which it can be taken back. */
  deleteSearch(id: number): void {
    for (const child of this.searches.childrenOf(id)) this.deleteSearch(child.id);
    this.chains.endAllOf(id);
    this.chains.held.tidy(this.conclusions.forgetProofsOf(id));
    this.feeds.delete(id);
    this.work.removeAllOf(id);
    this.finishTimes.delete(id);
    this.searches.delete(id);
  }

  /** Frees some of the blocks of deleted searches and unused lists. Gives false once there are none. */
  discardSome(): boolean {
    this.lists.forgetUnused();
    this.selections.forgetUnused();
    const orphan = this.sql.first<{ shelf: BlockMapName; owner: number }>(
      `SELECT 'results' AS shelf, id AS owner FROM deletedSearches
       WHERE EXISTS (SELECT 1 FROM blocks WHERE shelf = 'results' AND form = 0 AND owner = deletedSearches.id)
       UNION ALL SELECT shelf, owner FROM blocks WHERE shelf = 'sent' AND owner NOT IN (SELECT search FROM feeds)
       UNION ALL SELECT shelf, owner FROM blocks WHERE shelf = 'selected' AND owner NOT IN (SELECT id FROM selections)
       UNION ALL SELECT shelf, owner FROM blocks WHERE shelf = 'lines' AND owner NOT IN (SELECT id FROM workLists) LIMIT 1`,
    );
    return orphan !== undefined && new BlockMap(this.sql, orphan.shelf, orphan.owner).discardSome();
  }

  /** As a search sees it or, without one, as a search would that was submitted now. */
  historyOf(spec: SearchSpec, search?: SearchRecord): History {
    return historyOf(this, spec, search ? this.searches.selectionOf(search.id) : this.selectionOf(spec), search);
  }

  selectionOf(spec: SearchSpec): Selection | undefined {
    const name = kindOf(spec.kind).cutter.selectionOf(spec);
    return name && this.selections.named(name);
  }

  addFindings(search: number, findings: Findings): void {
    this.results.add(search, findings);
    if (findings.swept) this.results.addSwept(search, findings.swept);
    this.addFactors(search, findings);
    if (findings.tests) this.ofSearchForm(search).statements.addTests(findings.tests);
    if (findings.skipped) noteProgress(this, search, [findings.skipped]);
  }

  /** Only to the factors that all searches share. */
  addFactors(search: number, findings: Findings): void {
    const { form, factors } = this.ofSearchForm(search);
    factors.add(search, findings.factors);
    if (findings.swept) factors.addSwept(search, findings.swept.fresh);
    if (form.name === MERSENNE.name) correctSentLines(this, findings);
  }

  /** Aggregates the first run of a unit that the caller has just closed. Its worker's account is the caller's to keep. */
  record(unit: OpenUnit & Evidence, worker: number, verified: Verified, needsCheck: boolean, sums: BatchTotals): void {
    const { work, credit = 0n, expectedFactors = 0, workedStops = [] } = verified;
    const totals = { cost: unit.cost, work, credit, expectedFactors };
    this.addFindings(unit.search, verified);
    // Coverage counts only up to a stop. A feed may lift its stops, so it must have none that was not really worked.
    const isLiftable = workedStops.length > 0 && this.feeds.has(unit.search);
    const regions = isLiftable ? endedAtStops(unit.regions, new Map(workedStops)) : unit.regions;
    this.ofSearchForm(unit.search).coverage.add(unit.search, ...regions);
    noteProgress(
      this,
      unit.search,
      unit.regions.map(({ from }) => from),
    );
    sums.add(unit.search, totals);
    this.receipts.add(worker, { ...unit, regions, ...totals }, needsCheck);
  }

  /**
   * Whether all the work that a search has recorded for an exponent is cleared. It reads the receipts once, when it is
   * first asked. The answer changes only in a round of the dispatcher or at a quarantine.
   */
  clearanceOf(search: number): (exponent: bigint) => boolean {
    let awaited: { singles: Set<bigint>; others: Range[] } | undefined;
    return (exponent) => {
      awaited ??= this.receipts.exponentsAwaitedBy(search);
      return !awaited.singles.has(exponent) && !awaited.others.some((range) => contains(range, exponent));
    };
  }

  /** Ends the searches that have no work left and are cleared. `awaited` are the workers whose checks the others wait for. */
  finishEmpty(): { done: number[]; awaited: Set<number> } {
    const [done, awaited] = [[] as number[], new Set<number>()];
    for (const search of this.searches.withoutWork()) {
      const workers = this.receipts.workersAwaitedBy(search);
      for (const worker of workers) awaited.add(worker);
      if (workers.length > 0) continue;
      this.searches.setState(search, "done");
      done.push(search);
    }
    return { done, awaited };
  }

  ghzDaysByMinute(firstMinute: number): { minute: number; ghzDays: number }[] {
    return this.sql.all("SELECT * FROM minutes WHERE minute >= ?", firstMinute);
  }

  /** Carries a temporary ledger on in a folder. */
  moveTo(dataDir: string): void {
    this.#database.moveTo(dataDir, () => this.residues.copyTo(dataDir));
    this.residues.switchTo(dataDir);
  }

  close(): void {
    this.#database.close();
    this.residues.close();
  }
}
