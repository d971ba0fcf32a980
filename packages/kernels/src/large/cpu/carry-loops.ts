/**
 * Rounds the words of a block and carries them, each into the next column of its own row and lane.
 *
 * Word j starts at bit ceil(pj / length), and its weight is 2 to the *fraction* by which that was rounded up (Crandall
 * and Fagin). Here a row and a column each have a start and a weight. If their fractions add up to 1 or more, the word
 * starts one bit below the sum of their starts. It is then held as a multiple of 1/2 and not of 1, its *unit*, so that
 * its weight is still the plain product. Adding the word's *bias*, 1.5 * 2^52 units, rounds to whole units.
 *
 * A carry is stored with the bias of the word that takes it, so its low bits are an integer whatever that unit is.
 */
import { at, type Code, type Routine, type Value } from "@mfleet/codegen";
import { doubleOf } from "./complex-lanes.ts";
import { COLUMN_WEIGHTS, ROW_WEIGHTS, ROWS_CARRIED } from "./records.ts";
import { type Loop, loopRoutine, type TransformUnit } from "./stage.ts";

const SIGN = 1n << 63n;
const EXPONENT = 0x7ffn << 52n;
const SIGNIFICAND = (1n << 52n) - 1n;
const HALF = 1n << 51n;

/** One value for each of the rows that are carried together. Their instructions alternate, to hide each other's latency. */
type Values = readonly Value[];

const each = (values: Values, make: (value: Value, row: number) => Value): Values => values.map(make);

/** A few neighbouring rows of a block. Column 2 is the first of the next block. */
interface Rows {
  wordsAt(column: number): Values;
  setWords(column: number, words: Values): void;
  carriesAt(address: Value): Values;
  setCarries(biased: Values): void;
  readonly carries: Value;
  /** 2^52 units. A column's fraction is stored so that subtracting a row's borrows from the exponent just when it should. */
  powersAt(column: number): Values;
  inverseWeightsAt(column: number): Values;
  weighted(words: Values, column: number): Values;
  /** Into balanced words and carries, which are given with and without their bias. */
  split(sums: Values, column: number): Carries & { words: Values; highs: Values };
}

interface Carries {
  readonly biased: Values;
  readonly powers: Values;
}

function eachRows({ z, fromShare, cursor }: Loop, block: Value, turn: (rows: Rows) => void): void {
  const { code } = z;
  const byRow = (make: (row: number) => Value): Values => Array.from({ length: ROWS_CARRIED }, (_, row) => make(row));
  const table = code.multiply(block, 2 * COLUMN_WEIGHTS.count * z.vectorBytes, fromShare("columnWeights"));
  const ofColumn = (column: number, field: number): Value => z.vectorAt(table, column * COLUMN_WEIGHTS.count + field);
  const [weights, nextWeights] = cursor(fromShare("rowWeights"));
  const [carries, nextCarries] = cursor(fromShare("carries"));
  const ofRows = (field: number): Values => byRow((row) => z.scalarAt(weights, row * ROW_WEIGHTS.count + field));
  const timesColumn = (values: Values, column: number, field: number): Values => {
    const factor = ofColumn(column, field);
    return each(values, (value) => z.multiply(value, factor));
  };
  function powersAt(column: number): Values {
    const fraction = ofColumn(column, COLUMN_WEIGHTS.fraction);
    return each(ofRows(ROW_WEIGHTS.fraction), (ofRow) => code.and(code.subtract(fraction, ofRow), EXPONENT));
  }
  function storeAll(address: Value, first: number, step: number, values: Values): void {
    for (const [row, value] of values.entries())
      code.store(code.add(address, (first + row * step) * z.vectorBytes), 64, value, "lanes");
  }

  const work = fromShare("work");
  code.count(work, code.multiply(fromShare("rows"), z.elementBytes, work), ROWS_CARRIED * z.elementBytes, (address) => {
    turn({
      wordsAt: (column) => byRow((row) => z.vectorAt(address, 2 * row + column)),
      setWords: (column, words) => storeAll(address, column, 2, words),
      carriesAt: (from) => byRow((row) => z.vectorAt(from, row)),
      setCarries: (biased) => storeAll(carries, 0, 1, biased),
      carries,
      powersAt,
      inverseWeightsAt: (column) => timesColumn(ofRows(ROW_WEIGHTS.inverse), column, COLUMN_WEIGHTS.inverse),
      weighted: (words, column) =>
        each(timesColumn(ofRows(ROW_WEIGHTS.weight), column, COLUMN_WEIGHTS.weight), (weight, row) =>
          z.multiply(at(words, row), weight),
        ),
      split(sums, column) {
        const powers = powersAt(column + 1);
        const biases = biasesOf(code, powers);
        const [base, inverseBase] = [
          ofColumn(column, COLUMN_WEIGHTS.base),
          ofColumn(column, COLUMN_WEIGHTS.inverseBase),
        ];
        const biased = each(sums, (sum, row) => z.plusProduct(at(biases, row), sum, inverseBase));
        const highs = each(biased, (value, row) => z.subtract(value, at(biases, row)));
        return { words: each(sums, (sum, row) => z.minusProduct(sum, at(highs, row), base)), highs, biased, powers };
      },
    });
    nextWeights(8 * ROW_WEIGHTS.count * ROWS_CARRIED);
    nextCarries(z.vectorBytes * ROWS_CARRIED);
  });
}

