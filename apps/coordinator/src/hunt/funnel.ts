import type { Range } from "@mfleet/math";
import type { Funnel, HuntStage, RangeView } from "@mfleet/protocol";
import { pacer } from "@mfleet/searches";
import { statusesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { HuntTally } from "./outlook.ts";
import type { FleetSpeeds } from "./speeds.ts";

/** `tally` has every open exponent of the range. */
export async function funnelOf(
  ledger: Ledger,
  range: Range,
  counts: RangeView["counts"],
  tally: HuntTally,
  speeds: FleetSpeeds | undefined,
): Promise<Funnel> {
  const pace = pacer();
  for (const p of ledger.chainStore.exponentsWithin(range)) {
    const [[chain], [status]] = [ledger.chainStore.ofExponent(p), statusesOf(ledger.mersenne, [BigInt(p)])];
    if (chain && status?.state === "open")
      tally.begin(p, status, ledger.chains.procedureOf(chain.search).stageOf(chain.state));
    await pace();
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
