/**
 * What the passes of trial factoring hand to each other.
 *
 * A *strip* is consecutive k of one exponent, and an *offset* is k less the strip's first. The offsets fall
 * into classes modulo M, most of which can hold no factor. Each live class is one *segment* of the sieve: its bit j
 * stands for the offset classOffset + M * j.
 */
import { ANY_WORD, type Fields, MAX_WORKGROUPS, RecordType, type Word } from "@mfleet/codegen";
import { RULE_DIGIT_MAX, RULE_WORDS, type RuleWord } from "../arithmetic/verdict.ts";

/** Sieve primes are below this, where the roots pass can still estimate its quotients. */
export const MAX_SIEVE_DEPTH = 2 ** 22;
export const MAX_CLASSES = 4620;
/** 64 KiB, the most local memory that a workgroup is given. */
export const MAX_SEGMENT_WORDS = 2 ** 14;
/** 512 MiB. */
export const MAX_BUFFER_WORDS = 2 ** 27;
/** A ratio is step / prime with this many bits after the point, so that MAX_CLASSES of them fit a word. */
export const RATIO_BITS = 19;

/** These are wide limbs as they stand. Cut from whole words, limbs would need a funnel shift, which Oclgrind lacks. */
export const DIGIT_BITS = 30;

const DIGIT = 2 ** DIGIT_BITS - 1;
const PRIME = MAX_SIEVE_DEPTH - 1;
const RATIO = 2 ** RATIO_BITS;
const PLACE = MAX_BUFFER_WORDS;

export const STRIP = new RecordType({
  // Long numbers are digits, least significant first.
  firstQ0: DIGIT,
  firstQ1: DIGIT,
  firstQ2: DIGIT,
  firstQ3: DIGIT,
  firstQ4: 2 ** (128 - 4 * DIGIT_BITS) - 1,
  twoP0: DIGIT,
  twoP1: DIGIT,
  twoP2: 2 ** (65 - 2 * DIGIT_BITS) - 1,

  startPower: ANY_WORD,
  doublingsFirst: ANY_WORD,
  doublingsSecond: ANY_WORD,
  ...(Object.fromEntries(RULE_WORDS.map((word) => [word, RULE_DIGIT_MAX])) as Record<RuleWord, number>),

  length: MAX_CLASSES * 32 * MAX_SEGMENT_WORDS,
  /** M. */
  modulus: MAX_CLASSES,
  /** Its place in the class table. The class of the entry t there starts at (t * pInverse + classShift) mod M. */
  firstClass: PLACE,
  pInverse: MAX_CLASSES,
  classShift: MAX_CLASSES,
  /** The bits of every word whose q is no factor modulo 8. They repeat every four, and only M = 1 has any. */
  wrongMod8: ANY_WORD,

  /** The sieve primes before this one divide M, and so no q of a live class. */
  firstPrime: 4,
  primeCount: PRIME,
  segmentWords: MAX_SEGMENT_WORDS,
  /** See `Counters.checkLoops`. */
  two: ANY_WORD,

  // Where its parts of the dispatch's arrays begin.
  firstSegment: MAX_WORKGROUPS,
  firstRoot: PLACE,
  firstWord: PLACE,
});
export type StripField = (typeof STRIP.fields)[number];

export const firstQOf = (strip: Fields<StripField>): Word[] => [
  strip.firstQ0,
  strip.firstQ1,
  strip.firstQ2,
  strip.firstQ3,
  strip.firstQ4,
];
export const twoPOf = (strip: Fields<StripField>): Word[] => [strip.twoP0, strip.twoP1, strip.twoP2];

/**
 * In the class that starts at offset c, the prime strikes bit (first + c * step) mod prime, and every prime-th after
 * it. A step of 0 marks a prime that divides 2pM, which strikes nothing.
 */
export const ROOT = new RecordType({ prime: PRIME, first: PRIME, step: PRIME, ratio: RATIO });
export type RootField = (typeof ROOT.fields)[number];

/** What does not depend on the exponent, of a prime that is struck a word at a time. */
export const PATTERN = new RecordType({
  /** A bit at each multiple of the prime. */
  bits: ANY_WORD,
  /** 32 mod prime: how much sooner it strikes in the next word. */
  retreat: 32,
  /** How much later, modulo the prime, it strikes in the next lane's words. */
  step: PRIME,
  ratio: RATIO,
});

export const SEGMENT = new RecordType({
  strip: MAX_WORKGROUPS,
  classOffset: MAX_CLASSES,
  /** Its place among the survivors' bits. */
  firstWord: PLACE,
  wordCount: MAX_SEGMENT_WORDS,
});