const biasesOf = (code: Code, powers: Values): Values => each(powers, (power) => code.or(power, HALF));

/** What the words of a product and their carries add up to. */
type Sums = (words: Values, inverseWeights: Values, carries: Carries) => Values;

function carryRows(loop: Loop, block: Value, sumsOf: Sums): void {
  const { code } = loop.z;
  eachRows(loop, block, (rows) => {
    loop.prefetch(ROWS_CARRIED);
    const biased = rows.carriesAt(rows.carries);
    let carries: Carries = { biased, powers: each(biased, (value) => code.and(value, EXPONENT)) };
    const words = [0, 1].map((column) => {
      const split = rows.split(sumsOf(rows.wordsAt(column), rows.inverseWeightsAt(column), carries), column);
      carries = split;
      return rows.weighted(split.words, column);
    });
    rows.setCarries(carries.biased);
    for (const [column, values] of words.entries()) rows.setWords(column, values);
  });
}

/** Each word is rounded as it is added to its biased carry. */
const biasedSums = ({ z }: Loop, words: Values, inverseWeights: Values, biased: Values): Values =>
  each(words, (word, row) => z.plusProduct(at(biased, row), word, at(inverseWeights, row)));

const unbiased = ({ z }: Loop, sums: Values, powers: Values): Values =>
  each(biasesOf(z.code, powers), (bias, row) => z.subtract(at(sums, row), bias));

function plain(loop: Loop, block: Value): void {
  carryRows(loop, block, (words, inverseWeights, { biased, powers }) =>
    unbiased(loop, biasedSums(loop, words, inverseWeights, biased), powers),
  );
}

/** Also keeps the greatest distance of a word from a whole number. Tripling comes after the rounding, so it costs no bits. */
function watched(loop: Loop, block: Value, isTripled: boolean): void {
  const { z } = loop;
  const { code } = z;
  const place = loop.fromShare("worstError");
  const worst = code.copy(z.vectorAt(place));
  carryRows(loop, block, (words, inverseWeights, { biased, powers }) => {
    const rounded = biasedSums(loop, words, inverseWeights, biased);
    const sums = unbiased(loop, rounded, powers);
    const wholes = each(rounded, (sum, row) => z.subtract(sum, at(biased, row)));
    const errors = each(wholes, (whole, row) => z.minusProduct(whole, at(words, row), at(inverseWeights, row)));
    // Subtracting the bits divides by the power. The sign that was set is borrowed by the exponent, hence ERROR_SCALE.
    const sizes = each(errors, (error, row) => code.subtract(code.or(error, SIGN), at(powers, row)));
    code.assign(
      worst,
      [...sizes, worst].reduce((a, b) => code.float("floatMaximum", a, b)),
    );
    return isTripled ? each(sums, (sum, row) => z.plusProduct(sum, at(wholes, row), doubleOf(2))) : sums;
  });
  code.store(place, 64, worst);
}

/** Sets the carries to 0. */
function begin(loop: Loop, block: Value): void {
  eachRows(loop, block, (rows) => rows.setCarries(biasesOf(loop.z.code, rows.powersAt(0))));
}

/**
 * Adds the carries of the share before to a block that has been carried already. What the first word passes on is near
 * the square root of the length, far below a word's size, so the second simply keeps it.
 */
function absorb(loop: Loop, block: Value): void {
  const { z, fromShare } = loop;
  const { code } = z;
  const length = z.scalarAt(fromShare("lengthAsDouble"));
  const [incoming, nextIncoming] = loop.cursor(fromShare("carriesIn"));
  eachRows(loop, block, (rows) => {
    const powers = rows.powersAt(0);
    const biased = each(rows.carriesAt(incoming), (carry, row) =>
      code.or(code.and(carry, SIGNIFICAND), at(powers, row)),
    );
    const inverseWeights = each(rows.inverseWeightsAt(0), (inverse) => z.multiply(inverse, length));
    const { words, highs } = rows.split(
      unbiased(loop, biasedSums(loop, rows.wordsAt(0), inverseWeights, biased), powers),
      0,
    );
    const [passed, firsts] = [rows.weighted(highs, 1), rows.weighted(words, 0)];
    rows.setWords(
      1,
      each(rows.wordsAt(1), (word, row) => z.add(word, at(passed, row))),
    );
    rows.setWords(0, firsts);
    nextIncoming(z.vectorBytes * ROWS_CARRIED);
  });
}

export type CarryLoops = Record<"begin" | "plain" | "watched" | "tripled" | "absorb", Routine>;

/** Each takes the number of the block. */
export const carryLoops = (unit: TransformUnit): CarryLoops => ({
  begin: loopRoutine(unit, "begin_carries", begin),
  plain: loopRoutine(unit, "carry", plain),
  watched: loopRoutine(unit, "carry_watched", (loop, block) => watched(loop, block, false)),
  tripled: loopRoutine(unit, "carry_tripled", (loop, block) => watched(loop, block, true)),
  absorb: loopRoutine(unit, "absorb_carries", absorb),
});
