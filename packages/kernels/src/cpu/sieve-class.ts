/** Strikes a whole class with its large primes, in a bitmap that fits the L2 cache. */

import { type Routine, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { buildRoutine, lesserOf } from "./memory.ts";
import {
  MAX_CLASS_BITS,
  MAX_CLASS_MODULUS,
  MAX_PRIMES,
  NEXT_STRIKE,
  PRIMES_A_BATCH,
  SEGMENT_PRIMES,
  type SieveMemory,
} from "./sieve-memory.ts";
import { firstStrikes } from "./sieve-roots.ts";
import { mergeWord } from "./sieve-segment.ts";

/** A strike that lies past the class merges a 0 into one of so many words, which stay in the L1 cache too. */
const DUMP_WORDS = 64;
const VECTORS = 2;

/** `primeCount` includes the primes that are not large. */
export function strikeClassRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const parameters = {
    residue: upTo(MAX_CLASS_MODULUS),
    bits: { min: 1n, max: BigInt(MAX_CLASS_BITS) },
    primeCount: upTo(MAX_PRIMES),
  };
  const lanes = VECTORS * unit.vectorLanes;
  const { classBitmap, batchStrikes, primes } = memory;
  return buildRoutine(unit.target, { name: "strike_class", vectors: VECTORS, parameters }, (code, given) => {
    const { residue, bits, primeCount } = given;
    code.count(SEGMENT_PRIMES, primeCount, PRIMES_A_BATCH, (first) => {
      const count = lesserOf(code, code.assume(code.subtract(primeCount, first), primeCount), PRIMES_A_BATCH);
      code.count(0, count, lanes, (place) =>
        batchStrikes.store(code, place, firstStrikes(code, memory, residue, code.add(first, place))),
      );
      const eachPrime = (strike: (bit: Value, prime: Value) => void): Value =>
        code.count(0, count, 1, (place) => {
          const prime = primes.load(code, code.add(first, place));
          const bit = batchStrikes.load(code, place);
          strike(bit, prime);
          batchStrikes.store(code, place, code.assume(code.add(bit, prime), NEXT_STRIKE));
        });
      // Each pass has no branch. The batch's first prime is its least, and its last prime its greatest.
      const [least, greatest] = [first, code.add(first, code.assume(code.subtract(count, 1), count))].map((index) =>
        primes.load(code, index),
      ) as [Value, Value];
      const surePasses = code.divide(bits, greatest);
      code.count(0, surePasses, 1, () =>
        eachPrime((bit) => mergeWord(code, classBitmap, code.shiftRight(bit, 6), code.placeBit(1, bit))),
      );
      code.count(code.multiply(surePasses, least), bits, least, () =>
        eachPrime((bit) => {
          const isInside = code.isNegative(code.subtract(bit, bits));
          const word = code.and(code.shiftRight(bit, 6), code.or(isInside, DUMP_WORDS - 1));
          mergeWord(code, classBitmap, word, code.placeBit(code.and(isInside, 1), bit));
        }),
      );
    });
    return 0;
  });
}
