/** The lengths of the exact transform, how far each reaches, and how it is cut into passes. */
import { assert } from "@mfleet/math";

/**
 * A number's 2^lengthBits words are a matrix, whose rows hold consecutive words. All sizes are logarithms to base 2.
 * lengthBits = columnBits + middleBits + lineBits.
 */
export interface Shape {
  readonly lengthBits: number;
  /** The height of a column. */
  readonly columnBits: number;
  /** The pairs of neighbouring columns that one workgroup transforms. */
  readonly pairBits: number;
  /** 0, or 3 where a row is too long for local memory. A pass of its own then splits it into eight *lines*. */
  readonly middleBits: number;
  /** The length of a line, which one workgroup transforms. */
  readonly lineBits: number;
}

/** A lane holds eight elements. */
export const LANE_BITS = 3;
/** So a workgroup has at most 256 lanes and 32 KiB of local memory, which every card grants. */
export const MOST_TILE_BITS = 11;
/** Rows a power of two apart would all be in one channel of some cards' memory. */
const ROW_PADDING = 16;

export const LEAST_WORD_BITS = 16;
export const MOST_WORD_BITS = 42;
/** Of a product's coefficients, either way from 0. It is just under half the product of the two primes. */
export const MOST_COEFFICIENT = (2 ** 30 - 2 ** 10) * 2 ** 61;

export function shapeOf(columnBits: number, pairBits: number, middleBits: number, lineBits: number): Shape {
  assert(columnBits >= LANE_BITS && columnBits + pairBits <= MOST_TILE_BITS && lineBits <= MOST_TILE_BITS);
  return { lengthBits: columnBits + middleBits + lineBits, columnBits, pairBits, middleBits, lineBits };
}

/**
 * From 256 words to 32M. A stage takes three bits, so multiples of three waste least. Short transforms have small
 * workgroups, to spread over the card, and long ones have wide strips of columns, to read whole sectors of memory.
 */
export const SHAPES: readonly Shape[] = [
  shapeOf(3, 4, 0, 5),
  shapeOf(3, 5, 0, 6),
  shapeOf(4, 4, 0, 6),
  shapeOf(5, 3, 0, 6),
  shapeOf(6, 2, 0, 6),
  shapeOf(5, 3, 0, 8),
  shapeOf(6, 2, 0, 8),
  shapeOf(6, 2, 0, 9),
  shapeOf(8, 1, 0, 8),
  shapeOf(8, 1, 0, 9),
  shapeOf(9, 1, 0, 9),
  shapeOf(9, 1, 0, 10),
  shapeOf(9, 2, 0, 11),
  shapeOf(10, 1, 0, 11),
  shapeOf(11, 0, 0, 11),
  shapeOf(9, 2, 3, 11),
  shapeOf(10, 1, 3, 11),
  shapeOf(11, 0, 3, 11),
];

export const lengthOf = ({ lengthBits }: Shape): number => 2 ** lengthBits;
export const rowLengthOf = ({ middleBits, lineBits }: Shape): number => 2 ** (middleBits + lineBits);
/** The transform of a real column is symmetric, so only its first half and its middle row are kept. */
export const keptRowsOf = ({ columnBits }: Shape): number => 2 ** (columnBits - 1) + 1;
export const rowStrideOf = (shape: Shape): number => rowLengthOf(shape) + ROW_PADDING;
/** The elements that a register has room for: those of a transform, or its pairs of words, which are fewer. */
export const elementsOf = (shape: Shape): number => keptRowsOf(shape) * rowStrideOf(shape);
/** A *strip* is the columns of one workgroup. */
export const stripsOf = (shape: Shape): number => rowLengthOf(shape) / 2 ** (shape.pairBits + 1);

/**
 * Whether every product is exact, whatever its factors.
 *
 * Word j has b bits, and is at most (1 + excess) 2^(b - 1) either way. With its weight that is
 * (1 + excess) 2^(p / N - 1 + f), where the fractions f of the N words are spread evenly from 0 to below 1, so that
 * 4^f has a mean below 3 / ln 4. By Cauchy and Schwarz, no coefficient passes the sum of the squares.
 *
 * The excess is the last carry, which is added to a word and not passed on. It is what remains of a tripled
 * coefficient after three words, and at most 4 from the roundings and the words on the way.
 */
export function isExact(shape: Shape, p: number, withDifferences: boolean): boolean {
  const length = lengthOf(shape);
  const shortBits = Math.floor(p / length);
  const mostCoefficient = (excess: number): number =>
    (withDifferences ? 2 : 1) * length * (3 / Math.log(4)) * ((1 + excess) * 2 ** (p / length - 1)) ** 2;
  // If the excess is at most 1 before a product, it is at most this after it.
  const excess = (4 + (3 * mostCoefficient(1) * 1.001) / 2 ** (3 * shortBits)) / 2 ** (shortBits - 1);
  const areWordsInRange = shortBits >= LEAST_WORD_BITS && shortBits < MOST_WORD_BITS;
  return areWordsInRange && excess <= 1 && mostCoefficient(excess) <= MOST_COEFFICIENT;
}

/** Below this, even the shortest transform would have too few bits in a word. */
export const LEAST_EXPONENT = LEAST_WORD_BITS * 2 ** 8;

/** The shortest that is exact. */
export const shapeFor = (p: number, withDifferences = false): Shape | undefined =>
  SHAPES.find((shape) => isExact(shape, p, withDifferences));

/** Where a register keeps the pair of words in this row, with this number in the row: strip by strip, then row by row. */
export function placeOfPair({ columnBits, pairBits }: Shape, row: number, pair: number): number {
  return ((((pair >> pairBits) << columnBits) + row) << pairBits) + (pair & ((1 << pairBits) - 1));
}
