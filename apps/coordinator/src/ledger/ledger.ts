/** The record of everything. The stores each keep their tables; the changes here span several. */

import { randomUUID } from "node:crypto";
import { type Form, type FormName, formOf, MERSENNE, type Range } from "@mfleet/math";
import { hasEnded, type SearchSpec, type SearchState } from "@mfleet/protocol";
import {
  assignedDepthsOf,
  contains,
  type Findings,
  type History,
  type Kind,
  kindOf,
  lengthOf,
  levelOf,
  mergeRanges,
  type Region,
  subtractRanges,
  type Verified,
} from "@mfleet/searches";
import { AlertStore } from "./alert-store.ts";
import { ClaimStore } from "./claim-store.ts";
import type { CoverageStore } from "./coverage-store.ts";
import { type OpenDatabase, openDatabase } from "./data-folder.ts";
import type { FactorStore } from "./factor-store.ts";
import { FeedStore } from "./feed-store.ts";
import { FinishTimes } from "./finish-times.ts";
import { type Holdings, holdingsOf } from "./holdings.ts";
import { KeyStore } from "./key-store.ts";
import { ListStore } from "./list-store.ts";
import type { Progress } from "./progress.ts";
import { type Receipt, ReceiptStore } from "./receipt-store.ts";
import { outcomeOf, type ReportStore, reportedBitsOf } from "./report-store.ts";
import { ResultStore } from "./result-store.ts";
import { type Plan, type SearchRecord, SearchStore } from "./search-store.ts";
import { Shelf, type ShelfName } from "./shelf.ts";
import type { Sql } from "./sql.ts";
import { freshAt, type OpenUnit, type UnitHead, WorkStore } from "./work-store.ts";
import { type Owner, WorkerStore } from "./worker-store.ts";

/** A unit may be lost with its worker four times as often as it may throw: the unit is seldom what killed it. */
export const LOSS_STRIKES = 1;
export const ERROR_STRIKES = 4;
const MAX_STRIKES = 5 * ERROR_STRIKES;

export interface Setback {
  readonly strikes: number;
  readonly reason: string;
  /** The worker on which the unit threw, or that lost it and has a key. */
  readonly worker?: number;
}

/** Its own `factors`, `reports` and `coverage` are those of Mersenne numbers. For any search, ask `holdingsOfSearch`. */
export class Ledger implements Holdings {
  readonly form = MERSENNE;
  readonly sql: Sql;
  readonly alerts: AlertStore;
  readonly searches: SearchStore;
  readonly work: WorkStore;
  readonly results: ResultStore;
  readonly factors: FactorStore;
  readonly reports: ReportStore;
  readonly lists: ListStore;
  readonly claims: ClaimStore;
  readonly feeds: FeedStore;
  readonly coverage: CoverageStore;
  readonly workers: WorkerStore;
  readonly receipts: ReceiptStore;
  readonly finishTimes: FinishTimes;
  readonly keys: KeyStore;
  /** Hears of the factors of Mersenne numbers that a search brings, in their transaction. */
  onFactors?: (findings: Findings) => void;
  readonly #database: OpenDatabase;
  readonly #holdings = new Map<FormName, Holdings>();

  constructor(dataDir?: string) {
    this.#database = openDatabase(dataDir);
    this.sql = this.#database.sql;
    this.alerts = new AlertStore(this.sql);
    this.searches = new SearchStore(this.sql);
    this.work = new WorkStore(this.sql);
    this.results = new ResultStore(this.sql);
    this.lists = new ListStore(this.sql);
    ({ factors: this.factors, reports: this.reports, coverage: this.coverage } = this.holdings(MERSENNE));
    this.claims = new ClaimStore(this.sql);
    this.feeds = new FeedStore(this.sql);
    this.workers = new WorkerStore(this.sql);
    this.receipts = new ReceiptStore(this.sql);
    this.finishTimes = new FinishTimes(this.sql);
    this.keys = new KeyStore(this.sql);
  }

  /** Every change below belongs inside one of these. */
  transaction<T>(body: () => T): T {
    return this.sql.transaction(body);
  }

  holdings(form: Form): Holdings {
    const holdings = this.#holdings.get(form.name) ?? holdingsOf(this.sql, this.results, form);
    this.#holdings.set(form.name, holdings);
    return holdings;
  }

  holdingsOfSearch(search: number): Holdings {
    return this.holdings(this.searches.formOf(search));
  }

  createSearch(spec: SearchSpec): number {
    const regions = kindOf(spec.kind).regions(spec);
    const { list, assignments = [] } = spec.kind === "factor" ? spec : {};
    const plan = this.searches.create(spec, regions, list ? this.lists.idOf(list) : null);
    this.searches.setTotalCost(plan.id, this.work.addPending(plan, regions, freshAt));
    this.holdings(formOf(spec)).reports.addFindings({ assignedDepths: assignedDepthsOf(assignments) });
    return plan.id;
  }

  /** Its factors and coverage stay, with the stops that bound it and the receipts by which it can be taken back. */
  deleteSearch(id: number): void {
    this.feeds.delete(id);
    this.work.removeAllOf(id);
    this.finishTimes.delete(id);
    this.searches.delete(id);
  }

