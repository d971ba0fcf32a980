/** The stages of a shape's two passes, with their twiddles. `records.ts` of the kernels describes the layout. */
import { at } from "@mfleet/codegen";
import {
  LEAF_ELEMENTS,
  LEAF_KINDS,
  type LeafKind,
  LINE_BYTES,
  linesPerTurn,
  ROWS_CARRIED,
  rootOfUnity,
  tableOf,
} from "@mfleet/kernels/large/cpu";
import { blocksOf, groupsOf, paddedRowsOf, type Shape } from "./shape.ts";
import type { Stage, Tables } from "./tables.ts";

/** A part of the work area that is no larger goes through all its remaining levels at once, within the first cache. */
const CACHED_BYTES = 16 * 1024;
/** Stands in for a cosine of 0, which has no tangent. */
const TINY = 2 ** -80;

/** A spare tile keeps the tiles of one block from meeting in a few sets of the cache. */
export const groupBytesOf = (shape: Shape): number => (blocksOf(shape) | 1) * 32 * shape.lanes ** 2;

/** Writes the coefficients of the root e^(2 pi i part / whole), `step` doubles apart. */
type PutTwiddles = (doubles: Float64Array, index: number, step: number, part: number, whole: number) => void;

const twiddleWriters = new Map<string, { count: number; put: PutTwiddles }>();

function twiddlesOf(radix: number, isUndone: boolean): { count: number; put: PutTwiddles } {
  const known = twiddleWriters.get(`${radix} ${isUndone}`);
  if (known) return known;
  const table = tableOf(radix, isUndone);
  const [cosines, sines] = [new Float64Array(radix).fill(1), new Float64Array(radix)];
  const put: PutTwiddles = (doubles, index, step, part, whole) => {
    for (let power = 1; power < radix; power++) {
      const [cos, sin] = rootOfUnity(part * power, whole);
      [cosines[power], sines[power]] = [cos || TINY, sin];
    }
    let place = index;
    for (const each of table) {
      doubles[place] =
        each.kind === "tangent"
          ? at(sines, each.power) / at(cosines, each.power)
          : (each.factor * at(cosines, each.over)) / at(cosines, each.under);
      place += step;
    }
  };
  twiddleWriters.set(`${radix} ${isUndone}`, { count: table.length, put });
  return { count: table.length, put };
}

interface Level {
  readonly radix: number;
  /** Of each node, in order: the modulus of the node is x^n - e^(2 pi i frequency / nodes). */
  readonly frequencies: readonly number[];
  readonly nodeBytes: number;
}

/** Also gives the frequencies of what the last level leaves. */
function levelsOf(radices: readonly number[], bytes: number): { levels: Level[]; frequencies: number[] } {
  let frequencies = [0];
  const levels = radices.map((radix) => {
    const level = { radix, frequencies, nodeBytes: bytes / frequencies.length };
    const nodes = frequencies.length;
    frequencies = Array.from(
      { length: nodes * radix },
      (_, child) => at(level.frequencies, Math.floor(child / radix)) + nodes * (child % radix),
    );
    return level;
  });
  return { levels, frequencies };
}

type StagesOf = (depth: number, start: number, end: number) => Stage[];

/** Depth first down to what the cache holds. `down` comes before a node's children, and `up` after them. */
function walk(levels: readonly Pick<Level, "nodeBytes">[], down: StagesOf, up: StagesOf): Stage[] {
  function visit(depth: number, start: number, end: number): Stage[] {
    const childBytes = levels[depth + 1]?.nodeBytes;
    const children: Stage[] = [];
    const partBytes = childBytes ? Math.max(1, Math.floor(CACHED_BYTES / childBytes)) * childBytes : 0;
    for (let from = start; partBytes && from < end; from += partBytes) {
      children.push(...visit(depth + 1, from, Math.min(from + partBytes, end)));
    }
    return [...down(depth, start, end), ...children, ...up(depth, start, end)];
  }
  return visit(0, 0, at(levels, 0).nodeBytes);
}

