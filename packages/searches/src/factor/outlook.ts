/** What a search still wants of some exponents, given what the ledger knows of them. */
import type { Range } from "@mfleet/math";
import type { FactorSpec } from "@mfleet/protocol";
import type { Findings, Row } from "../findings.ts";
import type { History } from "../kind.ts";
import { contains, mergeRanges, subtractRanges } from "../ranges.ts";
import { type DeepRegion, kRangeOf, lowerStops } from "./depth.ts";

export interface Outlook {
  readonly findings: Findings;
  /** The k of p still to search, in order. */
  wanted(p: bigint): Range[];
  hasStop(p: bigint): boolean;
  /** Whether the search may skip some of them for another reason than a stop. */
  readonly overlaps: boolean;
}

export type OutlookOf = (region: DeepRegion) => Outlook;

export function factorOutlook(spec: FactorSpec, region: DeepRegion, history: History): Outlook {
  const stops = history.stops(region);
  const skipped = spec.skipKnown ? history.factorsAtSubmission(region).map(([p]): Row => [p, 0n]) : [];
  for (const [p, stop] of skipped) stops.set(p, stop);

  // A factor in a range that is not searched again still belongs to this search's results.
  const searched = spec.skipSearched || spec.carryOver ? history.searched(region) : undefined;
  const rows = (searched ? history.factors(region) : []).filter(([p, q]) => {
    const k = q / (2n * p);
    return contains(kRangeOf(region.depth, p), k) && searched?.(p).some((range) => contains(range, k));
  });
  return {
    findings: { rows, factors: [], stops: [...skipped, ...lowerStops(stops, rows, spec.stopAfter)] },
    wanted: (p) => subtractRanges(kRangeOf(region.depth, p, stops.get(p)), searched?.(p) ?? []),
    hasStop: (p) => stops.has(p),
    overlaps: searched !== undefined,
  };
}

/**
 * Only open exponents, less all that is searched or reported. A factor from elsewhere stops its exponent where this
 * region begins, so that what the search did below stays on record. One of its own has set a stop at its level's end.
 */
export function deepeningOutlook(region: DeepRegion, history: History): Outlook {
  const { depth } = region;
  const stops = history.stops(region);
  const added: Row[] = [];
  for (const [p] of history.factors(region)) {
    if (stops.has(p)) continue;
    const stop = depth.unit === "bits" ? (1n << depth.from) - 1n : 2n * p * depth.from;
    stops.set(p, stop);
    added.push([p, stop]);
  }
  const searched = history.searched(region);
  const reports = history.reported(region);
  return {
    findings: { rows: [], factors: [], stops: added },
    wanted(p) {
      const asked = kRangeOf(depth, p, stops.get(p));
      const { searched: reported = [], isTested = false } = reports.get(p) ?? {};
      if (isTested || asked.from > asked.to) return [];
      return subtractRanges(asked, mergeRanges([...reported, ...(searched?.(p) ?? [])]));
    },
    hasStop: (p) => stops.has(p),
    overlaps: searched !== undefined || reports.size > 0,
  };
}
