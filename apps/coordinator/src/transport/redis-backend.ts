/**
 * BullMQ's queues, and the heartbeats and orders of the workers on Redis. No call waits for Redis to come back: it fails,
 * and the dispatcher tries again.
 */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "@mfleet/math";
import {
  COMMON_ORDERS_KEY,
  EXCHANGE_FIELD,
  HEARTBEAT_MS,
  HEARTBEAT_STREAM,
  isFromReplica,
  KEY_PREFIX,
  ordersKey,
  piecesKey,
  redisAddress,
  redisOptions,
  refuseCluster,
} from "@mfleet/protocol";
import { Redis } from "ioredis";
import type { Timing } from "../dispatch/timing.ts";
import { messageOf } from "../errors.ts";
import { answerNotice } from "./redis-exchanges.ts";
import { parseJson, RedisQueues } from "./redis-queues.ts";
import { type AnswerExchange, type Backend, changeQueue, type Supply } from "./transport.ts";

const COMMAND_TIMEOUT_MS = 5000;
const LISTEN_MS = 1000;
const RETRY_MS = 250;
/** Orders are repeated while they hold, so they may lapse soon after. */
const BEATS_OF_ORDERS = 3;
/** Two ledgers on one Redis would each discard the other's results, so a coordinator holds a lease. */
const LEASE_KEY = `${KEY_PREFIX}:coordinator`;
const LEASE_MS = 5000;
const TAKE_LEASE = `
  local holder = redis.call("GET", KEYS[1])
  if holder and holder ~= ARGV[1] then return 0 end
  redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
  return 1`;
const DROP_LEASE = `if redis.call("GET", KEYS[1]) == ARGV[1] then redis.call("DEL", KEYS[1]) end`;

export class RedisBackend implements Backend {
  readonly embedded = false;
  readonly queues: RedisQueues;
  readonly #timing: Timing;
  readonly #commands: Redis;
  /** A connection of its own, as reading the stream blocks. */
  readonly #listener: Redis;
  readonly #address: string;
  readonly #holder: string;
  readonly #closing = new AbortController();
  #problem: string | undefined = "Redis is not connected yet";
  #connectionError = "the connection is closed";
  #listening?: Promise<void>;
  #answerExchange?: AnswerExchange;

  /** `holder` names the ledger, so that a restarted coordinator need not wait for its own lease to lapse. */
  constructor(url: string, timing: Timing, holder: string = randomUUID()) {
    this.#timing = timing;
    this.#holder = holder;
    this.#address = redisAddress(url);
    const connect = (): Redis =>
      new Redis(url, {
        ...redisOptions(url),
        lazyConnect: true,
        enableOfflineQueue: false,
        autoResendUnfulfilledCommands: false,
        maxRetriesPerRequest: 0,
        commandTimeout: COMMAND_TIMEOUT_MS,
        retryStrategy: () => RETRY_MS,
        reconnectOnError: (error) => {
          if (isFromReplica(error)) this.#connectionError = "only a replica answers (READONLY)";
          return isFromReplica(error);
        },
      }).on("error", (error: NodeJS.ErrnoException) => {
        this.#connectionError = error.message || error.code || this.#connectionError;
      });
    this.#commands = connect();
    this.#listener = connect();
    this.queues = new RedisQueues(this.#commands);
  }

  serveResidues(answer: AnswerExchange): void {
    this.#answerExchange = answer;
  }

  /** Resolves after the first attempt to connect, unless that shows a Redis that can never serve. */
  async start(onHeartbeat: (heartbeat: unknown) => void): Promise<void> {
    const connected = Promise.allSettled([this.#commands.connect(), this.#listener.connect()]);
    await Promise.race([connected, sleep(COMMAND_TIMEOUT_MS, undefined, { ref: false })]);
    const error = await new Promise<unknown>((tried) => {
      this.#listening = this.#listen(onHeartbeat, tried);
    });
    if (!(error instanceof InputError)) return;
    await this.close();
    throw error;
  }

  problem(): string | undefined {
    return this.#commands.status === "ready" ? this.#problem : `Redis is unreachable: ${this.#connectionError}`;
  }

  async supply(session: string, supply: Supply): Promise<void> {
    const { stale, orders } = supply;
    const lastsMs = BEATS_OF_ORDERS * Math.max(HEARTBEAT_MS, Math.ceil(this.#timing.beatMs));
    await Promise.all([
      changeQueue(this.queues, session, supply),
      stale.length > 0 && this.#commands.unlink(stale.map((id) => piecesKey(session, id))),
      orders && this.#commands.set(ordersKey(session), JSON.stringify(orders), "PX", lastsMs),
    ]);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#listener.disconnect();
    await this.#listening;
    // If this fails, the lease lapses by itself.
    await this.#commands.eval(DROP_LEASE, 1, LEASE_KEY, this.#holder).catch(() => {});
    this.#commands.disconnect();
  }

  async #listen(onHeartbeat: (heartbeat: unknown) => void, tried: (error?: unknown) => void): Promise<void> {
    const { signal } = this.#closing;
    let lastId: string | undefined;
    let renewAt = 0;
    while (!signal.aborted) {
      try {
        if (lastId === undefined) await refuseCluster(this.#listener, this.#address);
        if (performance.now() >= renewAt) {
          await this.#renewLease();
          const orders = JSON.stringify({ beatMs: Math.ceil(this.#timing.beatMs) });
          await this.#listener.set(COMMON_ORDERS_KEY, orders, "PX", LEASE_MS);
          renewAt = performance.now() + LISTEN_MS;
        }
        // Redis's own clock, which stream ids follow: older heartbeats may be those of workers long gone.
        lastId ??= await this.#listener
          .time()
          .then(([s, us]) => `${Number(s) * 1000 + Math.floor(Number(us) / 1000) - 1}`);
        this.#problem = undefined;
        tried();
        const reply = await this.#listener.xread(
          "COUNT",
          500,
          "BLOCK",
          LISTEN_MS,
          "STREAMS",
          HEARTBEAT_STREAM,
          lastId ?? "$",
        );
        for (const [id, [field, json]] of reply?.[0]?.[1] ?? []) {
          lastId = id;
          if (field !== EXCHANGE_FIELD) onHeartbeat(parseJson(json));
          // A worker that gets no reply asks again.
          else if (this.#answerExchange)
            answerNotice(this.#commands, parseJson(json), this.#answerExchange).catch(() => {});
        }
      } catch (error) {
        this.#problem = this.#describe(error);
        [lastId, renewAt] = [undefined, 0];
        tried(error);
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  /** Through both connections: either may be cut or left on a replica alone, and only a write shows the latter. */
  async #renewLease(): Promise<void> {
    const held = await Promise.all(
      [this.#listener, this.#commands].map((redis) => redis.eval(TAKE_LEASE, 1, LEASE_KEY, this.#holder, LEASE_MS)),
    );
    if (!held.every(Boolean)) throw new Error("another coordinator is using it");
  }

  #describe(error: unknown): string {
    if (error instanceof InputError) return error.message;
    const connected = this.#listener.status === "ready" && this.#commands.status === "ready";
    return connected ? `Redis is unusable: ${messageOf(error)}` : `Redis is unreachable: ${this.#connectionError}`;
  }
}
