/**
 * Empties one mailbox through one channel, beside the work and never in its way. Each message carries all that waits.
 * The rest after a try doubles while there is more to tell or the channel fails, so a lone alert goes out at once, and
 * an endless stream of them makes 144 messages a day.
 */
import { messageOf } from "../errors.ts";
import type { Pace, WaitingAlert } from "../ledger/stores/alert-store.ts";
import { type Channel, ChannelGone, composeMessage, DeliveryError, type Message } from "./message.ts";

/** What happens together, such as a factor and the end of its search, is told together. */
export const GATHER_MS = 1000;
export const FIRST_REST_MS = 5000;
export const LONGEST_REST_MS = 600_000;
const LONGEST_RETRY_AFTER_MS = 86_400_000;
export const SEND_MS = 30_000;
/** Within the 10 s that Docker gives a container to stop. */
export const FAREWELL_MS = 6000;

export interface Mailbox {
  waiting(): WaitingAlert[];
  /** The last try before this process, so that a restart cuts no rest short. */
  readonly pace?: Pace | undefined;
  /** `delivered` is empty after a failure. */
  noteTry(pace: Pace, delivered: readonly WaitingAlert[]): void;
}

export interface CourierOptions {
  readonly channel: Channel;
  readonly source: string;
  readonly warn: (text: string) => void;
}

/** One try, which ends within `SEND_MS` or when `limit` is aborted. */
export async function deliver(channel: Channel, message: Message, limit = new AbortController()): Promise<void> {
  const timer = setTimeout(() => limit.abort(), SEND_MS);
  try {
    await channel.send(message, limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? new DeliveryError("it did not finish in time") : error;
  } finally {
    clearTimeout(timer);
  }
}

export class Courier {
  readonly #mailbox: Mailbox;
  readonly #options: CourierOptions;
  #pace: Pace;
  /** Delivered, while a full disk keeps the mailbox from noting it. They must not be sent again and again. */
  #unnoted: WaitingAlert[] = [];
  #timer?: NodeJS.Timeout;
  #trying?: Promise<void>;
  #limit?: AbortController;
  #wanted = false;
  #closed = false;
  #isChannelGone = false;
  /** Set while the last try stands refused with a request to wait: when that wait ends, on `performance.now()`. */
  #retryAtMs?: number;

  constructor(mailbox: Mailbox, options: CourierOptions) {
    this.#mailbox = mailbox;
    this.#options = options;
    this.#pace = mailbox.pace ?? { triedAt: 0, restMs: 0 };
    this.wake();
  }

  /** There may be something new in the mailbox. */
  wake(): void {
    this.#wanted = true;
    if (this.#timer || this.#trying || this.#closed || this.#isChannelGone) return;
    const { triedAt, restMs } = this.#pace;
    // The clock may have been set back since.
    const leftMs = Math.min(restMs, triedAt + restMs - Date.now());
    this.#timer = setTimeout(() => this.#start(), Math.max(GATHER_MS, leftMs)).unref();
  }

  /** Makes a last try, rested or not, since this process may have no successor. A wait that the channel asks for holds. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    const endsAtMs = performance.now() + FAREWELL_MS;
    let isLate = false;
    const deadline = setTimeout(() => {
      isLate = true;
      this.#limit?.abort();
    }, FAREWELL_MS);
    await this.#trying;
    do {
      const retryAtMs = this.#retryAtMs ?? 0;
      if (this.#isChannelGone || retryAtMs >= endsAtMs) break;
      if (retryAtMs > 0) await new Promise((resolve) => setTimeout(resolve, retryAtMs - performance.now()));
      if (isLate) break;
      await this.#try();
    } while (this.#retryAtMs !== undefined);
    clearTimeout(deadline);
  }

  #start(): void {
    this.#timer = undefined;
    this.#wanted = false;
    this.#trying = this.#try().then(() => {
      this.#trying = undefined;
      if (this.#wanted) this.wake();
    });
  }

  /** Never rejects. */
  async #try(): Promise<void> {
    const { channel, source, warn } = this.#options;
    let retryAfterMs = 0;
    this.#retryAtMs = undefined;
    try {
      const waiting = this.#unsent();
      if (waiting.length === 0) {
        if (this.#unnoted.length > 0) this.#note();
        return;
      }
      this.#limit = new AbortController();
      await deliver(channel, composeMessage(source, waiting), this.#limit);
      this.#unnoted.push(...waiting);
    } catch (error) {
      this.#isChannelGone = error instanceof ChannelGone;
      const sequel = this.#isChannelGone ? ". It is not tried again until mfleet restarts" : "";
      warn(`The ${channel.name} did not take its alerts: ${messageOf(error)}${sequel}`);
      if (error instanceof DeliveryError) retryAfterMs = Math.min(error.retryAfterMs, LONGEST_RETRY_AFTER_MS);
      if (retryAfterMs > 0) this.#retryAtMs = performance.now() + Math.max(retryAfterMs, GATHER_MS);
      this.#wanted = true;
    }
    const { triedAt, restMs } = this.#pace;
    const wasQuiet = Date.now() - triedAt > restMs + LONGEST_REST_MS;
    const nextMs = wasQuiet ? FIRST_REST_MS : Math.min(2 * restMs, LONGEST_REST_MS);
    this.#pace = { triedAt: Date.now(), restMs: Math.max(nextMs, retryAfterMs) };
    this.#note();
  }

  #unsent(): WaitingAlert[] {
    const sent = (id: number): number => this.#unnoted.reduce((sum, one) => sum + (one.id === id ? one.count : 0), 0);
    return this.#mailbox
      .waiting()
      .map((alert) => ({ ...alert, count: alert.count - sent(alert.id) }))
      .filter(({ count }) => count > 0);
  }

  #note(): void {
    try {
      this.#mailbox.noteTry(this.#pace, this.#unnoted);
      this.#unnoted = [];
    } catch {
      // The disk is full, which has an alert of its own.
      this.#wanted = true;
    }
  }
}
