import type { SweepCandidates } from "@mfleet/math";
import type { OnHit } from "./hit-finder.ts";
import { wordsOf } from "./slice-table.ts";

/** Collects a sweep's hits as they come. There are nearly as many as exponents, so they are sorted by counting. */
export class SweepHits {
  private readonly exponents: BigUint64Array;
  private readonly indexes: number[] = [];
  private readonly ks: number[] = [];

  constructor(exponents: BigUint64Array) {
    this.exponents = exponents;
  }

  readonly add: OnHit = (index, firstK, offset) => {
    this.indexes.push(index);
    this.ks.push(Number(firstK) + offset);
  };

  inOrder(): SweepCandidates {
    const { indexes, ks } = this;
    const words = wordsOf(this.exponents);
    // For each exponent, the next free place for its hits.
    const places = new Uint32Array(this.exponents.length + 1);
    for (const index of indexes) (places[index + 1] as number)++;
    for (let index = 1; index < places.length; index++) (places[index] as number) += places[index - 1] as number;

    const [p, k] = [new Float64Array(ks.length), new Float64Array(ks.length)];
    for (let hit = 0; hit < ks.length; hit++) {
      const index = indexes[hit] as number;
      const place = (places[index] as number)++;
      p[place] = (words[2 * index] as number) + 2 ** 32 * (words[2 * index + 1] as number);
      k[place] = ks[hit] as number;
    }
    for (let start = 0, end = 1; start < p.length; start = end++) {
      while (end < p.length && p[end] === p[start]) end++;
      if (end > start + 1) k.subarray(start, end).sort();
    }
    return { p, k };
  }
}
