/**
 * Sieves a block of odd divisors, whose first is in `wide`. The cycle of a product of coprime parts is the least
 * common multiple of theirs, and most parts are small enough for theirs to be known.
 */
import { type Code, type Routine, type Target, unsigned, upTo, type Value } from "@mfleet/codegen";
import { buildRoutine } from "../../cpu/memory.ts";
import { distanceTo, lesser } from "./arrays.ts";
import {
  EXACT_KEYS,
  GCD_TABLE_END,
  KEY_COUNT,
  POSITIVE,
  RANGE_BLOCK,
  RANGE_CHUNK,
  RANGE_SIEVE_END,
  RANGE_SIEVE_PRIMES,
  type RangeMemory,
} from "./memory.ts";

/** Each further power of a prime multiplies its cycle by the prime. Of all the sieve's, only these squares do not. */
export const WIEFERICH_PRIMES = [1093, 3511] as const;

/** For two numbers that divide one cycle, so that the result does too. */
function lcm(code: Code, { gcds }: RangeMemory, a: Value, b: Value): Value {
  const isLess = code.lessThan(a, b);
  const [smaller, larger] = [code.select(isLess, a, b), code.select(isLess, b, a)];
  const x = code.variable(smaller, POSITIVE);
  const y = code.variable(code.remainder(larger, smaller), unsigned(64));
  const divisor = code.variable(1, POSITIVE);
  // Euclid's method, whose last steps come from the table.
  code.loop(() => {
    const isSmall = code.lessThan(x, GCD_TABLE_END);
    code.when(isSmall, () => {
      const [row, column] = [x, y].map((n) => code.assume(n, upTo(GCD_TABLE_END - 1))) as [Value, Value];
      code.assign(divisor, gcds.load(code, code.multiply(row, GCD_TABLE_END, column)));
    });
    code.breakWhen(isSmall);
    code.assign(divisor, x);
    code.breakWhen(code.equal(y, 0));
    const remainder = code.remainder(x, code.assume(y, POSITIVE));
    code.assign(x, code.assume(y, POSITIVE));
    code.assign(y, remainder);
  });
  return code.assume(code.multiply(larger, code.divide(smaller, divisor)), POSITIVE);
}

/** Takes the first `count` parts into the cycles of their divisors. */
export function mergeRoutine(target: Target, memory: RangeMemory): Routine {
  const { parts, cycles } = memory;
  return buildRoutine(
    target,
    { name: "merge", vectors: 2, parameters: { count: parts.lengths } },
    (code, { count }) => {
      code.count(0, count, 1, (index) => {
        const { place, value } = parts.load(code, index);
        cycles.store(code, place, lcm(code, memory, cycles.load(code, place), value));
      });
      return 0;
    },
  );
}

/**
 * Sieves `count` divisors from `start` in the block, by the first `primeCount` primes and their powers. Cycles must be
 * known for the numbers below `knownEnd`, these primes among them. Adds to the `restCount` rests, and counts them again.
 */
export function sieveChunkRoutine(target: Target, memory: RangeMemory, merge: Routine): Routine {
  const { smooth, knownPart, known, parts, rests } = memory;
  const parameters = {
    start: upTo(RANGE_BLOCK - RANGE_CHUNK),
    count: upTo(RANGE_CHUNK),
    primeCount: upTo(RANGE_SIEVE_PRIMES),
    knownEnd: upTo(RANGE_SIEVE_END),
    restCount: rests.lengths,
  };
  return buildRoutine(target, { name: "sieve_chunk", vectors: 2, parameters }, (code, given) => {
    const { start, count, knownEnd } = given;
    // The divisor 2h + 1 is a multiple of an odd m just where h = (m - 1) / 2 (mod m).
    const firstHalf = code.assume(code.add(code.shiftRight(memory.wide.load(code, 0), 1), start), unsigned(63));
    const divisorAt = (index: Value): Value =>
      code.add(code.shiftLeft(code.assume(code.add(firstHalf, index), unsigned(63)), 1), 1);
    const last = divisorAt(code.subtract(count, 1));
    const ifKnown = (isKnown: Value, n: Value, otherwise: Value | number): Value =>
      code.assume(code.select(isKnown, n, otherwise), knownPart.bounds);
    const knownCycle = (n: Value): Value => known.load(code, code.shiftRight(n, 1));
    const partCount = code.variable(0, parts.lengths);

    code.count(0, count, 1, (index) => {
      smooth.store(code, index, 1);
      knownPart.store(code, index, 1);
    });
    code.count(0, given.primeCount, 1, (which) => {
      const prime = code.assume(memory.sievePrimes.load(code, which), knownPart.bounds);
      const power = code.variable(prime, POSITIVE);
      const cycle = code.variable(knownCycle(prime), POSITIVE);
      code.loop(() => {
        const firstHit = distanceTo(code, firstHalf, code.shiftRight(power, 1), power);
        code.breakWhen(code.not(code.lessThan(firstHit, count)));
        code.count(code.assume(firstHit, count), count, lesser(code, power, RANGE_CHUNK), (index) => {
          // It divides the divisor.
          const product = code.assume(code.multiply(smooth.load(code, index), prime), POSITIVE);
          const isKnown = code.lessThan(product, knownEnd);
          smooth.store(code, index, product);
          knownPart.store(code, index, ifKnown(isKnown, product, knownPart.load(code, index)));
          parts.append(code, partCount, { place: code.add(start, index), value: cycle }, code.not(isKnown));
        });
        code.breakWhen(code.lessThan(code.divide(last, prime), power));
        const [first, second] = WIEFERICH_PRIMES;
        const keepsCycle = code.or(code.equal(power, first), code.equal(power, second));
        // The next power is at most `last`, and its cycle is less.
        code.assign(cycle, code.assume(code.multiply(cycle, code.select(keepsCycle, 1, prime)), POSITIVE));
        code.assign(power, code.assume(code.multiply(power, prime), POSITIVE));
      });
    });

    const restCount = code.variable(given.restCount, rests.lengths);
    code.count(0, count, 1, (index) => {
      const [place, taken] = [code.add(start, index), smooth.load(code, index)];
      const rest = code.assume(code.divide(divisorAt(index), taken), POSITIVE);
      const isKnown = code.lessThan(rest, knownEnd);
      memory.cycles.store(code, place, knownCycle(knownPart.load(code, index)));
      const value = knownCycle(ifKnown(isKnown, rest, 1));
      parts.append(code, partCount, { place, value }, code.and(isKnown, code.lessThan(1, rest)));
      memory.keys.store(code, restCount, taken);
      rests.append(code, restCount, { place, value: rest }, code.not(isKnown));
    });
    code.call(merge, partCount);
    return restCount;
  });
}

