import type { Heartbeat, RunTime } from "@mfleet/protocol";
import { runtimeOfTarget } from "@mfleet/runtime/registry";
import type { Kind } from "@mfleet/searches";
import { DEFAULT_UNIT_MS } from "../settings.ts";
import { keyOfSession } from "../transport/transport.ts";
import { BusyTime } from "./run-time.ts";
import { type Timing, UNITS_OF_PATIENCE } from "./timing.ts";
import { WorkerDuty } from "./worker-duty.ts";

/**
 * A fifth of a second on a software adapter. From here, units grow to a large GPU's size in five steps. A large
 * fleet's begin and grow as many times larger as they last longer, or its joining would swamp the coordinator with short ones.
 */
const FIRST_UNIT_COST = 2e7;
const GROWTH = 8;
export const MIN_UNIT_COST = 1e5;
/** A check's size, as a share of the work that it vouches for. */
export const LONG_CHECK_SHARE = 0.004;
/** With nobody idle to take over, a worker is waited for this many times as long. */
export const WEDGED_FACTOR = 4;
/** The weight that a measurement keeps with each later one. */
const DECAY = 0.7;
const FIRST_REST_MS = 100;
const MAX_REST_MS = 30_000;
/** Cost a second of a GPU that is emulated, whatever its runtime. It is the lowest, so it also serves for an unknown runtime. */
const SOFTWARE_RATE = 1e8;
/** Cost a second that even the slowest worker reaches, its first compiling included. */
const LEAST_RATE = 1e7;

export const NO_ORDERS = "{}";

/** A job that is believed to be in a worker's queue. */
interface SentJob {
  readonly at: number;
  /** How long it should take by itself. */
  readonly plannedMs: number;
  /** The age at which it is late, set when it was sent: the fleet's units may be shorter by then. */
  patienceMs: number;
}

/** Recent units of one kind: their decayed sums, and the largest. Times are as they would be at full duty. */
interface Pace {
  cost: number;
  busyMs: number;
  largestCost: number;
}

/** A live worker process, as the dispatcher knows it. Times are on the dispatcher's clock unless they say otherwise. */
export class Member {
  readonly id: number;
  readonly session: string;
  readonly name: string;
  /** Of a worker that comes over HTTP. */
  readonly key?: number;
  /** Absent from a worker that is refused. */
  heartbeat?: Heartbeat;
  readonly refusal?: string;
  heardAt = 0;
  heardAtWallMs = 0;
  /** When it counts as dead, unless it is heard again. */
  silentAt = 0;
  /** The transport has been told its jobs and orders. Until then it may hold those of an earlier stay. */
  isSupplied = false;
  /** It has fallen silent, and a new process waits for its account. */
  isReplaced = false;
  /** It may have ended a job. */
  woken = true;
  /** When it last ended a unit, or was given one while idle. */
  progressAt = 0;
  restsUntil = 0;
  resendAt = 0;
  /** The refusal, quarantine or pause that it was last sent, as JSON. It must be told when that ends. */
  orders = NO_ORDERS;
  /** Since its last good result. */
  setbacks = 0;
  /** Its count of factors is far short, in work that is too deep for the coordinator to run again. */
  lacksFactors = false;
  /** By id, in the order in which they were first sent. */
  readonly sent = new Map<string, SentJob>();
  /** The parts of its check that it has answered, and that wait for the coordinator. */
  readonly checksBeingExamined = new Set<string>();
  readonly duty = new WorkerDuty();
  readonly #paces = new Map<Kind, Pace>();
  /** From the sending of its last unit to the result. With very short units, this is mostly its round trip. */
  #turnaroundMs = 0;
  readonly #busy = new BusyTime();

  constructor(id: number, { session, name }: { session: string; name: string }, refusal?: string) {
    this.id = id;
    this.session = session;
    this.name = name;
    this.key = keyOfSession(session);
    this.refusal = refusal;
  }

  /** And healthy, so that it could take over from another. */
  get isIdle(): boolean {
    return this.sent.size === 0 && this.setbacks === 0;
  }

  /** Infinite if it holds none. */
  get oldestSentAt(): number {
    return this.sent.values().next().value?.at ?? Number.POSITIVE_INFINITY;
  }

  /** How long the slowest of its jobs may take. */
  get patienceMs(): number {
    return Math.max(0, ...Array.from(this.sent.values(), ({ patienceMs }) => patienceMs));
  }

