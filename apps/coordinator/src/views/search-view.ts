import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import { MAX_OPEN_SHARE, MAX_WORKERS_IN_FULL, noticesOf, type SearchView, WORKERS_IN_BRIEF } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { fleetRateOf } from "../dispatch/member.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import { chainsOf, noticesOfWaiting } from "./chain-views.ts";

export const SECONDS_PER_DAY = 86_400;

export const timeOf = (ms: number): string => new Date(ms).toISOString();

type Fleet = Pick<Dispatcher, "rates" | "roster">;

function noticesOfLeaning({ sources }: Ledger, { id }: SearchRecord): string[] {
  const names = sources.leanedOnBy(id).map((source) => `${source.id} (${source.name})`);
  return names.length > 0 ? [`It skips whatever is done by the word of source ${names.join(", ")}.`] : [];
}

export function shareOf({ state, share, doneCost }: SearchRecord, costLeft: number): number {
  return state === "done" ? 1 : Math.min(MAX_OPEN_SHARE, share ?? (doneCost / (doneCost + costLeft) || 0));
}

/** A fleet may be far faster at a child's work than at its parent's, so each cost counts by the time that it takes. */
function secondsLeftOf(ledger: Ledger, family: readonly SearchRecord[], { rates, roster }: Fleet): number | null {
  let [left, perSecond] = [0, 0];
  for (const search of family) {
    const speed = (family.length > 1 && fleetRateOf(kindOf(search.kind), roster.trusted())) || 1;
    left += ledger.searches.costLeft(search) / speed;
    perSecond += (rates.ofSearch(search.id)?.cost ?? 0) / speed;
  }
  return perSecond > 0 ? left / perSecond : null;
}

export function searchView(ledger: Ledger, search: SearchRecord, fleet?: Fleet): SearchView {
  const { id, state } = search;
  const { columns, workUnit } = kindOf(search.kind).labels;
  const costLeft = ledger.searches.costLeft(search);
  const children = ledger.searches.unfinishedChildrenOf(id);
  const family = [search, ...children];
  const sumOf = (amountOf: (each: number) => number): number =>
    family.reduce((sum, each) => sum + amountOf(each.id), 0);
  const running = state === "running" ? fleet : undefined;
  const credit = BigInt(search.credit) + ledger.searches.creditOfChildren(id);
  const done = ledger.workers.contributionTotals(id);
  const workers = ledger.workers.contributors(id, done.workers > MAX_WORKERS_IN_FULL ? WORKERS_IN_BRIEF : done.workers);
  const { notices, ...spec } = JSON.parse(search.briefSpec);
  return {
    id: String(id),
    parent: search.parent === null ? null : String(search.parent),
    children: children.map((child) => ({
      id: String(child.id),
      summary: child.summary,
      share: shareOf(child, ledger.searches.costLeft(child)),
    })),
    kind: search.kind,
    // The spec is JSON, which keeps a NUL where a column cannot.
    name: spec.name || null,
    summary: search.summary,
    spec: { ...spec, priority: search.priority },
    notices: [
      ...noticesOf({ notices, exponents: spec.exponents }),
      ...noticesOfLeaning(ledger, search),
      ...noticesOfWaiting(ledger, search, fleet),
    ],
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
      workPerSecond: running?.rates.ofSearch(id)?.work ?? 0,
      credit: String(credit),
      ghzDays: ghzDaysOfCredit(credit),
      ghzDaysPerDay: sumOf((each) => running?.rates.ofSearch(each)?.ghzDays ?? 0) * SECONDS_PER_DAY,
      secondsLeft: running ? secondsLeftOf(ledger, family, running) : null,
      secondsRun: search.runMs / 1000,
      unitsDone: done.units,
      unitsOpen: sumOf((each) => ledger.work.countOfSearch(each)),
      expectedFactors: search.expectedFactors,
      faults: search.faults,
    },
    ...chainsOf(ledger, id),
    workers: workers.map((worker) => ({ ...worker, id: String(worker.id) })),
    workerCount: done.workers,
  };
}
