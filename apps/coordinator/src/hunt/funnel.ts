import type { Range } from "@mfleet/math";
import type { Funnel, HuntStage, RangeView } from "@mfleet/protocol";
import type { Speeds } from "@mfleet/searches";
import { statusesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { HuntTally } from "./outlook.ts";

/** `tally` has every open exponent of the range. */
export async function funnelOf(
  ledger: Ledger,
  range: Range,
  counts: RangeView["counts"],
  tally: HuntTally,
  speeds: Speeds | undefined,
): Promise<Funnel> {
  const chains = [...new Map(ledger.chainStore.within(range).map((chain) => [chain.p, chain])).values()];
  const statuses = statusesOf(
    ledger.mersenne,
    chains.map(({ p }) => BigInt(p)),
  );
  for (const [place, { search, p, state }] of chains.entries()) {
    const status = statuses[place];
    if (status?.state === "open") tally.begin(p, status, ledger.chains.procedureOf(search).stageOf(state));
  }
  const byPminus1 = Math.min(counts.factored, ledger.conclusions.factoredWithin(range));
  const removed: Record<HuntStage, number> = {
    "trial factoring": counts.factored - byPminus1,
    "P-1": byPminus1,
    "PRP test": counts.composite,
    "Lucas-Lehmer": counts.prime,
  };
  const { stages, expectedFactors: _, ...totals } = await tally.outlook(speeds);
  return { ...totals, stages: stages.map((each) => ({ ...each, removed: removed[each.stage] })) };
}
