/** Makes work pending again: units that gave no result, and finished work that is no longer believed. */
import { randomUUID } from "node:crypto";
import { max, min, type Range } from "@mfleet/math";
import { hasEnded, type SearchState } from "@mfleet/protocol";
import {
  type History,
  type Kind,
  levelOf,
  mergeRanges,
  pminus1Procedure,
  type Region,
  subtractRanges,
} from "@mfleet/searches";
import type { Chains } from "../chains/chains.ts";
import { ALL_KEYS } from "./storage/block-map.ts";
import { restoreReceipts } from "./stores/receipt-archive.ts";
import type { Receipt } from "./stores/receipt-store.ts";
import { subtractRegions } from "./stores/region-sets.ts";
import type { Plan, SearchRecord } from "./stores/search-store.ts";
import type { Stores } from "./stores/stores.ts";
import { freshAt, type OpenUnit, type UnitHead } from "./stores/work-store.ts";
import type { Owner } from "./stores/worker-store.ts";

/** A unit may be lost with its worker four times as often as it may throw: the unit is seldom what killed it. */
export const LOSS_STRIKES = 1;
export const ERROR_STRIKES = 4;
const MAX_STRIKES = 5 * ERROR_STRIKES;
/** A key is not trusted to say that a unit is at fault. What it loses only earns the next worker more time, up to here. */
const MAX_STRIKES_BY_KEYS = ERROR_STRIKES - 1;

export interface Setback {
  readonly strikes: number;
  readonly reason: string;
  /** The worker on which the unit threw, or that lost it and has a key. */
  readonly worker?: number;
}

type Ledger = Stores & {
  readonly chains: Pick<Chains, "handBack" | "endAllOf" | "distrust" | "pminus1">;
  historyOf(spec: Plan["spec"], search: SearchRecord): History;
};

/** Every change here belongs inside a transaction. */
export class Reopener {
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Closes units without a result. Their work is cut again, to fit whoever takes it next. */
  handBack(units: readonly Pick<UnitHead, "id">[], setback?: Setback): void {
    for (const { id } of units) {
      const unit = this.#ledger.work.unit(id);
      if (!unit) continue;
      this.#ledger.work.closeUnit(id);
      if (unit.firstWorker !== null) {
        // A second run is only a sample, and is not worth failing a search for.
        const strikes = unit.strikes + (setback?.strikes ?? 0);
        if (strikes < ERROR_STRIKES) this.#ledger.work.addUnit({ ...unit, id: randomUUID(), session: null, strikes });
        continue;
      }
      const plan = this.#ledger.searches.plan(unit.search);
      const strikes = setback ? this.#strikesAfter(unit, setback) : unit.strikes;
      const failedOn = setback?.worker === undefined ? unit.failedOn : [...new Set([...unit.failedOn, setback.worker])];
      if (plan.kind.chaining) this.#ledger.chains.handBack(unit, { strikes, failedOn });
      else this.#ledger.work.addPending(plan, unit.regions, () => ({ position: unit.position, strikes, failedOn }));
      if (setback && strikes > unit.strikes && strikes >= MAX_STRIKES) {
        this.halt(
          unit.search,
          "failed",
          `${plan.kind.labels.describe(plan.spec, unit.regions)} failed repeatedly: ${setback.reason}`,
        );
      }
    }
  }

