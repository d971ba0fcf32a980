/**
 * Who is in the fleet at one moment, and in what state. It reads only ids and flags, so it is cheap for 10,000 workers.
 * A worker's full view takes several queries, and is made only for those that are shown.
 *
 * In a large fleet, even a glance at each worker's units and meters would take too long. So there a worker is at work
 * while it has been sent any job, a check included, and the fleet's speed is that of its searches, without second runs.
 */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import {
  type FleetView,
  MAX_WORKERS_IN_FULL,
  WORKERS_IN_BRIEF,
  type WorkerFilter,
  WorkerState,
  type WorkerView,
} from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Context } from "../context.ts";
import type { Member } from "../dispatch/member.ts";
import type { Bar } from "../ledger/stores/worker-store.ts";
import { activityOf, speedOf, stateOf, type UnitRate, workerView } from "./fleet-view.ts";
import { SECONDS_PER_DAY } from "./search-view.ts";

const OFFLINE_LISTED_MS = 7 * 86_400_000;
const NO_COUNTS = { recorded: 0, rechecked: 0, failed: 0, reclaimed: 0, discarded: 0 };

export interface WorkerVitals
  extends Pick<
    WorkerView,
    | "name"
    | "key"
    | "version"
    | "state"
    | "online"
    | "ghzDaysPerDay"
    | "witnessesFound"
    | "witnessesExpected"
    | "faults"
  > {
  readonly lastSeenAtMs: number;
}

export class Census {
  readonly #context: Context;
  readonly #members: readonly Member[];
  /** Of every worker that is listed, by the id of its account. */
  readonly #states = new Map<number, WorkerState>();
  readonly #bars: ReadonlyMap<number, Bar>;
  /** By session. Absent for a large fleet. */
  readonly #unitCounts?: ReadonlyMap<string | null, number>;
  #membersById?: ReadonlyMap<number, Member>;

  constructor(context: Context) {
    const { workers, work } = context.ledger;
    this.#context = context;
    this.#members = context.members();
    if (this.#members.length <= MAX_WORKERS_IN_FULL) this.#unitCounts = work.unitCounts();
    this.#bars = workers.bars();
    const isDeaf = context.isDeaf();
    const note = (id: number, member?: Member): void => {
      const activity = activityOf(member, member !== undefined && this.#unitsOf(member) > 0, isDeaf);
      this.#states.set(id, stateOf(activity, this.#bars.get(id)));
    };
    for (const id of workers.notableIds(Date.now() - OFFLINE_LISTED_MS)) note(id);
    for (const member of this.#members) note(member.id, member);
  }

  fleet(): FleetView {
    const { ledger, dispatcher, mode, timing } = this.#context;
    let [workersOnline, unitsRunning] = [0, 0];
    for (const member of this.#members) {
      if (!member.refusal) workersOnline++;
      unitsRunning += Math.min(this.#unitsOf(member), member.heartbeat?.units.length ?? 0);
    }
    const workers = { quarantined: 0, refused: 0, paused: 0, idle: 0, working: 0, unknown: 0, offline: 0 };
    for (const state of this.#states.values()) workers[state]++;
    return {
      mode,
      ...speedOf(this.#unitCounts ? this.#members.flatMap((member) => this.#ratesOf(member)) : this.#ratesOfSearches()),
      workersOnline,
      unitSeconds: timing.unitMs / 1000,
      workersQuarantined: ledger.workers.quarantines().size,
      workers,
      unitsRunning,
      unitsWaiting: Math.max(0, ledger.work.unitCount() - unitsRunning),
      searches: ledger.searches.counts(),
      factorCount: ledger.arrivals.last().total,
      ghzDays: ghzDaysOfCredit(ledger.searches.totalCredit()),
      counters: { ...NO_COUNTS, ...dispatcher?.counters },
    };
  }

  /** The ids of the workers that match, in order. Ties go by name. */
  find({ q, key, state, order = "name" }: WorkerFilter = {}): number[] {
    const matching = this.#context.ledger.workers.idsMatching({ q, key });
    // One that is paused and has stopped shows as offline, but whoever looks for pauses to end must find it.
    const isInState = (id: number): boolean =>
      !state || this.#states.get(id) === state || (state === "paused" && this.#bars.get(id) === state);
    const ids = matching.filter((id) => this.#states.has(id) && isInState(id));
    if (order === "name") return ids;
    if (order === "attention") return this.#byAttention(ids);
    const direction = order === "slowest" ? 1 : -1;
    const ranked = ids.map((id) => ({ id, rank: direction * this.#ghzDaysPerDayOf(id) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ id }) => id);
  }

  /** All of a small fleet by name, or those of a large one that most need attention. */
  brief(): WorkerView[] {
    const isSmall = this.#states.size <= MAX_WORKERS_IN_FULL;
    const ids = [...this.#states.keys()];
    return this.views(isSmall ? this.find() : this.#byAttention(ids).slice(0, WORKERS_IN_BRIEF));
  }

  views(ids: readonly number[]): WorkerView[] {
    return this.#context.ledger.workers.getAll(ids).map((account) => ({
      ...workerView(this.#context, account, this.#memberOf(account.id)),
      state: this.#states.get(account.id) ?? "offline",
    }));
  }

  /** Of each worker, what its metrics need: a fraction of the cost of its view. */
  vitals(ids: readonly number[]): WorkerVitals[] {
    const { workers, keys } = this.#context.ledger;
    return workers
      .getAll(ids)
      .map(({ id, name, key, version, lastSeenAt, witnessesFound, witnessesExpected, faults }) => ({
        ...{ name, version, witnessesFound, witnessesExpected, faults },
        key: keys.get(key ?? 0)?.name ?? null,
        state: this.#states.get(id) ?? "offline",
        online: this.#memberOf(id) !== undefined,
        lastSeenAtMs: this.#memberOf(id)?.heardAtWallMs ?? lastSeenAt,
        ghzDaysPerDay: this.#ghzDaysPerDayOf(id),
      }));
  }

  #memberOf(id: number): Member | undefined {
    this.#membersById ??= new Map(this.#members.map((member) => [member.id, member]));
    return this.#membersById.get(id);
  }

  #unitsOf({ session, sent }: Member): number {
    return this.#unitCounts ? (this.#unitCounts.get(session) ?? 0) : sent.size;
  }

  #ratesOf(member: Member | undefined): UnitRate[] {
    return member && this.#unitsOf(member) > 0 ? [...(this.#context.dispatcher?.rates.ofWorker(member) ?? [])] : [];
  }

  #ratesOfSearches(): UnitRate[] {
    return this.#context.ledger.searches.runnable().flatMap(({ id, kind }): UnitRate[] => {
      const rate = this.#context.dispatcher?.rates.ofSearch(id);
      return rate ? [[kindOf(kind).labels.workUnit, rate]] : [];
    });
  }

  #ghzDaysPerDayOf(id: number): number {
    return this.#ratesOf(this.#memberOf(id)).reduce((sum, [, { ghzDays }]) => sum + ghzDays * SECONDS_PER_DAY, 0);
  }

  #byAttention(ids: readonly number[]): number[] {
    const groups = new Map(WorkerState.options.map((state) => [state, [] as number[]]));
    for (const id of ids) groups.get(this.#states.get(id) ?? "offline")?.push(id);
    return ([] as number[]).concat(...groups.values());
  }
}
