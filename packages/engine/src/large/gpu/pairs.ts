/**
 * Between a residue's bytes and a register's pairs of words. Both ways yield now and then.
 *
 * A pair is four *halves* of 32 bits, for its two signed words. Its carry, for the next pair, is two more.
 * A register keeps them column by column, so they are put in order a *band* of rows at a time, which spares the cache.
 */
import { lengthOf, placeOfPair, rowLengthOf, type Shape } from "@mfleet/kernels/large/gpu";

const HALF = 2 ** 32;
/** Every shape has at least this many. */
const BAND_ROWS = 8;
/** A few milliseconds' work. */
const WORDS_A_TURN = 2 ** 17;

/** Two more than p bits need, so that any word can be reached as three. */
const limbsFor = (p: number): Uint32Array => new Uint32Array(Math.ceil(p / 32) + 2);

/** Steps through the words from the first. Word j begins at bit ceil(pj / N). */
class Cursor {
  start = 0;
  readonly shortBits: number;
  private readonly length: number;
  private readonly longWords: number;
  private lead = 0;

  constructor(p: number, length: number) {
    this.length = length;
    this.shortBits = Math.floor(p / length) | 0;
    this.longWords = (p % length) | 0;
  }

  /** Passes a word. Gives 1 if that had a bit more than `shortBits`, and otherwise 0. */
  next(): number {
    const lead = this.lead - this.longWords;
    const extra = lead >>> 31;
    this.lead = lead + (this.length & -extra);
    this.start += this.shortBits + extra;
    return extra;
  }
}

/** Copies a band's items of `width` halves between their order in the number and their places in the register. */
function moveBand(
  shape: Shape,
  firstRow: number,
  width: number,
  band: Int32Array,
  kept: Int32Array,
  toBand: boolean,
): void {
  const pairsARow = rowLengthOf(shape) / 2;
  const [to, from] = toBand ? [band, kept] : [kept, band];
  for (let pair = 0; pair < pairsARow; pair++) {
    for (let row = 0; row < BAND_ROWS; row++) {
      const inBand = width * (row * pairsARow + pair);
      const place = width * placeOfPair(shape, firstRow + row, pair);
      const target = toBand ? inBand : place;
      const source = toBand ? place : inBand;
      for (let half = 0; half < width; half++) to[target + half] = from[source + half] as number;
    }
  }
}

/** The first row of each, and whether to yield after it. */
function bandsOf(shape: Shape): [firstRow: number, endsTurn: boolean][] {
  const bandsATurn = Math.ceil(WORDS_A_TURN / (BAND_ROWS * rowLengthOf(shape)));
  return Array.from({ length: 2 ** shape.columnBits / BAND_ROWS }, (_, band) => [
    band * BAND_ROWS,
    (band + 1) % bandsATurn === 0,
  ]);
}

function takeWords(limbs: Uint32Array, cursor: Cursor, band: Int32Array): void {
  for (let place = 0; place < band.length; place += 2) {
    const limb = cursor.start >>> 5;
    const shift = cursor.start & 31;
    const bits = cursor.shortBits + cursor.next();
    const middle = limbs[limb + 1] as number;
    const low = ((limbs[limb] as number) >>> shift) | ((middle << 1) << (31 - shift));
    const high = (middle >>> shift) | (((limbs[limb + 2] as number) << 1) << (31 - shift));
    band[place] = bits < 32 ? low & ~(-1 << bits) : low;
    band[place + 1] = bits > 32 ? high & ~(-1 << (bits - 32)) : 0;
  }
}

/** Their carries are all 0. */
export function* pairsOfBytes(shape: Shape, p: number, bytes: Uint8Array): Generator<void, Uint32Array> {
  const limbs = limbsFor(p);
  new Uint8Array(limbs.buffer).set(bytes);
  const cursor = new Cursor(p, lengthOf(shape));
  const [pairs, band] = [new Int32Array(2 * lengthOf(shape)), new Int32Array(2 * BAND_ROWS * rowLengthOf(shape))];
  for (const [firstRow, endsTurn] of bandsOf(shape)) {
    if (cursor.start >= 8 * bytes.length) break;
    takeWords(limbs, cursor, band);
    moveBand(shape, firstRow, 4, band, pairs, false);
    if (endsTurn) yield;
  }
  return new Uint32Array(pairs.buffer);
}

