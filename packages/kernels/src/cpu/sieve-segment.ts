/** Sieves one segment of a class, and lists what is left. A mispredicted branch costs as much as a dozen strikes. */

import { type Code, type Routine, unsigned, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { buildRoutine, type MemoryArray } from "./memory.ts";
import {
  BELOW_PRIME,
  BITS_A_DENSE_PRIME,
  CLASS_MODULI,
  chunkBytesOf,
  IN_BOTH_WORDS,
  MAX_CLASS_BITS,
  MAX_CLASS_MODULUS,
  OFFSET_BITS,
  PATTERN_PRIMES,
  patternVectors,
  SEGMENT_BITS,
  SEGMENT_PRIMES,
  type SieveMemory,
} from "./sieve-memory.ts";

const SEGMENT_LENGTH = { min: 1n, max: BigInt(SEGMENT_BITS) };

/**
 * Fills whole chunks with the patterns and the large primes' strikes, which it clears for the next class. Only a class's
 * last segment may end inside a chunk, since the cursors move by whole ones.
 */
function applyPatterns(
  code: Code,
  memory: SieveMemory,
  chunkBytes: number,
  { bits, firstByte, patternCount }: Readonly<Record<"bits" | "firstByte" | "patternCount", Value>>,
): void {
  code.count(0, code.shiftRight(code.add(bits, 7), 3), chunkBytes, (byte) => {
    const struck = memory.classBitmap.addressOf(code, code.add(firstByte, byte));
    const chunk = code.variable(code.load(struck, 64, "lanes"), unsigned(64));
    code.store(struck, 64, 0, "lanes");
    code.count(0, patternCount, 1, (index) => {
      const [prime, cursor] = [memory.primes.load(code, index), memory.cursors.load(code, index)];
      const address = memory.patterns.addressOf(code, code.add(memory.patternStarts.load(code, index), cursor));
      code.assign(chunk, code.or(chunk, code.load(address, 64, "lanes")));
      const moved = code.add(cursor, memory.patternSteps.load(code, index));
      const wrapped = code.select(code.lessThan(moved, prime), moved, code.subtract(moved, prime));
      memory.cursors.store(code, index, code.assume(wrapped, BELOW_PRIME));
    });
    code.store(memory.segment.addressOf(code, byte), 64, chunk);
  });
}

/** Visits the primes from `index` on while they are at most `limit`, and leaves `index` at the next. */
function eachPrime(
  code: Code,
  memory: SieveMemory,
  index: Value,
  end: Value,
  limit: Value | undefined,
  visit: (prime: Value, cursor: Value) => Value,
): void {
  code.loop(() => {
    code.breakWhen(code.not(code.lessThan(index, end)));
    const prime = memory.primes.load(code, index);
    if (limit) code.breakWhen(code.lessThan(limit, prime));
    memory.cursors.store(code, index, code.assume(visit(prime, memory.cursors.load(code, index)), BELOW_PRIME));
    code.assign(index, code.assume(code.add(index, 1), index));
  });
}

/** Every r bytes hold eight strikes, one at each place in a byte, so each has a fixed mask. Returns the next cursor. */
function strikeDensely(code: Code, { segment }: SieveMemory, bits: Value, prime: Value, cursor: Value): Value {
  const firstBytes = Array.from({ length: 8 }, (_, place) => {
    // An odd number is its own inverse modulo 8.
    const turn = code.lowBits(code.multiply(code.subtract(place, cursor), prime), 3);
    return code.shiftRight(code.multiply(turn, prime, cursor), 3);
  });
  code.count(0, code.shiftRight(code.add(bits, 7), 3), prime, (start) => {
    for (const [place, first] of firstBytes.entries()) {
      const byte = code.add(start, first);
      segment.store(code, byte, code.or(segment.load(code, byte), 1 << place));
    }
  });
  const moved = code.subtract(cursor, code.remainder(bits, prime));
  return code.add(moved, code.and(code.isNegative(moved), prime));
}

export function mergeWord(code: Code, bitmap: MemoryArray, word: Value, struck: Value): void {
  const address = bitmap.addressOf(code, code.shiftLeft(word, 3));
  code.store(address, 64, code.or(code.load(address, 64), struck));
}

/** A strike that may lie past the segment, with no branch: it then merges a 0 somewhere. Returns the next cursor. */
function strikeLast(code: Code, memory: SieveMemory, bits: Value, prime: Value, bit: Value): Value {
  const beyond = code.subtract(bit, bits);
  const isInside = code.shiftRight(code.lowBits(beyond, 64), 63);
  mergeWord(
    code,
    memory.segment,
    code.lowBits(code.shiftRight(bit, 6), Math.log2(SEGMENT_BITS / 64)),
    code.placeBit(isInside, bit),
  );
  return code.multiply(isInside, prime, beyond);
}

/** The loop's length depends on the prime alone, so it is nearly always that of the prime before. */
function strikeSparsely(code: Code, memory: SieveMemory, bits: Value, prime: Value, cursor: Value): Value {
  const bit = code.variable(cursor, upTo(2n * BELOW_PRIME.max));
  const end = code.assume(code.subtract(code.add(bits, cursor), prime), bit);
  code.loop(() => {
    mergeWord(code, memory.segment, code.shiftRight(bit, 6), code.placeBit(1, bit));
    code.assign(bit, code.assume(code.add(bit, prime), bit));
    code.breakWhen(code.lessThan(end, bit));
  });
  return strikeLast(code, memory, bits, prime, bit);
}

/** Sieves the next `bits` of the class into the segment. */
export function strikeRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const parameters = {
    bits: SEGMENT_LENGTH,
    firstByte: upTo(MAX_CLASS_BITS / 8),
    patternCount: upTo(PATTERN_PRIMES.length),
    primeCount: upTo(SEGMENT_PRIMES),
  };
  const header = { name: "strike", vectors: patternVectors(unit), parameters };
  return buildRoutine(unit.target, header, (code, given) => {
    const { bits, patternCount, primeCount } = given;
    applyPatterns(code, memory, chunkBytesOf(unit), given);
    const index = code.variable(patternCount, upTo(SEGMENT_PRIMES));
    const stages = [
      [code.divide(bits, BITS_A_DENSE_PRIME), strikeDensely],
      [bits, strikeSparsely],
      [undefined, strikeLast],
    ] as const;
    for (const [limit, strike] of stages) {
      eachPrime(code, memory, index, primeCount, limit, (prime, cursor) => strike(code, memory, bits, prime, cursor));
    }
    return 0;
  });
}

