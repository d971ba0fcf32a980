/** The lengths of the transform in doubles, how each is cut into rows and columns, and how many bits its words may have. */
import type { VectorUnit } from "@mfleet/codegen";
import { COLUMN_RADICES, LEAF_ELEMENTS, ROW_RADICES, ROWS_CARRIED } from "@mfleet/kernels/large/cpu";
import type { RegistersWanted } from "../registers.ts";

export interface Shape {
  readonly lanes: number;
  readonly length: number;
  readonly rows: number;
  readonly columns: number;
  /** Whose product is `rows`. */
  readonly columnRadices: readonly number[];
  /** Whose product is `columns` over the lanes and a leaf. */
  readonly rowRadices: readonly number[];
}

/** Enough for p = 10^9, and a few lengths more. */
const LONGEST = 80 * 2 ** 20;
const LONGEST_SIDE = 2 ** 14;
/** Neither side is more than about this many times the other. */
const MOST_ASPECT = 16;
/** No word has more, at any length. */
const MOST_BITS = 23;
/** A length must be this much quicker than the next, or it would only be one more to test. */
const LEAST_GAIN = 1.025;

export const groupsOf = ({ rows, lanes }: Pick<Shape, "rows" | "lanes">): number =>
  Math.ceil((Math.floor(rows / 2) + 1) / lanes);
/** The rows that the carry goes through. */
export const paddedRowsOf = ({ rows }: Shape): number => Math.ceil(rows / ROWS_CARRIED) * ROWS_CARRIED;
export const blocksOf = ({ columns, lanes }: Shape): number => columns / (2 * lanes);

/** Odd radices come first, where a level has the fewest twiddles. */
function radicesOf(product: number, prefersEight: boolean): number[] {
  const radices: number[] = [];
  let rest = product;
  for (const radix of [7, 5, 3]) {
    for (; rest % radix === 0; rest /= radix) radices.push(radix);
  }
  const twos = Math.log2(rest);
  if (twos === 1) return [...radices, 2];
  let eights = prefersEight ? Math.floor(twos / 3) : twos % 2;
  if ((twos - 3 * eights) % 2) eights--;
  return [...radices, ...new Array(eights).fill(8), ...new Array((twos - 3 * eights) / 2).fill(4)];
}

/** The time of a level in both directions, for each element, in about the time of one instruction. */
const LEVEL_COSTS: Record<number, number> = { 2: 11, 3: 15, 4: 15, 5: 20, 7: 25, 8: 21 };
const [CARRY_COST, ABSORB_COST, LEAF_COST, STAGE_COST] = [22, 16, 22, 120];
/** What a level costs more on a work area that outgrows the first cache, and then the second. */
const CACHE_COSTS = [
  [32 * 1024, 3],
  [256 * 1024, 10],
] as const;

function passCost(elements: number, lanes: number, radices: readonly number[], others: number): number {
  const levels = radices.reduce((sum, radix) => sum + (LEVEL_COSTS[radix] ?? 0), 0);
  const misses = CACHE_COSTS.reduce(
    (sum, [bytes, cost]) => sum + cost * Math.max(0, Math.log2((16 * lanes * elements) / bytes)),
    0,
  );
  return elements * (levels + misses + others) + STAGE_COST * (radices.length + 1);
}

/** The products of those radices up to `most`. */
function sidesOf(offered: readonly number[], most: number, lanes: number): { size: number; radices: number[] }[] {
  const sizes = new Set([1]);
  for (const size of sizes) for (const radix of offered) if (size * radix <= most) sizes.add(size * radix);
  return [...sizes].map((size) => ({ size, radices: radicesOf(size, lanes === 8) }));
}

/** Every shape that is longer than `above` and at most `longest`, with an estimate of its time. */
export function shapesBetween(above: number, longest: number, lanes: number): (Shape & { cost: number })[] {
  const side = Math.min(LONGEST_SIDE, Math.sqrt(MOST_ASPECT * longest));
  const unit = lanes * LEAF_ELEMENTS;
  // The first and the last level of the columns are different stages.
  const columnSides = sidesOf(COLUMN_RADICES, side, lanes).filter(({ radices }) => radices.length > 1);
  return sidesOf(ROW_RADICES, side / unit, lanes).flatMap(({ size, radices: rowRadices }) => {
    const columns = size * unit;
    const groupCost = passCost(columns, lanes, [lanes, ...rowRadices], LEAF_COST);
    return columnSides
      .filter(({ size: rows }) => rows * columns > above && rows * columns <= longest)
      .map(({ size: rows, radices: columnRadices }) => {
        const blockCost = passCost(rows, lanes, columnRadices, CARRY_COST);
        const cost = groupsOf({ rows, lanes }) * groupCost + (columns / (2 * lanes)) * blockCost + rows * ABSORB_COST;
        return { lanes, length: rows * columns, rows, columns, columnRadices, rowRadices, cost };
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

/** The bits that a word may have on average. */
export function mostBitsOf({ target }: VectorUnit, length: number, withDifferences = false): number {
  return 24.75 - 0.287 * Math.log2(length) - (target.hasFloats ? 0 : 0.05) - (withDifferences ? 0.25 : 0);
}

/** Undefined if no length is long enough. */
export function shapeFor(
  unit: VectorUnit,
  { p, longerThan = 0, withDifferences }: Omit<RegistersWanted, "count">,
): Shape | undefined {
  for (const shape of shapesAbove(Math.max(longerThan, p / MOST_BITS), unit.vectorLanes)) {
    if (p <= shape.length * mostBitsOf(unit, shape.length, withDifferences)) return shape;
  }
  return undefined;
}