/** Spreads the lines of the next block or group evenly over the prefetches that these stages make, and `more`. */
function addLines(
  tables: Tables,
  { lanes }: Shape,
  stages: readonly Stage[],
  more: number,
  lines: number,
  offsetOf: (line: number) => number,
): number {
  const prefetchesOf = ({ name, start = 0, end = 0 }: Stage): number => {
    if (name === "mirror") return 0;
    const isTiles = name === "enter" || name === "leave";
    const elements = isTiles ? 2 : Number(/\d+/.exec(name)?.[0] ?? LEAF_ELEMENTS);
    return ((end - start) / (16 * lanes * elements)) * linesPerTurn(isTiles ? 2 * lanes : elements, lanes);
  };
  const count = stages.reduce((sum, stage) => sum + prefetchesOf(stage), more);
  return tables.add(4 * count, ({ words }, address) => {
    for (let index = 0; index < count; index++)
      words[address / 4 + index] = offsetOf(Math.floor((index * lines) / count));
  });
}

export interface ColumnLists {
  readonly forwardStages: number;
  readonly inverseStages: number;
  readonly columnLines: number;
}

export function addColumnLists(tables: Tables, shape: Shape): ColumnLists {
  const { lanes, rows } = shape;
  const [elementBytes, groupBytes] = [16 * lanes, groupBytesOf(shape)];
  const { levels, frequencies } = levelsOf(shape.columnRadices, rows * elementBytes);
  const last = levels.length - 1;
  const slotOf = (k: number, half: number): number =>
    Math.floor(k / lanes) * groupBytes + (half * lanes + (k % lanes)) * elementBytes;
  const placeOf = (k: number): number => (2 * k <= rows ? slotOf(k, 0) : slotOf(rows - k, 1));
  const scattered = tables.addWords(frequencies.map(placeOf));
  const gathered = tables.addWords(frequencies.map((k) => placeOf((rows - k) % rows)));

  function addTwiddles(radix: number, parts: readonly number[]): { table: number; bytes: number } {
    const { count, put } = twiddlesOf(radix, false);
    const table = tables.add(8 * count * parts.length, ({ doubles }, address) => {
      for (const [index, part] of parts.entries())
        put(doubles, address / 8 + index * count, 1, part, parts.length * radix);
    });
    return { table, bytes: 8 * count };
  }
  const byNode = levels.map((level) => addTwiddles(level.radix, level.frequencies));
  const byTurn = levels.map(({ radix, nodeBytes }) =>
    addTwiddles(radix, [...new Array(nodeBytes / radix / elementBytes).keys()]),
  );

  const forward = walk(
    levels,
    (depth, start, end) => {
      const [{ radix, nodeBytes }, { table, bytes }] = [at(levels, depth), at(byNode, depth)];
      const name = `${depth === 0 ? "first" : depth === last ? "scatter" : "column"}${radix}`;
      const slots = scattered + (4 * start) / elementBytes;
      return [
        {
          name,
          start,
          end,
          legBytes: nodeBytes / radix,
          table: table + (start / nodeBytes) * bytes,
          nodeBytes: bytes,
          slots,
        },
      ];
    },
    () => [],
  );
  for (const k of rows % 2 ? [0] : [0, rows / 2])
    forward.push({ name: "mirror", start: slotOf(k, 0), end: slotOf(k, 1) });
  const inverse = walk(
    levels,
    () => [],
    (depth, start, end) => {
      const [{ radix, nodeBytes }, { table, bytes }] = [at(levels, depth), at(byTurn, depth)];
      const name = `${depth === last ? "gather" : "column"}${radix}`;
      return [
        {
          name,
          start,
          end,
          legBytes: nodeBytes / radix,
          table,
          turnBytes: bytes,
          slots: gathered + (4 * start) / elementBytes,
        },
      ];
    },
  );

  const tileLines = (2 * lanes * elementBytes) / LINE_BYTES;
  const offsetOf = (line: number): number =>
    Math.floor(line / tileLines) * groupBytes + (line % tileLines) * LINE_BYTES;
  return {
    forwardStages: tables.addStages(forward),
    inverseStages: tables.addStages(inverse),
    columnLines: addLines(
      tables,
      shape,
      [...inverse, ...forward],
      (paddedRowsOf(shape) / ROWS_CARRIED) * linesPerTurn(ROWS_CARRIED, lanes),
      groupsOf(shape) * tileLines,
      offsetOf,
    ),
  };
}