/**
 * Appends the offsets of the segment's survivors to the `count` in the list, and returns the new count. Each byte writes
 * eight entries from a table, two to a lane, and the next byte writes over those that stand for no survivor.
 */
export function listRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const listed = upTo(2 * SEGMENT_BITS);
  const parameters = {
    bits: SEGMENT_LENGTH,
    firstOffset: unsigned(OFFSET_BITS),
    modulus: upTo(MAX_CLASS_MODULUS),
    table: upTo(CLASS_MODULI.length - 1),
    count: listed,
  };
  const vectorLanes = Math.min(unit.vectorLanes, 4);
  return buildRoutine(
    unit.target,
    { name: "list", vectors: 4 / vectorLanes, vectorLanes, parameters },
    (code, given) => {
      const lastBit = code.subtract(given.bits, 1);
      const lastStart = code.shiftLeft(code.shiftRight(lastBit, 6), 3);
      const lastWord = memory.segment.addressOf(code, lastStart);
      const inRange = code.shiftRight(unsigned(64).max, code.subtract(63, code.lowBits(lastBit, 6)));
      code.store(lastWord, 64, code.or(code.load(lastWord, 64), code.xor(inRange, unsigned(64).max)));

      const count = code.variable(given.count, listed);
      // Offsets stay within their piece, but for the last word's spare bits.
      const pair = upTo(unsigned(OFFSET_BITS + 1).max * IN_BOTH_WORDS);
      const offsets = code.variable(code.multiply(given.firstOffset, IN_BOTH_WORDS), pair, "lanes");
      const step = code.multiply(given.modulus, 8n * IN_BOTH_WORDS);
      const table = memory.bitOffsets.addressOf(code, code.shiftLeft(given.table, 10));
      code.count(0, code.add(lastStart, 1), 8, (start) => {
        const word = code.xor(code.load(memory.segment.addressOf(code, start), 64), unsigned(64).max);
        for (let byte = 0; byte < 8; byte++) {
          const alive = code.lowBits(code.shiftRight(word, 8 * byte), 8);
          const row = code.assume(code.load(code.add(table, code.shiftLeft(alive, 5)), 64, "lanes"), pair);
          code.store(memory.survivors.addressOf(code, count), 64, code.add(row, offsets));
          code.assign(count, code.assume(code.add(count, code.countOnes(alive)), listed));
          code.assign(offsets, code.assume(code.add(offsets, step), pair));
        }
      });
      return count;
    },
  );
}
