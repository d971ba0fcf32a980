/**
 * Prometheus metrics. Those of the fleet are read from the coordinator at each scrape, so they cannot drift from it.
 * They are written here and not by prom-client, which would hold the event loop for all of a large fleet's 50,000 series.
 */
import { Readable } from "node:stream";
import { PROTOCOL_VERSION, VERSION } from "@mfleet/protocol";
import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Histogram, Registry } from "prom-client";
import type { Coordinator } from "../coordinator.ts";
import { SCHEMA_VERSION } from "../ledger/storage/migrations/migrations.ts";
import type { Census } from "../views/census.ts";
import type { Demand, SearchDemand } from "../views/demand.ts";
import { slicesOf } from "./listing.ts";

type Labels = Record<string, string | number>;
type Sample = readonly [labels: Labels, value: number];

interface Metric {
  /** After `mfleet_`. One that ends in `_total` is a counter, and any other a gauge. */
  readonly name: string;
  readonly help: string;
  readonly samples: readonly Sample[];
}

/** The workers that share a name and a key. */
interface WorkerSeries {
  readonly labels: Labels;
  ghzDaysPerDay: number;
  quarantined: number;
  lastSeenSeconds: number;
  witnessesFound: number;
  witnessesExpected: number;
  faults: number;
}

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

const BUILD: Metric = {
  name: "build_info",
  help: "Always 1: the coordinator's release, job protocol and ledger schema",
  samples: [[{ version: VERSION, protocol: PROTOCOL_VERSION, ledger_schema: SCHEMA_VERSION }, 1]],
};

const single = (name: string, help: string, value: number): Metric => ({ name, help, samples: [[{}, value]] });

function counted(name: string, help: string, label: string, counts: Iterable<[string, number]>): Metric {
  return { name, help, samples: Array.from(counts, ([value, count]) => [{ [label]: value }, count]) };
}

function fleetMetrics(census: Census): Metric[] {
  const fleet = census.fleet();
  return [
    single("ghz_days_per_day", "The fleet's trial-factoring speed", fleet.ghzDaysPerDay),
    single("k_per_second", "Values of k that the fleet covers a second", fleet.kPerSecond),
    single("workers_online", "Workers heard from lately", fleet.workersOnline),
    single("workers_quarantined", "Workers that wait for an operator's release", fleet.workersQuarantined),
    single("unit_seconds", "How long a unit is cut to last now", fleet.unitSeconds),
    single("units_running", "Units being computed", fleet.unitsRunning),
    single("units_waiting", "Units cut and not yet started", fleet.unitsWaiting),
    single("factors", "Factors in the ledger", fleet.factorCount),
    single("ghz_days", "Credit for all the trial factoring in the ledger", fleet.ghzDays),
    counted("workers", "Workers in each state", "state", Object.entries(fleet.workers)),
    counted("searches", "Searches in each state", "state", Object.entries(fleet.searches)),
    counted("units_total", "Units by outcome", "outcome", Object.entries(fleet.counters)),
  ];
}

function demandMetrics({ searches, ghzDaysLeft, threadSecondsLeft, secondsLeft }: Demand): Metric[] {
  const labelsOf = ({ id, kind, title, state }: SearchDemand): Labels => ({ search: id, kind, name: title, state });
  return [
    single("ghz_days_left", "Trial factoring left in searches that are not paused", ghzDaysLeft),
    single("thread_seconds_left", "Work of every kind left in them, roughly, for one CPU thread", threadSecondsLeft),
    single("seconds_left", "Time for that work at the present rate; +Inf while there is no rate", secondsLeft),
    {
      name: "search_ghz_days_left",
      help: "Trial factoring left in an open search",
      samples: searches.map((search) => [labelsOf(search), search.ghzDays]),
    },
    {
      name: "search_share",
      help: "The share of an open search that is done, from 0 to 1",
      samples: searches.flatMap((search) => (search.share === undefined ? [] : [[labelsOf(search), search.share]])),
    },
  ];
}

