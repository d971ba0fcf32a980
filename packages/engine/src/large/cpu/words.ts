/**
 * How a number of p bits is cut into the weighted words of a shape. `carry-loops.ts` of the kernels explains the starts,
 * fractions and units. Words are *balanced*: one whose top bit is set counts as negative, and the next is 1 more.
 */
import { at } from "@mfleet/codegen";
import { COLUMN_WEIGHTS, ROW_WEIGHTS } from "@mfleet/kernels/large/cpu";
import { paddedRowsOf, type Shape } from "./shape.ts";
import type { Tables } from "./tables.ts";

/** The rows or the columns, and one more. Fractions are in parts of the length. */
interface Side {
  readonly starts: Int32Array;
  readonly fractions: Int32Array;
  readonly weights: Float64Array;
  readonly inverses: Float64Array;
}

/** Item i begins at bit p * i / parts, rounded up. */
function sideOf(p: number, count: number, parts: number, length: number): Side {
  const [starts, fractions] = [new Int32Array(count + 1), new Int32Array(count + 1)];
  const [weights, inverses] = [new Float64Array(count + 1), new Float64Array(count + 1)];
  for (let index = 0; index <= count; index++) {
    const gap = (parts - ((p * index) % parts)) % parts;
    starts[index] = (p * index + gap) / parts;
    fractions[index] = gap * (length / parts);
    weights[index] = 2 ** (gap / parts);
    inverses[index] = 2 ** (-gap / parts);
  }
  return { starts, fractions, weights, inverses };
}

/** The high half of the double 2^52. */
const POWER_HIGH_WORD = 0x43300000;

export class Words {
  private readonly p: number;
  private readonly shape: Shape;
  private readonly rows: Side;
  private readonly columns: Side;

  constructor(p: number, shape: Shape) {
    const { rows, columns, length } = shape;
    this.p = p;
    this.shape = shape;
    this.rows = sideOf(p, rows, rows, length);
    this.columns = sideOf(p, columns, length, length);
  }

  addWeights(tables: Tables): { rowWeights: number; columnWeights: number } {
    const { rows, columns, shape } = this;
    const { lanes, length } = shape;
    const rowWeights = tables.add(8 * ROW_WEIGHTS.count * paddedRowsOf(shape), ({ words, doubles }, address) => {
      for (let row = 0; row < shape.rows; row++) {
        const first = address / 8 + row * ROW_WEIGHTS.count;
        words[2 * (first + ROW_WEIGHTS.fraction)] = at(rows.fractions, row);
        doubles[first + ROW_WEIGHTS.weight] = at(rows.weights, row);
        doubles[first + ROW_WEIGHTS.inverse] = at(rows.inverses, row) / length;
      }
    });
    const perLane = shape.columns / lanes;
    const columnWeights = tables.add(
      8 * lanes * COLUMN_WEIGHTS.count * (perLane + 1),
      ({ words, doubles }, address) => {
        for (let lane = 0; lane < lanes; lane++) {
          for (let step = 0; step <= perLane; step++) {
            const column = lane * perLane + step;
            const placeOf = (field: number): number =>
              address / 8 + (step * COLUMN_WEIGHTS.count + field) * lanes + lane;
            words[2 * placeOf(COLUMN_WEIGHTS.fraction)] = length - 1 - at(columns.fractions, column);
            words[2 * placeOf(COLUMN_WEIGHTS.fraction) + 1] = POWER_HIGH_WORD;
            if (step === perLane) break;
            const base = 1 << (at(columns.starts, column + 1) - at(columns.starts, column));
            doubles[placeOf(COLUMN_WEIGHTS.weight)] = at(columns.weights, column);
            doubles[placeOf(COLUMN_WEIGHTS.inverse)] = at(columns.inverses, column);
            doubles[placeOf(COLUMN_WEIGHTS.base)] = base;
            doubles[placeOf(COLUMN_WEIGHTS.inverseBase)] = 1 / base;
          }
        }
      },
    );
    return { rowWeights, columnWeights };
  }

