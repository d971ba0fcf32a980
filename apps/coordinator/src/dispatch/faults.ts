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

/**
 * Only where the work has one owner: a worker, or the workers of a key. Were it laid on each of several, one liar with a
 * step in every test would have the whole fleet quarantined.
 */
export function layBlames(ledger: Ledger, blames: readonly Blame[]): Quarantine[] {
  return blames.flatMap(({ workers, reason, isGrave }) => {
    const [author, ...others] = workers.map((worker) => ledger.workers.get(worker));
    if (!author || others.some(({ key }) => key === null || key !== author.key)) return [];
    const repeated = countFaults(ledger, author.id, 1, reason);
    const cause = isGrave ? reason : repeated;
    return cause === undefined ? [] : [accuse(ledger, author.id, cause)];
  });
}
