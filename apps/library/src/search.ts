/** What a search here and one on a coordinator share. */

import type { Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import { parseInput, SearchSpec, type SearchView, takeFormOfSearch } from "@mfleet/protocol";
import type { CallOptions, Factor, FactorSearch, SearchStatus } from "./types.ts";

export const SEARCH_OPTIONS = ["exponents", "bits", "k", "form", "stopAfter"];

export function specOf({ exponents, bits, k, form, stopAfter }: FactorSearch): SearchSpec {
  const json = (value: unknown, write: (n: bigint) => string | number): unknown =>
    value && JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? write(each) : each)));
  const ranges = { exponents: json(exponents, String), bits: json(bits, Number), k: json(k, String) };
  const search = { kind: "factor", ...ranges, form, stopAfter };
  takeFormOfSearch(search);
  return parseInput(SearchSpec, search);
}

export function statusOf({ id, state, error, rowCount, progress }: SearchView): SearchStatus {
  return { id, state, share: progress.share, found: rowCount, secondsLeft: progress.secondsLeft, error };
}

/** Partial rows must never pass for a whole answer, so a search that ends in any state but `done` rejects. */
export async function factorsOf(
  service: Service,
  id: string,
  { signal, onProgress }: CallOptions<SearchStatus>,
): Promise<Factor[]> {
  const thrown = new AbortController();
  const stop = signal ? AbortSignal.any([signal, thrown.signal]) : thrown.signal;
  const report = (search: SearchView): void => {
    try {
      onProgress?.(statusOf(search));
    } catch (error) {
      thrown.abort(error);
    }
  };
  try {
    const search = await service.follow(id, report, stop);
    report(search);
    const { state, error, columns } = search;
    if (state !== "done") throw new Error(`search ${id} ${error ? `failed: ${error}` : `is ${state}`}`);
    if (columns[1] !== "factor") throw new InputError(`search ${id} gives ${columns.join(" and ")}, not factors`);

    const factors: Factor[] = [];
    for await (const { rows: page } of service.searches.pages(id, "rows")) {
      stop.throwIfAborted();
      const rows = typeof page === "string" ? page.match(/\d+,\d+/g)?.map((line) => line.split(",")) : page;
      for (const [p = "", q = ""] of rows ?? []) factors.push({ exponent: BigInt(p), factor: BigInt(q) });
    }
    return factors;
  } finally {
    // Node's own waits reject with an error of theirs, in place of the reason.
    stop.throwIfAborted();
  }
}
