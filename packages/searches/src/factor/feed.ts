/** Trial factoring with no end. It has no regions of its own: each assignment adds one as it arrives. */

import { FactorSpec, type FeedSpec } from "@mfleet/protocol";
import { plainCells } from "../findings.ts";
import type { Kind } from "../kind.ts";
import { describe, factor } from "./factor.ts";
import type { FactorResult, FactorUnit } from "./unit.ts";

/** Every assignment is cut and computed as a line of this search would be. */
const AS_WORK_FILE = FactorSpec.parse({
  kind: "factor",
  assignments: [{ exponent: "11", bits: { from: 1, to: 2 } }],
  stopAfter: "level",
});

export const feed: Kind<FeedSpec, FactorUnit, FactorResult> = {
  ...factor,
  chaining: undefined,
  labels: {
    ...factor.labels,
    cellsOf: plainCells,
    summarize: () => "a feed of assignments",
    describe: (_spec, regions) => describe({}, regions),
    depthsAsked: () => undefined,
  },
  cutter: {
    ...factor.cutter,
    regions: () => [],
    listOf: () => undefined,
    selectionOf: () => undefined,
    size: (_spec, region) => factor.cutter.size(AS_WORK_FILE, region, undefined),
    sample: () => undefined,
    cut: (_spec, ...rest) => factor.cutter.cut(AS_WORK_FILE, ...rest),
    stopsOf: (_spec, factors) => factor.cutter.stopsOf(AS_WORK_FILE, factors),
  },
  job: { ...factor.job, unit: (_spec, ...rest) => factor.job.unit(AS_WORK_FILE, ...rest) },
};
