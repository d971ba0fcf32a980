/**
 * A second door onto a transport, for workers that hold a key and come over HTTP. Their sessions are kept here, and
 * all others pass through. A session is named after its key, so no request can reach another key's queue.
 *
 * Bound: whatever keeps a key's outcomes from being collected, they take at most `HELD_BYTES_PER_KEY`, or else there is
 * only one. A further outcome is put off, and stays with its worker, which sends it again.
 */
import { InputError } from "@mfleet/math";
import {
  Greeting,
  Heartbeat,
  LONGEST_POLL_MS,
  type Orders,
  type UnitJob,
  type WorkOffer,
  type WorkPoll,
  type WorkReport,
} from "@mfleet/protocol";
import type { Queue } from "bullmq";
import { ConflictError, LimitError } from "../errors.ts";
import type { Settings } from "../settings.ts";
import { heapBytesOf } from "./heap-bytes.ts";
import { Mailbox } from "./mailbox.ts";
import { keyedSession, keyOfSession, type OnHeartbeat, type Outcome, type Transport } from "./transport.ts";

export const HELD_BYTES_PER_KEY = 64 * 2 ** 20;

const Leaving = Heartbeat.pick({ leaving: true });
const NOTHING: WorkOffer = { jobs: [], orders: { abandon: [] } };

export class HttpDoor implements Transport {
  readonly embedded: boolean;
  readonly #inner: Transport;
  readonly #settings: Settings;
  /** By key, and then by session. */
  readonly #mailboxes = new Map<number, Map<string, Mailbox>>();
  #onHeartbeat?: OnHeartbeat;

  constructor(inner: Transport, settings: Settings) {
    this.embedded = inner.embedded;
    this.#inner = inner;
    this.#settings = settings;
  }

  async poll(key: number, request: WorkPoll): Promise<WorkOffer> {
    const mailbox = this.#mailboxFor(key, request);
    const isLatest = mailbox.isLatest(request.sequence);
    if (isLatest) this.#onHeartbeat?.(request.heartbeat, { key, hasOutcome: false });
    mailbox.hasLeft ||= isLatest && Leaving.safeParse(request.heartbeat).data?.leaving === true;
    if (!mailbox.hasLeft)
      return mailbox.poll(request.held, Math.min(LONGEST_POLL_MS, this.#settings.workerTimeoutMs / 4));
    mailbox.answer();
    return NOTHING;
  }

  report(key: number, request: WorkReport): void {
    const mailbox = this.#mailboxFor(key, request);
    if (mailbox.hasLeft) return;
    // Nothing is collected meanwhile, so results are best kept where they are.
    if (this.problem()) throw new LimitError("the coordinator takes no results until its Redis is back");
    if (mailbox.isRefused) throw new ConflictError("this worker is refused, and its results are not taken");
    if (!mailbox.holds(request.outcome)) this.#hold(key, mailbox, request.outcome);
    // Even if it was overtaken: it is what has the outcome collected, and the next heartbeat follows within seconds.
    mailbox.isLatest(request.sequence);
    this.#onHeartbeat?.(request.heartbeat, { key, hasOutcome: true });
  }

  start(onHeartbeat: OnHeartbeat): Promise<void> {
    this.#onHeartbeat = onHeartbeat;
    return this.#inner.start(onHeartbeat);
  }

  problem(): string | undefined {
    return this.#inner.problem();
  }

  async send(session: string, jobs: readonly UnitJob[]): Promise<void> {
    return this.#isOwn(session) ? this.#mailboxOf(session)?.add(jobs) : this.#inner.send(session, jobs);
  }

  async collect(session: string): Promise<Outcome[]> {
    return this.#isOwn(session) ? (this.#mailboxOf(session)?.outcomes ?? []) : this.#inner.collect(session);
  }

  async remove(session: string, ids: readonly string[]): Promise<void> {
    return this.#isOwn(session) ? this.#mailboxOf(session)?.remove(ids) : this.#inner.remove(session, ids);
  }

  async instruct(session: string, orders: Orders): Promise<void> {
    return this.#isOwn(session) ? this.#mailboxOf(session)?.instruct(orders) : this.#inner.instruct(session, orders);
  }

  keepOnly(sessions: ReadonlySet<string>): Promise<void> {
    for (const mailboxes of this.#mailboxes.values()) this.#dropSilent(mailboxes, sessions);
    return this.#inner.keepOnly(sessions);
  }

  queues(): Queue[] | undefined {
    return this.#inner.queues();
  }

  close(): Promise<void> {
    this.#onHeartbeat = undefined;
    for (const mailboxes of this.#mailboxes.values()) for (const mailbox of mailboxes.values()) mailbox.answer();
    return this.#inner.close();
  }

  #hold(key: number, mailbox: Mailbox, outcome: Outcome): void {
    const mailboxes = this.#mailboxes.get(key) ?? new Map<string, Mailbox>();
    const bytes = heapBytesOf(outcome);
    const hasRoom = (): boolean => {
      let heldBytes = 0;
      for (const other of mailboxes.values()) heldBytes += other.bytes;
      return heldBytes === 0 || heldBytes + bytes <= HELD_BYTES_PER_KEY;
    };
    if (!hasRoom()) {
      // What a worker left behind must not keep the others waiting. Its units are still open in the ledger.
      this.#dropSilent(mailboxes);
      if (!hasRoom())
        throw new LimitError(
          `past the limit of ${HELD_BYTES_PER_KEY} bytes of one key's results that wait to be recorded`,
        );
    }
    if (!mailbox.end(outcome, bytes)) throw new LimitError("this worker's earlier results are not yet collected");
  }

  #isOwn(session: string): boolean {
    return keyOfSession(session) !== undefined;
  }

  #mailboxOf(session: string): Mailbox | undefined {
    return this.#mailboxes.get(keyOfSession(session) ?? 0)?.get(session);
  }

  /** One that has left stays for a while, so that a request of its that comes late does not bring it back. */
  #dropSilent(mailboxes: Map<string, Mailbox>, spared?: ReadonlySet<string>): void {
    const longAgoMs = performance.now() - this.#settings.workerTimeoutMs;
    for (const [session, { heardAtMs }] of mailboxes) {
      if (heardAtMs < longAgoMs && !spared?.has(session)) mailboxes.delete(session);
    }
  }

  #mailboxFor(key: number, { heartbeat }: WorkPoll | WorkReport): Mailbox {
    const { data: greeting } = Greeting.safeParse(heartbeat);
    if (!greeting) throw new InputError("heartbeat: it must have a protocol, a session and a name");
    const session = keyedSession(key, greeting.session);
    const mailboxes = this.#mailboxes.get(key) ?? new Map<string, Mailbox>();
    this.#mailboxes.set(key, mailboxes);
    const { workersPerKey } = this.#settings;
    if (!mailboxes.has(session)) {
      if (mailboxes.size >= workersPerKey) this.#dropSilent(mailboxes);
      if (mailboxes.size >= workersPerKey) {
        throw new LimitError(`past the limit of ${workersPerKey} workers on one key: stop one, or use another key`);
      }
    }
    const mailbox = mailboxes.get(session) ?? new Mailbox();
    mailboxes.set(session, mailbox);
    mailbox.heardAtMs = performance.now();
    return mailbox;
  }
}
