/** What can be claimed of some bit levels, given the k that are searched and the factors that are known. */
import { bitLength, type Range } from "@mfleet/math";
import type { Assignment, StopAfter } from "@mfleet/protocol";
import { bitLevels, contains, kRangeOf, lengthOf, levelOf, overlapOf, subtractRanges } from "@mfleet/searches";
import type { Claim } from "../ledger/stores/assignment-store.ts";

/** How far an assignment has got. */
export interface Attainment {
  /** Where it ends: as assigned, or at the level of the factor that stops it. */
  readonly toBits: number;
  readonly factors: readonly bigint[];
  /** The k that it still wants. With none, it is finished. */
  readonly gaps: readonly Range[];
  readonly isUntouched: boolean;
  readonly share: number;
  /** What its line would say if it ended now. Unfinished work has one only for the sake of a factor. */
  readonly claim: Claim | undefined;
}

export const endOfLevel = (level: number): bigint => (1n << BigInt(level)) - 1n;

export const isWithin = (q: bigint, { fromBits, toBits }: Pick<Claim, "fromBits" | "toBits">): boolean =>
  bitLength(q) > fromBits && bitLength(q) <= toBits;

const countOf = (ranges: readonly Range[]): number => Number(ranges.reduce((sum, k) => sum + lengthOf(k), 0n));

/** `known` is every factor of the exponent that the ledger holds, in order: a line must never deny one. */
export function attainmentOf(
  { exponent: p, bits }: Assignment,
  searched: readonly Range[],
  known: readonly bigint[],
  stopAfter: StopAfter,
): Attainment {
  const asked = kRangeOf(bitLevels(bits.from, bits.to), p);
  const done = searched.map((k) => overlapOf(k, asked)).filter(lengthOf);
  const found = known.filter((q) => done.some((k) => contains(k, q / (2n * p))));
  const [first] = stopAfter === "never" ? [] : found;
  const toBits = first && stopAfter === "level" ? bitLength(first) : bits.to;
  const stop = first && stopAfter === "factor" ? first : endOfLevel(toBits);
  const wanted = kRangeOf(bitLevels(bits.from, bits.to), p, stop);
  const gaps = subtractRanges(wanted, done);
  const factors = found.filter((q) => q <= stop);

  const rangeComplete = gaps.length === 0 && (stopAfter !== "factor" || wanted.to === asked.to);
  const claim = { fromBits: bits.from, toBits: rangeComplete ? toBits : bits.to, rangeComplete, factors };
  return {
    ...{ toBits, factors, gaps, isUntouched: done.length === 0 },
    share: 1 - (countOf(gaps) / countOf([wanted]) || 0),
    claim: rangeComplete || factors.length > 0 ? claim : undefined,
  };
}

/** An exponent of a range was assigned by nobody, so each run of whole levels that its search did is claimed alone. */
export function claimsOfRuns(
  { exponent: p, bits }: Assignment,
  searched: readonly Range[],
  found: readonly bigint[],
  stopsMidLevel: boolean,
): Claim[] {
  const asked = kRangeOf(bitLevels(bits.from, bits.to), p);
  const runs = searched.map((range) => overlapOf(range, asked)).filter(lengthOf);
  const factors = found.filter((q) => runs.some((run) => contains(run, q / (2n * p))));
  const whole = { fromBits: bits.from, toBits: bits.to, factors };
  if (lengthOf(asked) === (runs[0] ? lengthOf(runs[0]) : 0n)) return [{ ...whole, rangeComplete: true }];

  const complete = runs.flatMap((run): Claim[] => {
    const fromBits = run.from === asked.from ? bits.from : levelOf(p, run.from - 1n);
    const toBits = run.to === asked.to ? bits.to : levelOf(p, run.to + 1n) - 1;
    if (toBits <= fromBits || toBits < levelOf(p, run.from)) return [];
    return [
      { fromBits, toBits, rangeComplete: true, factors: factors.filter((q) => isWithin(q, { fromBits, toBits })) },
    ];
  });
  const placed = complete.reduce((count, claim) => count + claim.factors.length, 0);
  const cutShort = placed < factors.length || (stopsMidLevel && factors.length > 0);
  return cutShort ? [{ ...whole, rangeComplete: false }] : complete;
}