  /** A job waits behind those that it holds already. A check has no `size`. */
  send(id: string, now: number, timing: Timing, size?: { kind: Kind; cost: number }): void {
    if (this.sent.has(id)) return;
    const pace = size && this.#paces.get(size.kind);
    const rate = this.duty.share * (pace ? (1000 * pace.cost) / pace.busyMs : LEAST_RATE);
    // Unmeasured, it may hold a full unit from before a restart, which takes it the usual time.
    const cost = size ? Math.min(size.cost, pace ? size.cost : this.unitCost(size.kind, timing)) : 0;
    // Where checks are set far apart, one outlasts a unit.
    const checkMs = LONG_CHECK_SHARE * Math.min(timing.settings.checkMs, this.#busy.totalMs);
    const plannedMs = Math.max(timing.unitMs, size ? (1000 * cost) / rate : checkMs);
    const longestMs = Math.max(plannedMs, ...Array.from(this.sent.values(), (job) => job.plannedMs));
    this.sent.set(id, {
      at: now,
      plannedMs,
      patienceMs: Math.max(timing.stragglerMs, UNITS_OF_PATIENCE * Math.max(longestMs, this.#turnaroundMs)),
    });
  }

  /** For time that it has spent on residues: their way over its line, or waiting for the coordinator's disk. */
  allowMore(ms: number): void {
    for (const job of this.sent.values()) job.patienceMs += ms;
  }

  /** The cost of a unit that would last it `unitMs`. */
  unitCost(kind: Kind, { unitMs, stretch, settings }: Timing): number {
    const pace = this.#paces.get(kind);
    const { share } = this.duty;
    const firstCost = share * stretch * FIRST_UNIT_COST;
    const cost = pace
      ? Math.min((pace.cost / pace.busyMs) * unitMs * share, Math.max(firstCost, stretch * GROWTH * pace.largestCost))
      : firstCost;
    return Math.min(Math.max(cost, MIN_UNIT_COST), settings.maxUnitCost);
  }

  /** Short units measure mostly their overhead, so it takes one of a quarter of a second. */
  isMeasured(kind: Kind): boolean {
    const pace = this.#paces.get(kind);
    return pace !== undefined && pace.largestCost > (250 * this.duty.share * pace.cost) / pace.busyMs;
  }

  /** Cost a second. Until it `isMeasured`, this is a guess. */
  likelyRate(kind: Kind): number {
    const pace = this.#paces.get(kind);
    const { share } = this.duty;
    const measured = pace ? (1000 * share * pace.cost) / pace.busyMs : 0;
    const engine = this.heartbeat?.engine;
    if (!engine || this.isMeasured(kind)) return measured;
    const nominal = engine.software ? SOFTWARE_RATE : (runtimeOfTarget(engine.target)?.nominalRate ?? SOFTWARE_RATE);
    return Math.max(measured, share * nominal);
  }

  started(now: number, wasIdle: boolean): void {
    if (wasIdle) this.progressAt = now;
  }

  finished(now: number, kind: Kind, cost: number, ran: RunTime): void {
    const pace = this.#paces.get(kind) ?? { cost: 0, busyMs: 0, largestCost: 0 };
    this.#paces.set(kind, {
      cost: DECAY * pace.cost + cost,
      busyMs: DECAY * pace.busyMs + Math.max(this.duty.share * this.#busy.add(ran), 0.01),
      largestCost: Math.max(pace.largestCost, cost),
    });
    this.progressAt = now;
    this.setbacks = 0;
  }

  answered(id: string, now: number): void {
    this.#turnaroundMs = Math.min(DEFAULT_UNIT_MS, now - (this.sent.get(id)?.at ?? now));
  }

  /** A broken worker fails at once, and without a rest would be the first to every unit. */
  failed(now: number): void {
    this.progressAt = now;
    if (now < this.restsUntil) return;
    this.restsUntil = now + Math.min(MAX_REST_MS, FIRST_REST_MS * 2 ** this.setbacks++);
  }

  /** It was too slow for its units: it rests, and starts again from small ones. */
  straggled(now: number, restMs: number): void {
    this.#paces.clear();
    this.setbacks++;
    this.restsUntil = now + restMs;
  }
}

export const takersOf = (kind: Kind, workers: readonly Member[]): readonly Member[] =>
  kind.chaining ? workers.filter(({ heartbeat }) => heartbeat?.stepThreads) : workers;

/** Cost a second of all that take a kind. */
export const fleetRateOf = (kind: Kind, workers: readonly Member[]): number =>
  takersOf(kind, workers).reduce((sum, worker) => sum + worker.likelyRate(kind), 0);

/** Whether a worker may repeat an author's unit: it is another, and of another key unless there is none such. */
export function checkerTest(
  author: { id: number; key?: number | null },
  workers: readonly Member[],
  isFit: (worker: Member) => boolean = () => true,
): (worker: Member) => boolean {
  const isOther = (worker: Member): boolean => worker.id !== author.id && isFit(worker);
  const isStranger = (worker: Member): boolean =>
    isOther(worker) && (worker.key === undefined || worker.key !== author.key);
  return workers.some(isStranger) ? isStranger : isOther;
}
