/** Enters a unit of steps in the ledger. It leaves no receipt: its chains know what rests on which worker. */
import { type Answered, faultsOf } from "@mfleet/searches";
import { totalsOfSteps } from "../chains/step-totals.ts";
import type { BatchTotals } from "../ledger/batch-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Quarantine } from "../ledger/stores/worker-store.ts";
import { accuse, countFaults, layBlames } from "./faults.ts";

/** For a unit that the caller has just closed. */
export function settleSteps(
  ledger: Ledger,
  { search }: OpenUnit,
  worker: number,
  steps: readonly Answered[],
  sums: BatchTotals,
): Quarantine[] {
  const accepted = steps.map((each) => ({ p: each.step.p, ...ledger.chains.accept(search, each, worker) }));
  sums.add(search, totalsOfSteps(accepted));
  ledger.receipts.countContribution(search, worker);
  ledger.workers.countUnit(worker, 0n, { found: 0, expected: 0 });

  const faults = steps.reduce((sum, each) => sum + faultsOf(each), 0);
  const repeated = countFaults(ledger, worker, faults, `failed the check of M${steps.findLast(faultsOf)?.step.p}`);
  const blames = accepted.flatMap((each) => each.blames);
  if (repeated === undefined && blames.length === 0) return [];
  sums.flush();
  return [...(repeated === undefined ? [] : [accuse(ledger, worker, repeated)]), ...layBlames(ledger, blames)];
}
