/** What P-1 here and on a coordinator share. */
import { parseInput, SearchSpec } from "@mfleet/protocol";
import { jsonOf } from "./input.ts";
import type { Pminus1Search } from "./types.ts";

export const PMINUS1_OPTIONS = ["exponents", "b1", "b2"];

export function pminus1SpecOf({ exponents, b1, b2 }: Pminus1Search): SearchSpec {
  return parseInput(SearchSpec, jsonOf({ kind: "pminus1", exponents, b1, b2 }));
}
