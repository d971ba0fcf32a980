/**
 * The CPU's sieve, and what it keeps in memory.
 *
 * A piece of k is split into classes modulo M. Bit j of class c stands for the offset c + jM from the piece's
 * first k, and is 0 while no sieve prime divides its q. A class is sieved in segments that fit the L1 cache.
 * Small primes are ORed in as ready-made patterns, a few vectors at a time; the rest set one bit at a time. A *large* prime
 * is longer than a segment, so it is visited only once for a class, and strikes a bitmap of all of it.
 */

import { unsigned, upTo, type VectorUnit } from "@mfleet/codegen";
import { primesBelow } from "@mfleet/math";
import { RULE_WORDS } from "../arithmetic/verdict.ts";
import type { MemoryArray, MemoryMap } from "./memory.ts";

export const SEGMENT_BITS = 1 << 18;
/** Offsets in a piece fit one limb. */
export const OFFSET_BITS = 30;
export const SIEVE_PRIME_BITS = 22;
export const MAX_CLASS_MODULUS = 420;
export const CLASS_MODULI: readonly number[] = [12, 60, MAX_CLASS_MODULUS];
/** Above this, setting a prime's bits one by one is quicker than reading its pattern. */
export const PATTERN_PRIMES = primesBelow(256).subarray(1);
export const Q_WORDS = 4;

/** There are 295,947 primes below 2^22, and the last vector of them may be part empty. */
export const MAX_PRIMES = 295_947 + 16;
/** The odd primes below SEGMENT_BITS. */
export const SEGMENT_PRIMES = 22_999;
/** The host splits a longer piece into more classes. */
export const MAX_CLASS_BITS = 9 * SEGMENT_BITS;
const PRIME = { min: 3n, max: unsigned(SIEVE_PRIME_BITS).max };
export const BELOW_PRIME = unsigned(SIEVE_PRIME_BITS);
/** Large primes are taken so many at a time, and differ by less than a fiftieth among them. */
export const PRIMES_A_BATCH = 256;
/** So when the least of a batch has left its class, none is more than two strikes and a fiftieth beyond it. */
export const NEXT_STRIKE = unsigned(SIEVE_PRIME_BITS + 2);
/** A prime strikes eight bits a turn while a segment has this many bits for each unit of it: four turns or more. */
export const BITS_A_DENSE_PRIME = 32;

/** Times a 32-bit word, a lane that holds it twice. */
export const IN_BOTH_WORDS = 2n ** 32n + 1n;

export const patternVectors = ({ vectorLanes }: VectorUnit): number => (vectorLanes === 8 ? 4 : 8);
export const chunkBytesOf = (unit: VectorUnit): number => 8 * unit.vectorLanes * patternVectors(unit);

/** The words that describe a piece to the sieve, which the host writes, and where the sieve has got to in it. */
export const PIECE = {
  length: { place: 0, bounds: unsigned(OFFSET_BITS) },
  /** An index into CLASS_MODULI. */
  split: { place: 1, bounds: upTo(CLASS_MODULI.length - 1) },
  classCount: { place: 2, bounds: upTo(MAX_CLASS_MODULUS) },
  /** How many of `allPrimes` to sieve with, and the words in the last q. */
  depth: { place: 3, bounds: upTo(MAX_PRIMES) },
  words: { place: 4, bounds: upTo(Q_WORDS) },
  /** The host zeroes these two. The piece is done once all its classes are. */
  classesDone: { place: 5, bounds: upTo(MAX_CLASS_MODULUS) },
  segmentsDone: { place: 6, bounds: unsigned(OFFSET_BITS) },
  /** How many of `allPrimes` have been prepared, which the host zeroes when p or M changes. */
  prepared: { place: 7, bounds: upTo(MAX_PRIMES) },
  /** How many of those are in use, in all and among the patterns. */
  kept: { place: 8, bounds: upTo(MAX_PRIMES) },
  patternsKept: { place: 9, bounds: upTo(PATTERN_PRIMES.length) },
} as const;

