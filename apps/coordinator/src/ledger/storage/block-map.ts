/**
 * A sorted map from keys below 2^64 to lists of whole numbers, packed some hundreds of keys to a row of `blocks`.
 *
 * Invariant: blocks do not overlap, and each lies within one window of 2^48 keys, so distances in it are exact doubles.
 */
import { compare, MERSENNE, min, type Range } from "@mfleet/math";
import { check, insertChecked } from "./checksums.ts";
import { keysOf, keyText } from "./columns.ts";
import { BlockCursor, ByteWriter, lengthOfSmall, type Payload, pack, unpack } from "./packing.ts";
import type { Sql } from "./sql.ts";

/**
 * `results`, `stops` and `sent` belong to a search, `lines` to a work list and `selected` to a selection.
 * The others have the owner 0, and a form. The name is stored in the column `shelf`.
 */
export type BlockMapName =
  "factors" | "statements" | "coverage" | "assignments" | "results" | "stops" | "sent" | "lines" | "selected";

/** Gives the key's new values, where none removes it; or `undefined` to leave it as it is. */
export type Change = (key: bigint, values: bigint[]) => readonly bigint[] | undefined;

/** With their other columns, two blocks fill one of SQLite's pages. */
const BLOCK_BYTES = 1920;
const WINDOW_MASK = (1n << 48n) - 1n;
const BLOCKS_PER_READ = 99;
export const ALL_KEYS: Range = { from: 0n, to: (1n << 64n) - 1n };

const IN_MAP = "shelf = ?1 AND form = ?2 AND owner = ?3";
/** From the block that could hold ?4 to the last that begins by ?5. */
const BLOCKS_FROM = `SELECT id, first, checksum, bytes FROM blocks WHERE ${IN_MAP} AND first <= ?5
  AND first >= coalesce((SELECT max(first) FROM blocks WHERE ${IN_MAP} AND first <= ?4), '') ORDER BY first LIMIT ?6`;

interface Block {
  readonly id: number;
  readonly first: bigint;
  readonly bytes: Uint8Array;
}

interface Entry extends Payload {
  /** From the start of the window. */
  readonly key: number;
}

/** Writes one block of `fill` from `index` on, and gives the index after it. A row costs more than its bytes, so it takes a page. */
function packSome(
  writer: ByteWriter,
  keys: Float64Array,
  values: Float64Array,
  tag: number | undefined,
  index: number,
): number {
  const tagLength = tag === undefined ? 0 : lengthOfSmall(tag);
  for (let previous = keys[index] as number; index < keys.length && writer.length < 2 * BLOCK_BYTES; ) {
    const key = keys[index] as number;
    let length = 0;
    let end = index;
    for (; end < keys.length && keys[end] === key; end++) length += lengthOfSmall(values[end] as number) + tagLength;
    writer.small(key - previous);
    writer.small(length);
    for (; index < end; index++) {
      writer.small(values[index] as number);
      if (tag !== undefined) writer.small(tag);
    }
    previous = key;
  }
  return index;
}

export class BlockMap {
  readonly #sql: Sql;
  readonly #place: readonly [shelf: BlockMapName, form: number, owner: number];

  constructor(sql: Sql, name: BlockMapName, owner = 0, form = MERSENNE) {
    this.#sql = sql;
    this.#place = [name, form.id, owner];
  }

  isEmpty(): boolean {
    return this.#sql.number(`SELECT 1 FROM blocks WHERE ${IN_MAP} LIMIT 1`, ...this.#place) === 0;
  }

  /** The keys of a range and their values, in order. Blocks are read as they are needed. */
  *entries(keys: Range): Generator<[key: bigint, values: bigint[]]> {
    for (const { first, bytes } of this.blocks(keys)) {
      const [from, to] = [Number(keys.from - first), Number(keys.to - first)];
      for (const cursor = new BlockCursor(bytes, 0); cursor.next() && cursor.key <= to; ) {
        if (cursor.key >= from) yield [first + BigInt(cursor.key), unpack(cursor)];
      }
    }
  }

  /** The same without their values. */
  *keys(keys: Range): Generator<bigint> {
    for (const { first, bytes } of this.blocks(keys)) {
      const [from, to] = [Number(keys.from - first), Number(keys.to - first)];
      for (const cursor = new BlockCursor(bytes, 0); cursor.next() && cursor.key <= to; ) {
        if (cursor.key >= from) yield first + BigInt(cursor.key);
      }
    }
  }

