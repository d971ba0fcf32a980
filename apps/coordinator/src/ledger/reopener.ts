/** Makes work pending again: units that gave no result, and finished work that is no longer believed. */
import { randomUUID } from "node:crypto";
import type { Range } from "@mfleet/math";
import { hasEnded, type SearchState } from "@mfleet/protocol";
import { type Kind, lengthOf, levelOf, mergeRanges, type Region, subtractRanges } from "@mfleet/searches";
import type { Receipt } from "./receipt-store.ts";
import type { Plan } from "./search-store.ts";
import type { Stores } from "./stores.ts";
import { freshAt, type UnitHead } from "./work-store.ts";
import type { Owner } from "./worker-store.ts";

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

/** Every change here belongs inside a transaction. */
export class Reopener {
  readonly #ledger: Stores;

  constructor(ledger: Stores) {
    this.#ledger = ledger;
  }

  /** Closes units without a result. Their work is cut again, to fit whoever takes it next. */
  handBack(units: readonly Pick<UnitHead, "id">[], setback?: Setback): void {
    for (const { id } of units) {
      const unit = this.#ledger.work.unit(id);
      if (!unit) continue;
      this.#ledger.work.closeUnit(id);
      const strikes = unit.strikes + (setback?.strikes ?? 0);
      if (unit.firstWorker !== null) {
        // A second run is only a sample, and is not worth failing a search for.
        if (strikes < ERROR_STRIKES) this.#ledger.work.addUnit({ ...unit, id: randomUUID(), session: null, strikes });
        continue;
      }
      const plan = this.#ledger.searches.plan(unit.search);
      const failedOn = setback?.worker === undefined ? unit.failedOn : [...unit.failedOn, setback.worker];
      this.#ledger.work.addPending(plan, unit.regions, () => ({ position: unit.position, strikes, failedOn }));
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
    this.#ledger.searches.setState(search, state, error);
    this.handBack(this.#ledger.work.unitsOfSearch(search));
    if (hasEnded(state)) for (const { id } of this.#ledger.work.unitsOfSearch(search)) this.#ledger.work.closeUnit(id);
  }

  /**
   * Quarantines every account of an owner, and reopens all that they did since they were last known good.
   * Factors stay, as each was checked. Gives the number of units reopened.
   */
  quarantine(owner: Owner, reason: string): number {
    this.#ledger.workers.quarantine(owner, reason);
    const receipts = this.#ledger.workers.ownedBy(owner).flatMap(({ id, session }) => {
      this.#ledger.work.dropSecondRunsOf(id);
      this.handBack(this.#ledger.work.unitsOfSession(session));
      return this.#ledger.receipts.take(id, "all");
    });
    return this.#takeBack(receipts);
  }

  /** Reopens the uncleared work of a worker that cannot be checked, with no blame. Gives the number of units. */
  withdraw(worker: number): number {
    return this.#takeBack(this.#ledger.receipts.take(worker, "uncleared"));
  }

  /** Takes back what was found in some regions without being checked in full. */
  doubtFindings(search: number, kind: Kind, regions: readonly Region[]): void {
    for (const region of regions) {
      if (kind.sampledRows) this.#ledger.results.removeRows(search, region);
      if (kind.testsPrimality) this.#ledger.reports.doubtTests(region);
    }
  }

  #kindOf(search: number): Kind {
    return this.#ledger.searches.kindOfDeleted(search) ?? this.#ledger.searches.plan(search).kind;
  }

  #takeBack(receipts: readonly Receipt[]): number {
    this.#keepFinishTimes(receipts);
    for (const receipt of receipts) this.#revoke(receipt);

    // A search that skipped those ranges as searched must look at them again. It skips whatever still stands.
    const skippable = receipts.filter(
      ({ search, regions }) => regions[0]?.depth || this.#kindOf(search).testsPrimality,
    );
    for (const { id, lastBorrowedReceipt } of this.#ledger.searches.borrowers()) {
      const isLender = (other: number): boolean =>
        other !== id && this.#ledger.searches.formOf(other) === this.#ledger.searches.formOf(id);
      const borrowed = skippable.filter((receipt) => isLender(receipt.search) && receipt.id <= lastBorrowedReceipt);
      this.startOver(this.#ledger.searches.plan(id), mergeRanges(borrowed.flatMap(({ regions }) => regions)));
    }
    return receipts.length;
  }

  #keepFinishTimes(receipts: readonly Receipt[]): void {
    for (const id of new Set(receipts.map(({ search }) => search))) {
      if (this.#ledger.searches.kindOfDeleted(id)) continue;
      const regions = receipts.flatMap(({ search, regions }) => (search === id && regions[0]?.depth ? regions : []));
      for (const exponents of mergeRanges(regions)) {
        const coverage = this.#ledger.holdingsOfSearch(id).coverage.read(exponents, { only: id });
        this.#ledger.finishTimes.keep(
          this.#ledger.searches.get(id),
          exponents,
          coverage,
          this.#ledger.work.unfinished(id, exponents),
        );
      }
    }
  }

  #revoke({ search, position, regions, cost, work, credit, expectedFactors }: Receipt): void {
    this.doubtFindings(search, this.#kindOf(search), regions);
    const { coverage, reports } = this.#ledger.holdingsOfSearch(search);
    for (const region of regions) {
      const { depth } = region;
      if (!depth) continue;
      coverage.remove(search, region);
      reports.doubtEchoes(region, (p) => (depth.unit === "bits" ? Number(depth.from) : levelOf(p, depth.from) - 1));
    }
    if (this.#ledger.searches.kindOfDeleted(search)) return;
    this.#ledger.searches.addTotals(search, {
      cost: -cost,
      work: -work,
      credit: -credit,
      expectedFactors: -expectedFactors,
    });
    this.#reopen(this.#ledger.searches.plan(search), regions, position);
  }

  /**
   * Reopens all that a search asks of some keys, in place of what it had left there. A range that was pending twice
   * would be credited twice, or repeat its witnesses within one unit, which quarantines an honest worker.
   */
  startOver(plan: Plan, keys: readonly Range[]): void {
    const without = (region: Region, holes: readonly Range[]): Region[] =>
      subtractRanges(region, holes).map((part) => ({ ...region, ...part }));
    const regions = plan.kind.regions(plan.spec).flatMap((region) => without(region, without(region, keys)));
    if (regions.length === 0) return;
    this.handBack(this.#ledger.work.unitsOfSearch(plan.id));
    for (const pending of this.#ledger.work.pendingOfSearch(plan.id)) {
      const others = without(pending.region, keys);
      if (others[0] && lengthOf(others[0]) === lengthOf(pending.region)) continue;
      this.#ledger.work.removePending(pending);
      this.#ledger.work.addPending(plan, others, () => pending);
    }
    this.#reopen(plan, regions, 0);
  }

  #reopen(plan: Plan, regions: readonly Region[], position: number): void {
    if (regions.length === 0) return;
    this.#ledger.work.addPending(plan, regions, () => freshAt(position));
    this.#ledger.searches.forgetShare(plan.id);
    if (this.#ledger.searches.get(plan.id).state === "done") this.#ledger.searches.setState(plan.id, "running");
  }
}
