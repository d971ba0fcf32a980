/** A BullMQ queue for each worker, all on one connection. No call waits for Redis to come back: it fails. */
import { InPieces, KEY_PREFIX, piecesKey, queueName, type UnitJob } from "@mfleet/protocol";
import { createRedisBackend, type Job, Queue, type RedisQueueBackend } from "bullmq";
import type { Redis } from "ioredis";
import type { Outcome, Queues } from "./transport.ts";

/** BullMQ's token for a job without a lock. Only the gateway takes from a keyed worker's queue, so it needs none. */
const NO_LOCK = "0";
/** More than a worker's units and the parts of its check. */
const MOST_JOBS = 16;

export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

export class RedisQueues implements Queues {
  readonly #redis: Redis;
  readonly #queues = new Map<string, Queue>();
  /** Every queue borrows its connection. One of their own would add three listeners each to the client. */
  #shared?: RedisQueueBackend;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  bullQueueOf(session: string): Queue {
    const known = this.#queues.get(session);
    if (known) return known;
    // A queue made while the connection is down would wait for it.
    if (this.#redis.status !== "ready") throw new Error("the connection is closed");
    const options = { connection: this.#redis, prefix: KEY_PREFIX, streams: { events: { maxLen: 20 } } };
    // The client's own listener reports errors.
    this.#shared ??= createRedisBackend(queueName("shared"), options).on("error", () => {});
    const shared = this.#shared;
    const queue = new Queue(queueName(session), options, (name) => shared.forQueue(name) as RedisQueueBackend);
    this.#queues.set(session, queue);
    return queue;
  }

  async add(session: string, jobs: readonly UnitJob[]): Promise<void> {
    await this.#use(session, (queue) => Promise.all(jobs.map((job) => queue.add(job.kind, job, { jobId: job.id }))));
  }

  /** This is BullMQ's manual processing, without a `Worker`, each of which would open a connection. */
  take(session: string, isWanted: (id: string) => boolean, count: number): Promise<UnitJob[]> {
    return this.#use(session, async (queue) => {
      const taken = new Map<string, UnitJob>();
      while (taken.size < count) {
        const [job, id] = await queue.getBackend().moveToActive(NO_LOCK);
        if (!job || !id) break;
        if (isWanted(id)) taken.set(id, JSON.parse(job.data));
      }
      // The others were taken before, and the answer that held them was lost. Only the newest are read: a worker that
      // was given up and came back has older ones, which nobody removes until its queue goes.
      const active = taken.size < count ? await queue.getJobs("active", 0, MOST_JOBS) : [];
      for (const { id = "", data } of active.reverse()) if (isWanted(id)) taken.set(id, data);
      return [...taken.values()].slice(0, count);
    });
  }

  end(session: string, outcome: Outcome): Promise<void> {
    return this.#use(session, async (queue) => {
      const { id } = outcome;
      const backend = queue.getBackend();
      const job = { id, opts: {} } as Job;
      const finish = (): Promise<unknown> =>
        "error" in outcome
          ? backend.moveToFailed(job, outcome.error, false, NO_LOCK, false)
          : backend.moveToCompleted(job, outcome.returned, false, NO_LOCK, false);
      await finish().catch(async () => {
        // It is not active: it has ended already, or Redis was wiped while the worker computed it.
        if (await backend.isFinished(id).then((state) => state === 1 || state === 2)) return;
        await queue.add("lost", {}, { jobId: id });
        await this.take(session, (other) => other === id, 1);
        await finish();
      });
    });
  }

  async collect(session: string): Promise<Outcome[]> {
    const jobs = await this.#use(session, (queue) => queue.getJobs(["completed", "failed"], 0, MOST_JOBS, true));
    return Promise.all(jobs.flatMap((job) => (job?.id ? [this.#outcomeOf(session, job.id, job)] : [])));
  }

  async remove(session: string, ids: readonly string[]): Promise<void> {
    await this.#use(session, async (queue) => {
      // Nothing reads BullMQ's events, and they hold a copy of each result: of thousands, if a wipe lost their limit.
      await Promise.all([...ids.map((id) => queue.remove(id)), this.#redis.unlink(queue.toKey("events"))]);
    });
  }

  async keepOnly(sessions: ReadonlySet<string>): Promise<void> {
    for (const session of this.#queues.keys()) if (!sessions.has(session)) this.#queues.delete(session);
    const kept = new Set(Array.from(sessions, queueName));
    // Not BullMQ's `obliterate`, which leaves a queue paused if it is cut short, and the worker may yet return.
    for await (const keys of this.#redis.scanStream({ match: `${KEY_PREFIX}:units[-.]*`, count: 1000 })) {
      const stale = (keys as string[]).filter((key) => !kept.has(key.split(":")[1] ?? ""));
      if (stale.length > 0) await this.#redis.unlink(stale);
    }
  }

  async #outcomeOf(session: string, id: string, { returnvalue, failedReason }: Job): Promise<Outcome> {
    if (!returnvalue) return { id, error: failedReason ?? "no result" };
    const count = InPieces.safeParse(returnvalue).data?.pieces;
    if (!count) return { id, returned: returnvalue };
    const pieces = await this.#redis.hgetall(piecesKey(session, id));
    // Were one missing, the rest might still be JSON.
    const texts = Array.from({ length: count }, (_, index) => pieces[index]);
    return texts.includes(undefined)
      ? { id, error: "a piece of the result is lost" }
      : { id, returned: parseJson(texts.join("")) };
  }

  async #use<T>(session: string, action: (queue: Queue) => Promise<T>): Promise<T> {
    const queue = this.bullQueueOf(session);
    await queue.waitUntilReady().catch((error: unknown) => {
      // A connection whose first command failed goes on failing. Closing it leaves the client open.
      void this.#shared?.close().catch(() => {});
      this.#shared = undefined;
      this.#queues.clear();
      throw error;
    });
    this.#gatherWrites();
    return action(queue);
  }

  /**
   * The commands of one turn of the event loop go out in one write, which costs more than a command does.
   * ioredis's `enableAutoPipelining` would spend that saving on building a pipeline for each turn.
   */
  #gatherWrites(): void {
    const { stream } = this.#redis;
    if (stream.writableCorked > 0) return;
    stream.cork();
    setImmediate(() => stream.uncork());
  }
}
