/**
 * A worker's side of the exchanges of residues through Redis. They have a connection of their own, so that they never
 * hold back a heartbeat. It is open only while residues move, as Redis allows only so many.
 */
import {
  EXCHANGE_FIELD,
  EXCHANGE_LASTS_MS,
  type ExchangeNotice,
  exchangeKey,
  HEARTBEAT_STREAM,
  HEARTBEAT_STREAM_LENGTH,
  redisOptions,
  replyKey,
} from "@mfleet/protocol";
import { Redis } from "ioredis";

/** A coordinator that has just started has not seen the notice, so it is repeated this often. */
const NOTICE_SECONDS = 1;
const IDLE_MS = 5000;

export class RedisExchanges {
  readonly #url: string;
  readonly #session: string;
  #redis?: Redis;
  #idleTimer?: NodeJS.Timeout;
  #count = 0;

  constructor(url: string, session: string) {
    this.#url = url;
    this.#session = session;
  }

  /** One at a time. Nothing is sent again here: after a failure, the next exchange is a smaller one. */
  async exchange(packed: Uint8Array, timeoutMs: number): Promise<Uint8Array> {
    const notice: ExchangeNotice = { session: this.#session, number: this.#count++ };
    clearTimeout(this.#idleTimer);
    try {
      const redis = await this.#connected();
      await redis.set(exchangeKey(notice), Buffer.from(packed), "PX", EXCHANGE_LASTS_MS);
      const fields = [EXCHANGE_FIELD, JSON.stringify(notice)];
      const dueMs = performance.now() + timeoutMs;
      while (performance.now() < dueMs) {
        const [, reply] = await Promise.all([
          redis.xadd(HEARTBEAT_STREAM, "MAXLEN", "~", HEARTBEAT_STREAM_LENGTH, "*", ...fields),
          redis.bzpopminBuffer(replyKey(notice), NOTICE_SECONDS),
        ]);
        if (!reply) continue;
        this.#idleTimer = setTimeout(() => this.close(), IDLE_MS);
        return reply[1];
      }
      await redis.del(exchangeKey(notice));
      throw new Error(`the coordinator did not answer within ${Math.round(timeoutMs / 1000)} s`);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    this.#redis?.disconnect();
    this.#redis = undefined;
  }

  async #connected(): Promise<Redis> {
    if (this.#redis?.status === "ready") return this.#redis;
    const options = { ...redisOptions(this.#url), lazyConnect: true, retryStrategy: null, maxRetriesPerRequest: 0 };
    // A fault reaches the command that it ends.
    const redis = new Redis(this.#url, options).on("error", () => {});
    this.#redis = redis;
    await redis.connect();
    return redis;
  }
}
