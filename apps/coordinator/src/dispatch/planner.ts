/** Decides what each worker does next, and cuts a unit to fit it. */
import { randomUUID } from "node:crypto";
import { UNITS_IN_FLIGHT } from "@mfleet/protocol";
import { contains, type Kind, kRangeOf, lengthOf, overlapOf, type Region } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { PendingRegion, UnitHead } from "../ledger/stores/work-store.ts";
import type { Settings } from "../settings.ts";
import { Frontier } from "./frontier.ts";
import { checkersOf, type Member, MIN_UNIT_COST, takersOf } from "./member.ts";

/** One more than it computes at once, so that it never waits for the coordinator. */
const UNITS_PER_WORKER = UNITS_IN_FLIGHT + 1;
/** How long one deal may hold the event loop. Skipping can go on for long without yielding a unit. */
const PASS_MS = 15;
const PASS_MS_PER_WORKER = 0.05;
/** A second run may be this many times the size of its worker's own units. */
const SECOND_RUN_STRETCH = 3;
/** Of the units of a worker that `lacksFactors`, so that one which withholds them is caught at about its fifth. */
const RECHECK_SHARE_IN_DOUBT = 0.2;

/** One go at handing units to the workers. */
interface Deal {
  readonly workers: readonly Member[];
  readonly endsAt: number;
  readonly searches: readonly SearchRecord[];
  readonly secondRuns: Set<UnitHead>;
  /** By kind: the sum of the unit costs of the workers that take it. */
  readonly fleetCosts: Map<Kind, number>;
  /** By search. */
  readonly frontiers: Map<number, Frontier>;
  /** A deal ends early only once it has got somewhere, or the workers last in line might never be reached. */
  hasCut: boolean;
}

const isOver = ({ hasCut, endsAt }: Deal): boolean => hasCut && performance.now() > endsAt;

/**
 * A ledger of schema 2 can have work pending twice. In one unit it would repeat its witnesses, and an honest
 * worker would be blamed. Each of `singles` is of one exponent.
 */
const repeatsAny = (next: Region, singles: readonly Region[]): boolean =>
  singles.some(
    ({ from: p, depth }) =>
      contains(next, p) && depth && next.depth && lengthOf(overlapOf(kRangeOf(depth, p), kRangeOf(next.depth, p))) > 0n,
  );

export interface Assigned {
  readonly member: Member;
  readonly search: number;
  readonly wasIdle: boolean;
}

export class Planner {
  readonly #ledger: Ledger;
  readonly #settings: Settings;
  /** Units of workers' time that each search has had, over its weight. The lowest goes next. */
  #served = new Map<number, number>();

  constructor(ledger: Ledger, settings: Settings) {
    this.#ledger = ledger;
    this.#settings = settings;
  }

  /** Tops up the workers that are not resting, one unit each in turn. `more` asks for another deal. */
  fill(searches: SearchRecord[], workers: readonly Member[], now: number): { assigned: Assigned[]; more: boolean } {
    const secondRuns = this.#ledger.work
      .unitsOfSession(null)
      .filter((unit) => searches.some(({ id }) => id === unit.search));
    const deal: Deal = {
      workers,
      endsAt: performance.now() + PASS_MS + PASS_MS_PER_WORKER * workers.length,
      searches,
      secondRuns: new Set(secondRuns),
      fleetCosts: new Map(),
      frontiers: new Map(),
      hasCut: false,
    };
    this.#level(searches);
    if (searches.length === 0) return { assigned: [], more: false };
    const dealt = this.#deal(deal, now);
    for (const frontier of deal.frontiers.values()) frontier.flush();
    return dealt;
  }

