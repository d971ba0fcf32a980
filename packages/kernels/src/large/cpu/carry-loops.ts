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
import type { Routine, Value } from "@mfleet/codegen";
import { type Complex, doubleOf } from "./complex-lanes.ts";
import { COLUMN_WEIGHTS, ROW_WEIGHTS } from "./records.ts";
import { type Loop, loopRoutine, type TransformUnit } from "./stage.ts";

const SIGN = 1n << 63n;
const EXPONENT = 0x7ffn << 52n;
const SIGNIFICAND = (1n << 52n) - 1n;
const HALF = 1n << 51n;

/** One row of a block. Column 2 is the first of the next block. */
interface Row {
  readonly words: Value;
  readonly carry: Value;
  /** 2^52 units. A column's fraction is stored so that subtracting a row's borrows from the exponent just when it should. */
  powerAt(column: number): Value;
  inverseWeightAt(column: number): Value;
  weighted(word: Value, column: number): Value;
  /** Into a balanced word and a carry, which is given with and without its bias. */
  split(sum: Value, column: number): { word: Value; carry: Value; biased: Value; power: Value };
}

function eachRow({ z, fromShare, cursor }: Loop, block: Value, turn: (row: Row) => void): void {
  const { code } = z;
  const table = code.multiply(block, 2 * COLUMN_WEIGHTS.count * z.vectorBytes, fromShare("columnWeights"));
  const ofColumn = (column: number, field: number): Value => z.vectorAt(table, column * COLUMN_WEIGHTS.count + field);
  const [weights, nextWeights] = cursor(fromShare("rowWeights"));
  const [carry, nextCarry] = cursor(fromShare("carries"));
  const work = fromShare("work");
  code.count(work, code.multiply(fromShare("rows"), z.elementBytes, work), z.elementBytes, (words) => {
    const ofRow = (field: number): Value => z.scalarAt(weights, field);
    const [fraction, weight, inverse] = [
      ofRow(ROW_WEIGHTS.fraction),
      ofRow(ROW_WEIGHTS.weight),
      ofRow(ROW_WEIGHTS.inverse),
    ];
    const powerAt = (column: number): Value =>
      code.and(code.subtract(ofColumn(column, COLUMN_WEIGHTS.fraction), fraction), EXPONENT);
    turn({
      words,
      carry,
      powerAt,
      inverseWeightAt: (column) => z.multiply(inverse, ofColumn(column, COLUMN_WEIGHTS.inverse)),
      weighted: (word, column) => z.multiply(word, z.multiply(weight, ofColumn(column, COLUMN_WEIGHTS.weight))),
      split(sum, column) {
        const power = powerAt(column + 1);
        const bias = code.or(power, HALF);
        const biased = z.plusProduct(bias, sum, ofColumn(column, COLUMN_WEIGHTS.inverseBase));
        const high = z.subtract(biased, bias);
        return { word: z.minusProduct(sum, high, ofColumn(column, COLUMN_WEIGHTS.base)), carry: high, biased, power };
      },
    });
    nextWeights(8 * ROW_WEIGHTS.count);
    nextCarry(z.vectorBytes);
  });
}

/** What a word of the product and its carry add up to. */
type Sum = (x: Value, inverseWeight: Value, carry: { biased: Value; power: Value }) => Value;

function carryRows(loop: Loop, block: Value, sumOf: Sum): void {
  const { z } = loop;
  eachRow(loop, block, (row) => {
    loop.prefetch(1);
    const { re, im } = z.load(row.words);
    const biased = z.vectorAt(row.carry);
    const first = row.split(sumOf(re, row.inverseWeightAt(0), { biased, power: z.code.and(biased, EXPONENT) }), 0);
    const second = row.split(sumOf(im, row.inverseWeightAt(1), first), 1);
    z.store(row.words, { re: row.weighted(first.word, 0), im: row.weighted(second.word, 1) });
    z.code.store(row.carry, 64, second.biased);
  });
}

function plain(loop: Loop, block: Value): void {
  const { z } = loop;
  carryRows(loop, block, (x, inverseWeight, { biased, power }) =>
    z.subtract(z.plusProduct(biased, x, inverseWeight), z.code.or(power, HALF)),
  );
}

/** Also keeps the greatest distance of a word from a whole number. Tripling comes after the rounding, so it costs no bits. */
function watched(loop: Loop, block: Value, isTripled: boolean): void {
  const { z } = loop;
  const { code } = z;
  const place = loop.fromShare("worstError");
  const worst = code.copy(z.vectorAt(place));
  carryRows(loop, block, (x, inverseWeight, { biased, power }) => {
    const bias = code.or(power, HALF);
    const sum = z.plusProduct(biased, x, inverseWeight);
    const whole = z.subtract(sum, biased);
    // Subtracting the bits divides by the power. The sign that was set is borrowed by the exponent, hence ERROR_SCALE.
    const error = code.subtract(code.or(z.minusProduct(whole, x, inverseWeight), SIGN), power);
    code.assign(worst, code.float("floatMaximum", worst, error));
    return isTripled ? z.plusProduct(z.subtract(sum, bias), whole, doubleOf(2)) : z.subtract(sum, bias);
  });
  code.store(place, 64, worst);
}

/** Sets the carries to 0. */
function begin(loop: Loop, block: Value): void {
  const { code } = loop.z;
  eachRow(loop, block, (row) => code.store(row.carry, 64, code.or(row.powerAt(0), HALF)));
}

/**
 * Adds the carries of the share before to a block that has been carried already. What the first word passes on is near
 * the square root of the length, far below a word's size, so the second simply keeps it.
 */
function absorb(loop: Loop, block: Value): void {
  const { z, fromShare } = loop;
  const { code } = z;
  const length = z.scalarAt(fromShare("lengthAsDouble"));
  const [carry, nextCarry] = loop.cursor(fromShare("carriesIn"));
  eachRow(loop, block, (row) => {
    const { re, im }: Complex = z.load(row.words);
    const power = row.powerAt(0);
    const biased = code.or(code.and(z.vectorAt(carry), SIGNIFICAND), power);
    const sum = z.plusProduct(biased, re, z.multiply(row.inverseWeightAt(0), length));
    const first = row.split(z.subtract(sum, code.or(power, HALF)), 0);
    z.store(row.words, { re: row.weighted(first.word, 0), im: z.add(im, row.weighted(first.carry, 1)) });
    nextCarry(z.vectorBytes);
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
