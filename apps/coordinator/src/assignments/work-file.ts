/**
 * Puts a work file's assignments on record as its search finishes them, whether by a unit or by skipping what is searched.
 * Every function here belongs inside a transaction, and does nothing for a search of another sort.
 */
import { compare } from "@mfleet/math";
import { FactorSpec, type SearchSpec, type WorkList } from "@mfleet/protocol";
import { ALL_KEYS } from "../ledger/storage/block-map.ts";
import { clustersOf } from "../ledger/stores/clusters.ts";
import type { Stores } from "../ledger/stores/stores.ts";
import { knownFactorsIn } from "./admit.ts";
import { attainmentOf } from "./claims.ts";
import { assumeLowerLevels, type Finished, keepRecords } from "./records.ts";

const EXPONENTS_PER_PAGE = 10_000;

type WorkFileSpec = FactorSpec & { readonly list: WorkList };

function workFileOf(ledger: Stores, search: number): WorkFileSpec | undefined {
  const { spec } = ledger.searches.plan(search);
  return spec.kind === "factor" && spec.list ? { ...spec, list: spec.list } : undefined;
}

/**
 * Of some exponents, in any order. Gives the assignments that are finished. Once the search is cancelled, one that has found
 * a factor is put on record too: no more will be done, and the factor must not be lost for that.
 */
function recordLines(ledger: Stores, search: number, exponents: readonly bigint[]): Finished[] {
  const spec = workFileOf(ledger, search);
  if (!spec) return [];
  const { stopAfter, skipSearched, carryOver } = spec;
  const [record, stores, list] = [
    ledger.searches.get(search),
    ledger.ofSearchForm(search),
    ledger.lists.idOf(spec.list),
  ];
  const [finished, cutShort]: [Finished[], Finished[]] = [[], []];
  for (const cluster of clustersOf([...new Set(exponents)].sort(compare))) {
    const coverage =
      skipSearched || carryOver
        ? stores.coverage.readCleared(cluster, search)
        : stores.coverage.read(cluster, { only: search });
    if (coverage.isEmpty) continue;
    const [knownOf, primes] = [knownFactorsIn(stores, cluster), new Set(cluster.primes)];
    const finishTimeOf = ledger.finishTimes.read(record, cluster, coverage);
    for (const { exponent: p, bits, id } of ledger.lists.lines(list, cluster)) {
      if (!primes.has(p) || coverage.patchesOf(p).length === 0) continue;
      const line = { exponent: p, bits, id };
      const { claim, gaps } = attainmentOf(line, coverage.searchedK(p), knownOf(p), stopAfter);
      if (claim)
        (gaps.length === 0 ? finished : cutShort).push({ ...line, claim, finishedAt: new Date(finishTimeOf(p)) });
    }
  }
  const kept = record.state === "cancelled" ? [...finished, ...cutShort] : finished;
  keepRecords(ledger, search, kept, { version: record.version, stopAfter, isInWorkFile: true });
  return finished;
}

/** For exponents of which the search has just done or skipped some work. */
export function noteProgress(ledger: Stores, search: number, exponents: readonly bigint[]): void {
  const spec = workFileOf(ledger, search);
  if (!spec) return;
  const source = { kind: "work file", name: spec.name || `search ${search}`, search } as const;
  assumeLowerLevels(ledger, source, recordLines(ledger, search, exponents), spec.assumeLowerLevels === true);
}

export function noteCancellation(ledger: Stores, search: number): void {
  if (!workFileOf(ledger, search)) return;
  const left = new Set(ledger.work.pendingOfSearch(search).map(({ region }) => region.from));
  const factored = ledger.results.rows(search, ALL_KEYS).map(([p]) => p);
  recordLines(
    ledger,
    search,
    factored.filter((p) => left.has(p)),
  );
}

/** A search may be submitted with its assignments, but is kept and run with a list. */
export function withList({ lists }: Stores, spec: SearchSpec): SearchSpec {
  if (spec.kind !== "factor" || !spec.assignments) return spec;
  const { assignments, ...rest } = spec;
  // Parsing puts the fields in the order that a fingerprint expects.
  return FactorSpec.parse(FactorSpec.encode({ ...rest, list: lists.keep(assignments) }));
}

/**
 * A migration lists the work files of an older ledger, which put only those lines on record that were read, and kept a
 * short file in its spec. What they become depends on this release's rules, so it is done here, whenever a ledger opens.
 */
export function recordWorkFiles(ledger: Stores): void {
  const { searches, lists } = ledger;
  for (const id of searches.takeUnrecordedWorkFiles()) {
    const spec = withList(ledger, searches.plan(id).spec);
    if (spec.kind !== "factor" || !spec.list) continue;
    const list = lists.idOf(spec.list);
    searches.replaceSpec(id, spec, list);
    for (let from = ALL_KEYS.from; ; ) {
      const exponents = lists.lines(list, { ...ALL_KEYS, from }, EXPONENTS_PER_PAGE).map(({ exponent }) => exponent);
      const last = exponents.at(-1);
      if (last === undefined) break;
      recordLines(ledger, id, exponents);
      from = last + 1n;
    }
  }
}
