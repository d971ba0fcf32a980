/** Prometheus metrics. Those of the fleet are read from the coordinator at each scrape, so they cannot drift from it. */
import type { WorkerView } from "@mfleet/protocol";
import type { FastifyInstance } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Coordinator } from "../coordinator.ts";

/** Times every request of `app`, and returns the registry of the process's own metrics. */
export function measureRequests(app: FastifyInstance): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const durations = new Histogram({
    name: "mfleet_http_request_duration_seconds",
    help: "Time taken to answer a request",
    labelNames: ["method", "route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5],
    registers: [registry],
  });
  app.addHook("onResponse", async ({ method, routeOptions }, { statusCode, elapsedTime }) => {
    // The pattern and not the path, which would let a client make series without end.
    durations.observe({ method, route: routeOptions.url ?? "none", status: statusCode }, elapsedTime / 1000);
  });
  return registry;
}

function fleetMetrics(coordinator: Coordinator): Registry {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]): ConstructorParameters<typeof Gauge>[0] => ({
    name: `mfleet_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const single = (name: string, help: string, value: number): void => new Gauge(named(name, help)).set(value);

  const fleet = coordinator.workers.fleet();
  single("ready", "1 if searches can advance", Number(coordinator.problems().length === 0));
  single("ghz_days_per_day", "The fleet's trial-factoring speed", fleet.ghzDaysPerDay);
  single("k_per_second", "Values of k that the fleet covers a second", fleet.kPerSecond);
  single("workers_online", "Workers heard from lately", fleet.workersOnline);
  single("workers_quarantined", "Workers that wait for an operator's release", fleet.workersQuarantined);
  single("units_running", "Units being computed", fleet.unitsRunning);
  single("units_waiting", "Units cut and not yet started", fleet.unitsWaiting);
  single("factors", "Factors in the ledger", fleet.factorCount);
  single("ghz_days", "Credit for all the trial factoring in the ledger", fleet.ghzDays);

  const searches = new Gauge(named("searches", "Searches in each state", "state"));
  for (const [state, count] of Object.entries(fleet.searches)) searches.set({ state }, count);
  const units = new Counter({ ...named("units_total", "Units by outcome", "outcome"), collect: undefined });
  for (const [outcome, count] of Object.entries(fleet.counters)) units.inc({ outcome }, count);

  const workers = coordinator.workers.list();
  // Two processes of one name share a series, and the one that has gone must not stand for both.
  const sum = (a: number, b: number): number => a + b;
  function perWorker(name: string, help: string, read: (worker: WorkerView) => number, join = sum): void {
    const gauge = new Gauge(named(`worker_${name}`, help, "worker", "key"));
    const values = new Map<string, number>();
    for (const worker of workers) {
      // The holder of a key chooses its workers' names, and must not add to another's series.
      const labels = { worker: worker.name, ...(worker.key && { key: worker.key }) };
      const series = JSON.stringify(labels);
      const value = join(values.get(series) ?? 0, read(worker));
      values.set(series, value);
      gauge.set(labels, value);
    }
  }
  const lastSeenSeconds = (worker: WorkerView): number => Date.parse(worker.lastSeenAt) / 1000;
  perWorker("ghz_days_per_day", "A worker's speed", (worker) => worker.ghzDaysPerDay);
  perWorker("quarantined", "1 if it is quarantined", (worker) => Number(worker.state === "quarantined"), Math.max);
  perWorker("last_seen_timestamp_seconds", "When it was last heard", lastSeenSeconds, Math.max);
  perWorker("witnesses_found", "Witnesses that it has returned", (worker) => worker.witnessesFound);
  perWorker("witnesses_expected", "Witnesses that a sound worker would have", (worker) => worker.witnessesExpected);
  return registry;
}

export async function metricRoutes(
  app: FastifyInstance,
  { coordinator, processMetrics }: { coordinator: Coordinator; processMetrics: Registry },
): Promise<void> {
  app.get("/metrics", { schema: { tags: ["operations"], summary: "Prometheus metrics" } }, async (_, reply) => {
    const all = Registry.merge([fleetMetrics(coordinator), processMetrics]);
    return reply.type(all.contentType).send(await all.metrics());
  });
}
