/** A range of exponents in sum, and the list of those that are open. */
import { targetBits } from "@mfleet/gimps";
import { FACTOR_BITS, InputError, max, min, type Range } from "@mfleet/math";
import type { RangeView, RowPage } from "@mfleet/protocol";
import { lengthOf, pacer } from "@mfleet/searches";
import type { HuntTally } from "../hunt/outlook.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { exponentPage, type PageQuery } from "../views/pages.ts";
import { sourceOf } from "./depth.ts";
import { exponentsIn, LISTING_WIDTH, type Stretch, stretchesOf } from "./statuses.ts";

const MAX_COLUMNS = 120n;
const LOWEST_OPEN_LISTED = 20;
/** Every prime of a range is visited, and past 2^40 also tested. Either limit takes about half a minute. */
const MAX_WIDTH = 10n ** 10n;
const MAX_WIDTH_PAST_2_40 = 10n ** 7n;

export function checkWidth({ from, to }: Range): void {
  const limit = to >> 40n ? MAX_WIDTH_PAST_2_40 : MAX_WIDTH;
  if (to - from <= limit) return;
  throw new InputError(`the range ${from}..${to} is too wide to count: the limit is 10^10 numbers, or 10^7 past 2^40`);
}

/** Counts the exponents at each place, and sums their reciprocals. Alone in a function, the loop is compiled well. */
function sumByPlace(
  start: number,
  offsets: Uint32Array,
  places: Uint32Array,
  counts: Int32Array,
  sums: Float64Array,
): void {
  for (let index = 0; index < offsets.length; index++) {
    const place = places[index] as number;
    (counts[place] as number)++;
    (sums[place] as number) += 1 / (start + (offsets[index] as number));
  }
}

class RangeTally {
  readonly counts = { open: 0, factored: 0, composite: 0, prime: 0 };
  readonly openByBits = new Float64Array(FACTOR_BITS + 1);
  readonly ownByBits = new Float64Array(FACTOR_BITS + 1);
  readonly lowestOpen: RangeView["lowestOpen"] = [];
  shortOfTarget = 0;
  ghzDaysLeft = 0;
  readonly hunt: HuntTally | undefined;

  constructor(hunt: HuntTally | undefined) {
    this.hunt = hunt;
  }

  add(stretch: Stretch, column: RangeView["columns"][number]): void {
    const { from, offsets, places, statuses } = stretch;
    const [counts, reciprocals] = [new Int32Array(statuses.length), new Float64Array(statuses.length)];
    sumByPlace(Number(from), offsets, places, counts, reciprocals);
    column.exponents += offsets.length;
    for (const [place, status] of statuses.entries()) {
      const { state, bits, ownBits, targetBits: target, ghzDaysTimesP } = status;
      const count = counts[place] ?? 0;
      this.counts[state] += count;
      if (state !== "open" || count === 0) continue;
      (this.openByBits[bits] as number) += count;
      if (bits > 0 && ownBits >= bits) (this.ownByBits[bits] as number) += count;
      if (bits < target) this.shortOfTarget += count;
      this.ghzDaysLeft += ghzDaysTimesP * (reciprocals[place] ?? 0);
      this.hunt?.add(count / (reciprocals[place] ?? 0), status, count);
      column.leastBits = column.open === 0 ? bits : Math.min(column.leastBits, bits);
      column.mostBits = Math.max(column.mostBits, bits);
      column.open += count;
    }
    this.#listLowest(stretch);
  }

  #listLowest(stretch: Stretch): void {
    for (const { p, status } of exponentsIn(stretch)) {
      if (this.lowestOpen.length === Math.min(this.counts.open, LOWEST_OPEN_LISTED)) return;
      const { state, bits, targetBits: target } = status;
      if (state === "open")
        this.lowestOpen.push({ exponent: `${p}`, bits, bitsSource: sourceOf(status), targetBits: target });
    }
  }
}

/** Its open exponents are also added to `hunt`. */
export async function rangeView(
  stores: FormStores,
  range: Range,
  signal?: AbortSignal,
  hunt?: HuntTally,
): Promise<Omit<RangeView, "funnel">> {
  checkWidth(range);
  const tally = new RangeTally(hunt);
  const columns: RangeView["columns"] = [];
  const count = min(MAX_COLUMNS, lengthOf(range));
  const edge = (index: bigint): bigint => range.from + (lengthOf(range) * index) / count;
  const pace = pacer();
  for (let index = 0n; index < count; index++) {
    const [from, to] = [edge(index), edge(index + 1n) - 1n];
    const column = {
      from: `${from}`,
      to: `${to}`,
      exponents: 0,
      open: 0,
      leastBits: 0,
      mostBits: 0,
      targetBits: targetBits(to),
    };
    for await (const stretch of stretchesOf(stores, { from, to })) {
      signal?.throwIfAborted();
      tally.add(stretch, column);
      await pace();
    }
    columns.push(column);
  }
  const { counts, openByBits, ownByBits, shortOfTarget, ghzDaysLeft, lowestOpen } = tally;
  const depths = Array.from(openByBits, (exponents, bits) => ({ bits, exponents, searchedHere: ownByBits[bits] ?? 0 }));
  return {
    form: stores.form.name,
    ...{ from: `${range.from}`, to: `${range.to}`, counts, depths: depths.filter(({ exponents }) => exponents > 0) },
    ...{ shortOfTarget, ghzDaysLeft, lowestOpen, columns },
  };
}

export function openPage(stores: FormStores, range: Range, query: PageQuery): Promise<RowPage> {
  return exponentPage(["exponent", "bits"], query, async function* (from) {
    checkWidth(range);
    for await (const stretch of stretchesOf(stores, { ...range, from: max(range.from, from) }, LISTING_WIDTH)) {
      if (stretch.statuses.every(({ state }) => state !== "open")) continue;
      yield [...exponentsIn(stretch)].flatMap(({ p, status }) =>
        status.state === "open" ? [[`${p}`, `${status.bits}`]] : [],
      );
    }
  });
}
