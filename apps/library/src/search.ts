/** What a search here and one on a coordinator share. */

import { cellsOf, type Service } from "@mfleet/client";
import { InputError, MERSENNE } from "@mfleet/math";
import { parseInput, SearchSpec, type SearchView, takeFormOfSearch } from "@mfleet/protocol";
import { batchesOf, formOfList } from "./exponent-list.ts";
import { jsonOf } from "./input.ts";
import type { CallOptions, Exponents, Factor, FactorSearch, SearchStatus } from "./types.ts";

export const SEARCH_OPTIONS = ["exponents", "bits", "k", "form", "stopAfter"];

/** A list is read only when there is a ledger to keep it. All else is refused before that. */
export type Prepared = (service: Service) => Promise<SearchSpec>;

function specOf(fields: object): SearchSpec {
  const search = jsonOf(fields) as Record<string, unknown>;
  takeFormOfSearch(search);
  return parseInput(SearchSpec, search);
}

/** `fields` are the rest of the search. A list is read as numbers of `form`. */
export function prepareOn(exponents: Exponents, fields: Readonly<Record<string, unknown>>, form = MERSENNE): Prepared {
  // Any prime will do to check the other fields.
  const spec = specOf({ ...fields, exponents: Array.isArray(exponents) ? { from: 3, to: 3 } : exponents });
  if (!Array.isArray(exponents)) return async () => spec;
  return async (service) => specOf({ ...fields, ...(await service.searches.select(batchesOf(exponents, form))) });
}

export function prepareSearch({ exponents, bits, k, form: chosen, stopAfter }: FactorSearch): Prepared {
  const levels =
    bits && JSON.parse(JSON.stringify(bits, (_, each) => (typeof each === "bigint" ? Number(each) : each)));
  const form = Array.isArray(exponents) ? formOfList(exponents, chosen) : undefined;
  return prepareOn(exponents, { kind: "factor", bits: levels, k, form: chosen ?? form?.name, stopAfter }, form);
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
