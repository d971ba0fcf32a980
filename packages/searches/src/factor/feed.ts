/** Trial factoring with no end. It has no regions of its own: each assignment adds one as it arrives. */
import { FactorSpec, type FeedSpec } from "@mfleet/protocol";
import type { Kind } from "../kind.ts";
import { factor } from "./factor.ts";
import type { FactorResult, FactorUnit } from "./unit.ts";

/** Every assignment is cut and computed as a line of this search would be. */
const AS_WORK_FILE = FactorSpec.parse({
  kind: "factor",
  assignments: [{ exponent: "11", bits: { from: 1, to: 2 } }],
  stopAfter: "level",
});

export const feed: Kind<FeedSpec, FactorUnit, FactorResult> = {
  ...factor,
  computedAs: "factor",
  regions: () => [],
  size: (_spec, region) => factor.size(AS_WORK_FILE, region),
  sample: undefined,
  summarize: () => "a feed of assignments",
  cut: (_spec, ...rest) => factor.cut(AS_WORK_FILE, ...rest),
  unit: (_spec, ...rest) => factor.unit(AS_WORK_FILE, ...rest),
};
