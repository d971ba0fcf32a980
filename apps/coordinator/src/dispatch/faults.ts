/** A fault is a check that failed on a worker's device, or a result that turned out wrong. Repeated faults are a quarantine. */
import type { Blame } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import type { Quarantine } from "../ledger/stores/worker-store.ts";

/** Recent faults that quarantine a worker. */
const MOST_FAULTS = 5;
/** A sound card has a fault now and then. So many units without one make up for it: a day's, if the tests are long. */
const UNITS_A_FAULT = 500;

export function accuse(ledger: Ledger, worker: number, reason: string): Quarantine {
  const account = ledger.workers.get(worker);
  return { worker: account.name, reason, unitsReopened: ledger.reopener.quarantine(account, reason) };
}

/** For one unit of steps, or one blame. Gives the reason to quarantine the worker, if there is one. */
export function countFaults(ledger: Ledger, worker: number, faults: number, last: string): string | undefined {
  const recent = ledger.workers.addFaults(worker, faults, faults > 0 ? faults : -1 / UNITS_A_FAULT);
  return faults > 0 && recent > MOST_FAULTS - 1 ? `had ${Math.ceil(recent)} faults of late: it ${last}` : undefined;
}

export function layBlames(ledger: Ledger, blames: readonly Blame[]): Quarantine[] {
  return blames.flatMap(({ worker, reason, isCertain }) => {
    const repeated = countFaults(ledger, worker, 1, reason);
    const cause = isCertain ? reason : repeated;
    return cause === undefined ? [] : [accuse(ledger, worker, cause)];
  });
}
