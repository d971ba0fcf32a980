/** Where a run of P-1 stands. */
import type { Bounds, ResidueId } from "@mfleet/protocol";
import { gcdCost, pminus1Chance, stage1Cost, stage2Cost } from "./model.ts";

/** The numbers above the first and up to the second. */
export type Span = readonly [from: number, to: number];

/** Stage 1's residue for a bound, or on the way to it. */
export interface Power {
  readonly residue: ResidueId;
  readonly b1: number;
  /** Of the exponent for `b1`. */
  readonly bitsLeft: number;
  /** Those whose word it rests on. */
  readonly workers: readonly number[];
}

/** Stage 2's product for the primes of some spans. */
export interface Product {
  readonly residue: ResidueId;
  readonly spans: readonly Span[];
  readonly workers: readonly number[];
}

export interface Pminus1Start extends Bounds {
  readonly p: number;
  /** The ledger's factors. No worker is told of them, so those within the bounds are a known answer. */
  readonly known?: readonly string[] | undefined;
  /** What an earlier run kept of its stage 1. */
  readonly kept?: Omit<Power, "bitsLeft"> | undefined;
  /** If given, a new factor from stage 1 ends the run, and this is the depth that its chance is reckoned from. */
  readonly stopsAtFactor?: { readonly bits: number } | undefined;
}

export interface Pminus1State extends Bounds {
  readonly p: number;
  readonly known: readonly string[];
  /** A gcd is still to be taken between the stages. */
  readonly looksEarly: boolean;
  readonly power?: Power | undefined;
  readonly products: readonly Product[];
  readonly length: number;
  readonly faults: number;
  /** Times that the whole run has turned out wrong, and the workers of those runs. */
  readonly restarts: number;
  readonly suspects: readonly number[];
}

export function beginPminus1({ p, b1, b2, known = [], kept, stopsAtFactor }: Pminus1Start): Pminus1State {
  const isKeptCheaper = kept && stage1Cost(p, b1, kept.b1) < stage1Cost(p, b1);
  const earlyChance = stopsAtFactor ? pminus1Chance(p, stopsAtFactor.bits, { b1, b2: b1 }) : 0;
  return {
    ...{ p, b1, b2: Math.max(b1, b2), known },
    looksEarly: earlyChance * stage2Cost(p, b1, b2) > gcdCost(p),
    power: isKeptCheaper ? { residue: kept.residue, b1: kept.b1, bitsLeft: 0, workers: kept.workers } : undefined,
    ...{ products: [], length: 0, faults: 0, restarts: 0, suspects: [] },
  };
}

/** A kept residue may be past the bounds that were asked for, and then gives more for nothing. */
export function boundsOf({ b1, b2, power }: Pminus1State): Bounds {
  const reached = Math.max(b1, power?.b1 ?? 0);
  return { b1: reached, b2: Math.max(b2, reached) };
}

/** In order, with those that touch made one. */
export function mergeSpans(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const [from, to] of spans.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && from <= last[1]) merged[merged.length - 1] = [last[0], Math.max(to, last[1])];
    else merged.push([from, to]);
  }
  return merged;
}

/** What stage 2 has left to do, apart from `taken`. */
export function gapsOf(state: Pminus1State, taken: readonly Span[] = []): Span[] {
  const { b1, b2 } = boundsOf(state);
  const covered = mergeSpans([
    [0, b1],
    ...state.products.flatMap(({ spans }) => spans),
    ...taken,
    [b2, Number.POSITIVE_INFINITY],
  ]);
  return covered.slice(1).map(([from], index) => [(covered[index] as Span)[1], from]);
}
