/**
 * The bytes of a block: for each key in order, its distance from the key before, the length of its payload, and the
 * payload, which is a list of whole numbers. Every number takes seven bits a byte, lowest first, as in LEB128.
 */

export class ByteWriter {
  /** Set it to 0 to start again. */
  length = 0;
  #bytes = new Uint8Array(64);

  /** Below 2^53. */
  small(n: number): void {
    this.#reserve(8);
    for (; n >= 128; n = Math.floor(n / 128)) this.#bytes[this.length++] = 128 | n;
    this.#bytes[this.length++] = n;
  }

  wide(n: bigint): void {
    for (; n > Number.MAX_SAFE_INTEGER; n >>= 7n) {
      this.#reserve(1);
      this.#bytes[this.length++] = 128 + Number(n & 127n);
    }
    this.small(Number(n));
  }

  copy({ bytes, start, end }: Payload): void {
    this.#reserve(end - start);
    for (let index = start; index < end; index++) this.#bytes[this.length++] = bytes[index] as number;
  }

  finish(): Uint8Array {
    return this.#bytes.slice(0, this.length);
  }

  #reserve(count: number): void {
    if (this.length + count <= this.#bytes.length) return;
    const grown = new Uint8Array(4 * (this.length + count));
    grown.set(this.#bytes);
    this.#bytes = grown;
  }
}

/** The bytes that `small` takes. */
export function lengthOfSmall(n: number): number {
  let length = 1;
  for (let limit = 128; n >= limit; limit *= 128) length++;
  return length;
}

export interface Payload {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

export function pack(values: readonly bigint[]): Payload {
  const writer = new ByteWriter();
  for (const value of values) writer.wide(value);
  return { bytes: writer.finish(), start: 0, end: writer.length };
}

export function unpack({ bytes, start, end }: Payload): bigint[] {
  const values: bigint[] = [];
  for (let first = start; first < end; ) {
    let last = first;
    while ((bytes[last] as number) >= 128) last++;
    // A double holds the top seven bytes exactly.
    let [index, top] = [last, 0];
    for (; index >= first && index > last - 7; index--) top = top * 128 + ((bytes[index] as number) & 127);
    let value = BigInt(top);
    for (; index >= first; index--) value = (value << 7n) | BigInt((bytes[index] as number) & 127);
    values.push(value);
    first = last + 1;
  }
  return values;
}

/** Walks a block's keys without unpacking anything. It is also the payload of the key that it stands on. */
export class BlockCursor implements Payload {
  readonly bytes: Uint8Array;
  /** The current key, counted as the block's first key was given. */
  key: number;
  start = 0;
  end = 0;

  constructor(bytes: Uint8Array, firstKey: number) {
    this.bytes = bytes;
    this.key = firstKey;
  }

  next(): boolean {
    if (this.end >= this.bytes.length) return false;
    this.start = this.end;
    this.key += this.#readSmall();
    const length = this.#readSmall();
    this.end = this.start + length;
    return true;
  }

  #readSmall(): number {
    let byte = this.bytes[this.start++] as number;
    let n = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.start++] as number;
      n += (byte & 127) * scale;
    }
    return n;
  }
}