export interface SieveMemory {
  readonly piece: MemoryArray;
  /** The first offset of each class to sieve, all below the piece's length. */
  readonly classes: MemoryArray;
  /** The piece's first q, then 2p. */
  readonly progression: MemoryArray;
  /** The RULE_WORDS, by which the survivors are tested. */
  readonly rule: MemoryArray;
  /** The odd primes, as far as the host has filled them in. */
  readonly allPrimes: MemoryArray;
  /** For a pattern prime r, bytes in which every r-th bit is 1. They repeat every r bytes. */
  readonly patterns: MemoryArray;
  readonly allPatternStarts: MemoryArray;
  /** These describe the primes in use: those that do not divide 2pM. */
  readonly primes: MemoryArray;
  readonly patternStarts: MemoryArray;
  /** The first bit that a prime strikes in class 0, and how far that moves from one class to the next. */
  readonly roots: MemoryArray;
  readonly classShifts: MemoryArray;
  /** -1 / 2pM. */
  readonly inverses: MemoryArray;
  /** 2^32 / r, rounded down. */
  readonly reciprocals: MemoryArray;
  /** The next bit to strike, counted from the segment's start; for a pattern, the next byte to read. */
  readonly cursors: MemoryArray;
  /** How far a pattern's cursor moves for each chunk. */
  readonly patternSteps: MemoryArray;
  /** A dense prime's last strikes may land in the slack after it. */
  readonly segment: MemoryArray;
  /** The large primes' strikes in a class. Each segment starts from its part. */
  readonly classBitmap: MemoryArray;
  /** The next bit of it that each prime of a batch strikes. */
  readonly batchStrikes: MemoryArray;
  /** For each of the CLASS_MODULI M and each byte, eight words: M times the place of each set bit, then zeros. */
  readonly bitOffsets: MemoryArray;
  /** Offsets of the survivors. A segment fits on top of any count below SEGMENT_BITS. */
  readonly survivors: MemoryArray;
}

export function mapSieveMemory(map: MemoryMap, unit: VectorUnit): SieveMemory {
  const patternBytes = PATTERN_PRIMES.reduce((sum, prime) => sum + prime + chunkBytesOf(unit), 0);
  return {
    piece: map.array(Object.keys(PIECE).length, 32),
    classes: map.array(MAX_CLASS_MODULUS, 32, upTo(MAX_CLASS_MODULUS - 1)),
    progression: map.array(2 * Q_WORDS, 32),
    rule: map.array(RULE_WORDS.length, 32),
    allPrimes: map.array(MAX_PRIMES, 32, PRIME),
    patterns: map.array(patternBytes, 8),
    allPatternStarts: map.array(PATTERN_PRIMES.length, 32),
    primes: map.array(MAX_PRIMES, 32, PRIME),
    patternStarts: map.array(PATTERN_PRIMES.length, 32),
    roots: map.array(MAX_PRIMES, 32, BELOW_PRIME),
    classShifts: map.array(MAX_PRIMES, 32, BELOW_PRIME),
    inverses: map.array(MAX_PRIMES, 32, BELOW_PRIME),
    reciprocals: map.array(MAX_PRIMES, 32, upTo(2n ** 32n / 3n)),
    cursors: map.array(SEGMENT_PRIMES + 16, 32, BELOW_PRIME),
    patternSteps: map.array(PATTERN_PRIMES.length, 32, BELOW_PRIME),
    segment: map.array(SEGMENT_BITS / 8 + SEGMENT_BITS / BITS_A_DENSE_PRIME + chunkBytesOf(unit), 8),
    classBitmap: map.array(MAX_CLASS_BITS / 8, 8),
    batchStrikes: map.array(PRIMES_A_BATCH, 32, NEXT_STRIKE),
    bitOffsets: map.array(CLASS_MODULI.length * 256 * 4, 64, upTo(BigInt(7 * MAX_CLASS_MODULUS) * IN_BOTH_WORDS)),
    // The slack takes the extraction's overrun and the lanes past the last survivor.
    survivors: map.array(2 * SEGMENT_BITS + 256, 32, unsigned(OFFSET_BITS)),
  };
}
