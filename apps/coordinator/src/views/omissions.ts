/** Why a search by trial factoring leaves out some of what it asks. The map and the list of skipped exponents share it. */
import type { Range } from "@mfleet/math";
import { mergeRanges } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { kOnWord, type Statements, verdictOf } from "../ledger/statements.ts";
import type { FactorSearch } from "./factor-search.ts";

export interface Omissions {
  /** The largest factor still wanted, where a factor or a primality test ends the exponent's search. */
  stopOf(p: bigint): bigint | undefined;
  isTested(p: bigint): boolean;
  /** The k that the search counts as searched: its own, and those of others if it relies on them. */
  creditedK(p: bigint): Range[];
}

export function omissionsOf(ledger: Ledger, search: FactorSearch, exponents: Range): Omissions {
  const { id, form } = search;
  const { factors, statements, coverage } = ledger.ofSearchForm(id);
  const stops = ledger.results.stops(id, exponents);
  if (search.skipsKnown) {
    // A search records such a stop only when it comes to the exponent, if at all.
    const { lastArrival } = ledger.searches.get(id);
    for (const [p] of factors.within(exponents, (arrival) => arrival <= lastArrival))
      if (!stops.has(p)) stops.set(p, 0n);
  }
  const said = new Map<bigint, Statements>(search.takesWord ? statements.within(exponents) : []);
  const { searchedK } = search.skipsSearched
    ? coverage.readCleared(exponents, id)
    : coverage.read(exponents, { only: id });
  const isTested = (p: bigint): boolean => verdictOf(form, p, said.get(p) ?? []) !== undefined;
  return {
    isTested,
    stopOf: (p) => stops.get(p) ?? (isTested(p) ? 0n : undefined),
    creditedK: (p) => mergeRanges([...searchedK(p), ...kOnWord(p, said.get(p) ?? [])]),
  };
}
