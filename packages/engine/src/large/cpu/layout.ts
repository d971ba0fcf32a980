/** Where everything of one set of registers lies in a module's memory. */
import { at } from "@mfleet/codegen";
import { SHARE } from "@mfleet/kernels/large/cpu";
import { blocksOf, groupsOf, paddedRowsOf, type Shape } from "./shape.ts";
import { addColumnLists, addRowLists, type ColumnLists, groupBytesOf, type RowLists } from "./stage-lists.ts";
import { Tables } from "./tables.ts";
import { Words } from "./words.ts";

/** The squarings of one call of the library. */
export const MOST_RUN = 4096;

export type Span = readonly [first: number, end: number];

export interface Share {
  readonly address: number;
  readonly scratch: number;
  readonly worstError: number;
  readonly blocks: Span;
  readonly groups: Span;
}

export interface Layout {
  readonly shape: Shape;
  readonly tables: Tables;
  readonly words: Words;
  readonly columnLists: ColumnLists;
  readonly rowLists: RowLists;
  readonly shares: readonly Share[];
  readonly modes: number;
  readonly registers: readonly number[];
}

export const registerBytesOf = (shape: Shape): number => groupsOf(shape) * groupBytesOf(shape);

/** Each thread must get a block. */
export function layOut(p: number, shape: Shape, count: number, threads: number): Layout {
  const { lanes, rows, columns } = shape;
  const [blocks, groups, paddedRows] = [blocksOf(shape), groupsOf(shape), paddedRowsOf(shape)];
  const tables = new Tables();
  const words = new Words(p, shape);
  const [columnLists, rowLists] = [addColumnLists(tables, shape), addRowLists(tables, shape)];
  const common = {
    ...columnLists,
    ...rowLists,
    ...words.addWeights(tables),
    squareStages: rowLists.stages.square,
    lengthAsDouble: tables.add(8, ({ doubles }, address) => doubles.set([shape.length], address / 8)),
    groupBytes: groupBytesOf(shape),
    rows,
    blocks,
    groups,
  };
  // A spare vector comes before each thread's carries, for the one that wraps round.
  const carries = Array.from({ length: threads }, () => tables.add(8 * lanes * (paddedRows + 1)) + 8 * lanes);
  const shares = carries.map((own, thread) => {
    const spanOf = (all: number): Span => [
      Math.floor((all * thread) / threads),
      Math.floor((all * (thread + 1)) / threads),
    ];
    const areas = {
      scratch: tables.add(16 * lanes * Math.max(paddedRows, columns)),
      held: tables.add(16 * lanes * paddedRows),
      worstError: tables.add(8 * lanes),
      carries: own,
      carriesIn: thread ? at(carries, thread - 1) : at(carries, threads - 1) - 8,
      firstBlock: spanOf(blocks)[0],
    };
    const address = tables.add(SHARE.bytes, (views, place) => SHARE.write(views.words, place, { ...common, ...areas }));
    return { ...areas, address, blocks: spanOf(blocks), groups: spanOf(groups) };
  });
  const modes = tables.add(MOST_RUN);
  const registers = Array.from({ length: count }, () => tables.add(registerBytesOf(shape)));
  return { shape, tables, words, columnLists, rowLists, shares, modes, registers };
}
