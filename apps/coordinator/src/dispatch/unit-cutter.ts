/** Cuts a unit from a search's pending work, to fit the worker that will have it. */
import { randomUUID } from "node:crypto";
import { contains, type Kind, kRangeOf, lengthOf, overlapOf, type Random, type Region } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { PendingRegion } from "../ledger/stores/work-store.ts";
import { Frontier } from "./frontier.ts";
import { checkerTest, type Member, MIN_UNIT_COST } from "./member.ts";
import { hold, isOver, isPreferred, type Pass, type Takers, type Test, takersIn, UNITS_PER_WORKER } from "./pass.ts";
import { randomFor } from "./random.ts";
import { chainRateOf, stepMsOf, stretchOf, widthOf } from "./step-shape.ts";
import type { Timing } from "./timing.ts";

/** How long one pass may hold the event loop. Skipping can go on for long without yielding a unit. */
const PASS_MS = 20;
/** Of the units of a worker that `lacksFactors`, so that one which withholds them is caught at about its fifth. */
const RECHECK_SHARE_IN_DOUBT = 0.2;
const FAR_FASTER = 4;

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

export class UnitCutter {
  readonly #ledger: Ledger;
  readonly #timing: Timing;
  readonly #random: Random;
  /** By worker, whose key never changes. */
  readonly #keys = new Map<number, number | null>();

  constructor(ledger: Ledger, timing: Timing) {
    this.#ledger = ledger;
    this.#timing = timing;
    this.#random = randomFor("units", timing.settings);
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
  #retryFor(member: Member, frontier: Frontier, kind: Kind, able: readonly Member[]): PendingRegion | undefined {
    return frontier.retries.find(({ failedOn }) => {
      // A verification avoids all that had a hand in its test, which may be hundreds.
      const [tried, triedKeys] = [new Set(failedOn), new Set(failedOn.map((id) => this.#keyOf(id)))];
      const isUntried: Test = ({ id, setbacks }) => setbacks === 0 && !tried.has(id);
      const isStranger: Test = (worker) =>
        isUntried(worker) && (worker.key === undefined || !triedKeys.has(worker.key));
      const isNotLatest: Test = ({ id, setbacks }) => setbacks === 0 && id !== failedOn.at(-1);
      const latestKey = kind.chaining && this.#keyOf(failedOn.at(-1) ?? 0);
      if (!latestKey) return isPreferred(member, able, isStranger, isUntried, isNotLatest);
      // Or two workers of one key could both fail a sound proof, and so have its maker quarantined.
      const isOfAnotherKey: Test = ({ key, setbacks }) => setbacks === 0 && key !== latestKey;
      return isPreferred(member, able, isStranger, isOfAnotherKey, isUntried, isNotLatest);
    });
  }

  #keyOf(worker: number): number | null {
    if (!this.#keys.has(worker)) this.#keys.set(worker, this.#ledger.workers.get(worker).key);
    return this.#keys.get(worker) ?? null;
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
    const rateOf = (worker: Member): number => chainRateOf(kind, worker, region.from);
    const least = FAR_FASTER * rateOf(member);
    const isIdle: Test = (worker) => worker.isIdle && !pass.units.has(worker.session);
    return takersIn(kind, pass).all.some((worker) => isIdle(worker) && rateOf(worker) > least);
  }

  /** Opens a unit of the search, if it has work for this worker, and gives its cost. */
  cut(search: SearchRecord, member: Member, pass: Pass): number | undefined {
    const { work, searches } = this.#ledger;
    const plan = searches.plan(search.id);
    const { spec, kind } = plan;
    const able = takersIn(kind, pass);
    const frontier = pass.frontiers.get(search.id) ?? new Frontier(this.#ledger, plan);
    pass.frontiers.set(search.id, frontier);
    const next = (): PendingRegion | undefined => this.#retryFor(member, frontier, kind, able.all) ?? frontier.next();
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
