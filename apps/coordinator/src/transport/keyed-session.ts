/** What the gateway knows of one worker process with a key: which jobs its queue has, its orders, and its open poll. */
import type { Orders } from "@mfleet/protocol";
import type { Outcome, Supply } from "./transport.ts";

interface Poll {
  readonly held: Set<string>;
  readonly answer: () => void;
}

export class KeyedSession {
  /** When it may be forgotten, unless it is heard again. On `performance.now()`. */
  silentAtMs = 0;
  hasLeft = false;
  /** Until the dispatcher has filled its queue, as just after a restart, nothing is known of its jobs. */
  isSupplied = false;
  /** Of the outcomes that are on their way into its queue. */
  arrivingBytes = 0;
  readonly open = new Set<string>();
  /** The jobs whose outcomes wait in its queue, with the memory that each takes once it is collected. */
  readonly ended = new Map<string, number>();
  /** Those of `ended` that have come since the last collection, which need not be read back from the queue. */
  readonly #fresh = new Map<string, Outcome>();
  /** Until its queue has been read, it may hold outcomes from before a restart that `ended` lacks. */
  #isCollected = false;
  #sequence = -1;
  /** They hold until the next come. */
  #orders: Omit<Orders, "abandon"> = {};
  #deliveredOrders = "{}";
  #poll?: Poll;

  get bytes(): number {
    let total = this.arrivingBytes;
    for (const bytes of this.ended.values()) total += bytes;
    return total;
  }

  get isRefused(): boolean {
    return this.#orders.refusal !== undefined;
  }

  /** Whether a request is the worker's latest so far. */
  isLatest(sequence: number): boolean {
    if (sequence <= this.#sequence || this.hasLeft) return false;
    this.#sequence = sequence;
    return true;
  }

  /** Once its queue has been changed. */
  supplied({ open, stale, orders }: Supply): void {
    this.isSupplied = true;
    this.forget(stale);
    this.open.clear();
    for (const id of open) if (!this.ended.has(id)) this.open.add(id);
    if (orders) this.#orders = { refusal: orders.refusal, quarantine: orders.quarantine, paused: orders.paused };
    this.#answerIfNews();
  }

  /** Once an outcome is in its queue. */
  end(outcome: Outcome, bytes: number): void {
    if (!this.ended.has(outcome.id)) this.#fresh.set(outcome.id, outcome);
    this.#close(outcome.id, bytes);
  }

  /** Gives all the outcomes in its queue, and calls `read` only if some are not at hand. */
  async collect(read: () => Promise<Outcome[]>): Promise<Outcome[]> {
    const [expected, fresh] = [[...this.ended.keys()], [...this.#fresh.values()]];
    this.#fresh.clear();
    if (this.#isCollected && fresh.length === expected.length) return fresh;
    const outcomes = await read();
    this.#isCollected = true;
    // Redis may have lost some, and kept others from before a restart.
    this.forget(expected.filter((id) => !outcomes.some((outcome) => outcome.id === id)));
    for (const { id } of outcomes) this.#close(id, 0);
    return outcomes;
  }

  /** For outcomes that are no longer in its queue. */
  forget(ids: Iterable<string>): void {
    for (const id of ids) {
      this.ended.delete(id);
      this.#fresh.delete(id);
    }
  }

  /** Resolves once there is something for a worker that holds these jobs, or after `holdMs`, or at its next poll. */
  async waitForNews(held: Set<string>, holdMs: number): Promise<void> {
    this.answer();
    const timer = setTimeout(() => this.answer(), holdMs);
    await new Promise<void>((answer) => {
      this.#poll = { held, answer };
      this.#answerIfNews();
    });
    clearTimeout(timer);
  }

  /** Ends the open poll, if there is one. */
  answer(): void {
    this.#poll?.answer();
    this.#poll = undefined;
  }

  jobsBeyond(held: ReadonlySet<string>): string[] {
    return [...this.open].filter((id) => !held.has(id));
  }

  deliverOrders(held: ReadonlySet<string>): Orders {
    this.#deliveredOrders = JSON.stringify(this.#orders);
    return { ...this.#orders, abandon: this.#unwantedOf(held) };
  }

  #close(id: string, bytes: number): void {
    this.open.delete(id);
    if (!this.ended.has(id)) this.ended.set(id, bytes);
    // The worker now lets go of it, and need not be told to.
    this.#poll?.held.delete(id);
  }

  #unwantedOf(held: ReadonlySet<string>): string[] {
    return this.isSupplied ? [...held].filter((id) => !this.open.has(id) && !this.ended.has(id)) : [];
  }

  /** Unchanged orders do not end a poll, or the worker would poll in a tight loop. */
  #answerIfNews(): void {
    if (!this.#poll) return;
    const { held } = this.#poll;
    const hasNewOrders = JSON.stringify(this.#orders) !== this.#deliveredOrders;
    if (hasNewOrders || this.#unwantedOf(held).length > 0 || this.jobsBeyond(held).length > 0) this.answer();
  }
}
