/** How much work a feed asks a server for, and when. */
import { type FeedView, MAX_FEED_BATCH } from "@mfleet/protocol";

/** While at least half of the wanted work is in hand, more is asked for no more often than this. */
export const TOP_UP_MS = 30 * 60_000;
const FIRST_WAIT_MS = 5000;
const WAIT_GROWTH = 4;

const longerThan = (waitMs: number): number => Math.min(TOP_UP_MS, WAIT_GROWTH * waitMs || FIRST_WAIT_MS);

export interface Limits {
  readonly days: number;
  readonly maxInHand: number;
  /** No more is asked for than would bring the acknowledged results to this many. */
  readonly count?: number | undefined;
}

export class Demand {
  readonly #limits: Limits;
  #isFilling = false;
  #askedAt = Number.NEGATIVE_INFINITY;
  /** The wait after a request that got no work. */
  #noWorkWaitMs = 0;
  /** When a result last expired, and the wait for more work that follows. */
  #expiry = { at: Number.NEGATIVE_INFINITY, waitMs: 0 };
  #hasWorkSinceExpiry = false;
  /** The mean size of the assignments that came last. */
  #ghzDaysEach?: number;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** How many assignments to ask for now. */
  wanted(feed: FeedView, now: number): number {
    const { days, maxInHand, count = Number.POSITIVE_INFINITY } = this.#limits;
    const { inHand, ghzDaysInHand, fleetGhzDaysPerDay, isProven, state, results } = feed;
    const reserved = inHand + results.held + results.ready + results.sent;
    const room = Math.min((isProven ? maxInHand : 1) - reserved, count - results.acknowledged - reserved);
    const target = days * fleetGhzDaysPerDay;
    const isFull = room <= 0 || (inHand > 0 && ghzDaysInHand >= target);
    const isLow = inHand === 0 || (ghzDaysInHand < target / 2 && reserved < maxInHand / 2);
    this.#isFilling = !isFull && (this.#isFilling || isLow || now - this.#askedAt >= TOP_UP_MS);
    if (!this.#isFilling || state === "paused" || now - this.#askedAt < this.#noWorkWaitMs) return 0;
    if (now - this.#expiry.at < this.#expiry.waitMs) return 0;
    const each = this.#ghzDaysEach ?? ghzDaysInHand / inHand;
    return Math.min(room, MAX_FEED_BATCH, Math.max(1, Math.ceil((target - ghzDaysInHand) / each) || 1));
  }

  /** After each request, with the size of each new assignment. A server that has none is left alone for longer and longer. */
  got(ghzDays: readonly number[], now: number): void {
    this.#askedAt = now;
    this.#noWorkWaitMs = ghzDays.length > 0 ? 0 : longerThan(this.#noWorkWaitMs);
    if (ghzDays.length === 0) return;
    this.#ghzDaysEach = ghzDays.reduce((a, b) => a + b) / ghzDays.length;
    this.#hasWorkSinceExpiry = true;
  }

  /**
   * A server that turns down the result of each new assignment is left alone for longer and longer too. Many results
   * that expire together, as after a long stop, count once.
   */
  expired(now: number): void {
    if (!this.#hasWorkSinceExpiry) return;
    this.#expiry = { at: now, waitMs: longerThan(this.#expiry.waitMs) };
    this.#hasWorkSinceExpiry = false;
  }

  accepted(): void {
    this.#expiry.waitMs = 0;
  }
}
