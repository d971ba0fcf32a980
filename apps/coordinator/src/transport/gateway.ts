/**
 * The transport that the dispatcher sees. Every worker has a queue in the backend. One with a key cannot reach it, so the
 * gateway takes and ends its jobs for it, as its HTTP requests ask. Its session is named after its key, so no request can
 * reach another key's queue.
 *
 * Bound: whatever keeps a key's outcomes from being collected, they take at most `HELD_BYTES_PER_KEY`, or else there is
 * only one. A further outcome is put off, and stays with its worker, which sends it again.
 */
import { InputError } from "@mfleet/math";
import { Greeting, Heartbeat, type UnitJob, type WorkOffer, type WorkPoll, type WorkReport } from "@mfleet/protocol";
import type { Timing } from "../dispatch/timing.ts";
import { ConflictError, LimitError } from "../errors.ts";
import { heapBytesOf } from "./heap-bytes.ts";
import { KeyedSession } from "./keyed-session.ts";
import {
  type Backend,
  changeQueue,
  keyedSession,
  keyOfSession,
  type OnHeartbeat,
  type Outcome,
  type Supply,
  type Transport,
} from "./transport.ts";

export const HELD_BYTES_PER_KEY = 64 * 2 ** 20;

const Caller = Greeting.extend({ leaving: Heartbeat.shape.leaving.catch(false) });

function putOff(): never {
  throw new LimitError("the coordinator can neither give out jobs nor take results until its Redis is back");
}

export class Gateway implements Transport {
  readonly embedded: boolean;
  readonly #backend: Backend;
  readonly #timing: Timing;
  /** By key, and then by session. */
  readonly #sessions = new Map<number, Map<string, KeyedSession>>();
  #onHeartbeat?: OnHeartbeat;

  constructor(backend: Backend, timing: Timing) {
    this.embedded = backend.embedded;
    this.#backend = backend;
    this.#timing = timing;
  }

