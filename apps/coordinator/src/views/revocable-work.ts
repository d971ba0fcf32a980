import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { RevocableWork } from "@mfleet/protocol";
import type { Ledger } from "../ledger/ledger.ts";
import type { Owner } from "../ledger/stores/worker-store.ts";

/** What a quarantine of this owner's accounts would take back now. */
export function revocableWorkOf({ workers, receipts, searches }: Ledger, owner: Owner): RevocableWork {
  const totals = workers.ownedBy(owner).flatMap(({ id }) => receipts.totalsOf(id));
  const isGivenUp = (id: number): boolean => !!searches.kindOfDeleted(id) || searches.get(id).state === "cancelled";
  const unitsOf = (some: typeof totals): number => some.reduce((sum, { units }) => sum + units, 0);
  return {
    units: unitsOf(totals),
    ghzDays: ghzDaysOfCredit(BigInt(totals.reduce((sum, { credit }) => sum + credit, 0))),
    searches: new Set(totals.map(({ search }) => search)).size,
    unitsNotRedone: unitsOf(totals.filter(({ search }) => isGivenUp(search))),
  };
}
