/**
 * Finished trial factoring, as rectangles of exponents against depth.
 *
 * Batches of one depth merge along the exponents, and are rows of `coverage`. Slices of one exponent merge along k, and
 * lie in a block map, as a feed adds an exponent with every assignment. Neither grows with the number of units done.
 * A large fleet leaves thousands of gaps in one exponent for a while. Slices past the first few are then rows too, since
 * a block is rewritten whole.
 *
 * The patches of a search with a selection hold only the exponents that it selects, as they hold no k past a stop.
 */
import { compare, type Form, type Range } from "@mfleet/math";
import {
  contains,
  type Depth,
  kRangeOf,
  lengthOf,
  mergeRanges,
  overlapOf,
  type Region,
  type Selection,
  subtractRanges,
} from "@mfleet/searches";
import { BlockMap, groupByKey, tuplesOf } from "../storage/block-map.ts";
import { insertChecked, selectChecked } from "../storage/checksums.ts";
import { columnsOf, keysOf, keyText, type RegionColumns, regionOf, valueText } from "../storage/columns.ts";
import type { Sql, Value } from "../storage/sql.ts";
import type { ReceiptStore } from "./receipt-store.ts";
import { shiftOf, stepsOf, without as withoutHole } from "./region-sets.ts";
import type { ResultStore } from "./result-store.ts";
import type { SearchStore } from "./search-store.ts";

export interface Patch extends Range {
  readonly search: number;
  readonly depth: Depth;
  readonly finishedAt: number;
}

/** The coverage of a range of exponents, read once. */
export interface Coverage {
  readonly isEmpty: boolean;
  /** Those of more than one exponent, which may be of a selection, and those of each single one. */
  readonly wide: readonly Patch[];
  readonly narrow: ReadonlyMap<bigint, readonly Patch[]>;
  selectionOf(patch: Patch): Selection | undefined;
  patchesOf(p: bigint): Patch[];
  /** Merged, and without what lay past a stop. */
  searchedK(p: bigint): Range[];
}

type Scope = { readonly only: number } | "all";
type PatchRow = RegionColumns & { id: number; search: number; finishedAt: number };
type RowPatch = Patch & { readonly id: number };

/** Of one search and exponent. */
const MOST_IN_BLOCK = 4;

const isNarrow = ({ from, to }: Range): boolean => from === to;

const depthOf = (like: Depth, { from, to }: Range): Depth => ({ unit: like.unit, from: from - shiftOf(like), to });

/** What is left of a patch without a region that was added to it, which has the same unit of depth. */
const without = (patch: Patch, region: Region): Patch[] =>
  patch.depth.unit === region.depth?.unit ? (withoutHole(patch, region) as Patch[]) : [patch];

const touches = (held: Patch, added: Patch): boolean =>
  held.search === added.search &&
  held.depth.unit === added.depth.unit &&
  mergeRanges([held.depth, added.depth].map(stepsOf)).length === 1;

/** The patches of one exponent with one more, joined to those of its search that it touches. That one comes last. */
function joined(held: readonly Patch[], added: Patch): Patch[] {
  const parts = [added, ...held.filter((patch) => touches(patch, added))];
  const [steps = stepsOf(added.depth)] = mergeRanges(parts.map(({ depth }) => stepsOf(depth)));
  const finishedAt = Math.max(...parts.map((part) => part.finishedAt));
  return [
    ...held.filter((patch) => !touches(patch, added)),
    { ...added, depth: depthOf(added.depth, steps), finishedAt },
  ];
}

const valuesOf = (patches: readonly Patch[]): bigint[] =>
  patches.flatMap(({ search, depth, finishedAt }) => [
    BigInt(2 * search + Number(depth.unit === "k")),
    depth.from,
    depth.to,
    BigInt(finishedAt),
  ]);

const patchesIn = (p: bigint, values: readonly bigint[]): Patch[] =>
  tuplesOf(values, 4).map(([tag = 0n, from = 0n, to = 0n, finishedAt]) => ({
    from: p,
    to: p,
    search: Number(tag >> 1n),
    depth: { unit: tag & 1n ? "k" : "bits", from, to },
    finishedAt: Number(finishedAt),
  }));

