/** A worker in the test's own process, on a real queue, that can be made to misbehave as the real one cannot. */
import { randomUUID } from "node:crypto";
import { computeJob } from "@mfleet/engine";
import {
  HEARTBEAT_STREAM,
  KEY_PREFIX,
  ordersKey,
  PROTOCOL_VERSION,
  queueName,
  UNITS_IN_FLIGHT,
} from "@mfleet/protocol";
import { Worker } from "bullmq";
import { Redis } from "ioredis";

const BEAT_MS = 50;
const puppets = [];

export const stopPuppets = () => Promise.all(puppets.splice(0).map((puppet) => puppet.vanish()));

/** `answer(job, honest)` gives a job's return value. */
export function startPuppet({
  redisUrl,
  engine,
  name,
  cardMarks,
  version,
  stepThreads,
  protocol = PROTOCOL_VERSION,
  answer = (_job, honest) => honest(),
}) {
  const session = randomUUID();
  const running = new Map();
  const redis = new Redis(redisUrl, { enableOfflineQueue: false, retryStrategy: () => BEAT_MS }).on("error", () => {});
  const puppet = { session, jobs: [], orders: {}, silent: false, vanish };

  async function beat() {
    if (puppet.silent) return;
    const json = JSON.stringify({
      protocol,
      version,
      session,
      name,
      host: "test",
      cardMarks,
      engine: engine.info,
      stepThreads,
      duty: engine.duty(),
      units: [...running.keys()],
    });
    await redis.xadd(HEARTBEAT_STREAM, "*", "json", json);
    puppet.orders = JSON.parse((await redis.get(ordersKey(session))) ?? "{}");
    for (const id of puppet.orders.abandon ?? []) running.get(id)?.abort();
  }
  const tryBeat = () => void beat().catch(() => {});

  async function take({ id, data }) {
    const controller = new AbortController();
    running.set(id, controller);
    puppet.jobs.push(data);
    try {
      return await answer(data, () => computeJob(data, engine, controller.signal));
    } finally {
      running.delete(id);
    }
  }

  const connection = { url: redisUrl, retryStrategy: () => BEAT_MS };
  const options = {
    connection,
    prefix: KEY_PREFIX,
    concurrency: UNITS_IN_FLIGHT,
    runRetryDelay: BEAT_MS,
    drainDelay: 1,
  };
  const worker = new Worker(queueName(session), take, options);
  worker
    .on("completed", tryBeat)
    .on("failed", tryBeat)
    .on("error", () => {});
  const timer = setInterval(tryBeat, BEAT_MS);

  async function vanish() {
    clearInterval(timer);
    puppet.silent = true;
    redis.disconnect();
    await worker.close(true);
    for (const job of running.values()) job.abort();
  }
  puppets.push(puppet);
  return puppet;
}
