/**
 * The worker's connection to Redis: heartbeats go out and orders come back. BullMQ takes and ends jobs through the same
 * one, so a worker that is heard, or whose health file is fresh, can also deliver.
 */
import { InputError } from "@mfleet/math";
import {
  COMMON_ORDERS_KEY,
  HEARTBEAT_STREAM,
  HEARTBEAT_STREAM_LENGTH,
  type Heartbeat,
  isFromReplica,
  Orders,
  ordersKey,
  redisAddress,
  redisOptions,
  refuseCluster,
} from "@mfleet/protocol";
import { Redis } from "ioredis";
import { type Log, onceAMinute } from "./link.ts";

/** An answer of ioredis's `reconnectOnError`. Were the command to fail instead, BullMQ would blame its job. */
const RECONNECT_AND_RESEND = 2;
const REFUSED = /^(WRONGPASS|NOAUTH|NOPERM)\b/;

/** For ever, and soon enough that a short outage costs little more than itself. */
const reconnectDelayMs = (attempt: number): number => Math.min(100 * attempt, 1000);

export class RedisConnection {
  readonly redis: Redis;
  readonly address: string;
  readonly #log: Log;
  readonly #giveUp: (reason: Error) => void;
  readonly #isFresh = onceAMinute();
  #everAccepted = false;
  #lost = false;
  #closed = false;

  constructor(url: string, log: Log, giveUp: (reason: Error) => void) {
    this.address = redisAddress(url);
    this.#log = log;
    this.#giveUp = giveUp;
    this.redis = new Redis(url, {
      ...redisOptions(url),
      // As BullMQ requires: a command waits for the next connection, however long that takes.
      maxRetriesPerRequest: null,
      // BullMQ blocks on a copy of this connection. Closed during a long outage, it opens that copy again.
      retryStrategy: (attempt) => (this.#closed ? null : reconnectDelayMs(attempt)),
      reconnectOnError: (error) => {
        if (!isFromReplica(error)) return false;
        this.complain(new Error("only a replica answers (READONLY)"));
        return RECONNECT_AND_RESEND;
      },
    });
    this.redis.on("error", (error: Error) => this.complain(error));
    this.redis.on("close", () => {
      this.#lost = true;
    });
  }

  /**
   * Sends a heartbeat and returns the orders, or `undefined` while Redis cannot be used. An exchange that is under way
   * when an outage begins waits for its end.
   */
  async exchange(heartbeat: Heartbeat): Promise<Orders | undefined> {
    if (this.redis.status !== "ready") return undefined;
    try {
      if (!this.#everAccepted) await refuseCluster(this.redis, this.address);
      const json = JSON.stringify(heartbeat);
      const [, common, orders] = await Promise.all([
        this.redis.xadd(HEARTBEAT_STREAM, "MAXLEN", "~", HEARTBEAT_STREAM_LENGTH, "*", "json", json),
        this.redis.get(COMMON_ORDERS_KEY),
        this.redis.get(ordersKey(heartbeat.session)),
      ]);
      if (this.#lost) this.#log.info({ redis: this.address }, "Redis answers again");
      this.#lost = false;
      this.#everAccepted = true;
      return Orders.parse({ ...JSON.parse(common ?? "{}"), ...JSON.parse(orders ?? "{}") });
    } catch (error) {
      if (error instanceof InputError) this.#giveUp(error);
      else this.complain(error as Error);
      return undefined;
    }
  }

  close(): void {
    this.#closed = true;
    this.redis.disconnect();
  }

  /**
   * Logs a fault, and each one at most once a minute. Only its text: the error itself carries the failed command,
   * which for a login holds the password.
   */
  complain({ message, code }: NodeJS.ErrnoException): void {
    const reason = message || `${code}`;
    if (!this.#everAccepted && REFUSED.test(reason)) {
      const advice = "Check the user and password in --redis, and that user's ACL";
      this.#giveUp(new InputError(`Redis at ${this.address} refused this worker (${reason}). ${advice}`));
      return;
    }
    if (!this.#isFresh(reason)) return;
    this.#log.warn({ redis: this.address, reason }, "Trouble with Redis; carrying on");
  }
}