export class CoverageStore {
  readonly #sql: Sql;
  readonly #results: ResultStore;
  readonly #receipts: ReceiptStore;
  readonly #searches: SearchStore;
  readonly #form: number;
  readonly #map: BlockMap;
  readonly #wide: string;
  readonly #slices: string;

  constructor(
    {
      sql,
      results,
      receipts,
      searches,
    }: { sql: Sql; results: ResultStore; receipts: ReceiptStore; searches: SearchStore },
    form: Form,
  ) {
    this.#form = form.id;
    this.#wide = `coverage INDEXED BY coverageOfMany WHERE first < last AND form = ${form.id}`;
    this.#slices = `coverage INDEXED BY coverageOfOne WHERE first = last AND form = ${form.id}`;
    this.#map = new BlockMap(sql, "coverage", 0, form);
    this.#sql = sql;
    this.#results = results;
    this.#receipts = receipts;
    this.#searches = searches;
  }

  add(search: number, ...regions: readonly Region[]): void {
    const finishedAt = Date.now();
    const patches = regions.flatMap(({ from, to, depth }) => (depth ? [{ from, to, depth, search, finishedAt }] : []));
    this.#addPatches(patches.filter(isNarrow));
    for (const patch of patches) if (!isNarrow(patch)) this.#addPatches([this.#widen(patch)]);
  }

