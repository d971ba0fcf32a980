/** What the ledger knows, as a search that is being cut reads it. A search that skips work by it is noted as having done so. */
import { compare, formOf, min } from "@mfleet/math";
import type { SearchSpec } from "@mfleet/protocol";
import { type Depth, type History, kindOf, lengthOf, overlapOf, type Selection } from "@mfleet/searches";
import { factoringOf } from "../exponents/factoring.ts";
import { kOnWord, verdictOf } from "./statements.ts";
import type { Patch } from "./stores/coverage-store.ts";
import { stepsOf } from "./stores/region-sets.ts";
import type { SearchRecord } from "./stores/search-store.ts";
import { HERE } from "./stores/source-store.ts";
import type { Stores } from "./stores/stores.ts";

/** Each is some thousands of exponents at most, and takes milliseconds to read. */
const BLOCKS_IN_REACH = 8;
const PATCHES_IN_REACH = 2048;

/** Levels and k line up differently for each exponent, so those may always meet. */
const mayMeet = (a: Depth, b: Depth | undefined): boolean =>
  a.unit !== b?.unit || lengthOf(overlapOf(stepsOf(a), stepsOf(b))) > 0n;

export function historyOf(
  ledger: Stores & { readonly chains: { freeBytes(): number } },
  spec: SearchSpec,
  selection: Selection | undefined,
  search: SearchRecord | undefined,
): History {
  const list = kindOf(spec.kind).cutter.listOf(spec);
  const { form, factors, statements, coverage } = ledger.ofForm(formOf(spec));
  const selected = <Entry extends readonly [bigint, unknown]>(entries: Entry[]): Entry[] =>
    selection ? entries.filter(([p]) => selection.has(p)) : entries;
  const borrow = (): void => search && ledger.searches.markBorrower(search.id);
  return {
    selection,
    reachOf(exponents) {
      const [ofFactors, ofStatements] = [factors, statements].map(({ map }) =>
        map.reachOfBlocks(exponents, BLOCKS_IN_REACH),
      ) as [bigint, bigint];
      return coverage.reachOf({ ...exponents, to: min(ofFactors, ofStatements) }, PATCHES_IN_REACH);
    },
    stops: (keys) => (search ? ledger.results.stops(search.id, keys) : new Map()),
    factors: (exponents) => selected(factors.within(exponents)),
    factorsAtSubmission: (exponents) =>
      selected(factors.within(exponents, (arrival) => !search || arrival <= search.lastArrival)),
    searched(region) {
      const { wide, narrow, searchedK } = coverage.readCleared(region, search?.id);
      if (![...wide, ...[...narrow.values()].flat()].some(({ depth }) => mayMeet(depth, region.depth)))
        return undefined;
      borrow();
      return searchedK;
    },
    levelReached(exponents, level) {
      const { wide, selectionOf } = coverage.readCleared(exponents, search?.id);
      const holdsAll = (patch: Patch): boolean =>
        patch.from <= exponents.from && patch.to >= exponents.to && (selectionOf(patch) ?? selection) === selection;
      const depths = wide.filter((patch) => patch.depth.unit === "bits" && holdsAll(patch)).map(({ depth }) => depth);
      const reached = depths
        .sort((a, b) => compare(a.from, b.from))
        .reduce((top, { from, to }) => (from <= top && to > top ? to : top), level);
      if (reached > level) borrow();
      return reached;
    },
    reported(exponents) {
      const said = selected([...statements.within(exponents)]);
      if (search && said.length > 0) {
        borrow();
        const sources = new Set(said.flatMap(([, each]) => each.map(({ source }) => source)));
        sources.delete(HERE);
        ledger.sources.lean(search.id, sources);
      }
      return new Map(
        said.map(([p, each]) => [p, { searched: kOnWord(p, each), isTested: verdictOf(form, p, each) !== undefined }]),
      );
    },
    ownVerdict(p) {
      const verdict = verdictOf(form, p, statements.of(p));
      return verdict?.source === HERE ? verdict.type === "prime" : undefined;
    },
    standing(p) {
      const verdict = verdictOf(form, p, statements.of(p));
      const { bits, done, sources } = factoringOf(ledger.ofForm(form), p);
      const believed = (verdict?.type === "composite" ? [verdict.source] : sources).filter((source) => source !== HERE);
      if (search) ledger.sources.lean(search.id, believed);
      return { said: verdict && (verdict.type === "prime" ? "prime" : "composite"), bits, pminus1: done };
    },
    factoring: (p) => factoringOf(ledger.ofForm(form), p),
    chain: (p) => search && ledger.chainStore.get(search.id, Number(p)),
    freeBytes: () => ledger.chains.freeBytes(),
    listed: (exponents, count) => (list ? ledger.lists.lines(ledger.lists.idOf(list), exponents, count) : []),
  };
}
