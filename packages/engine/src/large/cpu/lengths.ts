/** The lengths of the transform in doubles, the quickest shape of each, and how many bits its words may have. */
import type { VectorUnit } from "@mfleet/codegen";
import { COLUMN_RADICES, LEAF_ELEMENTS, ROW_RADICES } from "@mfleet/kernels/large/cpu";
import type { RegistersWanted } from "../registers.ts";
import type { Shape } from "./shape.ts";
import { costOf } from "./shape-cost.ts";

/** Enough for p = 10^9, and a few lengths more. */
const LONGEST = 80 * 2 ** 20;
const LONGEST_SIDE = 2 ** 15;
/** Neither side is more than about this many times the other. */
const MOST_ASPECT = 16;
/** No word has more, at any length. */
const MOST_BITS = 23;
/** A length must be this much quicker than the next, or it would only be one more to test. */
const LEAST_GAIN = 1.02;

/** Odd radices come first, where a level has the fewest twiddles. */
function radicesOf(product: number): number[] {
  const radices: number[] = [];
  let rest = product;
  for (const radix of [7, 5, 3]) {
    for (; rest % radix === 0; rest /= radix) radices.push(radix);
  }
  const twos = Math.log2(rest);
  if (twos === 1) return [...radices, 2];
  let eights = Math.floor(twos / 3);
  if ((twos - 3 * eights) % 2) eights--;
  return [...radices, ...new Array(eights).fill(8), ...new Array((twos - 3 * eights) / 2).fill(4)];
}

/** The products of those radices up to `most`. */
function sidesOf(offered: readonly number[], most: number): { size: number; radices: number[] }[] {
  const sizes = new Set([1]);
  for (const size of sizes) for (const radix of offered) if (size * radix <= most) sizes.add(size * radix);
  return [...sizes].map((size) => ({ size, radices: radicesOf(size) }));
}

/** Every shape that is longer than `above` and at most `longest`, with an estimate of its time. */
function shapesBetween(above: number, longest: number, lanes: number): (Shape & { cost: number })[] {
  const side = Math.min(LONGEST_SIDE, Math.sqrt(MOST_ASPECT * longest));
  const unit = lanes * LEAF_ELEMENTS;
  // The first and the last level of the columns are different stages.
  const columnSides = sidesOf(COLUMN_RADICES, side).filter(({ radices }) => radices.length > 1);
  return sidesOf(ROW_RADICES, side / unit).flatMap(({ size, radices: rowRadices }) => {
    const columns = size * unit;
    return columnSides
      .filter(({ size: rows }) => rows * columns > above && rows * columns <= longest)
      .map(({ size: rows, radices: columnRadices }) => {
        const shape = { lanes, length: rows * columns, rows, columns, columnRadices, rowRadices };
        return { ...shape, cost: costOf(shape) };
      });
  });
}

const octaves = new Map<string, Shape[]>();

/** The shapes in use above `above` and up to twice that. Each is quicker than every longer one. */
function octaveOf(above: number, lanes: number): Shape[] {
  const known = octaves.get(`${above} ${lanes}`);
  if (known) return known;
  const shapes: Shape[] = [];
  let least = Number.POSITIVE_INFINITY;
  for (const shape of shapesBetween(above, 2.25 * above, lanes).sort(
    (a, b) => b.length - a.length || a.cost - b.cost,
  )) {
    const isWithin = shape.length <= 2 * above;
    if (shape.cost * (isWithin && shapes.length > 0 ? LEAST_GAIN : 1) >= least) continue;
    least = shape.cost;
    if (isWithin) shapes.unshift(shape);
  }
  octaves.set(`${above} ${lanes}`, shapes);
  return shapes;
}

/** The shapes in use that are longer than `above`, from the shortest. */
export function* shapesAbove(above: number, lanes: number): Generator<Shape> {
  for (let octave = 2 ** Math.floor(Math.log2(Math.max(above, 1))); octave < LONGEST; octave *= 2) {
    yield* octaveOf(octave, lanes).filter(({ length }) => length > above && length <= LONGEST);
  }
}

/**
 * The bits that a word may have on average. At this limit the worst of 10^9 words erred by 0.30 to 0.37 at lengths from
 * 192 to 70K, and longer ones, whose tests have more words, are given more room.
 * A difference has sqrt(2) times the error, which a quarter of a bit makes up for.
 */
export function mostBitsOf({ target }: VectorUnit, length: number, withDifferences = false): number {
  return (
    Math.min(MOST_BITS, 24.75 - 0.287 * Math.log2(length)) -
    (target.hasFloats ? 0 : 0.05) -
    (withDifferences ? 0.25 : 0)
  );
}

/** Undefined if no length is long enough. */
export function shapeFor(
  unit: VectorUnit,
  { p, longerThan = 0, withDifferences }: Omit<RegistersWanted, "count">,
): Shape | undefined {
  for (const shape of shapesAbove(Math.max(longerThan, Math.ceil(p / MOST_BITS) - 1), unit.vectorLanes)) {
    if (p <= shape.length * mostBitsOf(unit, shape.length, withDifferences)) return shape;
  }
  return undefined;
}