  /** With the times that they have. Wide ones are not merged. */
  #addPatches(patches: readonly Patch[]): void {
    const { keys, groups } = groupByKey(patches.filter(isNarrow), ({ from }) => from);
    this.#map.update(keys, (p, held) => {
      const before = patchesIn(p, held);
      const after = (groups.get(p) ?? []).reduce((kept, patch) => this.#place(kept, patch), before);
      return after === before ? undefined : valuesOf(after);
    });
    for (const patch of patches) if (!isNarrow(patch)) this.#insert(patch);
  }

  /** Adds a patch of one exponent to the rows, or to those that its block holds, which it gives. */
  #place(held: Patch[], patch: Patch): Patch[] {
    const { search, from: p, depth } = patch;
    if (depth.unit !== "k") return joined(held, patch);
    const neighbours = this.#slicesBeside(search, p, depth).filter((row) => touches(row, patch));
    for (const row of neighbours) this.#delete(row);
    const [whole = patch] = joined(neighbours, patch);
    const hasRoom = held.filter((other) => other.search === search).length < MOST_IN_BLOCK;
    if (hasRoom || held.some((other) => touches(other, whole))) return joined(held, whole);
    this.#insert(whole);
    return held;
  }

  #insert(patch: Patch): void {
    const { search, finishedAt } = patch;
    insertChecked(this.#sql, "coverage", { form: this.#form, search, ...columnsOf(patch), finishedAt });
  }

  /** Takes back a region that was added. */
  remove(search: number, region: Region): void {
    const keys = this.#inBlocks(region, { only: search }).map(({ from }) => from);
    const cutOff: Patch[] = [];
    this.#map.update([...new Set(keys)], (p, held) =>
      valuesOf(
        patchesIn(p, held).flatMap((patch) => {
          const left = patch.search === search ? without(patch, region) : [patch];
          cutOff.push(...left.splice(1));
          return left;
        }),
      ),
    );
    for (const patch of [...this.#slicesMeeting(search, region), ...this.#wideWithin(region, { only: search })]) {
      const left = without(patch, region);
      if (left[0] === patch) continue;
      this.#delete(patch);
      cutOff.push(...left);
    }
    this.#addPatches(cutOff);
  }

  /** All that is recorded, cleared or not. It tells how far work has got, and nothing may be concluded from it. */
  read(exponents: Range, scope: Scope): Coverage {
    return this.#coverageOf(exponents, [
      ...this.#narrowWithin(exponents, scope),
      ...this.#wideWithin(exponents, scope),
    ]);
  }

  /** What is searched here: the cleared work of every search. A search that asks also gets all of its own. */
  readCleared(exponents: Range, asker?: number): Coverage {
    const bySearch = new Map<number, (patch: Patch) => Patch[]>();
    const cleared = (patch: Patch): Patch[] => {
      const { search } = patch;
      if (search === asker) return [patch];
      const clearedOf = bySearch.get(search) ?? this.#clearedPartsOf(search, exponents);
      bySearch.set(search, clearedOf);
      return clearedOf(patch);
    };
    const patches = [...this.#narrowWithin(exponents, "all"), ...this.#wideWithin(exponents, "all")];
    return this.#coverageOf(exponents, patches.flatMap(cleared));
  }

  /** The end of the front of a range in which about `count` patches end, at most. */
  reachOf(exponents: Range, count: number): bigint {
    const query = `SELECT last FROM ${this.#wide} AND last BETWEEN ?1 AND ?2 ORDER BY last LIMIT 1 OFFSET ?3`;
    const reach = BigInt(this.#sql.first<{ last: string }>(query, ...keysOf(exponents), count)?.last ?? exponents.to);
    return this.#map.reachOf({ ...exponents, to: reach }, count);
  }

  /** Gives a function that moves an exponent on, past those that a search is sure not to have touched. */
  skipperOf(search: number, span: Range): (p: bigint) => bigint {
    const query = "SELECT max(last) AS last FROM coverage WHERE search = ?";
    const lastWide = BigInt(this.#sql.first<{ last: string | null }>(query, search)?.last ?? 0);
    return (from) => {
      if (from <= lastWide) return from;
      for (const [p, values] of this.#map.entries({ from, to: span.to }))
        if (patchesIn(p, values).some((patch) => patch.search === search)) return p;
      return span.to + 1n;
    };
  }

  /** Gives what the search's uncleared regions leave of a patch. */
  #clearedPartsOf(search: number, exponents: Range): (patch: Patch) => Patch[] {
    const regions = this.#receipts
      .unclearedWithin(search, exponents)
      .filter((each) => lengthOf(overlapOf(each, exponents)));
    const wide = regions.filter((region) => !isNarrow(region)).sort((a, b) => compare(a.from, b.from));
    const { groups } = groupByKey(regions.filter(isNarrow), ({ from }) => from);
    // One exponent may have thousands, so they are merged once and taken out of a patch in one pass.
    const steps = new Map<string, Range[]>();
    const withoutNarrow = (patch: Patch): Patch[] => {
      const own = isNarrow(patch) && groups.get(patch.from);
      if (!own) return [patch];
      const { unit } = patch.depth;
      const key = `${patch.from} ${unit}`;
      const holes =
        steps.get(key) ?? mergeRanges(own.flatMap(({ depth }) => (depth?.unit === unit ? stepsOf(depth) : [])));
      steps.set(key, holes);
      return subtractRanges(stepsOf(patch.depth), holes).map((left) => ({
        ...patch,
        depth: depthOf(patch.depth, left),
      }));
    };
    return (patch) =>
      wide
        .filter(({ from, to }) => from <= patch.to && to >= patch.from)
        .reduce((left, hole) => left.flatMap((part) => without(part, hole)), withoutNarrow(patch));
  }

  #coverageOf(exponents: Range, patches: readonly Patch[]): Coverage {
    const within = patches.filter(({ from, to }) => from <= exponents.to && to >= exponents.from);
    const wide = within.filter((patch) => !isNarrow(patch));
    const selections = new Map<number, Selection | undefined>();
    const selectionOf = ({ search }: Patch): Selection | undefined => {
      if (!selections.has(search)) selections.set(search, this.#searches.selectionOf(search));
      return selections.get(search);
    };
    const holds = (patch: Patch, p: bigint): boolean => contains(patch, p) && (selectionOf(patch)?.has(p) ?? true);
    // Taking work back can leave a patch of one number that was never selected.
    const singles = within.filter((patch) => isNarrow(patch) && holds(patch, patch.from));
    const narrow = groupByKey(singles, ({ from }) => from).groups;
    const stops = new Map<number, Map<bigint, bigint>>();
    const stopOf = (search: number, p: bigint): bigint | undefined => {
      if (!stops.has(search)) stops.set(search, this.#results.stops(search, exponents));
      return stops.get(search)?.get(p);
    };
    const patchesOf = (p: bigint): Patch[] => [...(narrow.get(p) ?? []), ...wide.filter((patch) => holds(patch, p))];
    return {
      isEmpty: within.length === 0,
      wide,
      narrow,
      selectionOf,
      patchesOf,
      searchedK: (p) => mergeRanges(patchesOf(p).map(({ depth, search }) => kRangeOf(depth, p, stopOf(search, p)))),
    };
  }

  /** Takes the rows on either side of a batch out of the table, and gives the batch with them. */
  #widen(patch: Patch): Patch {
    const { search, from, to, depth } = patch;
    const neighbours = this.#select(
      `SELECT * FROM ${this.#wide} AND last >= ?1 AND search = ?3
         AND (last = ?1 OR first = ?2) AND depthUnit = ?4 AND depthFrom = ?5 AND depthTo = ?6`,
      ...[keyText(from - 1n), keyText(to + 1n), search, depth.unit, valueText(depth.from), valueText(depth.to)],
    );
    for (const neighbour of neighbours) this.#delete(neighbour);
    return { ...patch, ...mergeRanges([patch, ...neighbours])[0] };
  }

  #narrowWithin(exponents: Range, scope: Scope): Patch[] {
    const query = `SELECT * FROM ${this.#slices} AND first BETWEEN ?1 AND ?2 AND (?3 IS NULL OR search = ?3)`;
    const rows = this.#select(query, ...keysOf(exponents), scope === "all" ? null : scope.only);
    return [...this.#inBlocks(exponents, scope), ...rows];
  }

  /** Those that meet or touch some k, and perhaps one before. They never overlap, so the index finds them at once. */
  #slicesBeside(search: number, p: bigint, k: Range): RowPatch[] {
    const own = `${this.#slices} AND first = ?1 AND search = ?2`;
    return this.#select(
      `SELECT * FROM ${own} AND depthFrom BETWEEN coalesce((SELECT max(depthFrom) FROM ${own} AND depthFrom <= ?3), ?3) AND ?4`,
      ...[keyText(p), search, valueText(k.from), valueText(k.to + 1n)],
    );
  }

  #slicesMeeting(search: number, { depth, ...exponents }: Region): RowPatch[] {
    if (depth?.unit !== "k") return [];
    if (isNarrow(exponents)) return this.#slicesBeside(search, exponents.from, depth);
    const query = `SELECT * FROM ${this.#slices} AND first BETWEEN ? AND ? AND search = ? AND depthTo >= ? AND depthFrom <= ?`;
    return this.#select(query, ...keysOf(exponents), search, valueText(depth.from), valueText(depth.to));
  }

  #inBlocks(exponents: Range, scope: Scope): Patch[] {
    const all = [...this.#map.entries(exponents)].flatMap(([p, values]) => patchesIn(p, values));
    return scope === "all" ? all : all.filter(({ search }) => search === scope.only);
  }

  #wideWithin(exponents: Range, scope: Scope): RowPatch[] {
    const query = `SELECT * FROM ${this.#wide} AND last >= ?1 AND first <= ?2 AND (?3 IS NULL OR search = ?3)`;
    return this.#select(query, ...keysOf(exponents), scope === "all" ? null : scope.only);
  }

  #select(query: string, ...values: Value[]): RowPatch[] {
    return selectChecked<PatchRow>(this.#sql, "coverage", query, ...values).map(
      ({ id, search, finishedAt, ...columns }) => ({ ...regionOf(columns), id, search, finishedAt }) as RowPatch,
    );
  }

  #delete({ id }: RowPatch): void {
    this.#sql.run("DELETE FROM coverage WHERE id = ?", id);
  }
}
