/**
 * The first pass: a lane makes the STRIP of one exponent, so that the host has only to list them.
 *
 * A *run* is consecutive strips that differ only in their exponent. A sweep has runs of thousands, and deep work runs of one.
 */
import {
  ANY_WORD,
  at,
  buildShader,
  type Fields,
  MAX_WORKGROUPS,
  RecordType,
  type Shader,
  type Target,
  type Word,
  type Workgroup,
} from "@mfleet/codegen";
import { EXPONENT_BITS, FACTOR_BITS } from "@mfleet/math";
import { STEPS_A_WORD } from "../arithmetic/ladder.ts";
import { RULE_DIGIT_MAX, RULE_WORDS, type RuleWord } from "../arithmetic/verdict.ts";
import { Counters } from "./counters.ts";
import { DIGIT_BITS, MAX_CLASSES, STRIP, type StripField } from "./records.ts";

export const STRIPS_LANES = 64;

const DIGIT = 2 ** DIGIT_BITS - 1;
/** The product of two halves of digits leaves room in a word for a carry. */
const HALF_BITS = DIGIT_BITS / 2;
/** Above the bits of any layout's radix and of its ladder's start, together. */
const MOST_REACH = 2 ** 9;
/** n^60 = 1 modulo the M of every set of classes, for any n that is prime to it. */
const ORDER_MODULO_M = 60;

const { limits } = STRIP;

/** One for each strip. */
export const EXPONENT = new RecordType({
  p0: DIGIT,
  p1: DIGIT,
  p2: 2 ** (EXPONENT_BITS - 2 * DIGIT_BITS) - 1,
  run: MAX_WORKGROUPS,
});

/** Fields that STRIP has too mean the same, and its places are those of the run's first strip. */
export const RUN = new RecordType({
  firstK0: DIGIT,
  firstK1: DIGIT,
  firstK2: DIGIT,
  firstK3: DIGIT,
  firstK4: limits.firstQ4,
  length: limits.length,
  modulus: limits.modulus,
  firstClass: limits.firstClass,
  classCount: MAX_CLASSES,
  classShift: limits.classShift,
  firstPrime: limits.firstPrime,
  primeCount: limits.primeCount,
  segmentWords: limits.segmentWords,
  firstStrip: MAX_WORKGROUPS,
  firstSegment: limits.firstSegment,
  firstRoot: limits.firstRoot,
  firstWord: limits.firstWord,
});

/** What all the strips of a dispatch share. */
export const DISPATCH = new RecordType({
  ...(Object.fromEntries(RULE_WORDS.map((word) => [word, RULE_DIGIT_MAX])) as Record<RuleWord, number>),
  stripCount: MAX_WORKGROUPS,
  two: limits.two,
  /** Of the form: `orderOverP`, and a bit for each q mod 8 that no factor has. */
  orderOverP: 2,
  unfitMod8: 0xff,
  /** Of the layout, as in `ladderOf`. */
  radixBits: MOST_REACH,
  reach: MOST_REACH,
});

type Shared = Fields<(typeof DISPATCH.fields)[number]>;

/** factor * n + addend, in as many digits. The top one takes the last carry. */
function scaled(digits: readonly Word[], factor: Word, addend: Word): Word[] {
  let carry = addend;
  return digits.map((digit, index) => {
    const sum = digit.times(factor).plus(carry);
    if (index === digits.length - 1) return sum;
    carry = sum.shiftRight(DIGIT_BITS);
    return sum.and(DIGIT);
  });
}

/** The digits of k * twoP + 1, which the host keeps below 2^FACTOR_BITS. */
function divisorOf(group: Workgroup, k: readonly Word[], twoP: readonly Word[]): Word[] {
  const halvesOf = (digits: readonly Word[]): Word[] =>
    digits.flatMap((digit) => [digit.and(2 ** HALF_BITS - 1), digit.shiftRight(HALF_BITS)]);
  const sum = Array.from({ length: 2 * k.length }, (_, column) => group.word(column === 0 ? 1 : 0));
  const kHalves = halvesOf(k);
  for (const [row, factor] of halvesOf(twoP).entries()) {
    let carry = group.word(0);
    for (let column = row; column * HALF_BITS < FACTOR_BITS; column++) {
      const total = factor
        .times(at(kHalves, column - row))
        .plus(at(sum, column))
        .plus(carry);
      sum[column] = total.and(2 ** HALF_BITS - 1);
      carry = total.shiftRight(HALF_BITS);
    }
  }
  return k.map((_, index) =>
    at(sum, 2 * index + 1)
      .shiftLeft(HALF_BITS)
      .plus(at(sum, 2 * index)),
  );
}