  count(keys: Range): number {
    let count = 0;
    for (const { first, bytes } of this.blocks(keys, BLOCKS_PER_READ)) {
      const [from, to] = [Number(keys.from - first), Number(keys.to - first)];
      for (const cursor = new BlockCursor(bytes, 0); cursor.next() && cursor.key <= to; )
        count += Number(cursor.key >= from);
    }
    return count;
  }

  get(key: bigint): bigint[] {
    const [entry] = this.entries({ from: key, to: key });
    return entry?.[1] ?? [];
  }

  /** For reading millions of keys, counted from `keys.from`. A cursor may begin before the range and end after it. */
  *cursors(keys: Range): Generator<BlockCursor> {
    for (const { first, bytes } of this.blocks(keys, BLOCKS_PER_READ))
      yield new BlockCursor(bytes, Number(first - keys.from));
  }

  /** Calls `change` for each of some distinct keys, which must be in order, and rewrites the blocks that changed. */
  update(keys: readonly bigint[], change: Change): void {
    for (let index = 0, key = keys[0]; key !== undefined; key = keys[index]) {
      const window = { from: key & ~WINDOW_MASK, to: key | WINDOW_MASK };
      const [block, next] = this.#read({ from: key, to: window.to }, 3).filter(({ first }) => first >= window.from);
      const lastKey = min(window.to, next ? next.first - 1n : window.to);
      const cursor = new BlockCursor(block?.bytes ?? new Uint8Array(0), Number((block?.first ?? key) - window.from));
      const entries: Entry[] = [];
      let hasOld = cursor.next();
      const keepOld = (): void => {
        entries.push({ key: cursor.key, bytes: cursor.bytes, start: cursor.start, end: cursor.end });
        hasOld = cursor.next();
      };

      let isChanged = false;
      for (let each: bigint | undefined = key; each !== undefined && each <= lastKey; each = keys[++index]) {
        const offset = Number(each - window.from);
        while (hasOld && cursor.key < offset) keepOld();
        const isPresent = hasOld && cursor.key === offset;
        const values = change(each, isPresent ? unpack(cursor) : []);
        if (!values) continue;
        isChanged = true;
        if (isPresent) hasOld = cursor.next();
        if (values.length > 0) entries.push({ key: offset, ...pack(values) });
      }
      if (!isChanged) continue;
      while (hasOld) keepOld();
      if (block) this.#sql.run("DELETE FROM blocks WHERE id = ?", block.id);
      this.#write(window.from, entries, next === undefined, block?.id ?? null);
    }
  }

  /** The end of the front of a range that holds `count` keys, or the range's own end. */
  reachOf(keys: Range, count: number): bigint {
    for (const key of this.keys(keys)) if (--count === 0) return key;
    return keys.to;
  }

  /** The same for the front that meets about `count` blocks, which are not read. */
  reachOfBlocks(keys: Range, count: number): bigint {
    const query = `SELECT first FROM blocks WHERE ${IN_MAP} AND first > ?4 AND first <= ?5 ORDER BY first LIMIT 1 OFFSET ?6`;
    const next = this.#sql.first<{ first: string }>(query, ...this.#place, ...keysOf(keys), count);
    return next ? BigInt(next.first) - 1n : keys.to;
  }

  /** Evenly spread parts of a range, a block each, and how many times as many blocks the range has. */
  sample(keys: Range, count: number): { parts: Range[]; scale: number } {
    const query = `SELECT json_group_array(first ORDER BY first) AS firsts FROM blocks WHERE ${IN_MAP} AND first > ?4 AND first <= ?5`;
    const { firsts = "[]" } = this.#sql.first<{ firsts: string }>(query, ...this.#place, ...keysOf(keys)) ?? {};
    const starts: (string | bigint)[] = [keys.from, ...JSON.parse(firsts)];
    const scale = Math.max(1, starts.length / count);
    const parts = Array.from({ length: Math.min(count, starts.length) }, (_, index) => {
      const place = Math.floor((index + 0.5) * scale);
      return { from: BigInt(starts[place] ?? 0), to: BigInt(starts[place + 1] ?? keys.to + 1n) - 1n };
    });
    return { parts, scale };
  }

  /** Whether any key of a range is held. */
  holdsAny(keys: Range): boolean {
    return !this.entries(keys).next().done;
  }

