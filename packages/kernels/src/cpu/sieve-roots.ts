/** Finds where each sieve prime strikes: from what is kept for an exponent, for a piece of k and then for each of its classes. */

import { type Code, MASK, type Routine, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { buildRoutine, type MemoryArray } from "./memory.ts";
import {
  BELOW_PRIME,
  chunkBytesOf,
  MAX_CLASS_MODULUS,
  MAX_PRIMES,
  PATTERN_PRIMES,
  Q_WORDS,
  SEGMENT_PRIMES,
  type SieveMemory,
} from "./sieve-memory.ts";

/** -1/n modulo a prime that does not divide n, by Euclid's algorithm with magnitudes only: the signs alternate. */
function negatedInverse(code: Code, n: Value, prime: Value): Value {
  const [larger, smaller] = [code.variable(prime, BELOW_PRIME), code.variable(n, BELOW_PRIME)];
  const [previous, current] = [code.variable(0, BELOW_PRIME), code.variable(1, BELOW_PRIME)];
  const isNegative = code.variable(0, MASK);
  code.loop(() => {
    code.breakWhen(code.equal(smaller, 1));
    const quotient = code.divide(larger, code.assume(smaller, { min: 2n, max: BELOW_PRIME.max }));
    // Remainders fall, and no cofactor passes the prime.
    const rest = code.assume(code.subtract(larger, code.multiply(quotient, smaller)), BELOW_PRIME);
    const next = code.assume(code.multiply(quotient, current, previous), BELOW_PRIME);
    code.assign(larger, smaller);
    code.assign(smaller, rest);
    code.assign(previous, current);
    code.assign(current, next);
    code.assign(isNegative, code.not(isNegative));
  });
  return code.select(isNegative, current, code.assume(code.subtract(prime, current), BELOW_PRIME));
}

/** Of the number that has so many words of the progression, from `lowest`. */
function residueOf(code: Code, memory: SieveMemory, lowest: number, words: Value, prime: Value): Value {
  const residue = code.variable(0, BELOW_PRIME);
  code.count(0, words, 1, (done) => {
    const place = code.assume(code.subtract(code.subtract(words, 1), done), upTo(Q_WORDS - 1));
    const word = memory.progression.load(code, code.add(lowest, place));
    code.assign(residue, code.remainder(code.add(code.shiftLeft(residue, 32), word), prime));
  });
  return residue;
}

/** Puts the primes from index `from` to `to` in use, after the `kept` that already are, and returns the new count. */
export function prepareRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const index = upTo(MAX_PRIMES);
  const parameters = { from: index, to: index, kept: index, modulus: upTo(MAX_CLASS_MODULUS), words: upTo(Q_WORDS) };
  return buildRoutine(unit.target, { name: "prepare", vectors: 2, parameters }, (code, given) => {
    const kept = code.variable(given.kept, index);
    code.count(given.from, given.to, 1, (source) => {
      const prime = memory.allPrimes.load(code, source);
      const twoP = residueOf(code, memory, Q_WORDS, given.words, prime);
      const stride = code.remainder(code.multiply(twoP, given.modulus), prime);
      // p divides no candidate, and the primes of M are dealt with by leaving out classes.
      code.when(code.not(code.equal(stride, 0)), () => {
        const inverse = negatedInverse(code, stride, prime);
        memory.primes.store(code, kept, prime);
        memory.reciprocals.store(code, kept, code.divide(2n ** 32n, prime));
        memory.inverses.store(code, kept, inverse);
        memory.classShifts.store(code, kept, code.remainder(code.multiply(twoP, inverse), prime));
        code.when(code.lessThan(source, PATTERN_PRIMES.length), () => {
          memory.patternStarts.store(code, kept, memory.allPatternStarts.load(code, source));
          memory.patternSteps.store(code, kept, code.remainder(chunkBytesOf(unit), prime));
        });
        code.assign(kept, code.assume(code.add(kept, 1), index));
      });
    });
    return kept;
  });
}

/** Finds where each of the first `count` primes in use strikes class 0 of the piece. */
export function rootsRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const parameters = { count: upTo(MAX_PRIMES), words: upTo(Q_WORDS) };
  return buildRoutine(unit.target, { name: "roots", vectors: 2, parameters }, (code, given) => {
    code.count(0, given.count, 1, (index) => {
      const prime = memory.primes.load(code, index);
      const product = code.multiply(residueOf(code, memory, 0, given.words, prime), memory.inverses.load(code, index));
      memory.roots.store(code, index, code.remainder(product, prime));
    });
    return 0;
  });
}

/** For the lanes of primes from `index`, the first bit that each strikes in a class. */
export function firstStrikes(code: Code, memory: SieveMemory, residue: Value, index: Value): Value {
  const lanesOf = (array: MemoryArray): Value => array.load(code, index, "lanes");
  const prime = lanesOf(memory.primes);
  const sum = code.multiply(residue, lanesOf(memory.classShifts), lanesOf(memory.roots));
  // The sum is below 2^32, so this quotient is at most one short.
  const quotient = code.shiftRight(code.multiply(sum, lanesOf(memory.reciprocals)), 32);
  const rest = code.assume(code.subtract(sum, code.multiply(quotient, prime)), upTo(2n * prime.max));
  return code.assume(code.select(code.lessThan(rest, prime), rest, code.subtract(rest, prime)), BELOW_PRIME);
}

/** Sets the cursor of every prime that is not large to the start of a class. */
export function startClassRoutine(unit: VectorUnit, memory: SieveMemory): Routine {
  const parameters = {
    residue: upTo(MAX_CLASS_MODULUS),
    patternCount: upTo(PATTERN_PRIMES.length),
    primeCount: upTo(SEGMENT_PRIMES),
  };
  return buildRoutine(unit.target, { name: "start_class", vectors: 2, parameters }, (code, given) => {
    code.count(0, given.primeCount, 2 * unit.vectorLanes, (index) =>
      memory.cursors.store(code, index, firstStrikes(code, memory, given.residue, index)),
    );
    code.count(0, given.patternCount, 1, (index) => {
      // Reading from byte b strikes the bits t with r | 8b + t. So b = -t/8, by three halvings modulo r.
      const prime = memory.primes.load(code, index);
      let byte = code.assume(code.subtract(prime, memory.cursors.load(code, index)), BELOW_PRIME);
      for (let halving = 0; halving < 3; halving++)
        byte = code.shiftRight(code.multiply(code.lowBits(byte, 1), prime, byte), 1);
      memory.cursors.store(code, index, byte);
    });
    return 0;
  });
}
