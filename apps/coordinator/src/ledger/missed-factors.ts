/**
 * A factor that is new to the ledger, and lies in work that is on record as searched, was missed. That is proof against
 * the worker whose receipt holds it, however its checks and counts went.
 */
import { creditOfSlice } from "@mfleet/gimps/credit";
import { bitLength, compare, type Form, isFactor, isPrime, type Range } from "@mfleet/math";
import { bitLevels, contains, type Depth, kRangeOf, lengthOf, only, overlapOf, type Region } from "@mfleet/searches";
import type { Reopener } from "./reopener.ts";
import type { NewFactors } from "./stores/factor-store.ts";
import type { Receipt } from "./stores/receipt-store.ts";
import type { Stores } from "./stores/stores.ts";

/** Up to this many factors are looked up one by one. Between them may lie the coverage of a whole work file. */
const FEW_FACTORS = 16;

/** A factor in a search's coverage, and within its stops. */
interface Miss {
  readonly search: number;
  readonly p: bigint;
  readonly q: bigint;
  /** Of the coverage that holds it. */
  readonly depth: Depth;
}

const holds = (depth: Depth, p: bigint, q: bigint): boolean => contains(kRangeOf(depth, p), q / (2n * p));

/** Those of some items, which are in order, whose exponents lie in a range. */
function within<Item>(items: readonly Item[], exponentOf: (item: Item) => bigint, { from, to }: Range): Item[] {
  const countBelow = (bound: bigint): number => {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (exponentOf(items[middle] as Item) < bound) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return items.slice(countBelow(from), countBelow(to + 1n));
}

export class MissedFactors {
  /** Hears that work was taken back, once that is committed. */
  onTakenBack?: () => void;
  readonly #ledger: Stores;
  readonly #reopener: Reopener;
  #deferred?: (() => void)[];

  constructor(ledger: Stores, reopener: Reopener) {
    this.#reopener = reopener;
    this.#ledger = ledger;
  }

  /** Call it in the transaction that adds them, before any coverage that their own unit brings. */
  hear(form: Form, factors: NewFactors): void {
    const misses = this.#missesAmong(form, factors);
    if (misses.length === 0) return;
    const searches = [...new Set(misses.map(({ search }) => search))];
    const proofs = new Map(searches.flatMap((search) => [...this.#proofsIn(search, misses)]));
    const act = (): void => this.#takeBack(form, misses, proofs);
    if (this.#deferred) this.#deferred.push(act);
    else act();
  }

  /** Nothing is taken back until `body` has ended, so that it never meets a unit that is half recorded. */
  after<T>(body: () => T): T {
    const deferred: (() => void)[] = [];
    this.#deferred = deferred;
    try {
      const result = body();
      for (const act of deferred) act();
      return result;
    } finally {
      this.#deferred = undefined;
    }
  }

  #missesAmong(form: Form, { exponents, count, rows }: NewFactors): Miss[] {
    const { coverage } = this.#ledger.ofForm(form);
    const spans = count > FEW_FACTORS ? [exponents] : [...new Set(rows().map(([p]) => p))].map(only);
    return spans.flatMap((span) => {
      const { wide, narrow, isEmpty, selectionOf } = coverage.read(span, "all");
      if (isEmpty) return [];
      const near = within(rows(), ([p]) => p, span);
      const stops = new Map<number, Map<bigint, bigint>>();
      return [...wide, ...[...narrow.values()].flat()].flatMap((patch) => {
        const [{ search, depth }, selection] = [patch, selectionOf(patch)];
        const inside = within(near, ([p]) => p, patch).filter(
          ([p, q]) => holds(depth, p, q) && (selection?.has(p) ?? true),
        );
        if (inside.length > 0 && !stops.has(search)) stops.set(search, this.#ledger.results.stops(search, span));
        return inside
          .filter(([p, q]) => q <= (stops.get(search)?.get(p) ?? q) && isPrime(p) && isFactor(form, p, q))
          .map(([p, q]): Miss => ({ search, p, q, depth }));
      });
    });
  }

  /** By worker, a miss that one of its receipts in a search holds. */
  #proofsIn(search: number, all: readonly Miss[]): Map<number, Miss> {
    const misses = all.filter((miss) => miss.search === search).sort((a, b) => compare(a.p, b.p));
    const exponents = { from: misses[0]?.p ?? 0n, to: misses.at(-1)?.p ?? 0n };
    const proofs = new Map<number, Miss>();
    for (const receipt of this.#ledger.receipts.everWithin(search, exponents)) {
      for (const region of proofs.has(receipt.worker) ? [] : receipt.regions) {
        const { depth } = region;
        const miss = depth && within(misses, ({ p }) => p, region).find(({ p, q }) => holds(depth, p, q));
        if (miss) proofs.set(receipt.worker, miss);
      }
    }
    return proofs;
  }

  #takeBack(form: Form, misses: readonly Miss[], proofs: ReadonlyMap<number, Miss>): void {
    const { workers, sql } = this.#ledger;
    for (const [worker, { p, q, search }] of proofs) {
      const reason = `missed the factor ${q} of ${form.letter}${p} in search ${search}`;
      const unitsReopened = this.#reopener.disown(workers.get(worker), reason);
      if (unitsReopened > 0) workers.noteUntold(worker, { reason, unitsReopened });
    }

    // Nobody can be named for those that are still covered: their receipts are older than the archive.
    const levels = new Map<string, Receipt>();
    for (const miss of misses.flatMap((one) => this.#asItStands(form, one))) {
      const { search, p, q, depth } = miss;
      levels.set([search, p, bitLength(q), depth.unit, depth.from].join(), this.#receiptOfLevel(miss));
    }
    this.#reopener.takeBack([...levels.values()]);
    sql.afterCommit(() => this.onTakenBack?.());
  }

  #asItStands(form: Form, miss: Miss): Miss[] {
    const { search, p, q } = miss;
    const patches = this.#ledger.ofForm(form).coverage.read(only(p), { only: search }).patchesOf(p);
    return patches.filter(({ depth }) => holds(depth, p, q)).map(({ depth }) => ({ ...miss, depth }));
  }

  /** As if one unit had searched the factor's level, or what the coverage holds of that. */
  #receiptOfLevel({ search, p, q, depth }: Miss): Receipt {
    const level: Depth = bitLevels(bitLength(q) - 1, bitLength(q));
    const stop = this.#ledger.results.stops(search, only(p)).get(p);
    const k = overlapOf(kRangeOf(level, p, stop), kRangeOf(depth, p));
    const region: Region = { ...only(p), depth: depth.unit === "bits" ? level : { unit: "k", ...k } };
    const [work, credit] = [lengthOf(k), creditOfSlice({ p, firstK: k.from, lastK: k.to })];
    const totals = { cost: Number(work), work, credit, expectedFactors: 0 };
    return {
      id: 0,
      worker: 0,
      search,
      position: 0,
      regions: [region],
      missingFactors: 0,
      isShort: false,
      ...totals,
    };
  }
}
