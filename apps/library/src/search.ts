/** What a search here and one on a coordinator share. */

import { cellsOf, type Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import { parseInput, SearchSpec, type SearchView, type SelectionName, takeFormOfSearch } from "@mfleet/protocol";
import { batchesOf, formOfList } from "./exponent-list.ts";
import type { CallOptions, Factor, FactorSearch, SearchStatus } from "./types.ts";

export const SEARCH_OPTIONS = ["exponents", "bits", "k", "form", "stopAfter"];

function specOf({ exponents, bits, k, form, stopAfter }: FactorSearch, selection?: SelectionName): SearchSpec {
  const json = (value: unknown, write: (n: bigint) => string | number): unknown =>
    value && JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? write(each) : each)));
  const ranges = { exponents: json(exponents, String), bits: json(bits, Number), k: json(k, String) };
  const search = { kind: "factor", ...ranges, selection, form, stopAfter };
  takeFormOfSearch(search);
  return parseInput(SearchSpec, search);
}

/** Refuses at once all that it can. A list is read only when there is a ledger to keep it. */
export function prepareSearch(search: FactorSearch): (service: Service) => Promise<SearchSpec> {
  const { exponents: items } = search;
  if (!Array.isArray(items)) {
    const spec = specOf(search);
    return async () => spec;
  }
  // Any prime will do to check the other fields.
  specOf({ ...search, exponents: { from: 3, to: 3 } });
  const form = formOfList(items, search.form);
  return async (service) => {
    const { exponents, selection } = await service.searches.select(batchesOf(items, form));
    return specOf({ ...search, exponents, form: form.name }, selection);
  };
}

export function statusOf({ id, state, error, rowCount, progress }: SearchView): SearchStatus {
  return { id, state, share: progress.share, found: rowCount, secondsLeft: progress.secondsLeft, error };
}

/** Partial rows must never pass for a whole answer, so a search that ends in any state but `done` rejects. */
export async function rowsOf<Row>(
  service: Service,
  id: string,
  { signal, onProgress }: CallOptions<SearchStatus>,
  secondColumn: string,
  rowOf: (cells: string[]) => Row,
): Promise<Row[]> {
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
    if (columns[1] !== secondColumn)
      throw new InputError(`search ${id} gives ${columns.join(" and ")}, not ${secondColumn}s`);

    const rows: Row[] = [];
    for await (const { rows: page } of service.searches.pages(id, "rows")) {
      stop.throwIfAborted();
      for (const cells of cellsOf(page)) rows.push(rowOf(cells));
    }
    return rows;
  } finally {
    // Node's own waits reject with an error of theirs, in place of the reason.
    stop.throwIfAborted();
  }
}

export const factorsOf = (service: Service, id: string, options: CallOptions<SearchStatus>): Promise<Factor[]> =>
  rowsOf(service, id, options, "factor", ([p = "", q = ""]) => ({ exponent: BigInt(p), factor: BigInt(q) }));
