/**
 * The exponents of which a search did less than its summary says, each with the reason. A deepen's summary promises
 * only to take open exponents further, so it is not short where it builds on lower levels, or ends at its own factor.
 */
import { min, type Range } from "@mfleet/math";
import type { RowPage } from "@mfleet/protocol";
import { kRangeOf, lengthOf, subtractRanges } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { type Chunk, chunksOf, type FactorSearch, factorSearch, finishedIn } from "./factor-search.ts";
import { omissionsOf } from "./omissions.ts";
import { exponentPage, type PageQuery } from "./pages.ts";

const without = (ranges: readonly Range[], holes: readonly Range[]): Range[] =>
  ranges.flatMap((range) => subtractRanges(range, holes));

const countOf = (ranges: readonly Range[]): bigint => ranges.reduce((sum, range) => sum + lengthOf(range), 0n);

/** What lies past a stop is skipped for certain. Any other omission shows only once the exponent is finished. */
function skippedIn(ledger: Ledger, search: FactorSearch, chunk: Chunk): string[][] {
  const finished = new Set(finishedIn(ledger, search, chunk));
  const { searchedK } = ledger.ofSearchForm(search.id).coverage.read(chunk, { only: search.id });
  const { stopOf, isTested, creditedK } = omissionsOf(ledger, search, chunk);
  const found = new Map(ledger.results.rows(search.id, chunk));

  function reasonOf(p: bigint): string | undefined {
    const askedUpTo = (stop?: bigint): Range[] =>
      chunk
        .depthsOf(p)
        .map((depth) => kRangeOf(depth, p, stop))
        .filter(lengthOf);
    const [asked, stop] = [askedUpTo(), stopOf(p)];
    const left = without(asked, searchedK(p));
    if (left.length === 0) return undefined;
    const isUntouched = countOf(left) === countOf(asked);
    if (isTested(p)) return isUntouched ? "already tested" : undefined;
    if (found.has(p) && search.takesWord) return undefined;
    if (stop !== undefined && without(left, askedUpTo(stop)).length > 0)
      return found.has(p) ? "stopped after a factor" : "had a factor";
    if (!finished.has(p)) return undefined;
    if (!search.takesWord) return isUntouched ? "already searched" : "already searched in part";
    // Nothing else makes a deepen leave a gap: this factor came after it was submitted.
    if (without(left, creditedK(p)).length > 0) return "had a factor";
    return isUntouched ? "already searched" : undefined;
  }

  return chunk.primes.flatMap((p) => {
    const reason = reasonOf(p);
    return reason ? [[`${p}`, reason]] : [];
  });
}

async function* skippedRows(ledger: Ledger, id: number, from: bigint): AsyncGenerator<string[][]> {
  const search = factorSearch(ledger, id, "skipped exponents");
  const { factors } = ledger.ofSearchForm(id);
  const end = search.span.to + 1n;
  // Unless it relied on other work, only an exponent with a stop can be short, and the rest need no visit.
  const hasBorrowed = search.takesWord || ledger.searches.borrowers().some((borrower) => borrower.id === id);
  const skip = (p: bigint): bigint =>
    [
      hasBorrowed ? ledger.work.skipPending(id, p) : end,
      ledger.results.nextStopped(id, p) ?? end,
      search.skipsKnown ? (factors.after({ from: p, to: search.span.to }, undefined, 1)[0]?.[0] ?? end) : end,
    ].reduce(min);
  for await (const chunk of chunksOf(search, { from, to: search.span.to }, skip))
    yield skippedIn(ledger, search, chunk);
}

export const skippedPage = (ledger: Ledger, id: number, query: PageQuery): Promise<RowPage> =>
  exponentPage(["exponent", "reason"], query, (from) => skippedRows(ledger, id, from));