  async poll(key: number, request: WorkPoll): Promise<WorkOffer> {
    const { session, worker, leaving } = this.#callerOf(key, request);
    const isLatest = worker.isLatest(request.sequence);
    if (isLatest) this.#onHeartbeat?.(request.heartbeat, { key, hasOutcome: false, needsSupply: !worker.isSupplied });
    worker.hasLeft ||= isLatest && leaving === true;
    const held = new Set(request.held);
    if (worker.hasLeft) {
      // It stays for a while, so that a request of its that comes late does not bring it back.
      worker.silentAtMs = performance.now() + this.#timing.settings.workerTimeoutMs;
      worker.answer();
    } else await worker.waitForNews(held, Math.min(request.waitMs, this.#timing.pollMs));
    const jobs = worker.hasLeft ? [] : await this.#take(session, worker, worker.jobsBeyond(held));
    return { jobs, orders: { ...worker.deliverOrders(held), beatMs: Math.ceil(this.#timing.pollMs) } };
  }

  /** An outcome that comes twice, or for a job that was taken back, is dropped. */
  async report(key: number, request: WorkReport): Promise<void> {
    const { session, worker } = this.#callerOf(key, request);
    if (worker.hasLeft) return;
    if (worker.isRefused) throw new ConflictError("this worker is refused, and its results are not taken");
    const { isSupplied } = worker;
    const hasOutcome = worker.open.has(request.outcome.id);
    if (hasOutcome) await this.#end(key, session, worker, request.outcome);
    // Even if it was overtaken: it is what has the outcome collected.
    if (worker.isLatest(request.sequence) || (hasOutcome && !worker.hasLeft))
      this.#onHeartbeat?.(request.heartbeat, { key, hasOutcome, needsSupply: !isSupplied });
    if (!isSupplied) throw new LimitError("the coordinator has yet to look up this worker's jobs");
  }

  start(onHeartbeat: OnHeartbeat): Promise<void> {
    this.#onHeartbeat = onHeartbeat;
    return this.#backend.start(onHeartbeat);
  }

  problem(): string | undefined {
    return this.#backend.problem();
  }

  collect(session: string): Promise<Outcome[]> {
    const read = (): Promise<Outcome[]> => this.#backend.queues.collect(session);
    return this.#workerOf(session)?.collect(read) ?? read();
  }

  async supply(session: string, supply: Supply): Promise<void> {
    if (keyOfSession(session) === undefined) return this.#backend.supply(session, supply);
    await changeQueue(this.#backend.queues, session, supply);
    this.#workerOf(session)?.supplied(supply);
  }

  keepOnly(sessions: ReadonlySet<string>): Promise<void> {
    for (const ofKey of this.#sessions.values()) {
      for (const [session, worker] of ofKey) if (!sessions.has(session)) worker.forget(worker.ended.keys());
      this.#dropSilent(ofKey);
    }
    return this.#backend.queues.keepOnly(sessions);
  }

  close(): Promise<void> {
    this.#onHeartbeat = undefined;
    for (const ofKey of this.#sessions.values()) for (const worker of ofKey.values()) worker.answer();
    return this.#backend.close();
  }

  async #take(session: string, worker: KeyedSession, ids: readonly string[]): Promise<UnitJob[]> {
    if (ids.length === 0) return [];
    const jobs = await this.#backend.queues.take(session, (id) => ids.includes(id), ids.length).catch(putOff);
    // Redis has lost the others. The dispatcher sends them again once the worker has room.
    for (const id of ids) if (!jobs.some((job) => job.id === id)) worker.open.delete(id);
    return jobs;
  }

  async #end(key: number, session: string, worker: KeyedSession, outcome: Outcome): Promise<void> {
    const bytes = heapBytesOf(outcome);
    let heldBytes = 0;
    for (const other of this.#sessions.get(key)?.values() ?? []) heldBytes += other.bytes;
    if (heldBytes > 0 && heldBytes + bytes > HELD_BYTES_PER_KEY) {
      throw new LimitError(
        `past the limit of ${HELD_BYTES_PER_KEY} bytes of one key's results that wait to be recorded`,
      );
    }
    worker.arrivingBytes += bytes;
    try {
      await this.#backend.queues.end(session, outcome).catch(putOff);
      worker.end(outcome, bytes);
    } finally {
      worker.arrivingBytes -= bytes;
    }
  }

  #workerOf(session: string): KeyedSession | undefined {
    return this.#sessions.get(keyOfSession(session) ?? 0)?.get(session);
  }

  #dropSilent(ofKey: Map<string, KeyedSession>): void {
    const nowMs = performance.now();
    for (const [session, { silentAtMs, bytes }] of ofKey) if (silentAtMs < nowMs && bytes === 0) ofKey.delete(session);
  }

  #callerOf(
    key: number,
    { heartbeat }: WorkPoll | WorkReport,
  ): { session: string; worker: KeyedSession; leaving?: boolean } {
    const { data: caller } = Caller.safeParse(heartbeat);
    if (!caller) throw new InputError("heartbeat: it must have a protocol, a session and a name");
    const session = keyedSession(key, caller.session);
    const ofKey = this.#sessions.get(key) ?? new Map<string, KeyedSession>();
    this.#sessions.set(key, ofKey);
    const worker = ofKey.get(session) ?? this.#admit(ofKey);
    ofKey.set(session, worker);
    // Fixed now, and never brought forward: the fleet may shrink while a long poll is open.
    worker.silentAtMs = Math.max(worker.silentAtMs, performance.now() + this.#timing.workerTimeoutMs);
    return { session, worker, leaving: caller.leaving };
  }

  #admit(ofKey: Map<string, KeyedSession>): KeyedSession {
    const { workersPerKey } = this.#timing.settings;
    if (ofKey.size >= workersPerKey) this.#dropSilent(ofKey);
    if (ofKey.size >= workersPerKey) {
      throw new LimitError(`past the limit of ${workersPerKey} workers on one key: stop one, or use another key`);
    }
    return new KeyedSession();
  }
}
