import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import { MAX_OPEN_SHARE, MAX_WORKERS_IN_FULL, noticesOf, type SearchView, WORKERS_IN_BRIEF } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Amounts } from "../dispatch/meter.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";

export const SECONDS_PER_DAY = 86_400;

export const timeOf = (ms: number): string => new Date(ms).toISOString();

function noticesOfLeaning({ sources }: Ledger, { id }: SearchRecord): string[] {
  const names = sources.leanedOnBy(id).map((source) => `${source.id} (${source.name})`);
  return names.length > 0 ? [`It skips whatever is done by the word of source ${names.join(", ")}.`] : [];
}

export function shareOf({ state, share, doneCost }: SearchRecord, costLeft: number): number {
  return state === "done" ? 1 : Math.min(MAX_OPEN_SHARE, share ?? (doneCost / (doneCost + costLeft) || 0));
}

export function searchView(ledger: Ledger, search: SearchRecord, measured?: Amounts): SearchView {
  const { id, state } = search;
  const { columns, workUnit } = kindOf(search.kind).labels;
  const costLeft = ledger.searches.costLeft(search);
  const rate = state === "running" ? measured : undefined;
  const done = ledger.workers.contributionTotals(id);
  const workers = ledger.workers.contributors(id, done.workers > MAX_WORKERS_IN_FULL ? WORKERS_IN_BRIEF : done.workers);
  const { notices, ...spec } = JSON.parse(search.briefSpec);
  return {
    id: String(id),
    kind: search.kind,
    // The spec is JSON, which keeps a NUL where a column cannot.
    name: spec.name || null,
    summary: search.summary,
    spec: { ...spec, priority: search.priority },
    notices: [...noticesOf({ notices, exponents: spec.exponents }), ...noticesOfLeaning(ledger, search)],
    state,
    error: search.error,
    priority: search.priority,
    createdAt: timeOf(search.createdAt),
    finishedAt: search.finishedAt === null ? null : timeOf(search.finishedAt),
    columns: [...columns],
    rowCount: search.rowCount,
    progress: {
      share: shareOf(search, costLeft),
      work: search.work,
      workUnit,
      workPerSecond: rate?.work ?? 0,
      credit: search.credit,
      ghzDays: ghzDaysOfCredit(BigInt(search.credit)),
      ghzDaysPerDay: (rate?.ghzDays ?? 0) * SECONDS_PER_DAY,
      secondsLeft: rate?.cost ? costLeft / rate.cost : null,
      secondsRun: search.runMs / 1000,
      unitsDone: done.units,
      unitsOpen: ledger.work.countOfSearch(id),
      expectedFactors: search.expectedFactors,
    },
    workers: workers.map((worker) => ({ ...worker, id: String(worker.id) })),
    workerCount: done.workers,
  };
}
