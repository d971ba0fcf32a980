/**
 * The one answer for many exponents at once, at some tens of nanoseconds each.
 *
 * A stretch of exponents is cut into pieces within which the answer depends only on an exponent's report, and is
 * worked out once for each different one. Only an exponent with coverage of its own is worked out alone.
 *
 * Stops are not read: an exponent has one only if it has a factor, and then it is not open.
 */
import { ghzDaysOfSlice, TARGET_STEPS, targetBits } from "@mfleet/gimps";
import {
  bitLength,
  compare,
  countBelow,
  type Form,
  knownPrimesOf,
  max,
  min,
  primeOffsets,
  type Range,
} from "@mfleet/math";
import type { ExponentState } from "@mfleet/protocol";
import { contains, type Depth, kRangeOf, mergeRanges, pacer, subtractRanges } from "@mfleet/searches";
import type { Holdings } from "../ledger/holdings.ts";
import type { Report } from "../ledger/report.ts";
import { clustersOf, MAX_CLUSTER_WIDTH } from "../ledger/stores/clusters.ts";
import type { Patch } from "../ledger/stores/coverage-store.ts";
import { HERE } from "../ledger/stores/source-store.ts";
import { LAST_TINY_EXPONENT, reachOf, settlementOf } from "./depth.ts";
import { briefs, IS_FACTORED, readBriefs } from "./report-index.ts";

/** All but `state` and `sources` is for an open exponent only. */
export interface Standing {
  readonly state: ExponentState;
  /** Those on whose word its state or its depth rests. */
  readonly sources: readonly number[];
  readonly bits: number;
  readonly ownBits: number;
  readonly targetBits: number;
  /** Those that report a run of P-1. */
  readonly pminus1Sources: readonly number[];
  /** The GHz-days to the target, times p: the cost of a level is inversely proportional to p. */
  readonly ghzDaysTimesP: number;
}

/** Prime exponents, as distances from `from`. Each has the standing at its place in `standings`, which many share. */
export interface Stretch {
  readonly from: bigint;
  readonly offsets: Uint32Array;
  readonly places: Uint32Array;
  readonly standings: readonly Standing[];
}

const FACTORED: Standing = {
  state: "factored",
  sources: [],
  bits: 0,
  ownBits: 0,
  targetBits: 0,
  pminus1Sources: [],
  ghzDaysTimesP: 0,
};

/** The primes of a stretch take a few milliseconds to find. Past 2^40 each needs a primality test. */
const stretchWidthAt = (p: bigint): bigint => ((p + MAX_CLUSTER_WIDTH) >> 40n ? 1n << 11n : MAX_CLUSTER_WIDTH);
const PATCHES_PER_STRETCH = 500;
/** For stretches whose exponents are listed one by one. */
export const LISTING_WIDTH = 1n << 15n;

/** For each brief, its place among the standings of the piece at hand, plus one. A table is quicker than a branch. */
const placesOfBriefs = new Uint32Array(briefs.length + 2);

function standingOf(form: Form, p: bigint, depths: readonly Depth[], report: Report): Standing {
  const searched = mergeRanges(depths.map((depth) => kRangeOf(depth, p)));
  const verdict = settlementOf(form, p, depths, searched, report);
  if (verdict) return { ...FACTORED, state: verdict.outcome, sources: verdict.source === HERE ? [] : [verdict.source] };
  const { known, bits, ownBits, sources } = reachOf(p, depths, searched, report);
  const target = targetBits(p);
  const left = subtractRanges(kRangeOf({ unit: "bits", from: 0n, to: BigInt(target) }, p), known);
  const ghzDays = left.reduce((sum, { from, to }) => sum + ghzDaysOfSlice({ p, firstK: from, lastK: to }), 0);
  const pminus1Sources = report.filter(({ type }) => type === "pminus1").map(({ source }) => source);
  return {
    state: "open",
    sources,
    bits,
    ownBits,
    targetBits: target,
    pminus1Sources,
    ghzDaysTimesP: ghzDays * Number(p),
  };
}

/** The exponents in a range at which the candidate of one k passes a power of two. */
function* levelChangesOf(k: bigint, { from, to }: Range): Generator<bigint> {
  for (let power = 1n << BigInt(bitLength(k * from)); power <= k * to; power *= 2n) yield (power + k - 1n) / k;
}

