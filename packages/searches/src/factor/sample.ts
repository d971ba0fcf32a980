/** How much of a region a search will really do, from its first few exponents. */
import { lastKBelow, min, type Range } from "@mfleet/math";
import type { History, Sample, Size } from "../kind.ts";
import { fromFirstExponent, frontOf, withinReach } from "./cut.ts";
import { type DeepRegion, exponentsOf, kRangeOf, levelOf } from "./depth.ts";
import type { OutlookOf } from "./outlook.ts";
import { addSize, NO_SIZE, SETUP_SIZE, sizeOfK } from "./size.ts";

export const SAMPLED_EXPONENTS = 32;

/** Each level counts by the chance that none before it gives a factor. */
function sizeUntilFactor(p: bigint, wanted: readonly Range[]): Required<Size> {
  let [size, chance] = [NO_SIZE, 1];
  for (const range of wanted) {
    for (let from = range.from; from <= range.to; ) {
      const to = min(range.to, lastKBelow(p, levelOf(p, from)));
      const level = sizeOfK(p, { from, to });
      size = addSize(size, level, chance);
      chance *= Math.exp(-level.expectedFactors);
      from = to + 1n;
    }
  }
  return size;
}

export function sampleOf(
  regions: readonly DeepRegion[],
  history: History,
  outlookOf: OutlookOf,
  stopsEarly: boolean,
): Sample {
  const { selection } = history;
  let [whole, wanted, isExact] = [NO_SIZE, NO_SIZE, true];
  for (const region of regions.flatMap((each) => fromFirstExponent(each, selection) ?? [])) {
    const front = frontOf(selection ? withinReach(region, history) : region, SAMPLED_EXPONENTS, selection);
    isExact &&= front.to === region.to;
    const outlook = outlookOf(front);
    for (const p of exponentsOf(front, selection)) {
      whole = addSize(addSize(whole, SETUP_SIZE), sizeOfK(p, kRangeOf(region.depth, p)));
      const ranges = outlook.wanted(p);
      if (ranges.length === 0) continue;
      const sizes = stopsEarly ? [sizeUntilFactor(p, ranges)] : ranges.map((k) => sizeOfK(p, k));
      for (const size of [SETUP_SIZE, ...sizes]) wanted = addSize(wanted, size);
    }
  }
  return { whole, wanted, isExact };
}