export interface RowLists {
  readonly stages: Record<LeafKind, number>;
  readonly rowTwiddles: number;
  readonly rowTwiddleBytes: number;
  readonly rowLines: number;
}

export function addRowLists(tables: Tables, shape: Shape): RowLists {
  const { lanes, rows, columns } = shape;
  const [vectorBytes, elementBytes] = [8 * lanes, 16 * lanes];
  const leafBytes = LEAF_ELEMENTS * elementBytes;
  const { levels, frequencies } = levelsOf([lanes, ...shape.rowRadices], columns * elementBytes);
  const leafRoots = tables.add(16 * frequencies.length, ({ doubles }, address) => {
    for (const [leaf, frequency] of frequencies.entries())
      doubles.set(rootOfUnity(frequency, frequencies.length), address / 8 + 2 * leaf);
  });

  // A group's table begins with the roots that its leaves share, and goes on with each level's nodes.
  let rowTwiddleBytes = elementBytes;
  const parts = levels.map((level) => {
    const { count, put } = twiddlesOf(level.radix, true);
    const table = rowTwiddleBytes;
    rowTwiddleBytes += count * vectorBytes * level.frequencies.length;
    return { ...level, count, put, table };
  });
  const rowTwiddles = tables.add(groupsOf(shape) * rowTwiddleBytes, ({ doubles }, address) => {
    for (let k = 0; 2 * k <= rows; k++) {
      const first = (address + Math.floor(k / lanes) * rowTwiddleBytes) / 8 + (k % lanes);
      [doubles[first], doubles[first + lanes]] = rootOfUnity(k, rows * frequencies.length);
      for (const { radix, frequencies: nodes, count, put, table } of parts) {
        for (let node = 0; node < nodes.length; node++) {
          put(
            doubles,
            first + table / 8 + node * count * lanes,
            lanes,
            k + rows * at(nodes, node),
            rows * nodes.length * radix,
          );
        }
      }
    }
  });

  function levelStage(depth: number, start: number, end: number, top: string, lower: string): Stage {
    const { radix, nodeBytes, count, table } = at(parts, depth);
    const legBytes = nodeBytes / radix;
    if (depth === 0) return { name: top, start, end: legBytes, legBytes, table };
    return { name: `${lower}${radix}`, start, end, legBytes, table: table + (start / nodeBytes) * count * vectorBytes };
  }
  const listOf = (kind: LeafKind): Stage[] =>
    walk(
      [...levels, { nodeBytes: leafBytes }],
      (depth, start, end) => [
        depth < levels.length
          ? levelStage(depth, start, end, "enter", "split")
          : { name: kind, start, end, table: leafRoots + (16 * start) / leafBytes },
      ],
      (depth, start, end) =>
        depth === levels.length || kind === "keep" ? [] : [levelStage(depth, start, end, "leave", "join")],
    );
  const stages = Object.fromEntries(
    LEAF_KINDS.map((kind) => [kind, tables.addStages(listOf(kind))]),
  ) as RowLists["stages"];
  const rowLines = addLines(
    tables,
    shape,
    listOf("square"),
    0,
    (columns * elementBytes) / LINE_BYTES,
    (line) => line * LINE_BYTES,
  );
  return { stages, rowTwiddles, rowTwiddleBytes, rowLines };
}
