/**
 * The one place that decides whether a result line may leave, for a range, a work file or a feed. It is asked each time
 * that a line is given out, since work can be taken back and factors can arrive after a claim was made.
 */
import type { Range } from "@mfleet/math";
import { bitLevels, kRangeOf, subtractRanges } from "@mfleet/searches";
import { groupByKey } from "../ledger/storage/block-map.ts";
import type { Claim } from "../ledger/stores/assignment-store.ts";
import type { Coverage } from "../ledger/stores/coverage-store.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { isWithin } from "./claims.ts";

/** The factors of each of some exponents, in order, read once. */
export function knownFactorsIn(stores: FormStores, exponents: Range): (p: bigint) => bigint[] {
  const { groups } = groupByKey(stores.factors.within(exponents), ([p]) => p);
  return (p) => groups.get(p)?.map(([, q]) => q) ?? [];
}

/**
 * Gives a claim about one of these exponents as it may leave now, if it may. A "no factor" needs all of its levels cleared,
 * and no factor in them. A factor never waits, but does not call its levels complete if they hold one that it lacks.
 */
export function admitterOf(stores: FormStores, exponents: Range): (p: bigint, claim: Claim) => Claim | undefined {
  const knownOf = knownFactorsIn(stores, exponents);
  let cleared: Coverage | undefined;
  return (p, claim) => {
    const deniesOne = knownOf(p).some((q) => isWithin(q, claim) && !claim.factors.includes(q));
    if (claim.factors.length > 0) return deniesOne ? { ...claim, rangeComplete: false } : claim;
    if (deniesOne) return undefined;
    cleared ??= stores.coverage.readCleared(exponents);
    const gaps = subtractRanges(kRangeOf(bitLevels(claim.fromBits, claim.toBits), p), cleared.searchedK(p));
    return gaps.length === 0 ? claim : undefined;
  };
}