/** The first exponent of each piece but the first, in order. */
function pieceStartsOf(form: Form, span: Range, wide: readonly Patch[]): bigint[] {
  const ks = wide.flatMap(({ depth: { unit, from, to } }) => (unit === "k" ? [from - 1n, from, to, to + 1n] : []));
  const starts = [
    ...wide.flatMap(({ from, to }) => [from, to + 1n]),
    ...[...new Set([1n, ...ks])].flatMap((k) => (k > 0n ? [...levelChangesOf(k, span)] : [])),
    ...knownPrimesOf(form).flatMap((p) => [p, p + 1n]),
    ...TARGET_STEPS.map((step) => step + 1n),
  ];
  for (let p = span.from; p <= LAST_TINY_EXPONENT; p++) starts.push(p + 1n);
  return [...new Set(starts)].filter((p) => p > span.from && p <= span.to).sort(compare);
}

const depthsOf = (patches: readonly Patch[]): Depth[] => patches.map(({ depth }) => depth);

/** Gives the distinct briefs of a piece, and writes the place of each exponent's, counted from `firstPlace`. */
function placeByBrief(offsets: Uint32Array, places: Uint32Array, firstPlace: number): number[] {
  const distinct: number[] = [];
  for (let index = 0; index < offsets.length; index++) {
    const brief = briefs[offsets[index] as number] as number;
    if (placesOfBriefs[brief] === 0) placesOfBriefs[brief] = distinct.push(brief);
    places[index] = firstPlace + (placesOfBriefs[brief] as number) - 1;
  }
  for (const brief of distinct) placesOfBriefs[brief] = 0;
  return distinct;
}

/** `span` is at most `MAX_CLUSTER_WIDTH` wide. */
function readStretch(held: Holdings, span: Range, offsets: Uint32Array): Stretch {
  const { from } = span;
  const { wide, narrow, patchesOf } = held.coverage.readCleared(span);
  const reports = readBriefs(held, span);
  const standingAt = (p: bigint, depths: readonly Depth[], brief: number): Standing =>
    brief === IS_FACTORED ? FACTORED : standingOf(held.form, p, depths, reports[brief] ?? []);
  const places = new Uint32Array(offsets.length);
  const standings: Standing[] = [];
  const indexOf = (p: bigint): number => countBelow(offsets, Number(p - from));

  let index = 0;
  for (const end of [...pieceStartsOf(held.form, span, wide).map(indexOf), offsets.length]) {
    if (index === end) continue;
    const p = from + BigInt(offsets[index] as number);
    const depths = depthsOf(wide.filter((patch) => contains(patch, p)));
    const distinct = placeByBrief(offsets.subarray(index, end), places.subarray(index, end), standings.length);
    for (const brief of distinct) standings.push(standingAt(p, depths, brief));
    index = end;
  }
  for (const p of narrow.keys()) {
    const [own, offset] = [indexOf(p), Number(p - from)];
    if (offsets[own] === offset)
      places[own] = standings.push(standingAt(p, depthsOf(patchesOf(p)), briefs[offset] ?? 0)) - 1;
  }
  return { from, offsets, places, standings };
}

export function* exponentsIn({
  from,
  offsets,
  places,
  standings,
}: Stretch): Generator<{ p: bigint; standing: Standing }> {
  for (let index = 0; index < offsets.length; index++) {
    yield { p: from + BigInt(offsets[index] as number), standing: standings[places[index] as number] as Standing };
  }
}

/**
 * Every prime exponent of a range, a few milliseconds' worth at a time. A reader that does more for each exponent than
 * count it asks for narrower stretches.
 */
export async function* stretchesOf(held: Holdings, range: Range, width = MAX_CLUSTER_WIDTH): AsyncGenerator<Stretch> {
  const pace = pacer();
  for (let from = max(range.from, held.form.firstExponent); from <= range.to; await pace()) {
    const widest = min(range.to, from + min(width, stretchWidthAt(from)) - 1n);
    const to = held.coverage.reachOf({ from, to: widest }, PATCHES_PER_STRETCH);
    yield readStretch(held, { from, to }, primeOffsets(from, to));
    from = to + 1n;
  }
}

/** The standings of some prime exponents, which must be in order. */
export function standingsOf(held: Holdings, primes: readonly bigint[]): Standing[] {
  return clustersOf(primes).flatMap((cluster) => {
    const offsets = Uint32Array.from(cluster.primes, (p) => Number(p - cluster.from));
    const { places, standings } = readStretch(held, cluster, offsets);
    return Array.from(places, (place) => standings[place] as Standing);
  });
}
