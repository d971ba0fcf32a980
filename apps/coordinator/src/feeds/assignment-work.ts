/**
 * The work behind a feed's assignments. A search has one stop for each exponent, so the assignments of one exponent
 * take turns: each is queued once the one before has its line.
 */
import { bitLength, type Range } from "@mfleet/math";
import {
  contains,
  type Depth,
  kRangeOf,
  lengthOf,
  mergeRanges,
  overlapOf,
  type Region,
  subtractRanges,
} from "@mfleet/searches";
import { keyText } from "../ledger/columns.ts";
import type { AssignmentRecord } from "../ledger/feed-store.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { freshAt } from "../ledger/work-store.ts";

/** What the feed has done of an assignment. */
export interface Attainment {
  readonly p: bigint;
  /** Where it ends: at the lowest level that has a factor, or else as assigned. */
  readonly toBits: number;
  readonly factors: readonly bigint[];
  /** The k up to there that are not searched yet. */
  readonly gaps: readonly Range[];
  readonly isUntouched: boolean;
  readonly share: number;
}

const LAST_LEVEL = 128n;

const levels = (from: number, to: number): Depth => ({ unit: "bits", from: BigInt(from), to: BigInt(to) });
const only = (p: bigint): Range => ({ from: p, to: p });
const endOfLevel = (level: number): bigint => (1n << BigInt(level)) - 1n;
const countOf = (ranges: readonly Range[]): number => Number(ranges.reduce((sum, k) => sum + lengthOf(k), 0n));

export function attainmentOf(ledger: Ledger, record: AssignmentRecord): Attainment {
  const { search, fromBits } = record;
  const p = BigInt(record.exponent);
  const asked = kRangeOf(levels(fromBits, record.toBits), p);
  const searched = ledger.coverage.read(only(p), { only: search }).searchedK(p);
  const done = searched.map((k) => overlapOf(k, asked)).filter(lengthOf);
  // All that the ledger knows, and not only the feed's own finds: a line must never deny a factor.
  const known = ledger.factors.within(only(p)).map(([, q]) => q);
  const found = known.filter((q) => done.some((k) => contains(k, q / (2n * p))));
  const toBits = Math.min(record.toBits, ...found.map(bitLength));
  const wanted = kRangeOf(levels(fromBits, toBits), p);
  const gaps = subtractRanges(wanted, done);
  const factors = found.filter((q) => bitLength(q) <= toBits);
  const share = 1 - (countOf(gaps) / countOf([wanted]) || 0);
  return { p, toBits, factors, gaps, isUntouched: done.length === 0, share };
}

/** Coverage counts only up to a stop, so what lies past it must go before the stop does. */
function liftStop(ledger: Ledger, search: number, p: bigint, stop: bigint): void {
  const depths: Depth[] = [
    { unit: "bits", from: BigInt(bitLength(stop)), to: LAST_LEVEL },
    { unit: "k", from: (stop - 1n) / (2n * p) + 1n, to: 1n << LAST_LEVEL },
  ];
  for (const depth of depths) ledger.coverage.remove(search, { ...only(p), depth });
  ledger.results.removeStop(search, p);
}

/** Queues what is left of an assignment. Gives false, and does nothing, while earlier work on its exponent is open. */
export function queue(ledger: Ledger, record: AssignmentRecord, busy: ReadonlySet<bigint>): boolean {
  const { search, id, fromBits } = record;
  const { p, toBits, factors, gaps, isUntouched } = attainmentOf(ledger, record);
  if (busy.has(p) || ledger.work.pendingOfExponent(search, p).length > 0) return false;

  const stop = ledger.results.stops(search, only(p)).get(p);
  if (stop !== undefined && stop < endOfLevel(toBits)) {
    // A quarantine would reopen work from past the stop, and it would then be pending twice.
    if (!ledger.isCleared(search, p)) return false;
    liftStop(ledger, search, p, stop);
  }
  if (factors.length > 0) ledger.results.add(search, { rows: [], stops: [[p, endOfLevel(toBits)]] });

  const depths = isUntouched ? [levels(fromBits, toBits)] : gaps.map((k): Depth => ({ unit: "k", ...k }));
  const regions = depths.map((depth): Region => ({ ...only(p), depth }));
  const cost = ledger.work.addPending(ledger.searches.plan(search), regions, () => freshAt(id));
  ledger.searches.setTotalCost(search, ledger.searches.get(search).totalCost + cost);
  ledger.searches.forgetShare(search);
  return true;
}

/** The exponents that are with a worker. */
export const busyExponents = (ledger: Ledger, search: number): Set<bigint> =>
  new Set(ledger.work.openRegions(search).map(({ from }) => from));

/** The k of an exponent for which a "no factor" has left the ledger. */
function deniedK(ledger: Ledger, search: number, p: bigint): Range[] {
  const sent = ledger.feeds
    .ofExponent(search, keyText(p))
    .filter(({ sentAt, hasFactor }) => sentAt !== null && !hasFactor);
  return mergeRanges(sent.map(({ fromBits, toBits }) => kRangeOf(levels(fromBits, toBits), p)));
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
