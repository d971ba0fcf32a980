/** A selection as searches read it: its single exponents from a block map, and its few ranges from memory. */
import type { Range } from "@mfleet/math";
import { contains, exponentsOf, lengthOf, overlapOf, type Selection, type SelectionPart } from "@mfleet/searches";
import { ALL_KEYS, type BlockMap } from "../storage/block-map.ts";

/** `has` reads this many exponents ahead, as it is mostly asked in order. */
const WINDOW_LENGTH = 1024;

/** Neighbouring single exponents, from the first to the last. */
export interface Band extends Range {
  readonly count: number;
}

export class StoredSelection implements Selection {
  readonly #map: BlockMap;
  readonly #ranges: readonly Range[];
  readonly #bands: readonly Band[];
  #window = { from: 1n, to: 0n, exponents: new Set<bigint>() };

  /** `ranges` are merged, and no band meets one. The map may hold exponents within them, which count for nothing. */
  constructor(map: BlockMap, ranges: readonly Range[], bands: readonly Band[]) {
    this.#map = map;
    this.#ranges = ranges;
    this.#bands = bands;
  }

  has(p: bigint): boolean {
    if (this.#ranges.some((range) => contains(range, p))) return true;
    if (!contains(this.#window, p)) {
      const window = { from: p, to: ALL_KEYS.to, exponents: new Set<bigint>() };
      for (const key of this.#map.keys(window)) {
        if (window.exponents.add(key).size < WINDOW_LENGTH) continue;
        window.to = key;
        break;
      }
      this.#window = window;
    }
    return this.#window.exponents.has(p);
  }

  *within(exponents: Range): Generator<bigint> {
    let { from } = exponents;
    for (const range of this.#rangesIn(exponents)) {
      if (from < range.from) yield* this.#map.keys({ from, to: range.from - 1n });
      yield* exponentsOf(range);
      from = range.to + 1n;
    }
    if (from <= exponents.to) yield* this.#map.keys({ from, to: exponents.to });
  }

  partsOf(exponents: Range): SelectionPart[] {
    const bands = this.#bands.filter(({ from, to }) => from <= exponents.to && to >= exponents.from);
    const counted = bands.map((band) => {
      const part = overlapOf(band, exponents);
      return lengthOf(part) === lengthOf(band) ? band : { ...part, count: this.#map.count(part) };
    });
    return [...this.#rangesIn(exponents), ...counted];
  }

  #rangesIn(exponents: Range): Range[] {
    return this.#ranges.map((range) => overlapOf(range, exponents)).filter(lengthOf);
  }
}
