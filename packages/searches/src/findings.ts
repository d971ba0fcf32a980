/** What a search finds. */
import type { SweepCandidates } from "@mfleet/math";
import type { StopAfter } from "@mfleet/protocol";

/** A row of results, kept once and in order. The key is below 2^64. */
export type Row = readonly [key: bigint, value: bigint];

/** A row as two numbers, which is how most kinds show it. */
export const plainCells = (_spec: unknown, row: Row): string[] => row.map(String);

/** A sweep's findings, which stand for rows, factors and stops without a BigInt for each. */
export interface Swept {
  /** Each is a row, and sets a stop as `stopAfter` says. */
  readonly factors: SweepCandidates;
  /** Those that the ledger did not hold when they were verified. */
  readonly fresh: SweepCandidates;
  readonly stopAfter: StopAfter;
}

export interface Findings {
  readonly swept?: Swept;
  readonly rows: readonly Row[];
  /** Exponent and prime factor, each one checked. They join the table that all searches share. */
  readonly factors: readonly Row[];
  /** For each key, the largest value still wanted. Rows past it are dropped, and work past it is not shown. */
  readonly stops?: readonly Row[];
  /** The exponent of a work file's region that needed no unit, as all that is left of it is searched already. */
  readonly skipped?: bigint;
  /** The outcomes of primality tests. */
  readonly tests?: readonly { readonly p: bigint; readonly isPrime: boolean }[];
}
