/** From regions, which describe many exponents at once, to the k of each one. */
import { bitLength, divisorOf, lastKBelow, lastPossibleK, max, min, primesBetween, type Range } from "@mfleet/math";
import { isPrimeExponent, type StopAfter } from "@mfleet/protocol";
import type { Row } from "../findings.ts";
import type { Depth, Region, Selection } from "../kind.ts";

export interface DeepRegion extends Region {
  readonly depth: Depth;
}

export function deep(region: Region): DeepRegion {
  if (!region.depth) throw new Error("a region of trial factoring needs a depth");
  return region as DeepRegion;
}

/** 2^from < q < 2^to. */
export const bitLevels = (from: number | bigint, to: number | bigint): Depth => ({
  unit: "bits",
  from: BigInt(from),
  to: BigInt(to),
});

/** The k that a depth names, whether or not M(p) is large enough to have such factors. */
export function namedK({ unit, from, to }: Depth, p: bigint): Range {
  if (unit === "k") return { from: max(from, 1n), to };
  return { from: lastKBelow(p, Number(from)) + 1n, to: lastKBelow(p, Number(to)) };
}

/** The k to test, which may be none. `stop` is the largest factor still wanted. */
export function kRangeOf(depth: Depth, p: bigint, stop?: bigint): Range {
  const { from, to } = namedK(depth, p);
  const last = min(to, lastPossibleK(p));
  return { from, to: stop === undefined ? last : min(last, (stop - 1n) / (2n * p)) };
}

/** Level b holds 2^(b - 1) < q < 2^b. */
export const levelOf = (p: bigint, k: bigint): number => bitLength(divisorOf({ p, k }));

/** The primes of a range, or those of them that are selected. A work file has thousands of ranges of one, which need no sieve. */
export function exponentsOf({ from, to }: Range, selection?: Selection): Iterable<bigint> {
  if (selection) return selection.within({ from, to });
  if (from < to) return primesBetween(from, to);
  return from === to && isPrimeExponent(from) ? [from] : [];
}

/** Lowers `stops` by what these factors rule out, and returns the stops that moved. */
export function lowerStops(stops: Map<bigint, bigint>, factors: readonly Row[], stopAfter: StopAfter): Row[] {
  if (stopAfter === "never") return [];
  const moved = new Map<bigint, bigint>();
  for (const [p, q] of factors) {
    const stop = stopAfter === "factor" ? q : (1n << BigInt(bitLength(q))) - 1n;
    if (stop >= (stops.get(p) ?? stop + 1n)) continue;
    stops.set(p, stop);
    moved.set(p, stop);
  }
  return [...moved];
}
