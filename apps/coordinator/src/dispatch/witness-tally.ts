/**
 * Judges a worker by its witness counts, which are Poisson with a known mean when it is honest.
 *
 * For each of a few faults, a CUSUM test (Page, 1954) adds up the log-likelihood ratio of that fault against honesty,
 * never going below 0. An honest worker takes at least e^ALARM units on average to bring one to ALARM, whatever the
 * size of its units. With three tests that is a false alarm at most once in 2 x 10^7 units.
 */
const ALARM = 18;
/** The share of its witnesses that a faulty worker still finds. A fault between two of these trips both. */
const FAULTS = [0.9, 0.5, 0.05] as const;
const [MILDEST] = FAULTS;
/** Room for error in the model of the mean. */
const BENEFIT_OF_DOUBT = 0.995;
/** A worker that misses a tenth gathers this much evidence of health at most once in 10^6 units. */
const SOUND = 14;
/** Bounds what is kept to take back, for kinds of search without witnesses. */
const MAX_UNPROVEN_UNITS = 5000;

export interface Tally {
  /** One for each fault. */
  readonly suspicion: readonly number[];
  /** The same sum, for honesty against the mildest fault. */
  readonly confidence: number;
  readonly unprovenUnits: number;
}

export const CLEAN_TALLY: Tally = { suspicion: FAULTS.map(() => 0), confidence: 0, unprovenUnits: 0 };

export interface Judgement {
  readonly tally: Tally;
  /** `sound` ends a run of units over which the worker has shown itself healthy. */
  readonly verdict?: "short" | "sound";
}

export function judge(tally: Tally, { found, expected }: { found: number; expected: number }): Judgement {
  const evidenceFor = (share: number): number => found * Math.log(share) + BENEFIT_OF_DOUBT * expected * (1 - share);
  const suspicion = FAULTS.map((share, index) => Math.max(0, (tally.suspicion[index] ?? 0) + evidenceFor(share)));
  const confidence = Math.max(0, tally.confidence - evidenceFor(MILDEST));
  const next = { suspicion, confidence, unprovenUnits: tally.unprovenUnits + 1 };
  if (suspicion.some((sum) => sum >= ALARM)) return { tally: next, verdict: "short" };
  if (confidence < SOUND && next.unprovenUnits < MAX_UNPROVEN_UNITS) return { tally: next };
  return { tally: { ...CLEAN_TALLY, suspicion }, verdict: "sound" };
}
