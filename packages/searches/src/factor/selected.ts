/**
 * How a unit of a selection names its exponents: one string of the gaps between them, from 0, each followed by a space.
 * That takes three bytes an exponent, and only the threads that compute and verify take it apart.
 */
import { countBelow, type Range } from "@mfleet/math";
import type { Selection } from "../kind.ts";
import { mergeRanges } from "../ranges.ts";
import { exponentsOf } from "./depth.ts";

export function selectedIn(regions: readonly Range[], selection: Selection | undefined): string | undefined {
  if (!selection) return undefined;
  const gaps: bigint[] = [];
  let previous = 0n;
  for (const range of mergeRanges(regions)) {
    for (const p of selection.within(range)) {
      gaps.push(p - previous);
      previous = p;
    }
  }
  return gaps.length > 0 ? `${gaps.join(" ")} ` : "";
}

/** Gives the exponents that a unit has in any range. */
export function exponentsOfUnit({ selected }: { readonly selected?: string }): (range: Range) => Iterable<bigint> {
  if (selected === undefined) return (range) => exponentsOf(range);
  let p = 0n;
  const all = (selected.match(/\d+/g) ?? []).map((gap) => (p += BigInt(gap)));
  return ({ from, to }) => all.slice(countBelow(all, from), countBelow(all, to + 1n));
}
