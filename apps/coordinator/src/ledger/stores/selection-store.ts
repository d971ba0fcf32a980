/**
 * Lists of exponents, each kept as a set. A selection is written piece by piece, in any order, and has a digest once it is whole.
 *
 * Invariant: a search keeps its selection for good, even once it is deleted. Its coverage is recorded as ranges of
 * exponents, and says nothing of a prime in them that its selection lacks.
 */
import { createHash } from "node:crypto";
import { MAX_LISTED_RANGES, TOO_MANY_RANGES } from "@mfleet/gimps";
import { InputError, type Range } from "@mfleet/math";
import type { SelectionFields, SelectionName } from "@mfleet/protocol";
import { mergeRanges, type Selection, subtractRanges } from "@mfleet/searches";
import { ALL_KEYS, BlockMap } from "../storage/block-map.ts";
import { checksumOf, insertChecked, selectChecked } from "../storage/checksums.ts";
import type { Sql, Value } from "../storage/sql.ts";
import { UNUSED_KEPT_MS } from "./list-store.ts";
import { type Band, StoredSelection } from "./stored-selection.ts";

/** A few milliseconds' worth. */
const EXPONENTS_PER_STEP = 16_384;
/** A band ends an eighth above its start, or once it holds this share of all before it. That makes a thousand at most. */
const BAND_WIDTH_DIVISOR = 8n;
const BAND_COUNT_DIVISOR = 64;
const SELECTIONS_KEPT = 256;
/** A block map holds no key without a value. */
const PRESENT = [0n];

interface SelectionRow {
  readonly id: number;
  readonly digest: string | null;
  readonly json: string;
}

interface Outline {
  readonly ranges: readonly Range[];
  readonly bands: readonly Band[];
}

const textOf = (outline: Outline): string =>
  JSON.stringify(outline, (_key, value) => (typeof value === "bigint" ? `${value}` : value));
const outlineOf = ({ json }: SelectionRow): Outline =>
  JSON.parse(json, (_key, value) => (typeof value === "string" ? BigInt(value) : value));

function fieldsOf(digest: string, { ranges, bands }: Outline): SelectionFields {
  const parts = mergeRanges([...ranges, ...bands]);
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last) throw new InputError("the list has no exponent");
  const exponents = bands.reduce((sum, { count }) => sum + count, 0);
  return { exponents: { from: first.from, to: last.to }, selection: { digest, exponents, ranges: ranges.length } };
}

