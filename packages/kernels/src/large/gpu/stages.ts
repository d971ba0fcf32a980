/** The stages of a shape, and the parts of the table of twiddles that each of them reads. */
import { keptRowsOf, LANE_BITS, type Shape } from "./shape.ts";

/** It splits by bits `lowBit` to below `lowBit + bits` of an element's place in its tile. */
export interface Stage {
  readonly lowBit: number;
  readonly bits: number;
}

function stagesDownFrom(topBit: number, sizes: readonly number[]): Stage[] {
  let lowBit = topBit;
  return sizes.map((bits) => {
    lowBit -= bits;
    return { lowBit, bits };
  });
}

/** Threes, and then what is left. */
const sizesOf = (bits: number): number[] =>
  Array.from({ length: Math.ceil(bits / LANE_BITS) }, (_, stage) => Math.min(LANE_BITS, bits - stage * LANE_BITS));

/** The first needs no twiddles, so it is a full one. */
export const columnStagesOf = ({ columnBits, pairBits }: Shape): Stage[] =>
  stagesDownFrom(columnBits + pairBits, sizesOf(columnBits));

/** The last is a full one, which keeps the table of the one before it short. */
export const lineStagesOf = ({ lineBits }: Shape): Stage[] => stagesDownFrom(lineBits, sizesOf(lineBits).reverse());

/**
 * A run of the table, which holds t for each of its blocks, then t^2 for each, and so on to t^7.
 * A stage of radix 4 or 2 takes every second or fourth power.
 */
export interface Section {
  readonly start: number;
  readonly blocks: number;
  /** The number of the block at this place. The blocks into which block b splits are rb to rb + r - 1. */
  blockAt(place: number): number;
}

export const POWERS = 2 ** LANE_BITS - 1;

export interface Sections {
  /** Blocks 0 and up: those of a column, and a lane's share of a line's last twiddles. */
  readonly first: Section;
  /** By how many bits the lines of the kept rows have been split so far. */
  readonly ofRows: ReadonlyMap<number, Section>;
  /** A row's share of its lines' last twiddles. A table of them all would be as large as the transform. */
  readonly lastOfRows: Section;
  readonly all: readonly Section[];
}

export function sectionsOf(shape: Shape): Sections {
  const { columnBits, lineBits } = shape;
  const all: Section[] = [];
  function add(blocks: number, blockAt: Section["blockAt"]): Section {
    const section = { start: all.reduce((sum, each) => sum + POWERS * each.blocks, 0), blocks, blockAt };
    all.push(section);
    return section;
  }
  const rows = keptRowsOf(shape);
  /** The rows that are kept are a column's even outputs, and last of all output 1. */
  function blockOf(place: number, depth: number): number {
    const row = place >> depth;
    return ((row === rows - 1 ? 1 : 2 * row) << depth) + (place % 2 ** depth);
  }
  const first = add(2 ** Math.max(columnBits - 1, lineBits - LANE_BITS), (place) => place);
  const depths = lineStagesOf(shape)
    .slice(0, -1)
    .map(({ lowBit, bits }) => lineBits - lowBit - bits);
  const ofRows = new Map(depths.map((depth) => [depth, add(rows << depth, (place) => blockOf(place, depth))]));
  const lastOfRows = add(rows, (row) => blockOf(row, 0) << (lineBits - LANE_BITS));
  return { first, ofRows, lastOfRows, all };
}
