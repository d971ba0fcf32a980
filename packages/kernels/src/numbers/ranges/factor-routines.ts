/**
 * Finds the odd prime factors of p - 1 for each p of a group, and lists them as questions. Neighbours share a sieve,
 * as a prime r divides p - 1 at every rth odd p. Any other p is tried against the first primes.
 */
import { type Routine, type Target, unsigned, upTo, type Value } from "@mfleet/codegen";
import { buildRoutine } from "../../cpu/memory.ts";
import { distanceTo, lesser } from "./arrays.ts";
import {
  POSITIVE,
  RANGE_BLOCK,
  RANGE_GROUP,
  RANGE_SIEVE_PRIMES,
  RANGE_TRIAL_PRIMES,
  type RangeMemory,
} from "./memory.ts";

/** Starting a prime on a window costs as much as trying it on this many numbers. */
const LEAST_NEIGHBOURS = 20;
/** A window with more odd numbers than this for each p costs more than trial division. */
const MOST_SPACING = 128;
/** How deep a window is sieved, in primes for each p. At the least it is as deep as trial division. */
const PRIMES_PER_NEIGHBOUR = RANGE_TRIAL_PRIMES / LEAST_NEIGHBOURS;
const TRIALS_PER_TURN = 8;

const IN_GROUP = upTo(RANGE_GROUP - 1);

/**
 * Divides the cofactors of the primes from `start` to `end` by the questions from `firstAsked` on, which hold all their
 * factors before sieve prime number `depth`. A cofactor that this proves prime becomes a question too.
 */
function divideOutRoutine(target: Target, { questions, cofactors, sievePrimes }: RangeMemory): Routine {
  const parameters = {
    start: IN_GROUP,
    end: upTo(RANGE_GROUP),
    firstAsked: questions.lengths,
    asked: questions.lengths,
    depth: upTo(RANGE_SIEVE_PRIMES),
  };
  return buildRoutine(target, { name: "divide_out", vectors: 2, parameters }, (code, given) => {
    code.count(given.firstAsked, given.asked, 1, (index) => {
      const { place, value: factor } = questions.load(code, index);
      const cofactor = code.variable(cofactors.load(code, place), POSITIVE);
      code.loop(() => {
        // The division is exact.
        code.assign(cofactor, code.assume(code.divide(cofactor, factor), POSITIVE));
        code.breakWhen(code.not(code.equal(code.remainder(cofactor, factor), 0)));
      });
      cofactors.store(code, place, cofactor);
    });
    const untried = sievePrimes.load(code, given.depth);
    const asked = code.variable(given.asked, questions.lengths);
    code.count(given.start, given.end, 1, (place) => {
      const value = cofactors.load(code, place);
      const isProven = code.lessThan(value, code.multiply(untried, untried));
      questions.append(code, asked, { place, value }, code.and(isProven, code.lessThan(1, value)));
      cofactors.store(code, place, code.select(isProven, 1, value));
    });
    return asked;
  });
}

/** For the ascending primes from `start` to `end`, which span less than a window. */
function windowRoutine(target: Target, memory: RangeMemory, divideOut: Routine): Routine {
  const { primes, window, questions } = memory;
  const parameters = { start: IN_GROUP, end: upTo(RANGE_GROUP), firstAsked: questions.lengths };
  return buildRoutine(target, { name: "sieve_window", vectors: 2, parameters }, (code, { start, end, firstAsked }) => {
    const halfAt = (place: Value): Value => code.shiftRight(primes.load(code, place), 1);
    const [firstHalf, lastHalf] = [halfAt(start), halfAt(code.assume(code.subtract(end, 1), IN_GROUP))];
    const slotOf = (half: Value): Value => code.assume(code.subtract(half, firstHalf), upTo(RANGE_BLOCK - 1));
    const length = code.add(slotOf(lastHalf), 1);
    const neighbours = code.assume(code.subtract(end, start), end);
    const deepest = lesser(code, code.multiply(neighbours, PRIMES_PER_NEIGHBOUR), RANGE_SIEVE_PRIMES);

    code.count(start, end, 1, (place) => window.store(code, slotOf(halfAt(place)), code.add(place, 1)));
    const asked = code.variable(firstAsked, questions.lengths);
    const depth = code.count(0, deepest, 1, (which) => {
      const prime = memory.sievePrimes.load(code, which);
      code.breakWhen(code.lessThan(lastHalf, code.multiply(prime, prime)));
      code.count(distanceTo(code, firstHalf, 0, prime), length, prime, (slot) => {
        const mark = window.load(code, slot);
        const place = code.and(code.subtract(mark, 1), RANGE_GROUP - 1);
        questions.append(code, asked, { place, value: prime }, code.lessThan(0, mark));
      });
    });
    code.count(start, end, 1, (place) => window.store(code, slotOf(halfAt(place)), 0));
    return code.call(divideOut, start, end, firstAsked, asked, code.assume(depth, deepest));
  });
}

