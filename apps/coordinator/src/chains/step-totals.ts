import { squaringsIn } from "@mfleet/searches";
import type { Totals } from "../ledger/stores/search-store.ts";

/** What finished steps add to their search. GHz-days count only trial factoring. */
export const totalsOfSteps = (steps: readonly { p: number; cost: number }[]): Totals => ({
  cost: steps.reduce((sum, { cost }) => sum + cost, 0),
  work: BigInt(Math.round(steps.reduce((sum, { p, cost }) => sum + squaringsIn(cost, p), 0))),
  credit: 0n,
  expectedFactors: 0,
});
