/**
 * Between a residue's bytes and a register's pairs of words. Both ways yield now and then.
 *
 * A pair is four 32-bit words: the halves of its two signed words. Its carry, for the next pair, is two more.
 */
import { lengthOf, placeOfPair, rowLengthOf, type Shape } from "@mfleet/kernels/large/gpu";

const HALF = 2 ** 32;
const POWERS_OF_TWO = Float64Array.from({ length: 64 }, (_, bits) => 2 ** bits);
/** A few milliseconds' work. */
const WORDS_A_TURN = 2 ** 17;

const endsTurn = (row: number, rowLength: number): boolean => (row + 1) % Math.ceil(WORDS_A_TURN / rowLength) === 0;

/** Where word j begins: ceil(pj / N), by way of numbers that a double holds exactly. */
function startOf(p: number, length: number, j: number): number {
  return Math.floor(p / length) * j + Math.ceil(((p % length) * j) / length);
}

/** Two more than p bits need, so that any word can be reached as three. */
const limbsFor = (p: number): Uint32Array => new Uint32Array(Math.ceil(p / 32) + 2);

/** Their carries are all 0. */
export function* pairsOfBytes(shape: Shape, p: number, bytes: Uint8Array): Generator<void, Uint32Array> {
  const [length, rowLength] = [lengthOf(shape), rowLengthOf(shape)];
  const limbs = limbsFor(p);
  new Uint8Array(limbs.buffer).set(bytes);
  const pairs = new Uint32Array(2 * length);
  function takeRow(row: number): void {
    for (let column = 0, start = startOf(p, length, row * rowLength); column < rowLength; column++) {
      const end = startOf(p, length, row * rowLength + column + 1);
      const [limb, shift, bits] = [start >>> 5, start & 31, end - start];
      const middle = limbs[limb + 1] as number;
      const low = ((limbs[limb] as number) >>> shift) | ((middle << 1) << (31 - shift));
      const high = (middle >>> shift) | (((limbs[limb + 2] as number) << 1) << (31 - shift));
      const place = 4 * placeOfPair(shape, row, column >> 1) + 2 * (column & 1);
      pairs[place] = bits < 32 ? low & ~(-1 << bits) : low;
      if (bits > 32) pairs[place + 1] = high & ~(-1 << (bits - 32));
      start = end;
    }
  }
  for (let row = 0; row < length / rowLength && row * rowLength * Math.floor(p / length) < 8 * bytes.length; row++) {
    takeRow(row);
    if (endsTurn(row, rowLength)) yield;
  }
  return pairs;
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

/** The least residue. Every sum is below 2^53: a word has at most 45 bits, and a carry of 62 is added in two parts. */
export function* bytesOfPairs(
  shape: Shape,
  p: number,
  pairs: Uint32Array,
  carries: Uint32Array,
): Generator<void, Uint8Array> {
  const [length, rowLength] = [lengthOf(shape), rowLengthOf(shape)];
  const rows = length / rowLength;
  const limbs = limbsFor(p);
  function putRow(row: number, carryIn: number): number {
    let carry = carryIn;
    let before = placeOfPair(shape, (row + rows - 1) % rows, rowLength / 2 - 1);
    for (let column = 0, start = startOf(p, length, row * rowLength); column < rowLength; column++) {
      const end = startOf(p, length, row * rowLength + column + 1);
      const size = POWERS_OF_TWO[end - start] as number;
      const pair = placeOfPair(shape, row, column >> 1);
      const place = 4 * pair + 2 * (column & 1);
      let sum = carry + (pairs[place] as number) + ((pairs[place + 1] as number) | 0) * HALF;
      carry = 0;
      if ((column & 1) === 0) {
        const top = ((carries[2 * before + 1] as number) | 0) * HALF;
        carry = Math.floor(top / size);
        sum += top - carry * size + (carries[2 * before] as number);
        before = pair;
      }
      const over = Math.floor(sum / size);
      const word = sum - over * size;
      carry += over;
      const [limb, shift, high] = [start >>> 5, start & 31, Math.floor(word / HALF)];
      const low = word - high * HALF;
      limbs[limb] = (limbs[limb] as number) | (low << shift);
      limbs[limb + 1] = ((low >>> 1) >>> (31 - shift)) | (high << shift);
      limbs[limb + 2] = (high >>> 1) >>> (31 - shift);
      start = end;
    }
    return carry;
  }
  let carry = 0;
  for (let row = 0; row < rows; row++) {
    carry = putRow(row, carry);
    if (endsTurn(row, rowLength)) yield;
  }
  addAround(limbs, p, carry);
  return new Uint8Array(limbs.buffer).slice(0, Math.ceil(p / 8));
}
