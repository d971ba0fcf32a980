/**
 * A worker's count of factors, over all its trial factoring. An import may have taken a range's factors away, or a user
 * may have picked exponents that have none, so a short count accuses nobody. It only calls for an audit.
 *
 * The sums are CUSUM tests, as in tally.ts. Each factor expected adds 0.95 to `nearlyAll`, and each found takes 3 off.
 */
import type { Count } from "@mfleet/searches";
import { evidenceOfLoss, type Shortfall } from "./tally.ts";

/** Honest sums get from 0 to here less than once in a thousand expected factors. */
const SHORT = 7;
/** Where `nearlyAll` begins in a new search, so that one which expected 2.3 factors and gave none is short. */
const HEAD_START = 5;
/** A first factor, or an audit of work that expects one, takes the head start below this. */
const UNPROVEN = 3;
/** An honest worker gets from the head start to here once in 200 searches, at most. */
const FAR_SHORT = 10;
/** So that a long run without factors is forgotten soon after it ends. */
const HIGHEST = 12;

const NONE: Shortfall = { nearlyAll: 0, some: 0, newestSearch: 0 };
const bounded = (sum: number): number => Math.max(0, Math.min(HIGHEST, sum));

export function countFactors(before: Shortfall | undefined, search: number, { found, least }: Count): Shortfall {
  const { nearlyAll, some, newestSearch } = before ?? NONE;
  const start = search > newestSearch ? Math.max(HEAD_START, nearlyAll) : nearlyAll;
  return {
    nearlyAll: bounded(start + evidenceOfLoss(0.05, found, least)),
    some: bounded(some + evidenceOfLoss(0.7, found, least)),
    newestSearch: Math.max(search, newestSearch),
  };
}

/** `expected` of the missing factors were looked for again, and are not there. */
export function afterAudit({ nearlyAll, some, newestSearch }: Shortfall = NONE, expected: number): Shortfall {
  return { nearlyAll: bounded(nearlyAll - 2 * expected), some: bounded(some - 2 * expected), newestSearch };
}

export const isShort = ({ nearlyAll, some }: Shortfall = NONE): boolean => Math.max(nearlyAll, some) >= SHORT;
export const isFarShort = ({ nearlyAll }: Shortfall = NONE): boolean => nearlyAll >= FAR_SHORT;
/** The count has not yet shown that the worker finds factors at all. */
export const isUnproven = ({ nearlyAll }: Shortfall = NONE): boolean => nearlyAll >= UNPROVEN;
