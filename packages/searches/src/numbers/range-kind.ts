/** The kinds whose search is one range of numbers, cut from the front with no regard to the ledger, and verified unit by unit. */

import type { Range } from "@mfleet/math";
import { plainCells } from "../findings.ts";
import type { Checker, Cutter, Job, Kind, Labels, Validator } from "../kind.ts";
import { unchecked } from "../unchecked.ts";

type RangeKind<Spec, Unit, Result> = Pick<Labels<Spec>, "columns" | "workUnit"> &
  Pick<Cutter<Spec>, "size" | "cut"> &
  Pick<Job<Spec, Unit, Result>, "name" | "unitSchema" | "resultSchema" | "unit"> &
  Pick<Validator<Unit, Result>, "verify" | "claims" | "isTrue"> &
  Pick<Checker<Unit>, "unproven"> &
  Partial<Pick<Labels<Spec>, "summarize">> & {
    rangeOf(spec: Spec): Range;
  };

export function rangeKind<Spec, Unit, Result>(parts: RangeKind<Spec, Unit, Result>): Kind<Spec, Unit, Result> {
  const { columns, workUnit, rangeOf, size, cut, name, unitSchema, resultSchema, unit, verify, claims, isTrue } = parts;
  const describe = (_spec: Spec, ranges: readonly Range[]): string =>
    `${workUnit} ${ranges[0]?.from}..${ranges.at(-1)?.to}`;
  const { summarize = (spec) => describe(spec, [rangeOf(spec)]) } = parts;
  const none = (): undefined => undefined;
  return {
    labels: { columns, cellsOf: plainCells, workUnit, summarize, describe, depthsAsked: none },
    cutter: {
      regions: (spec) => [rangeOf(spec)],
      listOf: none,
      selectionOf: none,
      size,
      sample: none,
      rank: none,
      cut,
      stopsOf: () => [],
    },
    job: { name, unitSchema, resultSchema, regionsPerUnit: 1, unit },
    validator: { needsOf: () => ({ exponents: [], isHeavy: false }), verify, factorsDue: () => [], claims, isTrue },
    checker: unchecked(parts.unproven),
  };
}
