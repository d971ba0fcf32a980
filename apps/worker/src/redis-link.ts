/** The link through Redis: jobs from a BullMQ queue of the worker's own, and heartbeats. */
import { setTimeout as sleep } from "node:timers/promises";
import type { EngineInfo } from "@mfleet/engine";
import { HEARTBEAT_MS, type InPieces, KEY_PREFIX, queueName, UNITS_IN_FLIGHT, type UnitReturn } from "@mfleet/protocol";
import { type Job, WaitingError, Worker } from "bullmq";
import { FAREWELL_MS, type Log, type OpenLink } from "./link.ts";
import { sendIfLarge } from "./pieces.ts";
import { RedisConnection } from "./redis-connection.ts";
import { RedisExchanges } from "./redis-exchanges.ts";
import { watchCard } from "./shared-card.ts";

/** Calls that come while the task runs become one more run, so that none pile up behind an outage. */
function oneAtATime(task: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    last = last.then(() => {
      waiting = false;
      return task();
    });
  };
}

export function redisLink(url: string, engine: EngineInfo, log: Log): OpenLink {
  return (worker) => {
    const { session } = worker.heartbeat();
    const connection = new RedisConnection(url, log, (reason) => worker.giveUp(reason));
    const exchanges = new RedisExchanges(url, session);
    const cardIsShared = engine.isGpu ? watchCard(connection.redis, engine, session) : undefined;

    async function exchange(): Promise<void> {
      const orders = worker.ending.aborted ? undefined : await connection.exchange(worker.heartbeat());
      if (!orders) return;
      worker.obey(orders);
      if (orders.beatMs && orders.beatMs !== beatMs && !worker.ending.aborted) {
        beatMs = orders.beatMs;
        clearInterval(timer);
        timer = setInterval(beat, beatMs);
      }
      if (await cardIsShared?.(beatMs)) {
        log.warn({}, `Another worker seems to be using ${engine.name} too; run one a card, as --device all does`);
      }
    }
    const beat = oneAtATime(() => exchange().catch((error: Error) => connection.complain(error)));

    async function take({ id = "", data }: Job): Promise<UnitReturn | InPieces> {
      try {
        return await sendIfLarge(connection.redis, session, await worker.compute(id, data));
      } catch (error) {
        // This leaves the job as it is. Failing it would count against a unit that did nothing wrong.
        throw worker.ending.aborted ? new WaitingError() : error;
      }
    }
    const queue = new Worker(queueName(session), take, {
      connection: connection.redis,
      prefix: KEY_PREFIX,
      concurrency: UNITS_IN_FLIGHT,
      runRetryDelay: HEARTBEAT_MS,
      // Nobody else reads this queue, so a stall means a reply was lost or the process was frozen: just run it again.
      lockDuration: 10 * HEARTBEAT_MS,
      stalledInterval: 2 * HEARTBEAT_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    });
    queue.on("error", (error) => connection.complain(error));
    // This heartbeat is what tells the coordinator to collect the result and send the next unit.
    queue.on("completed", beat).on("failed", beat);
    connection.redis.on("ready", beat);
    let beatMs = HEARTBEAT_MS;
    let timer = setInterval(beat, beatMs);

    return {
      address: { redis: connection.address },
      exchange: (packed, timeoutMs) => exchanges.exchange(packed, timeoutMs),
      async close(farewell) {
        exchanges.close();
        clearInterval(timer);
        const closed = Promise.allSettled([connection.exchange(farewell), queue.close(true)]);
        await Promise.race([closed, sleep(FAREWELL_MS, undefined, { ref: false })]);
        connection.close();
      },
    };
  };
}
