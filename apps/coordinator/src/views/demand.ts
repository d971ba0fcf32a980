/** The work that the open searches have left: what a fleet is sized by. It is known before any worker has joined. */
import { ghzDaysOfSlice } from "@mfleet/gimps/credit";
import type { FeedView, SearchState } from "@mfleet/protocol";
import { pacer } from "@mfleet/searches";
import type { Context } from "../context.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import { likelySizeOf, THREAD_SECONDS_PER_COST } from "./estimate.ts";
import { shareOf } from "./search-view.ts";

/** A work list may have thousands pending, so the costliest stand for the rest. */
const REGIONS_SAMPLED = 16;
/** Of one k past 64 bits, where a feed's assignments are. Its cost is 1. */
const GHZ_DAYS_PER_DEEP_K = ghzDaysOfSlice({ p: 2n ** 64n, firstK: 1n, lastK: 1n });

interface WorkLeft {
  readonly cost: number;
  readonly ghzDays: number;
}

export interface SearchDemand extends WorkLeft {
  readonly id: number;
  readonly kind: string;
  readonly title: string;
  readonly state: SearchState;
  /** Absent for a feed, which has no end. */
  readonly share?: number;
}

/** A paused search is listed, but is in no total, as more workers would not advance it. */
export interface Demand {
  readonly searches: readonly SearchDemand[];
  readonly ghzDaysLeft: number;
  /** Roughly, for one CPU thread. Unlike GHz-days, this counts every kind of search. */
  readonly threadSecondsLeft: number;
  /** At the present rate. Infinite while there is work and no rate. */
  readonly secondsLeft: number;
}

/** Less what the search is likely to skip, as in its estimate. */
async function workLeftOf(ledger: Ledger, search: SearchRecord): Promise<WorkLeft> {
  const { spec, kind, selection } = ledger.searches.plan(search.id);
  const costLeft = ledger.searches.costLeft(search);
  const regions = ledger.work.costliestRegions(search.id, REGIONS_SAMPLED);
  const costSampled = regions.reduce((sum, region) => sum + kind.cutter.size(spec, region, selection).cost, 0);
  if (costSampled === 0) return { cost: 0, ghzDays: 0 };
  const { cost, ghzDays } = await likelySizeOf(ledger, spec, regions, REGIONS_SAMPLED);
  return { cost: (cost * costLeft) / costSampled, ghzDays: (ghzDays * costLeft) / costSampled };
}

/** Most of what a feed holds may not be queued yet, so its search does not know of it. */
function withFeed(queued: WorkLeft, feed: FeedView | undefined): WorkLeft {
  const ghzDays = feed?.ghzDaysInHand ?? 0;
  return ghzDays > queued.ghzDays ? { ghzDays, cost: ghzDays / GHZ_DAYS_PER_DEEP_K } : queued;
}

export async function demandOf({ ledger, dispatcher }: Context, feeds: readonly FeedView[]): Promise<Demand> {
  const searches: SearchDemand[] = [];
  const pace = pacer();
  for (const id of ledger.searches.openIds()) {
    await pace();
    if (ledger.searches.kindOfDeleted(id)) continue;
    const search = ledger.searches.get(id);
    const { kind, name, summary, state } = search;
    const feed = feeds.find((each) => each.id === String(id));
    const share = feed ? undefined : shareOf(search, ledger.searches.costLeft(search));
    searches.push({
      id,
      kind,
      title: name ?? summary,
      state,
      share,
      ...withFeed(await workLeftOf(ledger, search), feed),
    });
  }
  const advancing = searches.filter(({ state }) => state !== "paused");
  const total = (amountOf: (search: SearchDemand) => number): number =>
    advancing.reduce((sum, search) => sum + amountOf(search), 0);
  const cost = total((search) => search.cost);
  return {
    searches,
    ghzDaysLeft: total(({ ghzDays }) => ghzDays),
    threadSecondsLeft: cost * THREAD_SECONDS_PER_COST,
    secondsLeft: cost && cost / total(({ id }) => dispatcher?.rates.ofSearch(id)?.cost ?? 0),
  };
}