  /** The number with a byte before it, whose top bit is the number's own, and room to read 32 bits at its end. */
  padded(bytes: Uint8Array): DataView {
    const { p } = this;
    const padded = new Uint8Array(Math.ceil(p / 8) + 5);
    padded.set(bytes, 1);
    padded[0] = (at(padded, 1 + ((p - 1) >> 3)) >> ((p - 1) & 7)) << 7;
    return new DataView(padded.buffer);
  }

  /** Fills the work area with the weighted words of a block. A word and the bit below it must fit 25 bits. */
  cut(padded: DataView, block: number, work: Float64Array): void {
    const { lanes, length, rows, columns } = this.shape;
    const { starts, fractions, weights } = this.columns;
    for (let row = 0, place = 0; row < rows; row++) {
      const rowStart = this.rows.starts[row] as number;
      const room = length - 1 - (this.rows.fractions[row] as number);
      const rowWeight = this.rows.weights[row] as number;
      for (let part = 0; part < 2; part++) {
        for (let column = 2 * block + part; column < columns; column += columns / lanes) {
          const isHalved = (room - (fractions[column] as number)) >>> 31;
          const start = rowStart + (starts[column] as number) - isHalved;
          const end = rowStart + (starts[column + 1] as number) - ((room - (fractions[column + 1] as number)) >>> 31);
          const bits = padded.getInt32((start + 7) >> 3, true) >> ((start + 7) & 7);
          const word = ((bits << (31 - end + start)) >> (32 - end + start)) + (bits & 1);
          work[place++] = word * (1 - 0.5 * isHalved) * (rowWeight * (weights[column] as number));
        }
      }
    }
  }

  /** The reverse, from a work area that holds `rows` times the weighted words. */
  collect(work: Float64Array, block: number, words: Int32Array): void {
    const { lanes, length, rows, columns } = this.shape;
    const { fractions, inverses } = this.columns;
    for (let row = 0, place = 0; row < rows; row++) {
      const room = length - 1 - (this.rows.fractions[row] as number);
      const rowInverse = (this.rows.inverses[row] as number) / rows;
      for (let part = 0; part < 2; part++) {
        for (let column = 2 * block + part; column < columns; column += columns / lanes) {
          const units = 1 + ((room - (fractions[column] as number)) >>> 31);
          words[row * columns + column] = Math.floor(
            (work[place++] as number) * rowInverse * (inverses[column] as number) * units + 0.5,
          );
        }
      }
    }
  }

  /** The least residue of the number with these words. */
  join(words: Int32Array): Uint8Array {
    const { p } = this;
    const { length } = this.shape;
    const bytes = new Uint8Array(Math.ceil(p / 8) + 4);
    const view = new DataView(bytes.buffer);
    const [fewestBits, longWords] = [Math.floor(p / length), p % length];
    let [carry, fraction, start, pending] = [0, 0, 0, 0];
    for (let index = 0; index < length; index++) {
      const isLong = (fraction - longWords) >>> 31;
      fraction += (length & -isLong) - longWords;
      const bits = fewestBits + isLong;
      const sum = (words[index] as number) + carry;
      carry = sum >> bits;
      pending |= (sum - (carry << bits)) << (start & 7);
      view.setInt32(start >> 3, pending, true);
      pending >>>= ((start & 7) + bits) & ~7;
      start += bits;
    }
    return wrapped(bytes.slice(0, -4), p, carry);
  }
}

/** Adds a small carry out of bit p at the bottom, as often as it comes round, and makes 0 of 2^p - 1. */
function wrapped(bytes: Uint8Array, p: number, carryOut: number): Uint8Array {
  const last = bytes.length - 1;
  const bitsAt = (index: number): number => (index === last ? p - 8 * last : 8);
  for (let index = 0, carry = carryOut; carry !== 0; index = index === last ? 0 : index + 1) {
    const sum = at(bytes, index) + carry;
    carry = sum >> bitsAt(index);
    bytes[index] = sum - (carry << bitsAt(index));
  }
  return bytes.every((byte, index) => byte === (1 << bitsAt(index)) - 1) ? bytes.fill(0) : bytes;
}
