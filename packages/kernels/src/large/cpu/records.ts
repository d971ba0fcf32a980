/**
 * What the host tells the transform's routines. All sizes are data, so one library serves every length.
 *
 * The words of a number form a matrix, row after row. An *element* is a vector of complex numbers. A register holds the
 * transforms of the columns, in *tiles* of 2 * lanes elements:
 * - A *block* is two neighbouring columns, as real and imaginary parts, for each lane. The lanes lie columns / lanes apart.
 * - A *group* is `lanes` frequencies k up to rows / 2. Its tile for a block has their elements, then those of rows - k.
 */
import type { Code, Operand, Value } from "@mfleet/codegen";
import { WORD } from "../../cpu/memory.ts";

/** A record of 32-bit words. */
class Fields<Name extends string> {
  readonly names: readonly Name[];
  readonly bytes: number;

  constructor(...names: Name[]) {
    this.names = names;
    this.bytes = 4 * names.length;
  }

  load = (code: Code, record: Value, name: Name): Value => code.load(this.addressOf(code, record, name), 32);

  store(code: Code, record: Value, name: Name, value: Value): void {
    code.store(this.addressOf(code, record, name), 32, code.assume(value, WORD));
  }

  /** The host's side. A field that is left out is 0. */
  write(words: Uint32Array, record: number, values: Partial<Record<Name, number>>): void {
    for (const [index, name] of this.names.entries()) words[record / 4 + index] = values[name] ?? 0;
  }

  private addressOf = (code: Code, record: Operand, name: Name): Value =>
    code.add(record, 4 * this.names.indexOf(name));
}

/** One thread's share of the work. */
export const SHARE = new Fields(
  // The routines that walk over blocks and groups set these for the stages.
  "work",
  "data",
  "next",
  "twiddles",
  "by",
  "minus",
  // The thread's own memory. The first block waits in `held` for the carries of the share before.
  "scratch",
  "held",
  "carries",
  "carriesIn",
  "worstError",
  "firstBlock",
  // The shape.
  "rows",
  "blocks",
  "groups",
  "groupBytes",
  // Tables.
  "rowWeights",
  "columnWeights",
  "rowTwiddles",
  "rowTwiddleBytes",
  "lengthAsDouble",
  "forwardStages",
  "inverseStages",
  "squareStages",
  "columnLines",
  "rowLines",
);

/**
 * One loop of butterflies, from `start` to `end` bytes into the work area. A list of them ends with kind 0.
 * A *node* is a run of butterflies whose legs are `legBytes` apart.
 */
export const STAGE = new Fields("kind", "start", "end", "legBytes", "table", "turnBytes", "nodeBytes", "slots");

/** For each row: its fraction as an integer, its weight, and the inverse of that over the length. */
export const ROW_WEIGHTS = { fraction: 0, weight: 1, inverse: 2, count: 3 } as const;
/** Vectors, for each column of a lane and one more. `base` is 2 to the bits from this column to the next. */
export const COLUMN_WEIGHTS = { fraction: 0, weight: 1, inverse: 2, base: 3, inverseBase: 4, count: 5 } as const;

/** Bits that say how the words of a product are carried. Tripling needs the watch. */
export const CARRY = { watched: 1, tripled: 2, minusTwo: 4 } as const;

/** `worstError` holds the errors times this. */
export const ERROR_SCALE = 2 ** 973;

/** Rows are split down to polynomials of this many coefficients, the *leaves*. */
export const LEAF_ELEMENTS = 4;
export const LEAF_KINDS = ["square", "multiply", "multiplyDifference", "keep"] as const;
export type LeafKind = (typeof LEAF_KINDS)[number];

export const COLUMN_RADICES = [2, 3, 4, 5, 7, 8] as const;
export const ROW_RADICES = [2, 3, 4, 5, 8] as const;

/** A stage's kind is its place here, from 1. */
export const STAGE_NAMES: readonly string[] = [
  ...["first", "column", "scatter", "gather"].flatMap((name) => COLUMN_RADICES.map((radix) => `${name}${radix}`)),
  ...["split", "join"].flatMap((name) => ROW_RADICES.map((radix) => `${name}${radix}`)),
  "mirror",
  "enter",
  "leave",
  ...LEAF_KINDS,
];

export const LINE_BYTES = 64;

/** How many lines a turn of a loop prefetches, if it handles that many elements: about one line in four. */
export const linesPerTurn = (elements: number, lanes: number): number => Math.ceil((elements * lanes) / 16);

/** The carry takes that many rows in a turn, so it needs room for them beyond the last, with weights of 0. */
export const ROWS_CARRIED = 2;
