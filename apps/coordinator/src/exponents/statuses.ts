/**
 * The one answer for many exponents at once, at some tens of nanoseconds each.
 *
 * A stretch of exponents is cut into pieces within which the answer depends only on an exponent's statements, and is
 * worked out once for each different pattern of them. Only an exponent with coverage of its own is worked out alone.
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
import { bitLevels, contains, type Depth, kRangeOf, mergeRanges, pacer, subtractRanges } from "@mfleet/searches";
import type { Statements } from "../ledger/statements.ts";
import { clustersOf, MAX_CLUSTER_WIDTH } from "../ledger/stores/clusters.ts";
import type { Patch } from "../ledger/stores/coverage-store.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { HERE } from "../ledger/stores/source-store.ts";
import { LAST_TINY_EXPONENT, reachOf, settlementOf } from "./depth.ts";
import { IS_FACTORED, patternIds, readPatterns } from "./statement-patterns.ts";

/** All but `state` and `sources` is for an open exponent only. */
export interface ExponentStatus {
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

/** Prime exponents, as distances from `from`. Each has the status at its place in `statuses`, which many share. */
export interface Stretch {
  readonly from: bigint;
  readonly offsets: Uint32Array;
  readonly places: Uint32Array;
  readonly statuses: readonly ExponentStatus[];
}

const FACTORED: ExponentStatus = {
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

/** For each pattern, its place among the statuses of the piece at hand, plus one. A table is quicker than a branch. */
const placesOfPatterns = new Uint32Array(patternIds.length + 2);

function statusOf(form: Form, p: bigint, depths: readonly Depth[], statements: Statements): ExponentStatus {
  const searched = mergeRanges(depths.map((depth) => kRangeOf(depth, p)));
  const verdict = settlementOf(form, p, depths, searched, statements);
  if (verdict) return { ...FACTORED, state: verdict.outcome, sources: verdict.source === HERE ? [] : [verdict.source] };
  const { known, bits, ownBits, sources } = reachOf(p, depths, searched, statements);
  const target = targetBits(p);
  const left = subtractRanges(kRangeOf(bitLevels(0, target), p), known);
  const ghzDays = left.reduce((sum, { from, to }) => sum + ghzDaysOfSlice({ p, firstK: from, lastK: to }), 0);
  const pminus1Sources = statements.filter(({ type }) => type === "pminus1").map(({ source }) => source);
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

/** Gives the distinct patterns of a piece, and writes the place of each exponent's, counted from `firstPlace`. */
function placeByPattern(offsets: Uint32Array, places: Uint32Array, firstPlace: number): number[] {
  const distinct: number[] = [];
  for (let index = 0; index < offsets.length; index++) {
    const id = patternIds[offsets[index] as number] as number;
    if (placesOfPatterns[id] === 0) placesOfPatterns[id] = distinct.push(id);
    places[index] = firstPlace + (placesOfPatterns[id] as number) - 1;
  }
  for (const id of distinct) placesOfPatterns[id] = 0;
  return distinct;
}

/** `span` is at most `MAX_CLUSTER_WIDTH` wide. */
function readStretch(stores: FormStores, span: Range, offsets: Uint32Array): Stretch {
  const { from } = span;
  const { wide, narrow, patchesOf } = stores.coverage.readCleared(span);
  const patterns = readPatterns(stores, span);
  const statusAt = (p: bigint, depths: readonly Depth[], id: number): ExponentStatus =>
    id === IS_FACTORED ? FACTORED : statusOf(stores.form, p, depths, patterns[id] ?? []);
  const places = new Uint32Array(offsets.length);
  const statuses: ExponentStatus[] = [];
  const indexOf = (p: bigint): number => countBelow(offsets, Number(p - from));

  let index = 0;
  for (const end of [...pieceStartsOf(stores.form, span, wide).map(indexOf), offsets.length]) {
    if (index === end) continue;
    const p = from + BigInt(offsets[index] as number);
    const depths = depthsOf(wide.filter((patch) => contains(patch, p)));
    const distinct = placeByPattern(offsets.subarray(index, end), places.subarray(index, end), statuses.length);
    for (const id of distinct) statuses.push(statusAt(p, depths, id));
    index = end;
  }
  for (const p of narrow.keys()) {
    const [own, offset] = [indexOf(p), Number(p - from)];
    if (offsets[own] === offset)
      places[own] = statuses.push(statusAt(p, depthsOf(patchesOf(p)), patternIds[offset] ?? 0)) - 1;
  }
  return { from, offsets, places, statuses };
}

export function* exponentsIn({
  from,
  offsets,
  places,
  statuses,
}: Stretch): Generator<{ p: bigint; status: ExponentStatus }> {
  for (let index = 0; index < offsets.length; index++) {
    yield { p: from + BigInt(offsets[index] as number), status: statuses[places[index] as number] as ExponentStatus };
  }
}

/**
 * Every prime exponent of a range, a few milliseconds' worth at a time. A reader that does more for each exponent than
 * count it asks for narrower stretches.
 */
export async function* stretchesOf(
  stores: FormStores,
  range: Range,
  width = MAX_CLUSTER_WIDTH,
): AsyncGenerator<Stretch> {
  const pace = pacer();
  for (let from = max(range.from, stores.form.firstExponent); from <= range.to; await pace()) {
    const widest = min(range.to, from + min(width, stretchWidthAt(from)) - 1n);
    const to = stores.coverage.reachOf({ from, to: widest }, PATCHES_PER_STRETCH);
    yield readStretch(stores, { from, to }, primeOffsets(from, to));
    from = to + 1n;
  }
}

/** The statuses of some prime exponents, which must be in order. */
export function statusesOf(stores: FormStores, primes: readonly bigint[]): ExponentStatus[] {
  return clustersOf(primes).flatMap((cluster) => {
    const offsets = Uint32Array.from(cluster.primes, (p) => Number(p - cluster.from));
    const { places, statuses } = readStretch(stores, cluster, offsets);
    return Array.from(places, (place) => statuses[place] as ExponentStatus);
  });
}
