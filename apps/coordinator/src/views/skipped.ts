/** The exponents of which a search did less than its summary says, each with the reason. */
import type { RowPage } from "@mfleet/protocol";
import { kRangeOf, subtractRanges } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { factorSearch, finishedChunksOf } from "./factor-search.ts";
import { exponentPage, type PageQuery } from "./pages.ts";

/** Only exponents with no work left are listed. */
async function* skippedRows(ledger: Ledger, id: number, from: bigint): AsyncGenerator<string[][]> {
  const search = factorSearch(ledger, id, "skipped exponents");
  // Unless it relied on other work, only an exponent with a stop can be short, and the rest need no visit.
  const hasBorrowed = ledger.searches.borrowers().some((borrower) => borrower.id === id);
  const skip = (p: bigint): bigint => (hasBorrowed ? p : (ledger.results.nextStopped(id, p) ?? search.span.to + 1n));

  for await (const chunk of finishedChunksOf(ledger, search, from, skip)) {
    const { searchedK } = ledger.ofSearchForm(id).coverage.read(chunk, { only: id });
    const [stops, found] = [ledger.results.stops(id, chunk), new Map(ledger.results.rows(id, chunk))];
    yield chunk.primes.flatMap((p) => {
      const asked = chunk.depthsOf(p).map((depth) => kRangeOf(depth, p));
      if (asked.every((k) => k.from > k.to || subtractRanges(k, searchedK(p)).length === 0)) return [];
      const stopped = found.has(p) ? "stopped after a factor" : "had a factor";
      return [[`${p}`, stops.has(p) ? stopped : "already searched or tested"]];
    });
  }
}

export const skippedPage = (ledger: Ledger, id: number, query: PageQuery): Promise<RowPage> =>
  exponentPage(["exponent", "reason"], query, (from) => skippedRows(ledger, id, from));
