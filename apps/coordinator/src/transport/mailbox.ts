/** The queue of one worker that comes over HTTP. It is in memory, as the dispatcher fills it again from the ledger. */
import type { Orders, UnitJob, WorkOffer } from "@mfleet/protocol";
import type { Outcome } from "./transport.ts";

/** A worker is given three units and a check at most. */
const MAX_OUTCOMES = 8;
/** As many as a poll can list. The ids come from the worker's heartbeats, and one that never polls clears none. */
const MAX_WITHDRAWN = 64;

export class Mailbox {
  /** On `performance.now()`. */
  heardAtMs = 0;
  hasLeft = false;
  #sequence = -1;
  readonly #jobs = new Map<string, UnitJob>();
  readonly #ended = new Map<string, { readonly outcome: Outcome; readonly bytes: number }>();
  /** Jobs that were taken back, until the worker no longer holds them. */
  readonly #withdrawn = new Set<string>();
  /** They hold until the next come. */
  #orders: Omit<Orders, "abandon"> = {};
  #deliveredOrders = "{}";
  #poll?: { readonly held: readonly string[]; readonly answer: (offer: WorkOffer) => void };

  get outcomes(): Outcome[] {
    return Array.from(this.#ended.values(), ({ outcome }) => outcome);
  }

  /** The memory that its outcomes take. */
  get bytes(): number {
    let total = 0;
    for (const { bytes } of this.#ended.values()) total += bytes;
    return total;
  }

  get isRefused(): boolean {
    return this.#orders.refusal !== undefined;
  }

  holds({ id }: Outcome): boolean {
    return this.#ended.has(id);
  }

  /** Whether a request is the worker's latest so far. */
  isLatest(sequence: number): boolean {
    if (sequence <= this.#sequence || this.hasLeft) return false;
    this.#sequence = sequence;
    return true;
  }

  add(jobs: readonly UnitJob[]): void {
    for (const job of jobs) if (!this.#ended.has(job.id)) this.#jobs.set(job.id, job);
    this.#answerIfNews();
  }

  remove(ids: readonly string[]): void {
    for (const id of ids) {
      if (this.#jobs.delete(id)) this.#withdraw(id);
      this.#ended.delete(id);
    }
    this.#answerIfNews();
  }

  instruct({ abandon, ...orders }: Orders): void {
    for (const id of abandon) this.#withdraw(id);
    this.#orders = orders;
    // Nobody will collect them.
    if (this.isRefused) this.#ended.clear();
    this.#answerIfNews();
  }

  /** Gives false if it has no room. After a restart an outcome may come before its job, so any id is taken. */
  end(outcome: Outcome, bytes: number): boolean {
    if (this.#ended.size >= MAX_OUTCOMES) return false;
    this.#jobs.delete(outcome.id);
    this.#ended.set(outcome.id, { outcome, bytes });
    return true;
  }

  /** Resolves once there is something for the worker, or after `holdMs`. An earlier poll gives way to it. */
  async poll(held: readonly string[], holdMs: number): Promise<WorkOffer> {
    this.answer();
    for (const id of this.#withdrawn) if (!held.includes(id)) this.#withdrawn.delete(id);
    const timer = setTimeout(() => this.answer(), holdMs);
    return new Promise<WorkOffer>((answer) => {
      this.#poll = { held, answer };
      this.#answerIfNews();
    }).finally(() => clearTimeout(timer));
  }

  /** Ends the open poll, if there is one. */
  answer(): void {
    if (!this.#poll) return;
    const { held, answer } = this.#poll;
    answer({ jobs: this.#jobsBeyond(held), orders: { ...this.#orders, abandon: this.#withdrawnOf(held) } });
    this.#deliveredOrders = JSON.stringify(this.#orders);
    this.#poll = undefined;
  }

  #withdraw(id: string): void {
    const [oldest = id] = this.#withdrawn;
    if (this.#withdrawn.add(id).size > MAX_WITHDRAWN) this.#withdrawn.delete(oldest);
  }

  #jobsBeyond(held: readonly string[]): UnitJob[] {
    return [...this.#jobs.values()].filter(({ id }) => !held.includes(id));
  }

  #withdrawnOf(held: readonly string[]): string[] {
    return held.filter((id) => this.#withdrawn.has(id));
  }

  /** Orders are repeated while they hold. Were a repeat news, the worker would poll without a pause. */
  #answerIfNews(): void {
    if (!this.#poll) return;
    const { held } = this.#poll;
    const hasNewOrders = JSON.stringify(this.#orders) !== this.#deliveredOrders;
    if (hasNewOrders || this.#withdrawnOf(held).length > 0 || this.#jobsBeyond(held).length > 0) this.answer();
  }
}