function bitLengthOf(code: Code, n: Value): Value {
  return code.countOnes([1, 2, 4, 8, 16, 32].reduce((ones, shift) => code.or(ones, code.shiftRight(ones, shift)), n));
}

/**
 * A counting sort of `count` rests by what the sieve took. Those that lost the same small m are then side by side and in
 * order, and lie in one short window: the block divided by m. The others come roughly from the largest down.
 */
export function sortRestsRoutine(target: Target, { rests, sortedRests, keys, keyStarts }: RangeMemory): Routine {
  const header = { name: "sort_rests", vectors: 2, parameters: { count: rests.lengths } };
  return buildRoutine(target, header, (code, { count }) => {
    const takeSlot = (key: Value): Value => {
      const slot = keyStarts.load(code, key);
      // No tally passes the count of rests.
      keyStarts.store(code, key, code.assume(code.add(slot, 1), count));
      return slot;
    };
    code.count(0, KEY_COUNT, 1, (key) => keyStarts.store(code, key, 0));
    code.count(0, count, 1, (index) => {
      const half = code.shiftRight(keys.load(code, index), 1);
      const exact = code.assume(half, upTo(EXACT_KEYS - 1));
      const key = code.select(code.lessThan(half, EXACT_KEYS), exact, code.add(EXACT_KEYS, bitLengthOf(code, half)));
      keys.store(code, index, key);
      takeSlot(key);
    });
    const total = code.variable(0, count);
    code.count(0, KEY_COUNT, 1, (key) => {
      const tally = keyStarts.load(code, key);
      keyStarts.store(code, key, total);
      code.assign(total, code.assume(code.add(total, tally), count));
    });
    code.count(0, count, 1, (index) => {
      const key = code.assume(keys.load(code, index), upTo(KEY_COUNT - 1));
      sortedRests.store(code, takeSlot(key), rests.load(code, index));
    });
    return 0;
  });
}

/**
 * Lists as rests the q = 1 or 7 (mod 8) among `count` odd numbers from `wide` > 1 that none of the first `primeCount`
 * primes divides, but for q itself. Counts them.
 */
export function listCandidatesRoutine(target: Target, { wide, sievePrimes, struck, rests }: RangeMemory): Routine {
  const parameters = { count: upTo(RANGE_BLOCK), primeCount: upTo(RANGE_SIEVE_PRIMES) };
  return buildRoutine(target, { name: "list_candidates", vectors: 2, parameters }, (code, { count, primeCount }) => {
    const firstHalf = code.shiftRight(wide.load(code, 0), 1);
    code.count(0, count, 1, (index) => struck.store(code, index, 0));
    code.count(0, primeCount, 1, (which) => {
      const prime = sievePrimes.load(code, which);
      const half = code.shiftRight(prime, 1);
      const itself = code.and(prime, code.not(code.lessThan(half, firstHalf)));
      const firstHit = code.add(distanceTo(code, firstHalf, half, prime), itself);
      code.count(firstHit, count, prime, (index) => struck.store(code, index, 1));
    });
    const listed = code.variable(0, rests.lengths);
    code.count(0, count, 1, (place) => {
      const half = code.assume(code.add(firstHalf, place), unsigned(63));
      const isOut = code.or(struck.load(code, place), code.and(code.add(half, 1), 2));
      rests.append(code, listed, { place, value: code.add(code.shiftLeft(half, 1), 1) }, code.equal(isOut, 0));
    });
    return listed;
  });
}
