/** A real server, and the real loop and link in this process, on one engine that has no self-test to pass. */
import { openCoordinator } from "@mfleet/coordinator";
import { startServer } from "@mfleet/coordinator/http";
import { computeJob, openEngine, stepThreadsOf } from "@mfleet/engine";
import { SearchSpec } from "@mfleet/protocol";
import pino from "pino";
import { afterAll } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import { httpLink } from "../http-link.ts";
import { runLoop } from "../loop.ts";

export const engine = await openEngine({ device: "cpu", threads: 1 });
export const log = pino({ level: "silent" });
const closers = [];
export async function closeFleets() {
  for (const close of closers.splice(0).reverse()) await close();
}
afterAll(() => closeFleets().then(() => engine.close()));

export const honest = (job, signal, residues) => computeJob(job, engine, signal, residues);

/** `ended` gives the error that ended it, if one did. */
export function startLoop(link, name, compute = honest) {
  const stopping = new AbortController();
  const device = {
    info: engine.info,
    selfTest: async () => ({}),
    computeJob: compute,
    stepThreads: stepThreadsOf(engine),
  };
  const worker = { orders: undefined, ended: undefined, stop: undefined };
  const onOrders = (orders) => {
    worker.orders = orders;
  };
  worker.ended = runLoop({ device, link, name, host: "test", log, stop: stopping.signal, onOrders }).catch(
    (error) => error,
  );
  worker.stop = () => {
    stopping.abort();
    return worker.ended;
  };
  closers.push(worker.stop);
  return worker;
}

/** Embedded unless given a Redis, with its own engine paused. No timeout acts unless a test asks for it. */
export async function openFleet({ settings, redisUrl, ...options } = {}) {
  const quiet = { maxUnitCost: 2e6, recheckShare: 0, workerTimeoutMs: 1e9, stragglerMs: 1e9, ...settings };
  const coordinator = await openCoordinator({ ...(redisUrl ? { redisUrl } : { engine }), settings: quiet });
  const [own] = coordinator.workers.list();
  if (own) coordinator.workers.pause(own.id);
  const listening = { host: "127.0.0.1", port: 0, dataDir: "", token: "correct-horse" };
  const server = await startServer({ coordinator, engine: async () => engine, log, ...listening, ...options });
  closers.push(() => coordinator.close(), server.close);

  const secrets = new Map();
  function keyOf(name) {
    if (!secrets.has(name)) secrets.set(name, coordinator.keys.add({ name, role: "worker" }).key);
    return secrets.get(name);
  }
  const viewOf = (name) => coordinator.workers.list().find((worker) => worker.name === name && worker.key !== null);
  const start = (key, name, { compute, url = server.url } = {}) =>
    startLoop(httpLink({ server: url, key: keyOf(key), log }), name, compute);
  return {
    coordinator,
    own,
    url: server.url,
    port: Number(new URL(server.url).port),
    viewOf,
    keyOf,
    keyView: (name) => coordinator.keys.list().find((key) => key.name === name),
    start,
    async join(key, name = key, more) {
      const worker = start(key, name, more);
      await until(`${name} to join`, () => viewOf(name)?.online);
      return worker;
    },
    submit: (spec) => coordinator.searches.submit(SearchSpec.parse(spec)).search.id,
    /** As a worker that is not ours might. */
    post: (key, path, body) =>
      fetch(`${server.url}/api/v1${path}`, {
        method: "POST",
        headers: { authorization: `Bearer ${keyOf(key)}`, "content-type": "application/json" },
        body: typeof body === "string" ? body : JSON.stringify(body),
      }),
    async rowsAtEnd(id) {
      await until(`search ${id} to be done`, () => coordinator.searches.get(id).state === "done");
      const lines = [];
      for await (const { rows } of coordinator.searches.pages(id, "rows")) lines.push(...rows.map(String));
      return lines;
    },
  };
}
