/** The lengths of the exact transform, how far each reaches, and how it is cut into passes. */
import { assert } from "@mfleet/math";

/**
 * A number's words are a matrix, whose rows hold consecutive words. A row is one or more *lines*.
 * The sizes in bits are logarithms to base 2.
 */
export interface Shape {
  /** The height of a column. */
  readonly columnBits: number;
  /** The pairs of neighbouring columns that one workgroup transforms. */
  readonly pairBits: number;
  /** In a row. More than one take two more passes. Both fields have roots of 1 of these orders, and none of order 5. */
  readonly lines: 1 | 3 | 7 | 9;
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

export function shapeOf(columnBits: number, pairBits: number, lines: Shape["lines"], lineBits: number): Shape {
  assert(columnBits >= LANE_BITS && pairBits < lineBits && Math.max(columnBits + pairBits, lineBits) <= MOST_TILE_BITS);
  return { columnBits, pairBits, lines, lineBits };
}

/**
 * From 256 words to 36M. A stage takes three bits, so multiples of three waste least. Short transforms have small
 * workgroups, to spread over the card. Long ones have strips as wide as fit, to reach memory in long runs.
 */
export const SHAPES: readonly Shape[] = [
  shapeOf(3, 4, 1, 5),
  shapeOf(3, 5, 1, 6),
  shapeOf(4, 4, 1, 6),
  shapeOf(5, 3, 1, 6),
  shapeOf(6, 2, 1, 6),
  shapeOf(5, 3, 1, 8),
  shapeOf(6, 2, 1, 8),
  shapeOf(6, 2, 1, 9),
  shapeOf(8, 1, 1, 8),
  shapeOf(8, 1, 1, 9),
  shapeOf(9, 1, 1, 9),
  shapeOf(9, 1, 1, 10),
  shapeOf(9, 2, 1, 11),
  shapeOf(8, 2, 9, 9),
  shapeOf(9, 2, 3, 10),
  shapeOf(10, 1, 1, 11),
  shapeOf(9, 2, 9, 9),
  shapeOf(9, 2, 3, 11),
  shapeOf(11, 0, 1, 11),
  shapeOf(9, 2, 9, 10),
  shapeOf(10, 1, 3, 11),
  shapeOf(9, 2, 7, 11),
  shapeOf(9, 2, 9, 11),
  shapeOf(11, 0, 3, 11),
  shapeOf(10, 1, 7, 11),
  shapeOf(10, 1, 9, 11),
  shapeOf(11, 0, 7, 11),
  shapeOf(11, 0, 9, 11),
];

export const rowLengthOf = ({ lines, lineBits }: Shape): number => lines << lineBits;
export const lengthOf = (shape: Shape): number => rowLengthOf(shape) << shape.columnBits;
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

/**
 * Where a register keeps the pair of words with this number in this row: strip by strip, and in a strip by *height*.
 *
 * The height of word j is (j / the line's length) modulo the column's. With one line that is its row. With more it is
 * Good and Thomas's order, in which the transform across the lines needs no twiddles.
 */
export function placeOfPair({ columnBits, pairBits, lines, lineBits }: Shape, row: number, pair: number): number {
  const height = (row * lines + (pair >> (lineBits - 1))) & ((1 << columnBits) - 1);
  return ((((pair >> pairBits) << columnBits) + height) << pairBits) + (pair & ((1 << pairBits) - 1));
}

/** The number below the modulus that gives 1 when multiplied by n. */
export const inverseOf = (n: number, modulus: number): number =>
  Array.from({ length: modulus }, (_, each) => (each * n) % modulus).indexOf(1 % modulus);
