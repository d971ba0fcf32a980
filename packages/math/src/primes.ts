import { max, min, squareRoot } from "./integers.ts";
import { isPrime } from "./primality.ts";

const SEGMENT_LENGTH = 1n << 18n;

/** The primes below `limit`, by the sieve of Eratosthenes. */
export function primesBelow(limit: number): Uint32Array {
  // Entry i stands for 2i + 1, but the first for 2.
  const isComposite = new Uint8Array(limit > 2 ? Math.ceil((limit - 1) / 2) : 0);
  for (let n = 3; n * n < limit; n += 2) {
    if (!isComposite[n >> 1]) for (let i = (n * n) >> 1; i < isComposite.length; i += n) isComposite[i] = 1;
  }
  let count = 0;
  const primes = new Uint32Array(isComposite.length);
  for (let i = 0; i < isComposite.length; i++) {
    primes[count] = Math.max(2, 2 * i + 1);
    count += 1 - (isComposite[i] as number);
  }
  return primes.slice(0, count);
}

/** How many of an ascending list of primes lie below `limit`. */
export function countBelow<N extends number | bigint>(primes: ArrayLike<N>, limit: N): number {
  let [low, high] = [0, primes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((primes[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

const MAX_SIEVE_PRIME = 1n << 20n;
/** A word of the sieve has a bit for each odd number among this many. */
const WORD_SPAN = 64;
/** The multiples of each group repeat after as many words as its product, and are struck a word at a time. */
const PATTERN_PRIMES = [
  [3, 5, 7],
  [11, 13],
  [17, 19],
  [23, 29],
  [31, 37],
  [41, 43],
  [47, 53],
  [59, 61],
];
const PRIMES_OF_FIRST_WORD = PATTERN_PRIMES.flat().reduce((word, prime) => word | (1 << (prime >> 1)), 0);

// Each hot loop below has a function to itself, with no BigInt in it. That makes the sieve several times as fast.

let sievePrimes: Uint32Array = new Uint32Array(0);
let sievePrimesEnd = 0;
let patterns: Int32Array[] | undefined;

function strike(words: Int32Array, firstBit: number, step: number): void {
  for (let bit = firstBit, end = 32 * words.length; bit < end; bit += step) (words[bit >> 5] as number) &= ~(1 << bit);
}

function patternOf(primes: readonly number[]): Int32Array {
  const words = new Int32Array(primes.reduce((a, b) => a * b)).fill(-1);
  for (const prime of primes) strike(words, prime >> 1, prime);
  return words;
}

function overlay(words: Int32Array, pattern: Int32Array, firstPhase: number): void {
  for (let start = -firstPhase | 0; start < words.length; start += pattern.length) {
    const end = Math.min(words.length, start + pattern.length);
    for (let index = Math.max(0, start); index < end; index++)
      (words[index] as number) &= pattern[index - start] as number;
  }
}

/** Some words of the sieve, from word `firstWord` on, less the multiples of the odd primes up to `depth`. */
function sieveWords(firstWord: bigint, count: number, depth: number): Int32Array {
  const words = new Int32Array(count).fill(-1);
  patterns ??= PATTERN_PRIMES.map(patternOf);
  for (const pattern of patterns) overlay(words, pattern, Number(firstWord % BigInt(pattern.length)));
  if (firstWord === 0n) words[0] = PRIMES_OF_FIRST_WORD;

  if (depth >= sievePrimesEnd) {
    sievePrimesEnd = Math.min(2 * depth, Number(MAX_SIEVE_PRIME)) + 1;
    sievePrimes = primesBelow(sievePrimesEnd);
  }
  const firstOdd = firstWord * BigInt(WORD_SPAN) + 1n;
  const start = Number(firstOdd);
  for (const prime of sievePrimes.subarray(countBelow(sievePrimes, WORD_SPAN), countBelow(sievePrimes, depth + 1))) {
    const rest = Number.isSafeInteger(start) ? start % prime : Number(firstOdd % BigInt(prime));
    const gap = start < prime * prime ? prime * prime - start : rest && prime - rest;
    strike(words, Math.min(32 * count, (gap % 2 === 0 ? gap : gap + prime) / 2) | 0, prime | 0);
  }
  return words;
}

/** Adds the numbers that are left to the first `length` of `offsets`, and gives the new length. */
function listBits(
  words: Int32Array,
  skipped: number,
  lastOffset: number,
  offsets: Uint32Array,
  length: number,
): number {
  for (let index = 0; index < words.length; index++) {
    for (let word = words[index] as number; word !== 0; ) {
      const rest = word & ((word - 1) | 0);
      const offset = index * WORD_SPAN + 2 * (31 - Math.clz32(word ^ rest)) + 1 - skipped;
      if (offset >= 0 && offset <= lastOffset) offsets[length++] = offset;
      word = rest;
    }
  }
  return length;
}

/** What a sieve leaves of `first..last`, as distances from `first`. Those below `provenBelow` are prime. */
function sieve(first: bigint, last: bigint): { offsets: Uint32Array; provenBelow: bigint } {
  // A sieve prime far above the range's length strikes too little to repay finding its offset.
  const depth = Number(min(squareRoot(last), min(16n * (last - first + 1n), MAX_SIEVE_PRIME)));
  const [lastOffset, skipped] = [Number(last - first) | 0, Number(first % BigInt(WORD_SPAN)) | 0];
  const words = sieveWords(first / BigInt(WORD_SPAN), Math.floor((skipped + lastOffset) / WORD_SPAN) + 1, depth);

  // 3 and 5 alone leave at most 18 numbers of a word. The first word has 17 primes, and 2.
  const offsets = new Uint32Array(18 * words.length);
  const hasTwo = first <= 2n && last >= 2n;
  if (hasTwo) offsets[0] = Number(2n - first);
  const length = listBits(words, skipped, lastOffset, offsets, Number(hasTwo));
  return { offsets: offsets.subarray(0, length), provenBelow: BigInt(depth + 1) ** 2n };
}

/** The primes of a range of up to some millions of numbers, as distances from `first`. */
export function primeOffsets(first: bigint, last: bigint): Uint32Array {
  const { offsets, provenBelow } = sieve(first, last);
  return last < provenBelow ? offsets : offsets.filter((offset) => isPrime(first + BigInt(offset)));
}

/** Sieving a segment takes about as long as testing this many primes. */
const TESTS_A_SIEVE = 128;

/** `isPrime` for a long list. Where many numbers in a row lie close together, it sieves the segment that holds them. */
export function primeTester(): (n: bigint) => boolean {
  let [start, asked] = [0n, 0];
  let offsets: Uint32Array | undefined;
  return (n) => {
    if (n < start || n - start >= SEGMENT_LENGTH) [start, asked, offsets] = [n - (n % SEGMENT_LENGTH), 0, undefined];
    if (++asked === TESTS_A_SIEVE && start < MAX_SIEVE_PRIME ** 2n)
      offsets = primeOffsets(start, start + SEGMENT_LENGTH - 1n);
    const offset = Number(n - start);
    return offsets ? offsets[countBelow(offsets, offset)] === offset : isPrime(n);
  };
}

/** The primes from `first` to `last`, both included, in order and in constant memory. */
export function* primesBetween(first: bigint, last: bigint): Generator<bigint> {
  for (let start = max(first, 2n); start <= last; start += SEGMENT_LENGTH) {
    const { offsets, provenBelow } = sieve(start, min(last, start + SEGMENT_LENGTH - 1n));
    for (const offset of offsets) {
      const n = start + BigInt(offset);
      if (n < provenBelow || isPrime(n)) yield n;
    }
  }
}
