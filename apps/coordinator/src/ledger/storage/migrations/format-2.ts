/**
 * Checksums and packed blocks as schemas 2 and 3 store them, for their migrations alone. Frozen: if the live
 * `checksums.ts` or `packing.ts` changes its format, this file stays as it is.
 */
import { crc32 } from "node:zlib";
import type { Sql, Value } from "../sql.ts";

const BLOCK_BYTES = 1920;
/** The keys of a block agree above this many bits. */
const WINDOW_BITS = 48n;

/** A key of a block map, with its values. */
export interface Entry {
  readonly form: number;
  readonly owner: number;
  readonly key: bigint;
  readonly values: readonly bigint[];
}

export const keyText = (n: bigint): string => n.toString().padStart(20, "0");

export const checksumOf = (table: string, values: readonly Value[]): number => crc32(`${table}|${values.join("|")}`);

/** The checksum runs over the columns of `summed`, in their order. */
export function insertRow(sql: Sql, table: string, summed: Record<string, Value>, rest: typeof summed = {}): void {
  const row = { ...summed, ...rest, checksum: checksumOf(table, Object.values(summed)) };
  const names = Object.keys(row);
  sql.run(`INSERT INTO ${table} (${names}) VALUES (${names.map(() => "?")})`, ...Object.values(row));
}

/** Seven bits a byte, lowest first. */
function bytesOf(n: bigint): number[] {
  const bytes: number[] = [];
  for (; n >= 128n; n >>= 7n) bytes.push(128 + Number(n & 127n));
  bytes.push(Number(n));
  return bytes;
}

/** Each number, with the index of the byte after it. */
function* numbersIn(bytes: Uint8Array): Generator<[n: bigint, end: number]> {
  let [n, shift] = [0n, 0n];
  for (const [index, byte] of bytes.entries()) {
    n |= BigInt(byte & 127) << shift;
    shift += 7n;
    if (byte >= 128) continue;
    yield [n, index + 1];
    [n, shift] = [0n, 0n];
  }
}

/** All maps of one name, by form, owner and key. `condition` is SQL that chooses among their blocks. */
export function* readMaps(sql: Sql, name: string, condition = "true"): Generator<Entry> {
  type Block = { form: number; owner: number; first: string; checksum: number; bytes: ArrayBuffer };
  const query = `SELECT id FROM blocks WHERE shelf = ? AND ${condition} ORDER BY form, owner, first`;
  for (const { id } of sql.all<{ id: number }>(query, name)) {
    const { form, owner, first, checksum, bytes } = sql.first("SELECT * FROM blocks WHERE id = ?", id) as Block;
    if (crc32(new Uint8Array(bytes), checksumOf("blocks", [name, form, owner, first])) !== checksum)
      throw sql.markDamaged("a row of blocks fails its checksum");
    const numbers = [...numbersIn(new Uint8Array(bytes))].reverse();
    for (let key = BigInt(first); numbers.length > 0; ) {
      key += numbers.pop()?.[0] ?? 0n;
      const [length = 0n, start = 0] = numbers.pop() ?? [];
      const values: bigint[] = [];
      while ((numbers.at(-1)?.[1] ?? Number.POSITIVE_INFINITY) <= start + Number(length))
        values.push(numbers.pop()?.[0] ?? 0n);
      yield { form, owner, key, values };
    }
  }
}

/** Neighbours that `isAlike` says belong together, as lists. */
export function* runsOf<Item>(
  items: Iterable<Item>,
  isAlike: (a: Item, b: Item) => boolean,
): Generator<[Item, ...Item[]]> {
  let run: [Item, ...Item[]] | undefined;
  for (const item of items) {
    if (run && isAlike(run[0], item)) run.push(item);
    else {
      if (run) yield run;
      run = [item];
    }
  }
  if (run) yield run;
}

const isSameMap = (a: Entry, b: Entry): boolean => a.form === b.form && a.owner === b.owner;

/** Fills empty maps of one name. The entries of each map come together and in order, and those of one key are joined. */
export function writeMaps(sql: Sql, name: string, entries: Iterable<Entry>): void {
  let block: { first: Entry; lastKey: bigint; bytes: number[] } | undefined;
  function flush(): void {
    if (!block) return;
    const place = [name, block.first.form, block.first.owner, keyText(block.first.key)];
    const bytes = Uint8Array.from(block.bytes);
    const query = "INSERT INTO blocks (shelf, form, owner, first, checksum, bytes) VALUES (?, ?, ?, ?, ?, ?)";
    sql.run(query, ...place, crc32(bytes, checksumOf("blocks", place)), bytes);
  }
  for (const run of runsOf(entries, (a, b) => isSameMap(a, b) && a.key === b.key)) {
    const [entry] = run;
    const { key } = entry;
    const open = block && isSameMap(block.first, entry) ? block : undefined;
    if (open && key < open.lastKey) throw sql.markDamaged(`its ${name} are out of order`);
    if (!block || !open || block.bytes.length >= BLOCK_BYTES || key >> WINDOW_BITS !== block.lastKey >> WINDOW_BITS) {
      flush();
      block = { first: entry, lastKey: key, bytes: [] };
    }
    const payload = run.flatMap(({ values }) => values.flatMap(bytesOf));
    for (const part of [bytesOf(key - block.lastKey), bytesOf(BigInt(payload.length)), payload])
      for (const byte of part) block.bytes.push(byte);
    block.lastKey = key;
  }
  flush();
}

/** A row or a stop as its map holds it. Two bits say whether the rest is the value, the k of a factor, or a bit level. */
export function shorten(key: bigint, value: bigint): bigint {
  if ((value & (value + 1n)) === 0n) return value === 0n ? 2n : BigInt(4 * value.toString(2).length + 2);
  return key > 0n && value % (2n * key) === 1n ? (4n * (value / (2n * key))) | 1n : 4n * value;
}

export function lengthen(key: bigint, short: bigint): bigint {
  const n = short >> 2n;
  return short & 1n ? 2n * n * key + 1n : short & 2n ? (1n << n) - 1n : n;
}

/** The first number under a key of the map "reports". The others are a result's depth, an echoed depth, B1 and B2. */
export const REPORT_FLAGS = {
  reportedComposite: 1n,
  reportedPrime: 2n,
  compositeHere: 4n,
  primeHere: 8n,
  pminus1: 16n,
};
