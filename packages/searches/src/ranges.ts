/** Sets of whole numbers, as lists of ranges. */
import { compare, max, min, type Range } from "@mfleet/math";

export const only = (n: bigint): Range => ({ from: n, to: n });
export const contains = ({ from, to }: Range, n: bigint): boolean => from <= n && n <= to;
export const lengthOf = ({ from, to }: Range): bigint => max(0n, to - from + 1n);
export const overlapOf = (a: Range, b: Range): Range => ({ from: max(a.from, b.from), to: min(a.to, b.to) });

/** In order, without empty ranges, and with those that touch joined. */
export function mergeRanges(ranges: readonly Range[]): Range[] {
  const merged: { from: bigint; to: bigint }[] = [];
  for (const { from, to } of ranges.toSorted((a, b) => compare(a.from, b.from))) {
    if (from > to) continue;
    const last = merged.at(-1);
    if (last && from <= last.to + 1n) last.to = max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

/** What is left of `range` without `holes`, which must be merged. */
export function subtractRanges(range: Range, holes: readonly Range[]): Range[] {
  const left: Range[] = [];
  let from = range.from;
  for (const hole of holes) {
    if (hole.from > range.to) break;
    if (hole.from > from) left.push({ from, to: hole.from - 1n });
    from = max(from, hole.to + 1n);
  }
  return from <= range.to ? [...left, { from, to: range.to }] : left;
}
