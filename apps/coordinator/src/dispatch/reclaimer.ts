/** Takes back the units of workers that are gone or slow. Both calls belong inside a transaction, and give a count of units. */
import type { Logger } from "pino";
import { lostWorker, raiseAbsences } from "../alerts/ledger-events.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { LOSS_STRIKES, type Setback } from "../ledger/reopener.ts";
import type { UnitHead } from "../ledger/stores/work-store.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";
import type { Settings } from "../settings.ts";
import { keyOfSession } from "../transport/transport.ts";
import { type Member, takersOf, WEDGED_FACTOR } from "./member.ts";
import type { Roster } from "./roster.ts";

const ORPHAN_SEARCH_MS = 1000;
/** After a start, a worker has this many timeouts to come back: its machine may be starting too. */
const RETURN_FACTOR = 8;

interface ReclaimerOptions {
  readonly ledger: Ledger;
  readonly settings: Settings;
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

  constructor(options: ReclaimerOptions, roster: Roster) {
    this.#options = options;
    this.#roster = roster;
    this.#awaited = options.ledger.workers
      .holdingUnits()
      .filter(({ key }) => key !== null || !options.transport.embedded);
  }

  /** Also strikes those workers off the roster. */
  fromGone(now: number): number {
    const { ledger, settings, transport, log } = this.#options;
    let count = 0;
    for (const member of this.#roster.members) {
      const isOwn = transport.embedded && member.key === undefined;
      const silent = (member.isReplaced || now - member.heardAt > settings.workerTimeoutMs) && !isOwn;
      if (!silent && !this.#roster.hasLeft(member)) continue;
      const units = ledger.work.unitsOfSession(member.session);
      ledger.reopener.handBack(units, silent ? lossBy(member, "went silent") : undefined);
      const loss = silent ? "it went silent" : member.heartbeat?.failure;
      if (loss) ledger.alerts.raise(lostWorker(member.name, loss));
      this.#roster.remove(member);
      count += units.length;
      log?.[silent ? "warn" : "info"](
        { worker: member.name, units: units.length },
        silent ? "worker lost" : "worker left",
      );
    }
    this.#handBackOrphans(now);
    return count;
  }

  /** `workers` are those that could take over. One that `mayBeDone` is waiting for the coordinator, and is spared. */
  fromSlow(now: number, workers: readonly Member[], mayBeDone: (member: Member) => boolean): number {
    const { ledger, settings, log } = this.#options;
    const hasIdle = workers.some(({ isIdle }) => isIdle);
    let count = 0;
    // Not only `workers`: one that is paused may hang on its last units.
    for (const member of this.#roster.members) {
      const oldestMs = now - member.oldestSentAt;
      if (oldestMs <= settings.stragglerMs || mayBeDone(member)) continue;
      // When a whole fleet is late, asking the ledger about each worker would make it later still.
      if (!hasIdle && now - member.progressAt <= WEDGED_FACTOR * settings.stragglerMs) continue;
      const units = ledger.work.unitsOfSession(member.session);
      const patienceMs = this.#patienceMsFor(member, units);
      const relieved = units.some(({ search }) =>
        takersOf(ledger.searches.plan(search).kind, workers).some(({ isIdle }) => isIdle),
      );
      const wedged = now - member.progressAt > WEDGED_FACTOR * patienceMs;
      if (units.length === 0 || !(wedged || (relieved && oldestMs > patienceMs))) continue;

      ledger.reopener.handBack(units, lossBy(member, "did not finish it"));
      member.straggled(now, relieved ? settings.stragglerMs : 0);
      member.woken = true;
      count += units.length;
      log?.warn({ worker: member.name, units: units.length }, "took units back from a slow worker");
    }
    return count;
  }

  /** Units from before a restart, whose workers have not been heard from since. */
  #handBackOrphans(now: number): void {
    const { ledger, settings, transport } = this.#options;
    if (now < this.#orphanSearchAt || (!transport.embedded && now <= settings.workerTimeoutMs)) return;
    this.#orphanSearchAt = now + ORPHAN_SEARCH_MS;
    const live = new Set(this.#roster.members.map(({ session }) => session));
    for (const session of ledger.work.unitCounts().keys()) {
      if (session === null || live.has(session)) continue;
      if (keyOfSession(session) === undefined || now > settings.workerTimeoutMs)
        ledger.reopener.handBack(ledger.work.unitsOfSession(session));
    }
    if (now > RETURN_FACTOR * settings.workerTimeoutMs) raiseAbsences(ledger, this.#awaited.splice(0));
  }

  /** Doubles with each strike, so that work which cannot be cut smaller is not passed around for ever. */
  #patienceMsFor({ duty, oldestSentAt }: Member, units: readonly UnitHead[]): number {
    const { ledger, settings } = this.#options;
    let patienceMs = settings.stragglerMs * duty.slowdownSince(oldestSentAt);
    for (const { id, search } of units) {
      const { kind } = ledger.searches.plan(search);
      if (!kind.job.longestStepMs) continue;
      for (const region of ledger.work.unit(id)?.regions ?? [])
        patienceMs += kind.job.longestStepMs(region) / duty.share;
    }
    return patienceMs * 2 ** Math.max(0, ...units.map(({ strikes }) => strikes));
  }
}