  /**
   * Adds values without a BigInt for any. `keys` are in order and below 2^48, and repeat for each further value of a key.
   * The map must hold no key from the first of them to the last. `tag` follows every value.
   */
  fill(keys: Float64Array, values: Float64Array, tag?: number): void {
    if (keys.length === 0) return;
    this.#splitAt(keys[0] as number);
    const [shelf, form, owner] = this.#place;
    const writer = new ByteWriter();
    for (let index = 0; index < keys.length; writer.length = 0) {
      const first = keyText(BigInt(keys[index] as number));
      index = packSome(writer, keys, values, tag, index);
      insertChecked(this.#sql, "blocks", { id: null, shelf, form, owner, first, bytes: writer.finish() });
    }
  }

  /** Makes sure that no block has keys on both sides of one that is not held. */
  #splitAt(key: number): void {
    const [block] = this.#read({ from: BigInt(key), to: BigInt(key) }, 1);
    if (!block) return;
    const entries: Entry[] = [];
    for (const cursor = new BlockCursor(block.bytes, Number(block.first)); cursor.next(); ) {
      entries.push({ key: cursor.key, bytes: cursor.bytes, start: cursor.start, end: cursor.end });
    }
    const split = entries.findIndex((entry) => entry.key > key);
    if (split < 0) return;
    this.#sql.run("DELETE FROM blocks WHERE id = ?", block.id);
    this.#write(0n, entries.slice(0, split), true, block.id);
    this.#write(0n, entries.slice(split), true, null);
  }

  /** Removes some blocks, and says whether any were left to remove. */
  discardSome(): boolean {
    const query = `DELETE FROM blocks WHERE id IN (SELECT id FROM blocks WHERE ${IN_MAP} LIMIT 1000)`;
    return this.#sql.run(query, ...this.#place) > 0;
  }

  /**
   * The end of a map is filled block by block, as most keys arrive in order. Elsewhere blocks split evenly.
   * The first takes the id of the block that it replaces, and so its room in a page.
   */
  #write(windowStart: bigint, entries: readonly Entry[], isLast: boolean, freedId: number | null): void {
    const total = entries.reduce((sum, { start, end }) => sum + end - start + 2, 0);
    const fullBytes = isLast ? BLOCK_BYTES : total / Math.ceil(total / BLOCK_BYTES);
    const [shelf, form, owner] = this.#place;
    for (let index = 0, entry = entries[0], id = freedId; entry; id = null) {
      const first = keyText(windowStart + BigInt(entry.key));
      const writer = new ByteWriter();
      // Counted as `total` is, or wide gaps between keys would leave a sliver after an even split.
      for (let previous = entry.key, counted = 0; entry && counted < fullBytes; entry = entries[++index]) {
        writer.small(entry.key - previous);
        writer.small(entry.end - entry.start);
        writer.copy(entry);
        previous = entry.key;
        counted = isLast ? writer.length : counted + entry.end - entry.start + 2;
      }
      insertChecked(this.#sql, "blocks", { id, shelf, form, owner, first, bytes: writer.finish() });
    }
  }

  /** Reads grow from `firstLimit` blocks, as many readers want only the first few keys. */
  *blocks({ from, to }: Range, firstLimit = 2): Generator<Block> {
    for (
      let limit = Math.min(firstLimit, BLOCKS_PER_READ), after = -1n;
      ;
      limit = Math.min(4 * limit, BLOCKS_PER_READ)
    ) {
      const blocks = this.#read({ from: after < from ? from : after, to }, limit);
      yield* blocks.filter(({ first }) => first > after);
      if (blocks.length < limit) return;
      after = blocks.at(-1)?.first ?? to;
    }
  }

  #read(keys: Range, limit: number): Block[] {
    type BlockRow = { id: number; first: string; checksum: number; bytes: ArrayBuffer };
    const [shelf, form, owner] = this.#place;
    return this.#sql.all<BlockRow>(BLOCKS_FROM, ...this.#place, ...keysOf(keys), limit).map((row) => {
      const { id, first, checksum } = row;
      const bytes = new Uint8Array(row.bytes);
      check(this.#sql, "blocks", { shelf, form, owner, first, bytes, checksum });
      return { id, first: BigInt(first), bytes };
    });
  }
}

/** Items by their key, and the keys in order, as `update` wants them. */
export function groupByKey<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => bigint,
): { keys: bigint[]; groups: Map<bigint, Item[]> } {
  const groups = new Map<bigint, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return { keys: [...groups.keys()].sort(compare), groups };
}

/** From the first of some keys to the last. */
export const spanOf = (keys: Float64Array): Range => ({ from: BigInt(keys[0] ?? 1), to: BigInt(keys.at(-1) ?? 0) });

/** A list of values as tuples of one length. */
export function tuplesOf(values: readonly bigint[], length: number): bigint[][] {
  return Array.from({ length: values.length / length }, (_, index) =>
    values.slice(index * length, (index + 1) * length),
  );
}