  /** Frees some of the blocks of deleted searches and unused lists. Gives false once there are none. */
  discardSome(): boolean {
    this.lists.forgetUnused();
    const orphan = this.sql.first<{ shelf: ShelfName; owner: number }>(
      `SELECT 'results' AS shelf, id AS owner FROM deletedSearches
       WHERE EXISTS (SELECT 1 FROM blocks WHERE shelf = 'results' AND form = 0 AND owner = deletedSearches.id)
       UNION ALL SELECT shelf, owner FROM blocks WHERE shelf = 'lines' AND owner NOT IN (SELECT id FROM workLists) LIMIT 1`,
    );
    return orphan !== undefined && new Shelf(this.sql, orphan.shelf, orphan.owner).discardSome();
  }

  /** As a search sees it or, without one, as a search would that was submitted now. */
  historyOf(spec: SearchSpec, search?: SearchRecord): History {
    const list = spec.kind === "factor" ? spec.list : undefined;
    const held = this.holdings(formOf(spec));
    return {
      stops: (keys) => (search ? this.results.stops(search.id, keys) : new Map()),
      factors: (exponents) => held.factors.within(exponents),
      factorsAtSubmission: (exponents) => held.factors.within(exponents, search?.lastArrival),
      searched: (exponents) => {
        const coverage = held.coverage.read(exponents, "all");
        if (coverage.isEmpty) return undefined;
        if (search) this.searches.markBorrower(search.id);
        return coverage.searchedK;
      },
      reports: (exponents) => {
        const reports = [...held.reports.within(exponents)];
        if (search && reports.length > 0) this.searches.markBorrower(search.id);
        return new Map(
          reports.map(([p, report]) => [
            p,
            { bits: reportedBitsOf(report), isTested: outcomeOf(report.flags) !== undefined },
          ]),
        );
      },
      listed: (exponents, count) => (list ? this.lists.lines(this.lists.idOf(list), exponents, count) : []),
    };
  }

  addFindings(search: number, findings: Findings): void {
    this.results.add(search, findings);
    if (findings.swept) this.results.addSwept(search, findings.swept);
    this.addFactors(search, findings);
    this.holdingsOfSearch(search).reports.addFindings(findings);
  }

  /** Only to the factors that all searches share. */
  addFactors(search: number, findings: Findings): void {
    const { form, factors } = this.holdingsOfSearch(search);
    factors.add(search, findings.factors);
    if (findings.swept) factors.addSwept(search, findings.swept.fresh);
    if (form.name === MERSENNE.name) this.onFactors?.(findings);
  }

  /** Takes back what was found in some regions without being checked in full. */
  doubtFindings(search: number, kind: Kind, regions: readonly Region[]): void {
    for (const region of regions) {
      if (kind.sampledRows) this.results.removeRows(search, region);
      if (kind.testsPrimality) this.reports.doubtTests(region);
    }
  }

  /** Aggregates the first run of a unit that the caller has just closed. Its worker's account is the caller's to keep. */
  record(unit: OpenUnit, worker: number, verified: Verified, needsCheck: boolean, progress: Progress): void {
    const { work, credit = 0n, expectedFactors = 0 } = verified;
    const totals = { cost: unit.cost, work, credit, expectedFactors };
    this.addFindings(unit.search, verified);
    const { coverage } = this.holdingsOfSearch(unit.search);
    for (const region of unit.regions) coverage.add(unit.search, region);
    progress.add(unit.search, totals);
    this.receipts.add(worker, { ...unit, ...totals }, needsCheck);
  }

  /**
   * Whether all the recorded work behind a search's answer for an exponent is cleared: its own units, and those of
   * other searches if it skipped work on their strength. Work that is still pending or open does not count, so ask
   * `work.unfinished` too. The answer changes only in a round of the dispatcher or at a quarantine.
   */
  isCleared(search: number, exponent: bigint): boolean {
    return this.clearanceOf(search)(exponent);
  }

