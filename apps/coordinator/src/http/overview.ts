import { hasEnded, type Overview, type Readiness, type SearchView } from "@mfleet/protocol";
import { hideIds } from "../assignments/feeds/views.ts";
import type { Coordinator } from "../coordinator.ts";

const MAX_OPEN_SEARCHES = 20;
/** Ended searches make the list up to this length. */
const USUAL_SEARCHES = 5;
const LATEST_FACTORS = 25;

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
    readiness: readinessOf(coordinator),
    fleet: census.fleet(),
    searches: searchesToShow(coordinator),
    feeds: coordinator.feeds.list(),
    workers: census.brief(),
    factors: coordinator.exponents.latestFactors(LATEST_FACTORS),
  };
}

export const forViewer = (overview: Overview): Overview => ({ ...overview, feeds: overview.feeds.map(hideIds) });
