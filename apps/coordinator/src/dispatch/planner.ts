/** Decides what each worker does next, and cuts a unit to fit it. */
import { randomUUID } from "node:crypto";
import { UNITS_IN_FLIGHT } from "@mfleet/protocol";
import type { Random } from "@mfleet/searches";
import { contains, type Kind, kRangeOf, lengthOf, overlapOf, type Region } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { PendingRegion, UnitHead } from "../ledger/stores/work-store.ts";
import { Frontier } from "./frontier.ts";
import { checkerTest, fleetRateOf, type Member, MIN_UNIT_COST, takersOf } from "./member.ts";
import { randomFor } from "./random.ts";
import { stepMsOf, stretchOf, widthOf } from "./step-shape.ts";
import type { Timing } from "./timing.ts";

/** One more than it computes at once, so that it never waits for the coordinator. */
const UNITS_PER_WORKER = UNITS_IN_FLIGHT + 1;
/** How long one pass may hold the event loop. Skipping can go on for long without yielding a unit. */
const PASS_MS = 20;
/** A second run may be this many times the size of its worker's own units. */
const SECOND_RUN_STRETCH = 3;
/** Of the units of a worker that `lacksFactors`, so that one which withholds them is caught at about its fifth. */
const RECHECK_SHARE_IN_DOUBT = 0.2;

const FAR_FASTER = 4;

/** The workers that take a kind. */
interface Takers {
  readonly all: readonly Member[];
  readonly has: Test;
  /** The sum of their unit costs. */
  fleetCost?: number;
  /** And of their rates. */
  fleetRate?: number;
}

type Test = (worker: Member) => boolean;

/** Whether a worker passes the first of some tests that any worker passes. If none passes any, all do. */
function isPreferred(member: Member, workers: readonly Member[], ...tests: Test[]): boolean {
  return tests.find((test) => test(member) || workers.some(test))?.(member) ?? true;
}

/** One go at handing units to the workers. */
interface Pass {
  /** All that may be given work, though only some are topped up in this pass. */
  readonly workers: readonly Member[];
  /** By kind. */
  readonly takers: Map<Kind, Takers>;
  readonly units: Map<string, string[]>;
  readonly searches: readonly SearchRecord[];
  readonly secondRuns: Set<UnitHead>;
  /** By search. */
  readonly frontiers: Map<number, Frontier>;
  /** Set at its first cut. A pass must get somewhere, or the workers last in line might never be reached. */
  endsAt: number;
}

const hold = ({ units }: Pass, { session }: Member, id: string): unknown =>
  units.set(session, [...(units.get(session) ?? []), id]);

/** A child shares its parent's turns. */
const turnOf = ({ id, parent }: SearchRecord): number => parent ?? id;

const isOver = ({ endsAt }: Pass): boolean => performance.now() > endsAt;

/**
 * A ledger of schema 2 can have work pending twice. In one unit it would repeat its witnesses, and an honest
 * worker would be blamed. Each of `singles` is of one exponent.
 */
const repeatsAny = (next: Region, singles: readonly Region[]): boolean =>
  singles.some(
    ({ from: p, depth }) =>
      contains(next, p) && depth && next.depth && lengthOf(overlapOf(kRangeOf(depth, p), kRangeOf(next.depth, p))) > 0n,
  );

const isAlike = (next: PendingRegion, first: PendingRegion, { heartbeat }: Member): boolean =>
  `${next.failedOn}` === `${first.failedOn}` &&
  widthOf(heartbeat, next.region.from) === widthOf(heartbeat, first.region.from);

export interface Assigned {
  readonly member: Member;
  readonly search: number;
  readonly wasIdle: boolean;
}

export interface Filled {
  readonly assigned: Assigned[];
  /** Those that had room when time ran out. */
  readonly unserved: Member[];
}

export class Planner {
  readonly #ledger: Ledger;
  readonly #timing: Timing;
  readonly #random: Random;
  /** Units of workers' time that each search has had, over its weight. The lowest goes next. */
  #served = new Map<number, number>();
  /** Kept for as long as the list of workers is. */
  readonly #takers = new WeakMap<readonly Member[], Pass["takers"]>();

