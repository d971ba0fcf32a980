/** What a search would do if it were submitted now. What it would skip is judged from samples of the ledger. */

import { formOf, min } from "@mfleet/math";
import { type Estimate, noticesOf, noticesOfWord, type SearchSpec } from "@mfleet/protocol";
import { addSize, kindOf, lengthOf, NO_SIZE, pacer, type Region, type Size } from "@mfleet/searches";
import { fleetRateOf, type Member, takersOf } from "../dispatch/member.ts";
import { bestChainRateOf } from "../dispatch/step-shape.ts";
import { wordTakenBy } from "../exponents/sources/word-taken.ts";
import type { Ledger } from "../ledger/ledger.ts";

/** A range is sampled at the front of this many parts, at some dozens of exponents each. */
const MAX_PARTS = 128;
/** See `Size.cost`. */
export const THREAD_SECONDS_PER_COST = 1e-9;

/** Equal in the logarithm, as the work of an exponent goes by its size. */
function partsOf(region: Region, count: number): Region[] {
  const growth = Math.log1p(Number(lengthOf(region)) / Number(region.from)) / count;
  const edges = Array.from({ length: count }, (_, index) =>
    min(region.to, region.from + BigInt(Math.floor(Number(region.from) * Math.expm1(growth * index)))),
  );
  return [...new Set(edges)].map((from, index, starts) => ({
    ...region,
    from,
    to: (starts[index + 1] ?? region.to + 1n) - 1n,
  }));
}

/** `size`, with each of its amounts cut in the proportion of `part` to `whole`. */
function scaled(size: Size, part: Required<Size>, whole: Required<Size>): Required<Size> {
  const share = (amount: keyof Size): number => ((size[amount] ?? 0) * part[amount]) / whole[amount] || 0;
  return {
    cost: share("cost"),
    work: share("work"),
    ghzDays: share("ghzDays"),
    expectedFactors: share("expectedFactors"),
  };
}

export async function likelySizeOf(
  ledger: Ledger,
  spec: SearchSpec,
  regions: readonly Region[],
  maxParts = MAX_PARTS,
): Promise<Required<Size>> {
  const kind = kindOf(spec.kind);
  const history = ledger.historyOf(spec);
  const pace = pacer();
  let [total, sampled, wanted] = [NO_SIZE, NO_SIZE, NO_SIZE];
  for (const region of regions) {
    total = addSize(total, kind.cutter.size(spec, region, history.selection));
    const parts = region.from === region.to ? [region] : partsOf(region, Math.ceil(maxParts / regions.length));
    for (const part of parts) {
      await pace();
      const sample = kind.cutter.sample(spec, part, history);
      if (!sample) break;
      const size = sample.isExact ? sample.whole : kind.cutter.size(spec, part, history.selection);
      if (sample.whole.cost === 0) continue;
      sampled = addSize(sampled, size);
      wanted = addSize(wanted, scaled(size, sample.wanted, sample.whole));
    }
    await pace();
  }
  return sampled.cost > 0 ? scaled(total, wanted, sampled) : total;
}

export async function estimateOf(ledger: Ledger, spec: SearchSpec, workers: readonly Member[]): Promise<Estimate> {
  const kind = kindOf(spec.kind);
  const regions = kind.cutter.regions(spec, ledger.selectionOf(spec));
  const { cost, ...amounts } = await likelySizeOf(ledger, spec, regions);
  const rate = fleetRateOf(kind, workers);
  const p = regions.at(-1)?.to ?? 0n;
  const longestCost =
    kind.chaining && p > 0n ? Math.min(cost, kind.cutter.size(spec, { from: p, to: p }, undefined).cost) : 0;
  const leastSeconds = longestCost && longestCost / bestChainRateOf(kind, takersOf(kind, workers), p);
  const asked = kind.labels.depthsAsked(spec);
  const onWord = asked?.takesWord
    ? await wordTakenBy(ledger.ofForm(formOf(spec)), asked, ledger.selectionOf(spec))
    : [];
  return {
    summary: kind.labels.summarize(spec),
    ...amounts,
    workUnit: kind.labels.workUnit,
    threadSeconds: cost * THREAD_SECONDS_PER_COST,
    seconds: rate > 0 ? Math.max(cost / rate, leastSeconds) : null,
    diskBytes: kind.chaining?.diskOf(spec).usualBytes ?? 0,
    onWord,
    notices: [...noticesOf({ notices: undefined, ...spec }), ...noticesOfWord(onWord)],
  };
}
