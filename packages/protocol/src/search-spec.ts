import { z } from "zod";
import { DeepenSpec } from "./deepen-spec.ts";
import { FactorSpec } from "./factor-spec.ts";
import { FeedSpec } from "./feeds.ts";
import { CyclesSpec, DivisorsSpec } from "./number-specs.ts";
import { Pminus1Spec } from "./pminus1-spec.ts";
import { PerfectSpec, PrpSpec, VerifySpec } from "./prp-specs.ts";

/** A search of any kind. Decode with `parseInput(SearchSpec, json)` and encode with `SearchSpec.encode(spec)`. */
export const SearchSpec = z.discriminatedUnion("kind", [
  FactorSpec,
  DeepenSpec,
  DivisorsSpec,
  CyclesSpec,
  PerfectSpec,
  Pminus1Spec,
  PrpSpec,
  VerifySpec,
  FeedSpec,
]);
export type SearchSpec = z.output<typeof SearchSpec>;