  #strikesAfter({ strikes }: OpenUnit, setback: Setback): number {
    const isOfKey = setback.worker !== undefined && this.#ledger.workers.get(setback.worker).key !== null;
    if (!isOfKey) return strikes + setback.strikes;
    return setback.strikes === LOSS_STRIKES && strikes < MAX_STRIKES_BY_KEYS ? strikes + LOSS_STRIKES : strikes;
  }

  /**
   * Stops a search, with its parent and that one's other children. What it has found stays, and so does the record of
   * what it has not done.
   */
  halt(search: number, state: SearchState, error?: string): void {
    const { searches } = this.#ledger;
    const parent = searches.get(search).parent ?? search;
    for (const { id } of searches.unfinishedChildrenOf(parent)) this.#haltOne(id, state, error);
    this.#haltOne(parent, state, error);
  }

  #haltOne(search: number, state: SearchState, error?: string): void {
    this.#ledger.searches.setState(search, state, error);
    this.handBack(this.#ledger.work.unitsOfSearch(search));
    if (hasEnded(state)) for (const { id } of this.#ledger.work.unitsOfSearch(search)) this.#ledger.work.closeUnit(id);
    if (state === "cancelled") this.#ledger.chains.endAllOf(search);
  }

  /**
   * Quarantines every account of an owner, and reopens all that they did since they were last known good.
   * Factors stay, as each was checked. Gives the number of units reopened.
   */
  quarantine(owner: Owner, reason: string): number {
    this.#ledger.workers.quarantine(owner, reason);
    const accounts = this.#ledger.workers.ownedBy(owner);
    const receipts = accounts.flatMap(({ id, session }) => {
      this.#ledger.work.dropSecondRunsOf(id);
      this.handBack(this.#ledger.work.unitsOfSession(session));
      return this.#ledger.receipts.take(id, "all");
    });
    const workers = accounts.map(({ id }) => id);
    this.#ledger.chains.distrust(workers);
    return this.#reopenPminus1(workers) + this.takeBack(receipts);
  }

  /** Gives the number of runs taken back. Each is done again if factors were all that its search was for. */
  #reopenPminus1(workers: readonly number[]): number {
    const { chains, searches } = this.#ledger;
    const runs = chains.pminus1.takeBack(workers);
    for (const { search, p } of runs) {
      const plan = searches.kindOfDeleted(search) ? undefined : searches.plan(search);
      if (plan?.kind.chaining?.procedure === pminus1Procedure) this.#reopen(plan, [{ from: BigInt(p), to: BigInt(p) }]);
    }
    return runs.length;
  }

  /** A quarantine that also reopens what the owner did while its counts were sound, as far as the archive goes. */
  disown(owner: Owner, reason: string): number {
    for (const { id } of this.#ledger.workers.ownedBy(owner)) restoreReceipts(this.#ledger.sql, id);
    return this.quarantine(owner, reason);
  }

  /** Reopens the uncleared work of workers that cannot be checked, with no blame. Gives the number of units of each. */
  withdraw(...workers: readonly number[]): number[] {
    const receipts = workers.map((worker) => this.#ledger.receipts.take(worker, "uncleared"));
    this.takeBack(receipts.flat());
    return receipts.map(({ length }) => length);
  }

  /** Takes back what was found in some regions without being checked in full. */
  doubtFindings(search: number, kind: Kind, regions: readonly Region[]): void {
    if (kind.checker.unproven === "rows") for (const region of regions) this.#ledger.results.removeRows(search, region);
  }

  /** Undoes and reopens the work of receipts that are in no table. Gives their number. */
  takeBack(receipts: readonly Receipt[]): number {
    if (receipts.length === 0) return 0;
    this.#keepFinishTimes(receipts);
    const reopened = new Map<number, Region[][]>();
    for (const receipt of receipts) {
      const regions = this.#revoke(receipt);
      if (!reopened.get(receipt.search)?.push(regions)) reopened.set(receipt.search, [regions]);
    }
    for (const [search, regions] of reopened) {
      if (!this.#ledger.searches.kindOfDeleted(search))
        this.#reopen(this.#ledger.searches.plan(search), regions.flat());
    }

    // A search that skipped those ranges as searched must look at them again. It skips whatever still stands.
    const skippable = receipts.filter(
      ({ search }) => this.#ledger.searches.kindOf(search).checker.unproven === "coverage",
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
        const coverage = this.#ledger.ofSearchForm(id).coverage.read(exponents, { only: id });
        this.#ledger.finishTimes.keep(
          this.#ledger.searches.get(id),
          exponents,
          coverage,
          this.#ledger.work.unfinished(id, exponents),
        );
      }
    }
  }

  /** Gives the regions that are no longer done. */
  #revoke(receipt: Receipt): Region[] {
    const { search, position, regions, cost, work, credit, expectedFactors } = receipt;
    this.doubtFindings(search, this.#ledger.searches.kindOf(search), regions);
    const { coverage, statements } = this.#ledger.ofSearchForm(search);
    for (const region of regions) {
      const { depth } = region;
      if (!depth) continue;
      coverage.remove(search, region);
      statements.doubtEchoes(region, (p) => (depth.unit === "bits" ? Number(depth.from) : levelOf(p, depth.from) - 1));
    }
    const totals = { cost: -cost, work: -work, credit: -credit, expectedFactors: -expectedFactors };
    if (!this.#ledger.searches.kindOfDeleted(search)) this.#ledger.searches.addTotals(search, totals);
    return regions.map((region) => ({ ...region, position }));
  }

  /** Reopens all that a search asks of some keys and has not searched itself. It skips again whatever it still may. */
  startOver(plan: Plan, keys: readonly Range[]): void {
    const without = (region: Region, holes: readonly Range[]): Region[] =>
      subtractRanges(region, holes).map((part) => ({ ...region, ...part }));
    const regions = plan.kind.cutter
      .regions(plan.spec, plan.selection)
      .flatMap((region) => without(region, without(region, keys)));
    if (regions.length === 0) return;
    // A unit that is under way may have been told what to skip.
    this.handBack(this.#ledger.work.unitsOfSearch(plan.id));
    this.#reopen(plan, this.#withDepths(plan, regions));
  }

  /** A part of a work list has no depth until it is cut, and only its lines can be compared with other regions. */
  #withDepths({ id, spec, kind }: Plan, asked: Region[]): Region[] {
    if (!kind.cutter.listOf(spec) || asked.every(({ depth }) => depth)) return asked;
    const regions = subtractRegions(asked, this.#ledger.work.regionsLeft(id, ALL_KEYS));
    const history = this.#ledger.historyOf(spec, this.#ledger.searches.get(id));
    const lines: Region[] = [];
    for (let region = regions.pop(); region; region = regions.pop()) {
      if (region.depth) lines.push(region);
      else regions.push(...kind.cutter.cut(spec, region, 0, history).rest);
    }
    return lines;
  }

  /**
   * The one way by which work becomes pending a second time. It leaves out whatever the search has pending, open or
   * covered, as that would be credited twice.
   */
  #reopen(plan: Plan, regions: readonly Region[]): void {
    if (regions.length === 0) return;
    const { work, searches } = this.#ledger;
    const keys = { from: regions.map(({ from }) => from).reduce(min), to: regions.map(({ to }) => to).reduce(max) };
    const { wide, narrow } = this.#ledger.ofSearchForm(plan.id).coverage.read(keys, { only: plan.id });
    const fresh = subtractRegions(regions, [
      ...work.regionsLeft(plan.id, keys),
      ...wide,
      ...[...narrow.values()].flat(),
    ]);
    if (fresh.length === 0) return;
    work.addPending(plan, fresh, () => freshAt(0));
    searches.forgetShare(plan.id);
    const { state, parent } = searches.get(plan.id);
    if (state !== "done") return;
    if (parent !== null && searches.get(parent).state === "done") searches.setState(parent, "running");
    searches.setState(plan.id, parent === null ? "running" : searches.get(parent).state);
  }
}