  constructor(ledger: Ledger, timing: Timing) {
    this.#ledger = ledger;
    this.#timing = timing;
    this.#random = randomFor("units", timing.settings);
  }

  /** Tops up those of `members` that are not resting, one unit each in turn. `units` has the ids that each session holds, and gets the new ones. */
  fill(
    searches: SearchRecord[],
    members: readonly Member[],
    units: Map<string, string[]>,
    workers: readonly Member[],
    now: number,
  ): Filled {
    const secondRuns = this.#ledger.work
      .unitsOfSession(null)
      .filter((unit) => searches.some(({ id }) => id === unit.search));
    const pass: Pass = {
      workers,
      units,
      searches,
      secondRuns: new Set(secondRuns),
      takers: this.#takers.get(workers) ?? new Map(),
      frontiers: new Map(),
      endsAt: Number.POSITIVE_INFINITY,
    };
    this.#takers.set(workers, pass.takers);
    this.#level(searches);
    if (searches.length === 0) return { assigned: [], unserved: [] };
    const filled = this.#topUp(
      members.filter(({ restsUntil }) => now >= restsUntil),
      pass,
    );
    for (const frontier of pass.frontiers.values()) frontier.flush();
    return filled;
  }

  #topUp(members: readonly Member[], pass: Pass): Filled {
    const countOf = ({ session }: Member): number => pass.units.get(session)?.length ?? 0;
    const assigned: Assigned[] = [];
    for (let held = 0; held < UNITS_PER_WORKER; held++) {
      for (const member of members) {
        if (countOf(member) !== held) continue;
        const search = this.#assignSecondRun(member, pass) ?? this.#assignNew(member, pass);
        if (search !== undefined) assigned.push({ member, search, wasIdle: held === 0 });
        if (isOver(pass)) return { assigned, unserved: members.filter((other) => countOf(other) < UNITS_PER_WORKER) };
      }
    }
    return { assigned, unserved: [] };
  }

  #takersOf(kind: Kind, { workers, takers }: Pass): Takers {
    let known = takers.get(kind);
    if (!known) {
      const all = takersOf(kind, workers);
      const some = all.length < workers.length ? new Set(all) : undefined;
      known = { all, has: (worker) => some?.has(worker) ?? true };
      takers.set(kind, known);
    }
    return known;
  }

  /** A search that is new or resumed starts level with the others. */
  #level(searches: readonly SearchRecord[]): void {
    const waiting = searches.filter(({ id, parent }) => parent === null && this.#served.has(id));
    const least = waiting.length > 0 ? Math.min(...waiting.map(({ id }) => this.#served.get(id) ?? 0)) : 0;
    this.#served = new Map(searches.map(turnOf).map((id) => [id, (this.#served.get(id) ?? least) - least]));
  }

  #assignSecondRun(member: Member, pass: Pass): number | undefined {
    const { secondRuns } = pass;
    for (const unit of secondRuns) {
      const { kind } = this.#ledger.searches.plan(unit.search);
      const able = this.#takersOf(kind, pass);
      if (!able.has(member)) continue;
      const first = this.#ledger.workers.get(unit.firstWorker ?? 0);
      const isHealthy: Test = ({ setbacks }) => setbacks === 0;
      const isChecker = checkerTest(first, able.all, isHealthy);
      const fits: Test = (worker) =>
        isChecker(worker) && SECOND_RUN_STRETCH * worker.unitCost(kind, this.#timing) >= unit.cost;
      // A key must not vouch for itself, even if the unit is long for every other worker.
      const isStranger: Test = (worker) => first.key !== null && isChecker(worker);
      if (!isPreferred(member, able.all, fits, isStranger, ({ id }) => id === first.id)) continue;
      this.#ledger.work.assignUnit(unit.id, member.session);
      hold(pass, member, unit.id);
      secondRuns.delete(unit);
      return unit.search;
    }
    return undefined;
  }

  #assignNew(member: Member, pass: Pass): number | undefined {
    const served = (search: SearchRecord): number => this.#served.get(turnOf(search)) ?? 0;
    const edge = (search: SearchRecord): number => this.#edgeAt(search, member, pass);
    // On a tie the newer goes first, since the older has had its turn.
    const inTurn = pass.searches.toSorted(
      (a, b) => served(a) - served(b) || turnOf(b) - turnOf(a) || edge(b) - edge(a) || b.id - a.id,
    );
    for (const [place, search] of inTurn.entries()) {
      const { kind } = this.#ledger.searches.plan(search.id);
      const cost = this.#cutUnit(search, member, pass);
      if (cost === undefined && !isOver(pass)) continue;

      // Those passed over had nothing for this worker, and must not save up turns meanwhile.
      for (const passed of inTurn.slice(0, place)) this.#served.set(turnOf(passed), served(search));
      const turns = cost === undefined ? 1 : Math.min(1, Math.max(0.01, cost / member.unitCost(kind, this.#timing)));
      this.#served.set(turnOf(search), served(search) + turns * 2 ** -search.priority);
      return cost === undefined ? undefined : search.id;
    }
    return undefined;
  }

  /**
   * A worker's share of the fleet's speed at a search. Of a parent and its children it takes that at which this is
   * greatest, and the next if that has nothing for it. So a card factors while a CPU tests, or the other way round.
   */
  #edgeAt({ id }: SearchRecord, member: Member, pass: Pass): number {
    const { kind } = this.#ledger.searches.plan(id);
    const able = this.#takersOf(kind, pass);
    able.fleetRate ??= fleetRateOf(kind, able.all);
    return able.has(member) ? member.likelyRate(kind) / able.fleetRate || 0 : 0;
  }

  /** Near the end of a search units shrink, so that all workers take part and finish together. */
  #costFor(member: Member, frontier: Frontier, kind: Kind, able: Takers): number {
    const full = member.unitCost(kind, this.#timing);
    if (able.all.length === 1) return full;
    able.fleetCost ??= able.all.reduce((sum, worker) => sum + worker.unitCost(kind, this.#timing), 0);
    const share = full / able.fleetCost;
    const { pendingCost, totalCost } = frontier.costs;
    const floor = Math.max(MIN_UNIT_COST, Math.min(full / 10, totalCost / (2 * UNITS_PER_WORKER * able.all.length)));
    return Math.min(full, Math.max(floor, (pendingCost * share) / UNITS_PER_WORKER));
  }

  /** As much of `wanted` as some other worker could repeat in two of its own units' time. */
  #checkableCost(member: Member, kind: Kind, able: readonly Member[], wanted: number): number {
    const mayCheck = checkerTest(member, able);
    let most = 0;
    for (const other of able) {
      if (mayCheck(other)) most = Math.max(most, 2 * other.unitCost(kind, this.#timing));
      if (most >= wanted) return wanted;
    }
    return most || wanted;
  }

  /** Work that threw goes to a healthy worker on which it has not, while there is one, and to another key first. */
  #retryFor(member: Member, frontier: Frontier, able: readonly Member[]): PendingRegion | undefined {
    return frontier.retries.find(({ failedOn }) => {
      const isUntried: Test = ({ id, setbacks }) => setbacks === 0 && !failedOn.includes(id);
      const triedKeys = failedOn.map((id) => this.#ledger.workers.get(id).key);
      const isStranger: Test = (worker) =>
        isUntried(worker) && (worker.key === undefined || !triedKeys.includes(worker.key));
      const isNotLatest: Test = ({ id, setbacks }) => setbacks === 0 && id !== failedOn.at(-1);
      return isPreferred(member, able, isStranger, isUntried, isNotLatest);
    });
  }

  /**
   * A unit has a step for each that its worker computes at once, or more if they are short. Near the end it has fewer,
   * but none is shorter for that, as the steps of one chain cannot be shared.
   */
  #stepsFor(member: Member, kind: Kind, p: bigint, cost: number): { unitCost: number; stepCost: number } {
    const stretch = stretchOf(p, this.#timing.unitMs);
    const stepCost = (stretch * member.unitCost(kind, this.#timing)) / widthOf(member.heartbeat, p);
    return { unitCost: stretch * cost, stepCost };
  }

  /** A chain goes only as fast as the worker that has its step, so a slow one leaves a long step to a fast one that is idle. */
  #leavesToFaster(member: Member, { region, failedOn }: PendingRegion, kind: Kind, pass: Pass): boolean {
    if (failedOn.length > 0 || stepMsOf(region.from) < this.#timing.unitMs) return false;
    const rateOf = (worker: Member): number => worker.likelyRate(kind) / widthOf(worker.heartbeat, region.from);
    const least = FAR_FASTER * rateOf(member);
    const isIdle: Test = (worker) => worker.isIdle && !pass.units.has(worker.session);
    return this.#takersOf(kind, pass).all.some((worker) => isIdle(worker) && rateOf(worker) > least);
  }

  /** Opens a unit of the search, if it has work for this worker, and gives its cost. */
  #cutUnit(search: SearchRecord, member: Member, pass: Pass): number | undefined {
    const { work, searches } = this.#ledger;
    const plan = searches.plan(search.id);
    const { spec, kind } = plan;
    const able = this.#takersOf(kind, pass);
    const frontier = pass.frontiers.get(search.id) ?? new Frontier(this.#ledger, plan);
    pass.frontiers.set(search.id, frontier);
    const next = (): PendingRegion | undefined => this.#retryFor(member, frontier, able.all) ?? frontier.next();
    let pending = able.has(member) ? next() : undefined;
    if (!pending || (kind.chaining && this.#leavesToFaster(member, pending, kind, pass))) return undefined;
    if (search.state === "queued") searches.setState(search.id, "running");

    // Chosen now, so that the unit is small enough for another worker, which may be a thousand times slower.
    const leastShare = member.lacksFactors && able.all.length > 1 ? RECHECK_SHARE_IN_DOUBT : 0;
    const runTwice = !kind.chaining && this.#random() < Math.max(leastShare, this.#timing.settings.recheckShare);
    const ownCost = this.#costFor(member, frontier, kind, able);
    const steps = kind.chaining && this.#stepsFor(member, kind, pending.region.from, ownCost);
    const budget = steps?.unitCost ?? (runTwice ? this.#checkableCost(member, kind, able.all, ownCost) : ownCost);

    pass.endsAt = Math.min(pass.endsAt, performance.now() + PASS_MS);
    const history = this.#ledger.historyOf(spec, search);
    const regions: Region[] = [];
    let standing = pending;
    let cost = 0;
    while (pending) {
      if (regions.length === 0) standing = pending;
      const cut = kind.cutter.cut(spec, pending.region, steps?.stepCost ?? budget - cost, history);
      const { taken, rest, findings: known } = cut;
      frontier.replace(pending, rest);
      this.#ledger.chains.keepCut(search.id, cut);
      if (known) this.#ledger.addFindings(search.id, known);
      regions.push(...taken);
      for (const region of taken) cost += kind.cutter.size(spec, region, plan.selection).cost;

      // Only single exponents are packed together, and none that keeps failing: the others would share the blame.
      const full = cost > 0.75 * budget || regions.length >= kind.job.regionsPerUnit;
      const alone = taken.some(({ from, to }) => from < to) || (regions.length > 0 && standing.strikes > ERROR_STRIKES);
      if (full || alone || cut.mustWait || isOver(pass)) break;
      pending = next();
      if (regions.length > 0 && (pending?.strikes !== standing.strikes || repeatsAny(pending.region, regions))) break;
      // A unit that is handed back has one list of workers to avoid, and one shape.
      if (regions.length > 0 && steps && pending && !isAlike(pending, standing, member)) break;
    }

    const [first, ...others] = regions;
    if (!first) return undefined;
    const unit = JSON.stringify(
      kind.job.unitSchema.encode(kind.job.unit(spec, [first, ...others], history, this.#random)),
    );
    const [id, { session }] = [randomUUID(), member];
    hold(pass, member, id);
    work.addUnit({
      ...standing,
      id,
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
