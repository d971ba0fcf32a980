import { hasEnded, type Overview, type Readiness, type SearchView } from "@mfleet/protocol";
import { hideIds } from "../assignments/feeds/views.ts";
import type { Coordinator } from "../coordinator.ts";
import { SMALL_FLEET } from "../dispatch/timing.ts";

const MAX_OPEN_SEARCHES = 20;
/** Ended searches make the list up to this length. */
const USUAL_SEARCHES = 5;
const LATEST_FACTORS = 25;
const SHARED_MS_PER_WORKER = 0.5;

export function readinessOf(coordinator: Coordinator): Readiness {
  const reasons = coordinator.problems();
  return { ready: reasons.length === 0, reasons };
}

function searchesToShow(coordinator: Coordinator): SearchView[] {
  const open: SearchView[] = [];
  for (const state of ["running", "queued", "paused"] as const) {
    const limit = MAX_OPEN_SEARCHES - open.length;
    if (limit > 0) open.push(...coordinator.searches.list({ state, limit }));
  }
  if (open.length >= USUAL_SEARCHES) return open;
  const ended = coordinator.searches.list({ limit: USUAL_SEARCHES }).filter(({ state }) => hasEnded(state));
  return [...open, ...ended].slice(0, USUAL_SEARCHES);
}

export function overviewOf(coordinator: Coordinator): Overview {
  const census = coordinator.workers.census();
  return {
    at: new Date().toISOString(),
    revision: coordinator.revision(),
    readiness: readinessOf(coordinator),
    fleet: census.fleet(),
    searches: searchesToShow(coordinator),
    feeds: coordinator.feeds.list(),
    workers: census.brief(),
    factors: coordinator.exponents.latestFactors(LATEST_FACTORS),
  };
}

/** A large fleet's overview takes tens of milliseconds, so requests share one, for five seconds at ten thousand workers. */
export function sharedOverview(coordinator: Coordinator): () => Overview {
  let latest: { overview: Overview; staleAtMs: number } | undefined;
  return () => {
    if (latest && performance.now() < latest.staleAtMs) return latest.overview;
    const overview = overviewOf(coordinator);
    const lastsMs = SHARED_MS_PER_WORKER * (overview.fleet.workersOnline - SMALL_FLEET);
    latest = { overview, staleAtMs: performance.now() + lastsMs };
    return overview;
  };
}

export const forViewer = (overview: Overview): Overview => ({ ...overview, feeds: overview.feeds.map(hideIds) });
