import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { RevocableWork } from "@mfleet/protocol";
import type { Context } from "../context.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";

const OTHERS_NAMED = 5;

/** What a quarantine of this account would take back now, and whom else it would stop. */
export function revocableWorkOf({ ledger, dispatcher }: Context, account: WorkerRecord): RevocableWork {
  const { workers, receipts, searches, conclusions } = ledger;
  const owned = workers.ownedBy(account);
  const others = owned.filter(({ id }) => id !== account.id && dispatcher?.roster.ofAccount(id));
  // A run of P-1 counts as one unit.
  const runs = conclusions.runsOf(owned.map(({ id }) => id)).map(({ search }) => ({ search, units: 1, credit: 0 }));
  const totals = [...owned.flatMap(({ id }) => receipts.totalsOf(id)), ...runs];
  const isGivenUp = (id: number): boolean => !!searches.kindOfDeleted(id) || searches.get(id).state === "cancelled";
  const unitsOf = (some: typeof totals): number => some.reduce((sum, { units }) => sum + units, 0);
  return {
    units: unitsOf(totals),
    ghzDays: ghzDaysOfCredit(BigInt(totals.reduce((sum, { credit }) => sum + credit, 0))),
    searches: new Set(totals.map(({ search }) => search)).size,
    unitsNotRedone: unitsOf(totals.filter(({ search }) => isGivenUp(search))),
    others: { count: others.length, names: others.slice(0, OTHERS_NAMED).map(({ name }) => name) },
  };
}
