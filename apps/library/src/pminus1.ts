/** What P-1 here and on a coordinator share. */
import { type Prepared, prepareOn } from "./search.ts";
import type { Pminus1Search } from "./types.ts";

export const PMINUS1_OPTIONS = ["exponents", "b1", "b2"];

export const preparePminus1 = ({ exponents, b1, b2 }: Pminus1Search): Prepared =>
  prepareOn(exponents, { kind: "pminus1", b1, b2 });