/** An odd r divides n just where n / r modulo 2^64 is among the true quotients. */
function trialRoutine(target: Target, memory: RangeMemory, divideOut: Routine): Routine {
  const { questions, sievePrimes, trialTable } = memory;
  const parameters = { place: IN_GROUP, firstAsked: questions.lengths };
  return buildRoutine(target, { name: "try_primes", vectors: 2, parameters }, (code, { place, firstAsked }) => {
    const n = memory.cofactors.load(code, place);
    const asked = code.variable(firstAsked, questions.lengths);
    const turns = code.count(0, RANGE_TRIAL_PRIMES / TRIALS_PER_TURN, 1, (turn) => {
      const first = code.multiply(turn, TRIALS_PER_TURN);
      const least = sievePrimes.load(code, first);
      code.breakWhen(code.lessThan(n, code.multiply(least, least)));
      for (let offset = 0; offset < TRIALS_PER_TURN; offset++) {
        const which = code.add(first, offset);
        const entry = code.shiftLeft(which, 1);
        const quotient = code.lowBits(code.multiply(n, trialTable.load(code, entry)), 64);
        code.when(code.lessThan(quotient, trialTable.load(code, code.add(entry, 1))), () =>
          questions.append(code, asked, { place, value: sievePrimes.load(code, which) }),
        );
      }
    });
    return code.call(divideOut, place, code.add(place, 1), firstAsked, asked, code.multiply(turns, TRIALS_PER_TURN));
  });
}

/**
 * The last is the host's. It takes the count of primes, and gives that of the questions. Each cofactor is then 1, or has
 * no factor among the trial primes and may be composite.
 */
export function factorRoutines(target: Target, memory: RangeMemory): Routine[] {
  const divideOut = divideOutRoutine(target, memory);
  const [sieveWindow, tryPrimes] = [windowRoutine(target, memory, divideOut), trialRoutine(target, memory, divideOut)];
  const header = { name: "factor_group", vectors: 2, parameters: { count: upTo(RANGE_GROUP) } };
  const factorGroup = buildRoutine(target, header, (code, { count }) => {
    const halfAt = (place: Value): Value => code.shiftRight(memory.primes.load(code, place), 1);
    code.count(0, count, 1, (place) => {
      const half = halfAt(place);
      const twos = code.subtract(code.countOnes(code.xor(half, code.subtract(half, 1))), 1);
      memory.cofactors.store(code, place, code.assume(code.shiftRight(half, code.assume(twos, upTo(62))), POSITIVE));
    });

    const asked = code.variable(0, memory.questions.lengths);
    const next = code.variable(0, count);
    code.loop(() => {
      code.breakWhen(code.equal(next, count));
      const start = code.assume(code.copy(next), IN_GROUP);
      const firstHalf = halfAt(start);
      const latest = code.variable(firstHalf, unsigned(63));
      const stop = code.count(code.add(start, 1), count, 1, (place) => {
        const half = halfAt(place);
        code.breakWhen(code.not(code.lessThan(latest, half)));
        code.breakWhen(code.not(code.lessThan(half, code.add(firstHalf, RANGE_BLOCK))));
        code.assign(latest, half);
      });
      const end = code.assume(stop, count);
      const neighbours = code.assume(code.subtract(end, start), count);
      const isDense = code.and(
        code.lessThan(LEAST_NEIGHBOURS - 1, neighbours),
        code.lessThan(latest, code.multiply(neighbours, MOST_SPACING, firstHalf)),
      );
      code.when(isDense, () => code.assign(asked, code.call(sieveWindow, start, end, asked)));
      code.when(code.not(isDense), () => {
        code.count(start, end, 1, (place) => code.assign(asked, code.call(tryPrimes, place, asked)));
      });
      code.assign(next, end);
    });
    return asked;
  });
  return [divideOut, sieveWindow, tryPrimes, factorGroup];
}