export class SelectionStore {
  readonly #sql: Sql;
  readonly #opened = new Map<number, Selection>();

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Gives the id of a new draft, which `key` finds again. */
  begin(key: string | undefined): number {
    const json = textOf({ ranges: [], bands: [] });
    return insertChecked(this.#sql, "selections", { draftKey: key ?? null, digest: null, json, usedAt: Date.now() });
  }

  withKey(key: string): number | undefined {
    return this.#row("draftKey", key)?.id;
  }

  /** The exponents must be in order. A selection that is whole takes no more, so that its last part may be sent again. */
  add(id: number, exponents: readonly bigint[], moreRanges: readonly Range[] = []): void {
    const row = this.#existing(id);
    if (row.digest) return;
    const distinct = exponents.filter((p, index) => p !== exponents[index - 1]);
    this.#mapOf(id).update(distinct, (_p, held) => (held.length > 0 ? undefined : PRESENT));
    if (moreRanges.length === 0) return;
    const ranges = mergeRanges([...outlineOf(row).ranges, ...moreRanges]);
    if (ranges.length > MAX_LISTED_RANGES) throw new InputError(TOO_MANY_RANGES);
    this.#write(id, null, { ranges, bands: [] });
  }

  /** Measures a draft in short steps. If the ledger has the same selection, that is given, and the draft stays one. */
  *finish(id: number): Generator<undefined, SelectionFields> {
    const { ranges } = outlineOf(this.#existing(id));
    const hash = createHash("sha256").update(ranges.map(({ from, to }) => `${from}..${to},`).join(""));
    const bands: { from: bigint; to: bigint; count: number }[] = [];
    const unhashed: bigint[] = [];
    let total = 0;
    for (const between of subtractRanges(ALL_KEYS, ranges)) {
      let [band, end]: [(typeof bands)[number] | undefined, bigint] = [undefined, 0n];
      for (const p of this.#mapOf(id).keys(between)) {
        if (!band || p > end || band.count > total / BAND_COUNT_DIVISOR) {
          [band, end] = [{ from: p, to: p, count: 0 }, p + p / BAND_WIDTH_DIVISOR];
          bands.push(band);
        }
        band.to = p;
        band.count++;
        total++;
        if (unhashed.push(p) < EXPONENTS_PER_STEP) continue;
        hash.update(`${unhashed.splice(0)},`);
        yield;
      }
    }
    const digest = hash.update(`${unhashed}`).digest("hex");
    const fields = fieldsOf(digest, { ranges, bands });
    const held = this.#row("digest", digest);
    if (held) this.#sql.run("UPDATE selections SET usedAt = ? WHERE id = ?", Date.now(), held.id);
    else this.#write(id, digest, { ranges, bands });
    return fields;
  }

  /** Does nothing to a selection that is whole. */
  abandon(id: number): void {
    this.#sql.run("UPDATE selections SET usedAt = 0 WHERE id = ? AND digest IS NULL", id);
  }

  /** Refuses a name that is not as the ledger gave it. */
  named(name: SelectionName): Selection {
    return this.#open(this.#idOf(name));
  }

  attach(search: number, name: SelectionName): void {
    insertChecked(this.#sql, "searchSelections", { search, selection: this.#idOf(name) });
  }

  /** Also of a search that was deleted. */
  ofSearch(search: number): Selection | undefined {
    const query = "SELECT * FROM searchSelections WHERE search = ?";
    const [row] = selectChecked<{ selection: number }>(this.#sql, "searchSelections", query, search);
    return row && this.#open(row.selection);
  }

  /** Their blocks are left for `Ledger.discardSome`. */
  forgetUnused(): void {
    const query = "DELETE FROM selections WHERE usedAt < ? AND id NOT IN (SELECT selection FROM searchSelections)";
    if (this.#sql.run(query, Date.now() - UNUSED_KEPT_MS) > 0) this.#opened.clear();
  }

  #idOf({ digest, exponents, ranges }: SelectionName): number {
    const row = this.#row("digest", digest);
    const held = row && fieldsOf(digest, outlineOf(row)).selection;
    if (row && held?.exponents === exponents && held.ranges === ranges) return row.id;
    throw new InputError("selection: the ledger holds no such list of exponents; send it again");
  }

  #open(id: number): Selection {
    const opened = this.#opened.get(id);
    if (opened) return opened;
    const { ranges, bands } = outlineOf(this.#existing(id));
    const selection = new StoredSelection(this.#mapOf(id), ranges, bands);
    if (this.#opened.size >= SELECTIONS_KEPT) this.#opened.clear();
    this.#opened.set(id, selection);
    return selection;
  }

  #write(id: number, digest: string | null, outline: Outline): void {
    const json = textOf(outline);
    const query = "UPDATE selections SET digest = ?, json = ?, checksum = ? WHERE id = ?";
    this.#sql.run(query, digest, json, checksumOf("selections", { digest, json }), id);
  }

  #mapOf(id: number): BlockMap {
    return new BlockMap(this.#sql, "selected", id);
  }

  #existing(id: number): SelectionRow {
    const row = this.#row("id", id);
    if (!row) throw new InputError("the ledger no longer holds this list of exponents; send it again");
    return row;
  }

  #row(column: "id" | "digest" | "draftKey", value: Value): SelectionRow | undefined {
    return selectChecked<SelectionRow>(
      this.#sql,
      "selections",
      `SELECT * FROM selections WHERE ${column} = ?`,
      value,
    )[0];
  }
}
