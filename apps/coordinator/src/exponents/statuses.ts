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

/** What a status is worked out from. `p` stands for its piece. */
interface Case {
  readonly p: bigint;
  readonly patches: readonly Patch[];
  readonly pattern: number;
}

/** Moves the exponents that a search selects to cases of their own, which have its patches too. */
function placeSelected(indexes: Iterable<number>, patches: readonly Patch[], places: Uint32Array, cases: Case[]): void {
  const moved = new Map<number, number>();
  for (const index of indexes) {
    const place = places[index] as number;
    if (!moved.has(place)) {
      const before = cases[place] as Case;
      const added = patches.filter((patch) => contains(patch, before.p));
      moved.set(
        place,
        added.length > 0 ? cases.push({ ...before, patches: [...before.patches, ...added] }) - 1 : place,
      );
    }
    places[index] = moved.get(place) as number;
  }
}

/** `span` is at most `MAX_CLUSTER_WIDTH` wide. */
function readStretch(stores: FormStores, span: Range, offsets: Uint32Array): Stretch {
  const { from } = span;
  const { wide, narrow, patchesOf, selectionOf } = stores.coverage.readCleared(span);
  const patterns = readPatterns(stores, span);
  const places = new Uint32Array(offsets.length);
  const cases: Case[] = [];
  const indexOf = (p: bigint): number => countBelow(offsets, Number(p - from));
  function* indexesOf(exponents: Iterable<bigint>): Generator<number> {
    for (const p of exponents) {
      const index = indexOf(p);
      if (offsets[index] === Number(p - from)) yield index;
    }
  }

  let index = 0;
  for (const end of [...pieceStartsOf(stores.form, span, wide).map(indexOf), offsets.length]) {
    if (index === end) continue;
    const p = from + BigInt(offsets[index] as number);
    const patches = wide.filter((patch) => contains(patch, p) && !selectionOf(patch));
    const distinct = placeByPattern(offsets.subarray(index, end), places.subarray(index, end), cases.length);
    for (const pattern of distinct) cases.push({ p, patches, pattern });
    index = end;
  }
  for (const selection of new Set(wide.flatMap((patch) => selectionOf(patch) ?? []))) {
    const patches = wide.filter((patch) => selectionOf(patch) === selection);
    placeSelected(indexesOf(selection.within(span)), patches, places, cases);
  }
  for (const own of indexesOf(narrow.keys())) {
    const offset = offsets[own] as number;
    const p = from + BigInt(offset);
    places[own] = cases.push({ p, patches: patchesOf(p), pattern: patternIds[offset] ?? 0 }) - 1;
  }
  const statuses = cases.map(({ p, patches, pattern }) =>
    pattern === IS_FACTORED ? FACTORED : statusOf(stores.form, p, depthsOf(patches), patterns[pattern] ?? []),
  );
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
