/** Takes back the units of workers that are gone or slow. Every call belongs inside a transaction, and may give a count of units. */
import type { Logger } from "pino";
import { lostWorker, raiseAbsences } from "../alerts/ledger-events.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { LOSS_STRIKES, type Setback } from "../ledger/reopener.ts";
import type { UnitHead } from "../ledger/stores/work-store.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";
import { keyOfSession } from "../transport/transport.ts";
import { type Member, takersOf, WEDGED_FACTOR } from "./member.ts";
import type { Roster } from "./roster.ts";
import { allowanceMsOf } from "./step-shape.ts";
import type { Timing } from "./timing.ts";

const ORPHAN_SEARCH_MS = 1000;
/** After a start, a worker has this many timeouts to come back: its machine may be starting too. */
const RETURN_FACTOR = 8;

interface ReclaimerOptions {
  readonly ledger: Ledger;
  readonly timing: Timing;
  readonly transport: { readonly embedded: boolean };
  readonly log?: Logger;
}

/** What a key's worker loses goes to another key next, so that no key can fail a search by losing it again and again. */
const lossBy = ({ id, key, name }: Member, deed: string): Setback => ({
  strikes: LOSS_STRIKES,
  reason: `worker ${name} ${deed}`,
  worker: key === undefined ? undefined : id,
});

export class Reclaimer {
  readonly #options: ReclaimerOptions;
  readonly #roster: Roster;
  /** The workers of other processes that held units at the start. */
  readonly #awaited: WorkerRecord[];
  #orphanSearchAt = 0;
  #hasOrphans = true;

  constructor(options: ReclaimerOptions, roster: Roster) {
    this.#options = options;
    this.#roster = roster;
    this.#awaited = options.ledger.workers
      .holdingUnits()
      .filter(({ key }) => key !== null || !options.transport.embedded);
  }

  /** How many workers may be on their way back after a restart. Until they have had the time, they count in the fleet. */
  get expected(): number {
    return this.#hasOrphans ? this.#awaited.length : 0;
  }

  /** Also strikes those workers off the roster. */
  fromGone(now: number, visited: readonly Member[]): number {
    const { ledger, transport, log } = this.#options;
    let count = 0;
    for (const member of visited) {
      const isOwn = transport.embedded && member.key === undefined;
      const silent = (member.isReplaced || now > member.silentAt) && !isOwn;
      if (!silent && !this.#roster.hasLeft(member)) continue;
      const units = ledger.work.unitsOfSession(member.session);
      ledger.reopener.handBack(units, silent ? lossBy(member, "went silent") : undefined);
      const loss = silent ? "it went silent" : member.heartbeat?.failure;
      if (loss) ledger.alerts.raise(lostWorker(member.name, loss));
      this.#roster.remove(member, now);
      count += units.length;
      log?.[silent ? "warn" : "info"](
        { worker: member.name, units: units.length },
        silent ? "worker lost" : "worker left",
      );
    }
    return count;
  }

  /** `workers` are those that could take over. One that `mayBeDone` is waiting for the coordinator, and is spared. */
  fromSlow(
    now: number,
    visited: readonly Member[],
    workers: readonly Member[],
    mayBeDone: (member: Member) => boolean,
  ): number {
    const { ledger, timing, log } = this.#options;
    let idle: Member[] | undefined;
    let count = 0;
    // Not only `workers`: one that is paused may hang on its last units.
    for (const member of visited) {
      const oldestMs = now - member.oldestSentAt;
      if (oldestMs <= member.patienceMs || mayBeDone(member)) continue;
      idle ??= workers.filter(({ isIdle }) => isIdle);
      // When a whole fleet is late, asking the ledger about each worker would make it later still.
      if (idle.length === 0 && now - member.progressAt <= WEDGED_FACTOR * member.patienceMs) continue;
      const units = ledger.work.unitsOfSession(member.session);
      const patienceMs = this.#patienceMsFor(member, units);
      const relieved = units.some(({ search }) =>
        takersOf(ledger.searches.plan(search).kind, workers).some(({ isIdle }) => isIdle),
      );
      const wedged = now - member.progressAt > WEDGED_FACTOR * patienceMs;
      if (units.length === 0 || !(wedged || (relieved && oldestMs > patienceMs))) continue;

      ledger.reopener.handBack(units, lossBy(member, "did not finish it"));
      member.straggled(now, relieved ? timing.stragglerMs : 0);
      this.#roster.callOn(member);
      count += units.length;
      log?.warn({ worker: member.name, units: units.length }, "took units back from a slow worker");
    }
    return count;
  }

  /** Units from before a restart, whose workers have not been heard from since. */
  fromOrphans(now: number): void {
    const { ledger, timing, transport } = this.#options;
    const isOverdue = now > timing.workerTimeoutMs;
    if (now < this.#orphanSearchAt || (!transport.embedded && !isOverdue)) return;
    this.#orphanSearchAt = now + ORPHAN_SEARCH_MS * timing.stretch;
    for (const session of ledger.work.unitCounts().keys()) {
      if (session === null || this.#roster.has(session)) continue;
      if (keyOfSession(session) === undefined || isOverdue)
        ledger.reopener.handBack(ledger.work.unitsOfSession(session));
    }
    if (isOverdue) this.#hasOrphans = false;
    if (now > RETURN_FACTOR * timing.workerTimeoutMs) raiseAbsences(ledger, this.#awaited.splice(0));
  }

  /** Doubles with each strike, so that work which cannot be cut smaller is not passed around for ever. */
  #patienceMsFor({ duty, oldestSentAt, patienceMs: plainMs }: Member, units: readonly UnitHead[]): number {
    const { ledger } = this.#options;
    let patienceMs = plainMs * duty.slowdownSince(oldestSentAt);
    for (const { id, search } of units) {
      const { kind } = ledger.searches.plan(search);
      const ofSteps = kind.chaining && ledger.work.unit(id);
      // After a restart its rate is unknown, and nothing else says how long its steps were meant to last.
      if (ofSteps) patienceMs += allowanceMsOf(ofSteps);
    }
    return patienceMs * 2 ** Math.max(0, ...units.map(({ strikes }) => strikes));
  }
}