async function workerMetrics(census: Census): Promise<Metric[]> {
  const series = new Map<string, WorkerSeries>();
  const versions = new Map<string, number>();
  for await (const ids of slicesOf(census.find())) {
    for (const worker of census.vitals(ids)) {
      // The holder of a key chooses its workers' names, and must not add to another's series.
      const labels = { worker: worker.name, ...(worker.key && { key: worker.key }) };
      const id = JSON.stringify(labels);
      // Two processes of one name share a series, and the one that has gone must not stand for both.
      const other = series.get(id);
      series.set(id, {
        labels,
        ghzDaysPerDay: worker.ghzDaysPerDay + (other?.ghzDaysPerDay ?? 0),
        quarantined: Math.max(Number(worker.state === "quarantined"), other?.quarantined ?? 0),
        lastSeenSeconds: Math.max(worker.lastSeenAtMs / 1000, other?.lastSeenSeconds ?? 0),
        witnessesFound: worker.witnessesFound + (other?.witnessesFound ?? 0),
        witnessesExpected: worker.witnessesExpected + (other?.witnessesExpected ?? 0),
        faults: worker.faults + (other?.faults ?? 0),
      });
      const version = worker.version ?? "unknown";
      if (worker.online) versions.set(version, (versions.get(version) ?? 0) + 1);
    }
  }
  const perWorker = (name: string, help: string, field: Exclude<keyof WorkerSeries, "labels">): Metric => ({
    name: `worker_${name}`,
    help,
    samples: Array.from(series.values(), (worker) => [worker.labels, worker[field]]),
  });
  return [
    counted("workers_by_version", "Running workers of each version, refused ones too", "version", versions),
    perWorker("ghz_days_per_day", "A worker's speed", "ghzDaysPerDay"),
    perWorker("quarantined", "1 if it is quarantined", "quarantined"),
    perWorker("last_seen_timestamp_seconds", "When it was last heard", "lastSeenSeconds"),
    perWorker("witnesses_found", "Witnesses that it has returned", "witnessesFound"),
    perWorker("witnesses_expected", "Witnesses that a sound worker would have", "witnessesExpected"),
    perWorker("faults", "Its failed checks and wrong results in tests and P-1", "faults"),
  ];
}

function lineOf(name: string, [labels, value]: Sample): string {
  const pairs = Object.entries(labels).map(
    ([label, text]) => `${label}="${String(text).replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`,
  );
  const number = value === Number.POSITIVE_INFINITY ? "+Inf" : value;
  return `mfleet_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${number}\n`;
}

/** In Prometheus's text format. */
async function* textOf(metrics: readonly Metric[], processText: string): AsyncGenerator<string> {
  for (const { name, help, samples } of metrics) {
    yield `# HELP mfleet_${name} ${help}\n# TYPE mfleet_${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n`;
    for await (const slice of slicesOf(samples)) yield slice.map((sample) => lineOf(name, sample)).join("");
  }
  yield processText;
}

export async function metricRoutes(
  app: FastifyInstance,
  { coordinator, processMetrics }: { coordinator: Coordinator; processMetrics: Registry },
): Promise<void> {
  app.get("/metrics", { schema: { tags: ["operations"], summary: "Prometheus metrics" } }, async (_, reply) => {
    const demand = await coordinator.searches.demand(coordinator.feeds.list());
    const census = coordinator.workers.census();
    const metrics = [
      BUILD,
      single("ready", "1 if searches can advance", Number(coordinator.problems().length === 0)),
      ...demandMetrics(demand),
      ...fleetMetrics(census),
      ...(await workerMetrics(census)),
    ];
    const text = textOf(metrics, await processMetrics.metrics());
    return reply.type(processMetrics.contentType).send(Readable.from(text, { objectMode: false }));
  });
}
