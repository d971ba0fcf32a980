/** P-1 in plain BigInt: its exponent, which factors it must find, and how to part those that it finds together. */
import { compare, gcd, powMod, squareRoot } from "./integers.ts";
import { isPrime } from "./primality.ts";
import { primeOffsets } from "./primes.ts";
import { splitDivisor } from "./split-divisor.ts";

/** The factors that P-1 finds together never come near this, so a wider gcd shows a fault. */
export const MAX_DIVISOR_BITS = 4096;

const SEGMENT = 1 << 18;

/** The primes above `from` and up to `to`, in order, some thousands at a time. */
export function* primeSegments(from: number, to: number): Generator<number[]> {
  for (let first = from + 1; first <= to; first += SEGMENT) {
    const offsets = primeOffsets(BigInt(first), BigInt(Math.min(to, first + SEGMENT - 1)));
    yield Array.from(offsets, (offset) => first + offset);
  }
}

/** The largest power of `prime` up to `bound`, which may be 1. */
function powerWithin(prime: number, bound: number): number {
  let power = 1;
  while (power * prime <= bound) power *= prime;
  return power;
}

/** By halves, so that the long products are few. */
export function productOf(numbers: readonly (number | bigint)[]): bigint {
  if (numbers.length <= 4) return numbers.reduce<bigint>((product, each) => product * BigInt(each), 1n);
  const half = numbers.length >> 1;
  return productOf(numbers.slice(0, half)) * productOf(numbers.slice(half));
}

/** Numbers whose product is lcm(1..to) / lcm(1..from): what stage 1's exponent gains as B1 grows. */
export function* stage1Factors(from: number, to: number): Generator<bigint> {
  const root = Number(squareRoot(BigInt(to)));
  for (const primes of primeSegments(1, root)) {
    yield productOf(primes.map((prime) => powerWithin(prime, to) / powerWithin(prime, from)));
  }
  for (const primes of primeSegments(Math.max(from, root), to)) yield productOf(primes);
}

/** Dividing by more primes would take over some milliseconds. */
const LAST_TRIAL_PRIME = 1 << 18;

/** Whether these bounds must find the factor q of M(p). It may say no for a k with several large primes. */
export function isWithinBounds(p: bigint, q: bigint, b1: number, b2: number): boolean {
  let rest = q / (2n * p);
  for (const primes of primeSegments(1, Math.min(b1, LAST_TRIAL_PRIME))) {
    for (const prime of primes) rest /= gcd(rest, BigInt(powerWithin(prime, b1)));
    if (rest === 1n) return true;
  }
  // What is left of a small prime is a power past B1, which neither stage reaches.
  return rest > Math.min(b1, LAST_TRIAL_PRIME) && rest <= b2 && isPrime(rest);
}

/** A gcd costs as much as some hundred products. */
const PRIMES_A_GCD = 256;

function* batchesOf(from: number, to: number): Generator<number[]> {
  for (const primes of primeSegments(from, to)) {
    for (let first = 0; first < primes.length; first += PRIMES_A_GCD) yield primes.slice(first, first + PRIMES_A_GCD);
  }
}

/** The first prime at which P-1 from `start` finds any of n's factors, and the product of those that it finds there. */
function firstFind(n: bigint, start: bigint, b1: number, b2: number): { prime: number; found: bigint } | undefined {
  const foundBy = (power: bigint): bigint => gcd(n, power + n - 1n);
  let x = start;
  for (const primes of batchesOf(1, b1)) {
    const next = powMod(x, productOf(primes.map((prime) => powerWithin(prime, b2))), n);
    for (const prime of foundBy(next) > 1n ? primes : []) {
      for (let power = prime; power <= b2; power *= prime) {
        x = powMod(x, BigInt(prime), n);
        if (foundBy(x) > 1n) return { prime, found: foundBy(x) };
      }
    }
    x = next;
  }
  const gapPowers: bigint[] = [];
  let [last, power] = [b1, powMod(x, BigInt(b1), n)];
  for (const primes of batchesOf(b1, b2)) {
    let product = 1n;
    for (const prime of primes) {
      const gapPower = gapPowers[prime - last] ?? powMod(x, BigInt(prime - last), n);
      gapPowers[prime - last] = gapPower;
      [last, power] = [prime, (power * gapPower) % n];
      product = (product * (power - 1n)) % n;
    }
    for (const prime of gcd(n, product) > 1n ? primes : []) {
      const found = foundBy(powMod(x, BigInt(prime), n));
      if (found > 1n) return { prime, found };
    }
  }
  return undefined;
}

const BASES = [3n, 5n, 7n, 11n, 13n, 17n];

/**
 * A proper divisor of n, by P-1 modulo n itself. Factors that appear at the same prime are parted by starting again
 * with that prime already taken. If the base has the same order modulo all of them, another base is tried.
 */
function bySmoothness(p: bigint, n: bigint, b1: number, b2: number): bigint | undefined {
  for (const base of BASES) {
    let start = powMod(base, 2n * p, n);
    let found = gcd(n, start + n - 1n);
    while (found === 1n) {
      const find = firstFind(n, start, b1, b2);
      if (!find) return undefined;
      if (find.found < n) return find.found;
      start = powMod(start, BigInt(find.prime), n);
      found = gcd(n, start + n - 1n);
    }
    if (found < n) return found;
  }
  return undefined;
}

/** Stage 2 pairs a prime with a number that may lie this far past B2, and so finds a few factors by luck. */
const LUCKY_REACH = 1 << 16;

/** The primes of a divisor of M(p) that P-1 has found with these bounds, in order, and any composite that is left, or 1. */
export function splitSmooth(p: bigint, n: bigint, b1: number, b2: number): { primes: bigint[]; rest: bigint } {
  if (n === 1n || isPrime(n)) return { primes: n === 1n ? [] : [n], rest: 1n };
  const reach = b2 + LUCKY_REACH;
  const part = bySmoothness(p, n, b1, reach) ?? splitDivisor(p, n).primes[0] ?? bySmoothness(p, n, reach, reach);
  if (!part) return { primes: [], rest: n };
  const [one, other] = [splitSmooth(p, part, b1, b2), splitSmooth(p, n / part, b1, b2)];
  return { primes: [...one.primes, ...other.primes].sort(compare), rest: one.rest * other.rest };
}
