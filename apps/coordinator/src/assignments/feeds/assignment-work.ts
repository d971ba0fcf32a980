/**
 * The work behind a feed's assignments. A search has one stop for each exponent, so the assignments of one exponent
 * take turns: each is queued once the one before has its line.
 */
import type { Range } from "@mfleet/math";
import {
  bitLevels,
  contains,
  type Depth,
  kRangeOf,
  lengthOf,
  mergeRanges,
  only,
  overlapOf,
  type Region,
} from "@mfleet/searches";
import type { Ledger } from "../../ledger/ledger.ts";
import { byCluster } from "../../ledger/stores/clusters.ts";
import { assignmentOf, type Ticket } from "../../ledger/stores/feed-store.ts";
import { freshAt } from "../../ledger/stores/work-store.ts";
import { knownFactorsIn } from "../admit.ts";
import { type Attainment, attainmentOf, endOfLevel } from "../claims.ts";

/** What a feed itself has done of each of some assignments, in their order. */
export function attainmentsOf(ledger: Ledger, search: number, tickets: readonly Ticket[]): Map<Ticket, Attainment> {
  const near = byCluster(
    tickets.map(({ exponent }) => BigInt(exponent)),
    (cluster) => ({
      coverage: ledger.mersenne.coverage.read(cluster, { only: search }),
      knownOf: knownFactorsIn(ledger.mersenne, cluster),
    }),
  );
  return new Map(
    tickets.map((ticket) => {
      const assignment = assignmentOf(ticket);
      const { exponent: p } = assignment;
      const { coverage, knownOf } = near(p);
      return [ticket, attainmentOf(assignment, coverage.searchedK(p), knownOf(p), "level")];
    }),
  );
}

export const attainmentOfTicket = (ledger: Ledger, ticket: Ticket): Attainment =>
  attainmentsOf(ledger, ticket.search, [ticket]).get(ticket) as Attainment;

/** The work that was done past the stop counts again, and the factors that it found are rows again. */
function liftStop({ results, mersenne }: Ledger, search: number, p: bigint): void {
  results.removeStop(search, p);
  const searched = mersenne.coverage.read(only(p), { only: search }).searchedK(p);
  const rows = mersenne.factors.within(only(p)).filter(([, q]) => searched.some((k) => contains(k, q / (2n * p))));
  results.add(search, { rows });
}

/** Queues what is left of an assignment. Gives false, and does nothing, while earlier work on its exponent is open. */
export function queue(ledger: Ledger, ticket: Ticket, attainment: Attainment, busy: ReadonlySet<bigint>): boolean {
  const { search, id, fromBits } = ticket;
  const p = BigInt(ticket.exponent);
  if (busy.has(p) || ledger.work.pendingOfExponent(search, p).length > 0) return false;

  const stop = ledger.results.stops(search, only(p)).get(p);
  const isLifted = stop !== undefined && stop < endOfLevel(attainment.toBits);
  if (isLifted) {
    // A receipt from a ledger of schema 2 may reach past the stop, and would hide the new work until it was cleared.
    if (!ledger.clearanceOf(search)(p)) return false;
    liftStop(ledger, search, p);
  }
  const { toBits, factors, gaps, isUntouched } = isLifted ? attainmentOfTicket(ledger, ticket) : attainment;
  if (factors.length > 0) ledger.results.add(search, { rows: [], stops: [[p, endOfLevel(toBits)]] });

  const depths = isUntouched ? [bitLevels(fromBits, toBits)] : gaps.map((k): Depth => ({ unit: "k", ...k }));
  const regions = depths.map((depth): Region => ({ ...only(p), depth }));
  const cost = ledger.work.addPending(ledger.searches.plan(search), regions, () => freshAt(id));
  ledger.searches.setTotalCost(search, ledger.searches.get(search).totalCost + cost);
  ledger.searches.forgetShare(search);
  return true;
}

/** The exponents that are with a worker. */
export const busyExponents = (ledger: Ledger, search: number): Set<bigint> => new Set(ledger.work.openKeys(search));

/** The k of an exponent for which a "no factor" has left the ledger. */
function deniedK(ledger: Ledger, search: number, p: bigint): Range[] {
  const sent = ledger.mersenne.assignments
    .ofExponent(p)
    .filter(({ feed, claim }) => feed === search && claim.factors.length === 0);
  return mergeRanges(sent.map(({ claim }) => kRangeOf(bitLevels(claim.fromBits, claim.toBits), p)));
}

/**
 * Ends the work on some exponents. What was searched stays on record, for an assignment that comes back. What a quarantine
 * has reopened behind a "no factor" that was sent stays pending, since nothing else would find a factor that was missed.
 */
export function withdraw(ledger: Ledger, search: number, exponents: ReadonlySet<bigint>): void {
  if (exponents.size === 0) return;
  const { work } = ledger;
  const touched = work
    .unitsOfSearch(search)
    .filter(
      ({ id, firstWorker }) => firstWorker === null && work.unit(id)?.regions.some(({ from }) => exponents.has(from)),
    );
  ledger.reopener.handBack(touched);
  for (const p of exponents) {
    const denied = deniedK(ledger, search, p);
    for (const pending of work.pendingOfExponent(search, p)) {
      const asked = kRangeOf(pending.region.depth as Depth, p);
      const kept = denied.map((k) => overlapOf(k, asked)).filter(lengthOf);
      work.removePending(pending);
      work.addPending(
        ledger.searches.plan(search),
        kept.map((k): Region => ({ ...only(p), depth: { unit: "k", ...k } })),
        () => pending,
      );
    }
  }
}
