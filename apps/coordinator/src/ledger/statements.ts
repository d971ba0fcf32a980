/** What is said of one exponent, and by whom: levels that were searched elsewhere, runs of P-1 and primality tests. */
import { type Form, isKnownPrime, type Range } from "@mfleet/math";
import { type Depth, kRangeOf, mergeRanges } from "@mfleet/searches";
import { tuplesOf } from "./storage/block-map.ts";
import { HERE } from "./stores/source-store.ts";

/**
 * In the ledger, a type is its place here. An *echo* may only repeat what this ledger once said, as a work line or one of
 * mfleet's own result lines may, so a quarantine lowers it.
 */
const TYPES = ["reported", "reportedEcho", "assumed", "assumedEcho", "pminus1", "composite", "prime"] as const;
const TYPE_BITS = 3n;

export interface Statement {
  readonly source: number;
  readonly type: (typeof TYPES)[number];
  /** The bit levels, as in 2^low < q < 2^high; or B1 and B2; or 0. */
  readonly low: bigint;
  readonly high: bigint;
}

export type Statements = readonly Statement[];

export const isOfLevels = ({ type }: Statement): boolean => type.startsWith("reported") || type.startsWith("assumed");
export const isEcho = ({ type }: Statement): boolean => type.endsWith("Echo");
export const levelsOf = ({ low, high }: Statement): Depth => ({ unit: "bits", from: low, to: high });

/** The k that are searched by someone's word, merged. */
export const kOnWord = (p: bigint, statements: Statements): Range[] =>
  mergeRanges(statements.filter(isOfLevels).map((statement) => kRangeOf(levelsOf(statement), p)));

export const statementsIn = (values: readonly bigint[]): Statement[] =>
  tuplesOf(values, 3).map(([tag = 0n, low = 0n, high = 0n]) => ({
    source: Number(tag >> TYPE_BITS),
    type: TYPES[Number(tag % (1n << TYPE_BITS))] as Statement["type"],
    low,
    high,
  }));

export const valuesOfStatements = (statements: Statements): bigint[] =>
  statements.flatMap(({ source, type, low, high }) => [
    (BigInt(source) << TYPE_BITS) + BigInt(TYPES.indexOf(type)),
    low,
    high,
  ]);

/** The largest B1, then the largest B2, and then a run here. */
export const bestPminus1 = (statements: Statements): Statement | undefined =>
  statements
    .filter(({ type }) => type === "pminus1")
    .sort(
      (a, b) =>
        Number(b.low - a.low) || Number(b.high - a.high) || Number(b.source === HERE) - Number(a.source === HERE),
    )
    .at(0);

/** One source's statements in their shortest form, which does not depend on their order or on repeats. */
export function condensed(statements: Statements): Statement[] {
  if (statements.length < 2) return [...statements];
  return TYPES.flatMap((type) => {
    const alike = statements.filter((statement) => statement.type === type);
    const [first] = alike;
    if (!first || !isOfLevels(first)) return bestPminus1(alike) ?? first ?? [];
    const levels = mergeRanges(alike.map(({ low, high }) => ({ from: low + 1n, to: high })));
    return levels.map(({ from, to }) => ({ ...first, low: from - 1n, high: to }));
  });
}

/**
 * The test that settles an exponent, if one does. One done here stands above any other. Another's word can rule a number
 * out, unless it is contradicted, but a new prime is never taken on trust.
 */
export function verdictOf(form: Form, p: bigint, statements: Statements): Statement | undefined {
  const [primes, composites] = [
    statements.filter(({ type }) => type === "prime"),
    statements.filter(({ type }) => type === "composite"),
  ];
  const own = [...primes, ...composites].find(({ source }) => source === HERE);
  if (own) return own;
  if (isKnownPrime(form, p)) return primes[0];
  return primes.length === 0 ? composites[0] : undefined;
}