  #deal(deal: Deal, now: number): { assigned: Assigned[]; more: boolean } {
    const counts = this.#ledger.work.unitCounts();
    const assigned: Assigned[] = [];
    for (let held = 0; held < UNITS_PER_WORKER; held++) {
      for (const member of deal.workers) {
        if ((counts.get(member.session) ?? 0) !== held || now < member.restsUntil) continue;
        const search = this.#assignSecondRun(member, deal) ?? this.#assignNew(member, deal);
        if (search !== undefined) {
          counts.set(member.session, held + 1);
          assigned.push({ member, search, wasIdle: held === 0 });
        }
        if (isOver(deal)) return { assigned, more: true };
      }
    }
    return { assigned, more: false };
  }

  /** A search that is new or resumed starts level with the others. */
  #level(searches: readonly SearchRecord[]): void {
    const waiting = searches.filter(({ id }) => this.#served.has(id));
    const least = waiting.length > 0 ? Math.min(...waiting.map(({ id }) => this.#served.get(id) ?? 0)) : 0;
    this.#served = new Map(searches.map(({ id }) => [id, (this.#served.get(id) ?? least) - least]));
  }

  #assignSecondRun(member: Member, { workers, secondRuns }: Deal): number | undefined {
    for (const unit of secondRuns) {
      const { kind } = this.#ledger.searches.plan(unit.search);
      const able = takersOf(kind, workers);
      const first = this.#ledger.workers.get(unit.firstWorker ?? 0);
      const others = checkersOf(
        first,
        able.filter(({ setbacks }) => setbacks === 0),
      );
      const fitting = others.filter((other) => SECOND_RUN_STRETCH * other.unitCost(kind, this.#settings) >= unit.cost);
      const author = able.filter(({ id }) => id === unit.firstWorker);
      // A key must not vouch for itself, even if the unit is long for every other worker.
      const strangers = first.key === null ? [] : others;
      if (![fitting, strangers, author, able].find((choice) => choice.length > 0)?.includes(member)) continue;
      this.#ledger.work.assignUnit(unit.id, member.session);
      secondRuns.delete(unit);
      return unit.search;
    }
    return undefined;
  }

  #assignNew(member: Member, deal: Deal): number | undefined {
    const served = ({ id }: SearchRecord): number => this.#served.get(id) ?? 0;
    // On a tie the newer goes first, since the older has had its turn.
    const inTurn = deal.searches.toSorted((a, b) => served(a) - served(b) || b.id - a.id);
    for (const [place, search] of inTurn.entries()) {
      const { kind } = this.#ledger.searches.plan(search.id);
      const cost = this.#cutUnit(search, member, deal);
      if (cost === undefined && !isOver(deal)) continue;

      // Those passed over had nothing for this worker, and must not save up turns meanwhile.
      for (const { id } of inTurn.slice(0, place)) this.#served.set(id, served(search));
      const turns = cost === undefined ? 1 : Math.min(1, Math.max(0.01, cost / member.unitCost(kind, this.#settings)));
      this.#served.set(search.id, served(search) + turns * 2 ** -search.priority);
      return cost === undefined ? undefined : search.id;
    }
    return undefined;
  }

  /** Near the end of a search units shrink, so that all workers take part and finish together. */
  #costFor(member: Member, frontier: Frontier, kind: Kind, able: readonly Member[], { fleetCosts }: Deal): number {
    const full = member.unitCost(kind, this.#settings);
    if (able.length === 1) return full;
    const fleetCost =
      fleetCosts.get(kind) ?? able.reduce((sum, worker) => sum + worker.unitCost(kind, this.#settings), 0);
    fleetCosts.set(kind, fleetCost);
    const share = full / fleetCost;
    const { pendingCost, totalCost } = frontier.costs;
    const floor = Math.max(MIN_UNIT_COST, Math.min(full / 10, totalCost / (2 * UNITS_PER_WORKER * able.length)));
    return Math.min(full, Math.max(floor, (pendingCost * share) / UNITS_PER_WORKER));
  }

  /** Work that threw goes to a healthy worker on which it has not, while there is one, and to another key first. */
  #retryFor(member: Member, frontier: Frontier, able: readonly Member[]): PendingRegion | undefined {
    return frontier.retries.find(({ failedOn }) => {
      const untried = able.filter(({ id, setbacks }) => setbacks === 0 && !failedOn.includes(id));
      const triedKeys = failedOn.map((id) => this.#ledger.workers.get(id).key);
      const strangers = untried.filter(({ key }) => key === undefined || !triedKeys.includes(key));
      return untried.length === 0 || (strangers.length > 0 ? strangers : untried).includes(member);
    });
  }

  /** Opens a unit of the search, if it has work for this worker, and gives its cost. */
  #cutUnit(search: SearchRecord, member: Member, deal: Deal): number | undefined {
    const { work, searches } = this.#ledger;
    const plan = searches.plan(search.id);
    const { spec, kind } = plan;
    const able = takersOf(kind, deal.workers);
    const frontier = deal.frontiers.get(search.id) ?? new Frontier(this.#ledger, plan);
    deal.frontiers.set(search.id, frontier);
    const next = (): PendingRegion | undefined => this.#retryFor(member, frontier, able) ?? frontier.next();
    let pending = able.includes(member) ? next() : undefined;
    if (!pending) return undefined;
    deal.hasCut = true;
    if (search.state === "queued") searches.setState(search.id, "running");

    // Chosen now, so that the unit is small enough for another worker, which may be a thousand times slower.
    const hasChecker = (): boolean => checkersOf(member, able).length > 0;
    const leastShare = member.lacksFactors && hasChecker() ? RECHECK_SHARE_IN_DOUBT : 0;
    const runTwice = Math.random() < Math.max(leastShare, this.#settings.recheckShare);
    const checkers = runTwice ? checkersOf(member, able) : [];
    const checkable = Math.max(0, ...checkers.map((other) => 2 * other.unitCost(kind, this.#settings)));
    const budget = Math.min(this.#costFor(member, frontier, kind, able, deal), checkable || Number.POSITIVE_INFINITY);

    const history = this.#ledger.historyOf(spec, search);
    const regions: Region[] = [];
    let standing = pending;
    let cost = 0;
    while (pending) {
      if (regions.length === 0) standing = pending;
      const { taken, rest, findings: known } = kind.cutter.cut(spec, pending.region, budget - cost, history);
      frontier.replace(pending, rest);
      if (known) this.#ledger.addFindings(search.id, known);
      regions.push(...taken);
      for (const region of taken) cost += kind.cutter.size(spec, region).cost;

      // Only single exponents are packed together, and none that keeps failing: the others would share the blame.
      const full = cost > 0.75 * budget || regions.length >= kind.job.regionsPerUnit;
      const alone = taken.some(({ from, to }) => from < to) || (regions.length > 0 && standing.strikes > ERROR_STRIKES);
      if (full || alone || isOver(deal)) break;
      pending = next();
      if (regions.length > 0 && (pending?.strikes !== standing.strikes || repeatsAny(pending.region, regions))) break;
    }

    const [first, ...others] = regions;
    if (!first) return undefined;
    const unit = JSON.stringify(kind.job.unitSchema.encode(kind.job.unit(spec, [first, ...others], history)));
    const { session } = member;
    work.addUnit({
      ...standing,
      id: randomUUID(),
      session,
      regions,
      cost,
      unit,
      runTwice,
      firstWorker: null,
      firstResult: null,
    });
    return cost;
  }
}