  /** The same for many exponents. It reads the receipts once, when it is first asked. */
  clearanceOf(search: number): (exponent: bigint) => boolean {
    let awaited: Range[] | undefined;
    return (exponent) => {
      awaited ??= mergeRanges(this.receipts.regionsAwaitedBy(search));
      return !awaited.some((range) => contains(range, exponent));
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

  /** Closes units without a result. Their work is cut again, to fit whoever takes it next. */
  handBack(units: readonly Pick<UnitHead, "id">[], setback?: Setback): void {
    for (const { id } of units) {
      const unit = this.work.unit(id);
      if (!unit) continue;
      this.work.closeUnit(id);
      const strikes = unit.strikes + (setback?.strikes ?? 0);
      if (unit.firstWorker !== null) {
        // A second run is only a sample, and is not worth failing a search for.
        if (strikes < ERROR_STRIKES) this.work.addUnit({ ...unit, id: randomUUID(), session: null, strikes });
        continue;
      }
      const plan = this.searches.plan(unit.search);
      const failedOn = setback?.worker === undefined ? unit.failedOn : [...unit.failedOn, setback.worker];
      this.work.addPending(plan, unit.regions, () => ({ position: unit.position, strikes, failedOn }));
      if (setback && strikes >= MAX_STRIKES) {
        this.halt(
          unit.search,
          "failed",
          `${plan.kind.describe(unit.regions, plan.spec)} failed repeatedly: ${setback.reason}`,
        );
      }
    }
  }

  /** Stops a search. What it has found stays, and so does the record of what it has not done. */
  halt(search: number, state: SearchState, error?: string): void {
    this.searches.setState(search, state, error);
    this.handBack(this.work.unitsOfSearch(search));
    if (hasEnded(state)) for (const { id } of this.work.unitsOfSearch(search)) this.work.closeUnit(id);
  }

  /**
   * Quarantines every account of an owner, and reopens all that they did since they were last known good.
   * Factors stay, as each was checked. Gives the number of units reopened.
   */
  quarantine(owner: Owner, reason: string): number {
    this.workers.quarantine(owner, reason);
    const receipts = this.workers.ownedBy(owner).flatMap(({ id, session }) => {
      this.work.dropSecondRunsOf(id);
      this.handBack(this.work.unitsOfSession(session));
      return this.receipts.take(id, "all");
    });
    return this.#takeBack(receipts);
  }

  /** Reopens the uncleared work of a worker that cannot be checked, with no blame. Gives the number of units. */
  withdraw(worker: number): number {
    return this.#takeBack(this.receipts.take(worker, "uncleared"));
  }

  close(): void {
    this.#database.close();
  }

  #kindOf(search: number): Kind {
    return this.searches.kindOfDeleted(search) ?? this.searches.plan(search).kind;
  }

  #takeBack(receipts: readonly Receipt[]): number {
    this.#keepFinishTimes(receipts);
    for (const receipt of receipts) this.#revoke(receipt);

    // A search that skipped those ranges as searched must look at them again. It skips whatever still stands.
    const skippable = receipts.filter(
      ({ search, regions }) => regions[0]?.depth || this.#kindOf(search).testsPrimality,
    );
    for (const { id, lastBorrowedReceipt } of this.searches.borrowers()) {
      const isLender = (other: number): boolean =>
        other !== id && this.searches.formOf(other) === this.searches.formOf(id);
      const borrowed = skippable.filter((receipt) => isLender(receipt.search) && receipt.id <= lastBorrowedReceipt);
      this.#startOver(this.searches.plan(id), mergeRanges(borrowed.flatMap(({ regions }) => regions)));
    }
    return receipts.length;
  }

  #keepFinishTimes(receipts: readonly Receipt[]): void {
    for (const id of new Set(receipts.map(({ search }) => search))) {
      if (this.searches.kindOfDeleted(id)) continue;
      const regions = receipts.flatMap(({ search, regions }) => (search === id && regions[0]?.depth ? regions : []));
      for (const exponents of mergeRanges(regions)) {
        const coverage = this.holdingsOfSearch(id).coverage.read(exponents, { only: id });
        this.finishTimes.keep(this.searches.get(id), exponents, coverage, this.work.unfinished(id, exponents));
      }
    }
  }

  #revoke({ search, position, regions, cost, work, credit, expectedFactors }: Receipt): void {
    this.doubtFindings(search, this.#kindOf(search), regions);
    const { coverage, reports } = this.holdingsOfSearch(search);
    for (const region of regions) {
      const { depth } = region;
      if (!depth) continue;
      coverage.remove(search, region);
      reports.doubtEchoes(region, (p) => (depth.unit === "bits" ? Number(depth.from) : levelOf(p, depth.from) - 1));
    }
    if (this.searches.kindOfDeleted(search)) return;
    this.searches.addTotals(search, { cost: -cost, work: -work, credit: -credit, expectedFactors: -expectedFactors });
    this.#reopen(this.searches.plan(search), regions, position);
  }

  /**
   * Reopens all that a search asks of some keys, in place of what it had left there. A range that was pending twice
   * would be credited twice, or repeat its witnesses within one unit, which quarantines an honest worker.
   */
  #startOver(plan: Plan, keys: readonly Range[]): void {
    const without = (region: Region, holes: readonly Range[]): Region[] =>
      subtractRanges(region, holes).map((part) => ({ ...region, ...part }));
    const regions = plan.kind.regions(plan.spec).flatMap((region) => without(region, without(region, keys)));
    if (regions.length === 0) return;
    this.handBack(this.work.unitsOfSearch(plan.id));
    for (const pending of this.work.pendingOfSearch(plan.id)) {
      const others = without(pending.region, keys);
      if (others[0] && lengthOf(others[0]) === lengthOf(pending.region)) continue;
      this.work.removePending(pending);
      this.work.addPending(plan, others, () => pending);
    }
    this.#reopen(plan, regions, 0);
  }

  #reopen(plan: Plan, regions: readonly Region[], position: number): void {
    if (regions.length === 0) return;
    this.work.addPending(plan, regions, () => freshAt(position));
    this.searches.forgetShare(plan.id);
    if (this.searches.get(plan.id).state === "done") this.searches.setState(plan.id, "running");
  }
}
