/** Decides what each worker does next: a second run, or a unit of the search whose turn it is. */
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import { checkerTest, fleetRateOf, type Member } from "./member.ts";
import { hold, isOver, isPreferred, type Pass, type Test, takersIn, UNITS_PER_WORKER } from "./pass.ts";
import type { Timing } from "./timing.ts";
import { UnitCutter } from "./unit-cutter.ts";

/** A second run may be this many times the size of its worker's own units. */
const SECOND_RUN_STRETCH = 3;

/** A child shares its parent's turns. */
const turnOf = ({ id, parent }: SearchRecord): number => parent ?? id;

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
  readonly #cutter: UnitCutter;
  /** Units of workers' time that each search has had, over its weight. The lowest goes next. */
  #served = new Map<number, number>();
  /** Kept for as long as the list of workers is. */
  readonly #takers = new WeakMap<readonly Member[], Pass["takers"]>();

  constructor(ledger: Ledger, timing: Timing) {
    this.#ledger = ledger;
    this.#timing = timing;
    this.#cutter = new UnitCutter(ledger, timing);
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
      const able = takersIn(kind, pass);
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
      const cost = this.#cutter.cut(search, member, pass);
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
    const able = takersIn(kind, pass);
    able.fleetRate ??= fleetRateOf(kind, able.all);
    return able.has(member) ? member.likelyRate(kind) / able.fleetRate || 0 : 0;
  }
}
