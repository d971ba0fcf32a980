/**
 * A number's words: their sizes, weights and carries.
 *
 * Word j of N begins at bit ceil(pj / N). Its *lead* is N times what that rounding adds, and its weight is
 * 2^(lead / N). In either field 2 has an N-th root that is a power of 2, so a weight is a rotation.
 *
 * No workgroup waits for another's carry. The last pass of a product carries only within each pair of words, and leaves
 * what comes out of the pair beside it. The first pass of the next product *settles* those carries.
 */
import {
  at,
  isWithin,
  Long,
  type LongArray,
  type Place,
  RecordType,
  signed,
  unsigned,
  type Word,
  type Workgroup,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { type Complex, FIELD_31, FIELD_61, type Field, halved } from "./fields.ts";
import { inverseOf, LEAST_WORD_BITS, lengthOf, MOST_WORD_BITS, rowLengthOf, type Shape } from "./shape.ts";

/** All that a pass knows of the exponent, and what follows a product: times `factor`, minus `subtrahend`. */
export const TERMS = new RecordType({ shortBits: MOST_WORD_BITS - 1, longWords: 2 ** 26, factor: 3, subtrahend: 2 });

export const termsFor = (shape: Shape, p: number, factor: number, subtrahend: number): Uint32Array =>
  TERMS.encode([{ shortBits: Math.floor(p / lengthOf(shape)), longWords: p % lengthOf(shape), factor, subtrahend }]);

/** A word before it is settled is less than three times 2^bits. */
const WORD = signed(MOST_WORD_BITS + 3);
/** A tripled coefficient over one word. The largest is that of the longest transform, below 2^(92.6 - 33). */
const CARRY = signed(62);

/** What a register keeps for two neighbouring words. */
interface Pair {
  readonly low: Long;
  readonly high: Long;
  /** For the next pair. */
  readonly carry: Long;
}

/** As words, a register has the pairs in its larger buffer, and their carries in the other. */
export class Pairs {
  private readonly words: LongArray;
  private readonly carries: LongArray;

  constructor(group: Workgroup, use: "read" | "write") {
    this.words = group.longs("number61", use, 2);
    this.carries = group.longs("number31", use, 1);
  }

  wordsAt(place: Place): Long[] {
    return this.words.read(place, WORD);
  }

  carryAt(place: Place): Long {
    return at(this.carries.read(place, CARRY), 0);
  }

  write(place: Place, { low, high, carry }: Pair): void {
    this.words.write(place, [low, high], WORD);
    this.carries.write(place, [carry], CARRY);
  }
}

/** x = word + carry 2^bits, with the word from 0 to below 2^bits. */
function cut(x: Long, bits: Word): [word: Long, carry: Long] {
  const carry = x.shiftRight(bits);
  return [x.minus(carry.shiftLeft(bits)).readAs({ min: 0n, max: 1n << BigInt(MOST_WORD_BITS) }), carry];
}

/** The same with the word at most 2^(bits - 1) either way. */
function cutBalanced(x: Long, bits: Word): [word: Long, carry: Long] {
  const carry = x.plus(Long.constant(x.code, 1n).shiftLeft(bits.minus(1))).shiftRight(bits);
  return [x.minus(carry.shiftLeft(bits)).readAs(signed(MOST_WORD_BITS + 1)), carry];
}

export class Words {
  private readonly shape: Shape;
  private readonly terms: Readonly<Record<(typeof TERMS.fields)[number], Word>>;
  /** From one word's lead to the next one's. */
  private readonly leadStep: Word;

  constructor(group: Workgroup, shape: Shape) {
    this.shape = shape;
    this.terms = group.records("terms", "read", TERMS).read(group.word(0));
    this.leadStep = this.terms.longWords.atMost(lengthOf(shape)).times(-1).plus(lengthOf(shape));
  }

  /** Of the word in this row and column. The row counts modulo the rows, and the column may run on into the next. */
  leadAt(row: Word, column: Word): Word {
    const { leadStep, shape } = this;
    const rowLength = rowLengthOf(shape);
    // The step times the word's number would pass a word, so whole rows are taken out of both.
    const rows = leadStep
      .times(row)
      .plus(leadStep.over(rowLength).times(column))
      .and(2 ** shape.columnBits - 1);
    return rows.times(rowLength).plus(leadStep.modulo(rowLength).times(column)).modulo(lengthOf(shape));
  }

  /** Of the word that is so many eighths of the number further on. */
  leadAfter(lead: Word, eighths: number): Word {
    const length = lengthOf(this.shape);
    if (eighths === 0) return lead;
    const sum = lead.plus(
      this.leadStep
        .times(eighths)
        .and(7)
        .times(length / 8),
    );
    return sum.min(sum.minus(length).wrapped()).atMost(length - 1);
  }

  /**
   * The pair's two balanced words, with the carry of the pair before. What then comes out of them is small, and is
   * simply added to the next word.
   */
  settle(words: readonly Long[], carry: Long, leads: readonly Word[]): Pair {
    const [low, between] = cutBalanced(at(words, 0).plus(carry), this.bitsOf(at(leads, 0)));
    const [high, out] = cutBalanced(at(words, 1).plus(between), this.bitsOf(at(leads, 1)));
    return { low, high, carry: out };
  }

  weigh(field: Field, word: Long, lead: Word): Long {
    return field.rotate(word, lead.times(this.rootOfTwo(field)).modulo(field.bits));
  }

  /** Parting the columns has doubled each factor, and each inverse stage has multiplied by its radix. It undoes that too. */
  unweigh(field: Field, x: Long, lead: Word): Long {
    const { bits } = field;
    const scale = bits - ((this.shape.columnBits + this.shape.lineBits + 2) % bits);
    return field.rotate(
      x,
      lead
        .times(bits - this.rootOfTwo(field))
        .plus(scale)
        .modulo(bits),
    );
  }

  /** From a pair's coefficients in each field, without their weights. `isFirst` is a mask. */
  carry(long: Complex, short: Complex, leads: readonly Word[], isFirst: Word): Pair {
    const { factor, subtrahend } = this.terms;
    const highBits = this.bitsOf(at(leads, 1));
    const [low, between] = coefficientOf(long.re, short.re, this.bitsOf(at(leads, 0)));
    const [next, out] = coefficientOf(long.im, short.im, highBits);
    const [high, more] = cut(between.plus(next).times(factor), highBits);
    return {
      low: low.times(factor).minus(Long.of(subtrahend.and(isFirst))),
      high,
      carry: out.times(factor).plus(more),
    };
  }

  private bitsOf(lead: Word): Word {
    const { shortBits, longWords } = this.terms;
    return shortBits.atLeast(LEAST_WORD_BITS).minus(lead.isBelow(longWords));
  }

  /** The power of 2 whose N-th power is 2: the inverse of N modulo the field's bits. */
  private rootOfTwo({ bits }: Field): number {
    return inverseOf(lengthOf(this.shape), bits);
  }
}

/**
 * The coefficient with these remainders, cut into a word and a carry. It is long + t (2^61 - 1), and since
 * 2^61 - 1 = -1/2 modulo 2^31 - 1, t = 2 (long - short) there.
 *
 * MOST_COEFFICIENT keeps t + 2^30 at least 2^9 from both 0 and 2^31. Reducing a number below 2^40 leaves less than
 * 2^31 + 2^9, and so can leave no other value.
 */
function coefficientOf(long: Long, short: Long, bits: Word): [word: Long, carry: Long] {
  const difference = halved(long).minus(short);
  const lifted = difference.shiftLeft(1).plus(2n ** 30n + (FIELD_31.modulus << 6n));
  assert(isWithin(lifted.value, unsigned(39)));
  const t = Long.of(
    FIELD_31.reduce(lifted)
      .toWord()
      .minus(2 ** 30),
  );
  const [word, carry] = cut(long.minus(t), bits);
  // No coefficient over its word passes 2^(91 - 33).
  return [word, carry.plus(t.shiftLeft(bits.times(-1).plus(FIELD_61.bits))).readAs(signed(60))];
}