/** `ladderOf`, a step at a time: the path gives up its lowest bit until what is left is within reach. */
function ladderFrom(
  group: Workgroup,
  p: readonly Word[],
  { orderOverP, radixBits, reach }: Shared,
): Fields<Extract<StripField, `doublings${string}` | "startPower">> {
  const path = scaled(p, orderOverP, radixBits).map((digit) => group.variable(digit, DIGIT));
  const [low, middle, high] = [at(path, 0), at(path, 1), at(path, 2)];
  const [doublingsFirst, doublingsSecond] = [group.variable(1), group.variable(1)];
  const excess = (): Word => low.isBelow(reach).choose(middle.or(high), 1);
  const isLong = group.variable(excess());
  const append = (word: Word, bit: Word): Word => word.shiftLeft(1).plus(bit).wrapped();
  const halved = (digit: Word, above: Word): Word => digit.shiftRight(1).plus(above.and(1).shiftLeft(DIGIT_BITS - 1));

  group.untilZero(isLong, () => {
    // A full word passes its oldest step on to the second, and its end mark takes that step's place.
    group.when(doublingsFirst.isBelow(2 ** STEPS_A_WORD).not(), () => {
      doublingsSecond.set(append(doublingsSecond, doublingsFirst.shiftRight(STEPS_A_WORD - 1).and(1)));
      doublingsFirst.set(doublingsFirst.or(2 ** (STEPS_A_WORD - 1)).and(2 ** STEPS_A_WORD - 1));
    });
    doublingsFirst.set(append(doublingsFirst, low.and(1).xor(1)));
    low.set(halved(low, middle));
    middle.set(halved(middle, high));
    high.set(high.shiftRight(1));
    isLong.set(excess());
  });
  return { startPower: reach.minus(1).minus(low).atMost(reach), doublingsFirst, doublingsSecond };
}

/** 1/p mod M, as p^59. For M = 1 that is 0. */
function inverseOf(group: Workgroup, p: readonly Word[], modulus: Word): Word {
  const radix = group.word(2 ** DIGIT_BITS).modulo(modulus);
  const residue = p.reduceRight((above, digit) => above.times(radix).plus(digit).modulo(modulus), group.word(0));
  let power = group.word(1);
  for (const bit of (ORDER_MODULO_M - 1).toString(2)) {
    power = power.times(power).modulo(modulus);
    if (bit === "1") power = power.times(residue).modulo(modulus);
  }
  return power;
}

function wrongMod8Of(firstQ: Word, twoP: Word, unfitMod8: Word): Word {
  const bits = [0, 1, 2, 3].map((offset) =>
    unfitMod8.shiftRight(twoP.times(offset).plus(firstQ).and(7)).and(1).shiftLeft(offset),
  );
  return bits.reduce((a, b) => a.or(b)).times(ANY_WORD / 0xf);
}

/** Workgroup x takes the x-th STRIPS_LANES exponents. */
export function stripsPass(target: Target): Shader {
  return buildShader(target, STRIPS_LANES, (group) => {
    const counters = new Counters(group);
    const shared = group.records("dispatch", "read", DISPATCH).read(group.word(0));
    const lane = group.x.times(STRIPS_LANES).plus(group.lane);
    group.returnUnless(lane.isBelow(shared.stripCount));
    const index = lane.atMost(shared.stripCount);
    const exponent = group.records("exponents", "read", EXPONENT).read(index);
    const run = group.records("runs", "read", RUN).read(exponent.run);

    const p = [exponent.p0, exponent.p1, exponent.p2];
    const twoP = scaled(p, group.word(2), group.word(0));
    const firstQ = divisorOf(group, [run.firstK0, run.firstK1, run.firstK2, run.firstK3, run.firstK4], twoP);
    const modulus = run.modulus.atLeast(1);
    // The host checks that every run ends within the limits of these places.
    const before = index.minus(run.firstStrip).atMost(index);
    const placeOf = (first: Word, each: Word): Word => before.times(each).plus(first).atMost(first);
    const firstSegment = placeOf(run.firstSegment, run.classCount);

    group.records("strips", "write", STRIP).write(index, {
      ...shared,
      ...run,
      ...ladderFrom(group, p, shared),
      firstQ0: at(firstQ, 0),
      firstQ1: at(firstQ, 1),
      firstQ2: at(firstQ, 2),
      firstQ3: at(firstQ, 3),
      firstQ4: at(firstQ, 4).atMost(limits.firstQ4),
      twoP0: at(twoP, 0),
      twoP1: at(twoP, 1),
      twoP2: at(twoP, 2),
      pInverse: inverseOf(group, p, modulus),
      wrongMod8: modulus.equals(1).choose(wrongMod8Of(at(firstQ, 0), at(twoP, 0), shared.unfitMod8), 0),
      firstSegment,
      firstRoot: placeOf(run.firstRoot, run.primeCount),
      firstWord: placeOf(run.firstWord, run.classCount.times(run.segmentWords)),
    });
    const stripOfSegment = group.buffer("stripOfSegment", "write", MAX_WORKGROUPS);
    group.count(firstSegment, firstSegment.plus(run.classCount), 1, (segment) => stripOfSegment.write(segment, index));
    counters.checkLoops(shared.two);
    counters.add("strips", 1);
  });
}
