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
  RecordType,
  signed,
  unsigned,
  type Word,
  type Workgroup,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { type Complex, FIELD_31, FIELD_61, type Field } from "./fields.ts";
import { LEAST_WORD_BITS, lengthOf, MOST_WORD_BITS, type Shape } from "./shape.ts";

/** All that a pass knows of the exponent, and what follows a product: times `factor`, minus `subtrahend`. */
export const TERMS = new RecordType({ shortBits: MOST_WORD_BITS - 1, longWords: 2 ** 25, factor: 3, subtrahend: 2 });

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

  wordsAt(place: Word): Long[] {
    return this.words.read(place, WORD);
  }

  carryAt(place: Word): Long {
    return at(this.carries.read(place, CARRY), 0);
  }

  write(place: Word, { low, high, carry }: Pair): void {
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
  /** From one word's lead to the next one's, modulo N. */
  private readonly leadStep: Word;

  constructor(group: Workgroup, shape: Shape) {
    this.shape = shape;
    this.terms = group.records("terms", "read", TERMS).read(group.word(0));
    this.leadStep = this.terms.longWords.times(-1);
  }

  /** Of the word `offset` after this one, round the end if need be. */
  leadOf(word: Word, offset: number): Word {
    return this.leadStep
      .times(offset)
      .plus(this.leadStep.times(word))
      .and(lengthOf(this.shape) - 1);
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

  /** It also divides by 4N: parting the columns doubles each factor, and the inverse stages multiply by N. */
  unweigh(field: Field, x: Long, lead: Word): Long {
    const { bits } = field;
    const scale = bits - ((this.shape.lengthBits + 2) % bits);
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
    return Array.from({ length: bits }, (_, power) => (power * lengthOf(this.shape)) % bits).indexOf(1);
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
  const difference = Long.product(long.highWord(), 2, Long.of(long.lowWord())).minus(short);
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
