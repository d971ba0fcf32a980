/** The exponents of which a search did less than its summary says, each with the reason. */
import type { RowPage } from "@mfleet/protocol";
import { kRangeOf, subtractRanges } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { factorSearch, finishedChunksOf } from "./factor-search.ts";
import { type PageQuery, readQuery } from "./pages.ts";

/** Only exponents with no work left are listed, and only the last page is short. */
export async function skippedPage(ledger: Ledger, id: number, query: PageQuery): Promise<RowPage> {
  const { last, limit } = readQuery(query);
  const search = factorSearch(ledger, id, "skipped exponents");
  const page: RowPage = { columns: ["exponent", "reason"], rows: [], next: null };
  // Unless it relied on other work, only an exponent with a stop can be short, and the rest need no visit.
  const hasBorrowed = ledger.searches.borrowers().some((borrower) => borrower.id === id);
  const skip = (p: bigint): bigint => (hasBorrowed ? p : (ledger.results.nextStopped(id, p) ?? search.span.to + 1n));

  for await (const chunk of finishedChunksOf(ledger, search, last ? last[0] + 1n : 0n, skip)) {
    if (chunk.primes.length === 0) continue;
    const { searchedK } = ledger.ofSearchForm(id).coverage.read(chunk, { only: id });
    const [stops, found] = [ledger.results.stops(id, chunk), new Map(ledger.results.rows(id, chunk))];
    for (const p of chunk.primes) {
      const asked = chunk.depthsOf(p).map((depth) => kRangeOf(depth, p));
      if (asked.every((k) => k.from > k.to || subtractRanges(k, searchedK(p)).length === 0)) continue;
      if (page.rows.length === limit) return { ...page, next: page.rows.at(-1)?.[0] ?? null };
      const stopped = found.has(p) ? "stopped after a factor" : "had a factor";
      page.rows.push([String(p), stops.has(p) ? stopped : "already searched or tested"]);
    }
  }
  return page;
}
