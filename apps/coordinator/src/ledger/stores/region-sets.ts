/** Regions as sets: of keys or, where they have a depth, of the k of each prime exponent. */
import { bitLength, compare, type Range } from "@mfleet/math";
import {
  type Depth,
  exponentsOf,
  kRangeOf,
  lengthOf,
  mergeRanges,
  overlapOf,
  type Region,
  subtractRanges,
} from "@mfleet/searches";

const byFirstKey = (a: Range, b: Range): number => compare(a.from, b.from);

/** Bit levels lo..hi begin after lo. Shifting by this makes every depth a range with both ends included. */
export const shiftOf = ({ unit }: Depth): bigint => (unit === "bits" ? 1n : 0n);
export const stepsOf = (depth: Depth): Range => ({ from: depth.from + shiftOf(depth), to: depth.to });

/** What a hole leaves of a region whose exponents it spans, or `undefined` if it takes nothing. */
function besideDepth(region: Region, depth: Depth, hole: Depth): Region[] | undefined {
  if (depth.unit === hole.unit) {
    if (lengthOf(overlapOf(stepsOf(depth), stepsOf(hole))) === 0n) return undefined;
    const left = subtractRanges(stepsOf(depth), [stepsOf(hole)]);
    return left.map(({ from, to }) => ({ ...region, depth: { unit: depth.unit, from: from - shiftOf(depth), to } }));
  }
  // Levels and k line up differently for each exponent.
  const each = Array.from(exponentsOf(region), (p) => ({ p, own: kRangeOf(depth, p), taken: kRangeOf(hole, p) }));
  if (each.every(({ own, taken }) => lengthOf(overlapOf(own, taken)) === 0n)) return undefined;
  return each.flatMap(({ p, own, taken }) =>
    subtractRanges(own, mergeRanges([taken])).map(
      (k): Region => ({ ...region, from: p, to: p, depth: { unit: "k", ...k } }),
    ),
  );
}

/** What a hole leaves of a region. If it takes nothing, that is the region itself. */
export function without(region: Region, hole: Region): Region[] {
  const shared = { ...region, ...overlapOf(region, hole) };
  if (lengthOf(shared) === 0n) return [region];
  // A part of a work list has no depth yet, and stands for all that is asked of its exponents.
  if (!region.depth && hole.depth) return [region];
  const left = region.depth && hole.depth ? besideDepth(shared, region.depth, hole.depth) : [];
  return left ? [...subtractRanges(region, [hole]).map((keys) => ({ ...region, ...keys })), ...left] : [region];
}

const isSlice = ({ from, to, depth }: Region): boolean => from === to && depth?.unit === "k";

/** By exponent: its first slice, and the merged k of them all. */
function slicesIn(regions: readonly Region[]): Map<bigint, { first: Region; k: Range[] }> {
  const slices = new Map<bigint, { first: Region; k: Range[] }>();
  for (const region of regions) {
    const { from, depth } = region;
    if (depth && isSlice(region) && !slices.get(from)?.k.push(depth)) slices.set(from, { first: region, k: [depth] });
  }
  for (const entry of slices.values()) entry.k = mergeRanges(entry.k);
  return slices;
}

/** Only the slices of both. One exponent may have thousands, too many to compare each with every other as regions. */
function subtractSlices(regions: readonly Region[], holes: readonly Region[]): Region[] {
  const taken = slicesIn(holes);
  return [...slicesIn(regions)].flatMap(([p, { first, k }]) => {
    // With the gaps between the slices as holes too, one pass over their span does it.
    const span = { from: k[0]?.from ?? 1n, to: k.at(-1)?.to ?? 0n };
    const unwanted = mergeRanges([...subtractRanges(span, k), ...(taken.get(p)?.k ?? [])]);
    return subtractRanges(span, unwanted).map((range): Region => ({ ...first, depth: { unit: "k", ...range } }));
  });
}

/** All that lies in `regions` and in no hole, with nothing in it twice. */
export function subtractRegions(regions: readonly Region[], holes: readonly Region[]): Region[] {
  const ahead = holes.toSorted(byFirstKey).reverse();
  const left: Region[] = [];
  const near = { slices: [] as Region[], others: [] as Region[] };
  const meet = (hole: Region): number => near[isSlice(hole) ? "slices" : "others"].push(hole);
  const wanted = [...regions.filter((region) => !isSlice(region)), ...subtractSlices(regions, holes)];
  for (const region of wanted.sort(byFirstKey)) {
    while ((ahead.at(-1)?.from ?? region.to + 1n) <= region.to) meet(ahead.pop() as Region);
    const shapes = isSlice(region) ? (["others"] as const) : (["others", "slices"] as const);
    for (const shape of shapes) near[shape] = near[shape].filter(({ to }) => to >= region.from);
    const meeting = shapes.flatMap((shape) => near[shape]).filter(({ from }) => from <= region.to);
    let parts = [region];
    for (const hole of meeting.sort(byFirstKey)) {
      // No later hole reaches these.
      for (const part of parts) if (part.to < hole.from) left.push(part);
      parts = parts.flatMap((part) => (part.to < hole.from ? [] : without(part, hole)));
    }
    for (const part of parts) left.push(part);
    meet(region);
  }
  return left;
}

/** Regions of one exponent each, without what lies past their stops. Every stop must be the end of a bit level. */
export function endedAtStops(regions: readonly Region[], stops: ReadonlyMap<bigint, bigint>): Region[] {
  return regions.flatMap((region) => {
    const { from: p, depth } = region;
    const stop = stops.get(p);
    if (!depth || stop === undefined) return region;
    const k = kRangeOf(depth, p, stop);
    if (lengthOf(k) === lengthOf(kRangeOf(depth, p))) return region;
    if (lengthOf(k) === 0n) return [];
    return { ...region, depth: { ...depth, to: depth.unit === "k" ? k.to : BigInt(bitLength(stop)) } };
  });
}