/**
 * Appends a band's words to the limbs, and gives what is carried out of them. `carries` begin with the one that goes
 * into the band. Every sum is below 2^53: a word has at most 45 bits, and a carry of 62 is added in two parts.
 */
function putWords(limbs: Uint32Array, cursor: Cursor, band: Int32Array, carries: Int32Array, carryIn: number): number {
  const sizes = Float64Array.of(2 ** cursor.shortBits, 2 ** (cursor.shortBits + 1));
  const inverses = sizes.map((size) => 1 / size);
  let carry = carryIn;
  for (let word = 0; 2 * word < band.length; word++) {
    const limb = cursor.start >>> 5;
    const shift = cursor.start & 31;
    const extra = cursor.next();
    const size = sizes[extra] as number;
    const inverse = inverses[extra] as number;
    let sum = ((band[2 * word] as number) >>> 0) + (band[2 * word + 1] as number) * HALF;
    let passed = 0;
    if ((word & 1) === 0) {
      const top = (carries[word + 1] as number) * HALF;
      passed = Math.floor(top * inverse);
      sum += top - passed * size + ((carries[word] as number) >>> 0);
    }
    sum += carry;
    const over = Math.floor(sum * inverse);
    carry = passed + over;
    const bits = sum - over * size;
    const low = bits | 0;
    const high = (bits * (1 / HALF)) | 0;
    limbs[limb] = (limbs[limb] as number) | (low << shift);
    limbs[limb + 1] = ((low >>> 1) >>> (31 - shift)) | (high << shift);
    limbs[limb + 2] = (high >>> 1) >>> (31 - shift);
  }
  return carry;
}

/** Adds a small number of either sign modulo 2^p - 1, and leaves the least residue. */
function addAround(limbs: Uint32Array, p: number, addend: number): void {
  const last = Math.ceil(p / 32) - 1;
  const sizeOf = (limb: number): number => (limb === last ? 2 ** (p - 32 * last) : HALF);
  for (let limb = 0, carry = addend; carry !== 0; limb = limb === last ? 0 : limb + 1) {
    const sum = (limbs[limb] as number) + carry;
    carry = Math.floor(sum / sizeOf(limb));
    limbs[limb] = sum - carry * sizeOf(limb);
  }
  if (limbs.subarray(0, last + 1).every((value, limb) => value === sizeOf(limb) - 1)) limbs.fill(0);
}

/** The least residue. */
export function* bytesOfPairs(
  shape: Shape,
  p: number,
  pairs: Int32Array,
  carries: Int32Array,
): Generator<void, Uint8Array> {
  const limbs = limbsFor(p);
  const cursor = new Cursor(p, lengthOf(shape));
  const bandWords = BAND_ROWS * rowLengthOf(shape);
  const [band, bandCarries] = [new Int32Array(2 * bandWords), new Int32Array(2 + bandWords)];
  // The last pair's carry goes round to the first.
  const last = 2 * placeOfPair(shape, 2 ** shape.columnBits - 1, rowLengthOf(shape) / 2 - 1);
  bandCarries.set(carries.subarray(last, last + 2), bandWords);
  let carry = 0;
  for (const [firstRow, endsTurn] of bandsOf(shape)) {
    bandCarries.copyWithin(0, bandWords);
    moveBand(shape, firstRow, 4, band, pairs, true);
    moveBand(shape, firstRow, 2, bandCarries.subarray(2), carries, true);
    carry = putWords(limbs, cursor, band, bandCarries, carry);
    if (endsTurn) yield;
  }
  addAround(limbs, p, carry);
  return new Uint8Array(limbs.buffer).slice(0, Math.ceil(p / 8));
}
