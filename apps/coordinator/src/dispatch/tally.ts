/**
 * Judges a worker by its counts of witnesses, which are Poisson with a known mean when it is honest.
 *
 * For each of a few faults, a CUSUM test (Page, 1954) adds up the log-likelihood ratio of that fault against honesty,
 * never going below 0. An honest worker takes at least e^ALARM units on average to bring one to ALARM, whatever the
 * size of its units. With four tests that is a false alarm at most once in 4.4 x 10^7 units.
 */
import type { Count } from "@mfleet/searches";

const ALARM = 19;
/** What a faulty worker still finds. A fault between two trips both. Ledgers hold the sums in this order. */
const FAULTS = [0.9, 0.5, 0.05, 0.99] as const;
const [TENTH] = FAULTS;
/** The place of the test that takes thousands of units. Those before it are quick. */
const SLOW = 3;
/** An honest worker's quick sums are this high about once in 100 units. */
const DOUBT = 5;
/** A worker that misses a tenth gathers this much evidence of health at most once in 10^6 units. */
const SOUND = 14;
/** Bounds what is kept to take back, above all for kinds of search without witnesses. */
const MAX_UNPROVEN_UNITS = 10_000;

/** Its count of factors, which accuses nobody: see shortfall.ts. */
export interface Shortfall {
  /** The evidence that it finds 5% of its factors. */
  readonly nearlyAll: number;
  /** The evidence that it finds 70%. */
  readonly some: number;
  readonly newestSearch: number;
}

export interface Tally {
  /** One for each fault. */
  readonly suspicion: readonly number[];
  /** The same sum, for honesty against the loss of a tenth. */
  readonly confidence: number;
  readonly unprovenUnits: number;
  readonly shortfall?: Shortfall;
}

export const CLEAN_TALLY: Tally = { suspicion: [], confidence: 0, unprovenUnits: 0 };

export const tallyOf = (account: { readonly tally: string | null }): Tally =>
  account.tally ? JSON.parse(account.tally) : CLEAN_TALLY;

/** Its latest counts are short, though not yet by enough to rule out luck. */
export const isInDoubt = ({ suspicion }: Tally): boolean => suspicion.slice(0, SLOW).some((sum) => sum >= DOUBT);

export interface Judgement {
  readonly tally: Tally;
  /** It finds too few. */
  readonly isShort: boolean;
  /** Ends a run of units over which the worker has shown itself healthy. */
  readonly isSound: boolean;
}

export const evidenceOfLoss = (share: number, found: number, mean: number): number =>
  found * Math.log(share) + mean * (1 - share);

export function judge(tally: Tally, witnesses?: Count): Judgement {
  const { found = 0, expected = 0, least = 0 } = witnesses ?? {};
  const suspicion = FAULTS.map((share, index) =>
    Math.max(0, (tally.suspicion[index] ?? 0) + evidenceOfLoss(share, found, least)),
  );
  const confidence = Math.max(0, tally.confidence - evidenceOfLoss(TENTH, found, expected));
  const unprovenUnits = tally.unprovenUnits + 1;
  const isShort = suspicion.some((sum) => sum >= ALARM);
  // A slow loss most likely began when its sum last left 0, so a run does not end while that sum is above it.
  const isSound = !isShort && ((confidence >= SOUND && suspicion[SLOW] === 0) || unprovenUnits >= MAX_UNPROVEN_UNITS);
  const run = isSound ? CLEAN_TALLY : { confidence, unprovenUnits };
  return { tally: { ...tally, ...run, suspicion }, isShort, isSound };
}
