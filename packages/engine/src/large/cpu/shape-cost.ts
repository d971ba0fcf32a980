/**
 * An estimate of the nanoseconds that a squaring takes in a shape. It was fitted to 250 shapes for each width on an
 * Ice Lake Xeon, where it errs by 2 to 3%. It only ranks shapes, so on another processor it costs a little speed at worst.
 */
import { blocksOf, groupsOf, type Shape } from "./shape.ts";

/** These are for one element in both directions. */
interface Costs {
  readonly levels: Readonly<Record<number, number>>;
  /** What a pass costs beside its levels. */
  readonly columns: number;
  readonly rows: number;
  /** For each doubling by which a work area outgrows the first cache, and then the second. */
  readonly columnMisses: readonly [number, number];
  readonly rowMisses: readonly [number, number];
  /** The second carry of the first block. */
  readonly absorb: number;
}

const AVX2: Costs = {
  levels: { 2: 1.7, 3: 2.35, 4: 2.45, 5: 3.15, 7: 4.3, 8: 3.55 },
  columns: 2.35,
  rows: 3.65,
  columnMisses: [0.95, 9.6],
  rowMisses: [0.5, 1.6],
  absorb: 2.1,
};

/** The two levels that every column has are counted too dear, hence the negative. */
const AVX512: Costs = {
  levels: { 2: 5, 3: 6.75, 4: 7.15, 5: 8.7, 7: 10.15, 8: 9 },
  columns: -6.9,
  rows: 9.1,
  columnMisses: [0.35, 9.9],
  rowMisses: [0, 2.85],
  absorb: 14.2,
};

const CALL_NS = 20;
const [FIRST_CACHE_BYTES, SECOND_CACHE_BYTES] = [12 * 1024, 128 * 1024];

export function costOf(shape: Shape): number {
  const { lanes, rows, columns, columnRadices, rowRadices } = shape;
  const costs = lanes === 8 ? AVX512 : AVX2;
  function areaCost(
    elements: number,
    radices: readonly number[],
    [first, second]: Costs["rowMisses"],
    rest: number,
  ): number {
    const doublingsPast = (bytes: number): number => Math.max(0, Math.log2((16 * lanes * elements) / bytes));
    const misses = first * Math.min(2, doublingsPast(FIRST_CACHE_BYTES)) + second * doublingsPast(SECOND_CACHE_BYTES);
    const levels = radices.reduce((sum, radix) => sum + (costs.levels[radix] ?? 0), 0);
    return elements * (levels + misses + rest) + CALL_NS * (radices.length + 1);
  }
  const blockCost = areaCost(rows, columnRadices, costs.columnMisses, costs.columns);
  const groupCost = areaCost(columns, rowRadices, costs.rowMisses, costs.rows) + CALL_NS;
  return blocksOf(shape) * blockCost + groupsOf(shape) * groupCost + rows * costs.absorb;
}
