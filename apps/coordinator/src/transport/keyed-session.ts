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
  /** Until its queue has been read, it may hold outcomes from before a restart that `ended` lacks. */
  isCollected = false;
  /** Of the outcomes that are on their way into its queue. */
  arrivingBytes = 0;
  readonly open = new Set<string>();
  /** The jobs whose outcomes wait in its queue, with the memory that each takes once it is collected. */
  readonly ended = new Map<string, number>();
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
    for (const id of stale) this.ended.delete(id);
    this.open.clear();
    for (const id of open) if (!this.ended.has(id)) this.open.add(id);
    if (orders) this.#orders = { refusal: orders.refusal, quarantine: orders.quarantine, paused: orders.paused };
    this.#answerIfNews();
  }

  /** Once an outcome is in its queue. */
  end(id: string, bytes: number): void {
    this.open.delete(id);
    if (!this.ended.has(id)) this.ended.set(id, bytes);
    // The worker now lets go of it, and need not be told to.
    this.#poll?.held.delete(id);
  }

  /** `expected` had ended when the queue was read. Redis may have lost some, and kept others from before a restart. */
  collected(expected: readonly string[], outcomes: readonly Outcome[]): void {
    this.isCollected = true;
    for (const id of expected) if (!outcomes.some((outcome) => outcome.id === id)) this.ended.delete(id);
    for (const { id } of outcomes) this.end(id, 0);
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
