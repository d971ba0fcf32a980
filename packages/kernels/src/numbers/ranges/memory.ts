/** The memory of the sieve over ranges of divisors below 2^64. docs/method.md#cycles-by-sieve explains the method. */
import { type Bounds, unsigned, upTo } from "@mfleet/codegen";
import type { MemoryMap } from "../../cpu/memory.ts";
import { List, ProvenArray } from "./arrays.ts";

/** The most odd divisors that are sieved together. */
export const RANGE_BLOCK = 1 << 18;
/** A block is struck in chunks, which stay in a core's own cache. */
export const RANGE_CHUNK = 1 << 15;
/** The sieve's primes are below this, and so are the odd numbers whose cycles are kept. */
export const RANGE_SIEVE_END = 1 << 20;
/** The odd ones. The table ends with one more, which strikes nothing. */
export const RANGE_SIEVE_PRIMES = 82_024;
/** The first primes, which are tried on each number that is too far from others to share a sieve. */
export const RANGE_TRIAL_PRIMES = 560;
/** The most primes whose orders are sought together. */
export const RANGE_GROUP = 1 << 15;
/** Greatest common divisors of numbers below this come from a table. */
export const GCD_TABLE_END = 256;
/** Rests are sorted by what the sieve took from their divisors: by its value up to twice this, and then by its length. */
export const EXACT_KEYS = 1024;
export const KEY_COUNT = EXACT_KEYS + 65;

/** 3^41 passes 2^64. */
const MOST_ODD_FACTORS = 40;
/** The product of the first 16 primes passes 2^64. */
const MOST_DISTINCT_FACTORS = 15;

export const POSITIVE: Bounds = { min: 1n, max: unsigned(64).max };

export type RangeMemory = ReturnType<typeof mapRangeMemory>;

export function mapRangeMemory(map: MemoryMap) {
  const array = (length: number, bits: 8 | 32 | 64, bounds = unsigned(bits)): ProvenArray =>
    new ProvenArray(map, length, bits, bounds);
  const questionCapacity = MOST_DISTINCT_FACTORS * RANGE_GROUP;
  return {
    // Tables, which the host fills.
    sievePrimes: array(RANGE_SIEVE_PRIMES + 1, 32, { min: 3n, max: BigInt(2 * RANGE_SIEVE_END) }),
    /** For each trial prime r, 1 / r modulo 2^64, and then the count of its multiples below 2^64. */
    trialTable: array(2 * RANGE_TRIAL_PRIMES, 64),
    /** gcd(a, b) at a * GCD_TABLE_END + b, for a > 0. */
    gcds: array(GCD_TABLE_END ** 2, 8, { min: 1n, max: 255n }),
    /** The cycle of each odd n that is known so far, at n / 2. */
    known: array(RANGE_SIEVE_END / 2, 32, { min: 1n, max: BigInt(RANGE_SIEVE_END) }),
    /** An argument or a result that does not fit 32 bits. */
    wide: array(1, 64),

    // For each divisor of a chunk.
    /** The product of the primes that have struck it. */
    smooth: array(RANGE_CHUNK, 64, POSITIVE),
    /** The same, for as long as its cycle is known. */
    knownPart: array(RANGE_CHUNK, 32, upTo(RANGE_SIEVE_END - 1)),

    // For each divisor of a block.
    struck: array(RANGE_BLOCK, 8),
    /** The cycle of as much of it as has been accounted for. */
    cycles: array(RANGE_BLOCK, 64, POSITIVE),
    /** Cycles of other parts of divisors. A chunk adds at most one for each prime factor, and a group one for each prime. */
    parts: new List(map, Math.max(MOST_ODD_FACTORS * RANGE_CHUNK, RANGE_GROUP), RANGE_BLOCK, POSITIVE),
    /** What the sieve leaves of a divisor, where the cycle of that is not known. */
    rests: new List(map, RANGE_BLOCK, RANGE_BLOCK, POSITIVE),
    /** For each rest, its `smooth`, and later the key that sorts it. */
    keys: array(RANGE_BLOCK + 1, 64),
    keyStarts: array(KEY_COUNT, 32, upTo(RANGE_BLOCK)),
    sortedRests: new List(map, RANGE_BLOCK, RANGE_BLOCK, POSITIVE),

    // For each prime p of a group.
    primes: array(RANGE_GROUP, 64, { min: 3n, max: POSITIVE.max }),
    /** The least multiple of the order of 2 that has been found. */
    orders: array(RANGE_GROUP, 64, POSITIVE),
    /** What is still to be factored of p - 1. */
    cofactors: array(RANGE_GROUP, 64, POSITIVE),
    /** For each odd number of a window, 1 more than its place in the group, or 0. All are 0 between windows. */
    window: array(RANGE_BLOCK, 32, upTo(RANGE_GROUP)),
    /** The different factors of each p - 1, about which a power of 2 is to be asked. */
    questions: new List(map, questionCapacity, RANGE_GROUP, POSITIVE),
    /** The questions as a batch of the power kernels. */
    batch: array(4 * questionCapacity, 32),
  };
}
