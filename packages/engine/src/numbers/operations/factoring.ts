/** Partial factoring of a batch: trial division, then rounds of a primality test and Pollard-Brent rho. */

import { at } from "@mfleet/codegen";
import { MAX_RHO_INCREMENT, primeTable, TRIAL_SLOTS, trialKernel } from "@mfleet/kernels";
import { assert, bitLength, compare, max } from "@mfleet/math";
import { byWidth, type Device, FLOAT_END, Items } from "./items.ts";
import { primalityFlags, primalityOf } from "./primality.ts";
import { rhoFactors } from "./rho.ts";
import { oddPrimesUpTo } from "./small-primes.ts";

export interface PrimePower {
  readonly prime: bigint;
  readonly power: number;
}

export interface Factorization {
  /** In order of their primes. */
  readonly factors: readonly PrimePower[];
  /** What the factors leave of n: 1, or a composite with no prime factor up to the bound. */
  readonly cofactor: bigint;
  readonly complete: boolean;
}

export interface FactoringLimits {
  /** Trial division takes the primes up to this. */
  readonly bound: number;
  /** Steps of Pollard's rho on one composite; 0 for none. */
  readonly effort: number;
}

/** A number, the primes of it that have been found so far, and what they leave. */
interface PartlyFactored {
  readonly n: bigint;
  readonly primes: bigint[];
  rest: bigint;
}

const PRIMES_PER_DISPATCH = 1 << 12;
/** Rho's walks fail too often on smaller primes, and its modulus must be well above its increment. */
const LEAST_BOUND_FOR_RHO = 1 << 8;

function divideByTable(device: Device, numbers: readonly PartlyFactored[], table: Uint32Array): Promise<unknown> {
  return byWidth(
    numbers,
    ({ rest }) => rest,
    async (group, width) => {
      const items = new Items(trialKernel, width, group.length);
      for (const [index, { rest }] of group.entries()) items.setNumber(0, index, rest);
      await items.run(device, table);
      for (const [index, progress] of group.entries()) {
        if ((progress.rest & 1n) === 0n) progress.primes.push(2n);
        progress.rest = items.getNumber(0, index);
        for (let slot = 0; slot < TRIAL_SLOTS[width]; slot++) {
          const prime = items.fields[(items.words + slot) * items.count + index];
          if (!prime) break;
          progress.primes.push(BigInt(prime));
        }
      }
      return group;
    },
  );
}

/** r where n is r^2, r^3, r^5 or r^7. Rho would take as long over such an n as over two primes of r's size. */
function rootOf(n: bigint): bigint | undefined {
  for (const degree of [2n, 3n, 5n, 7n]) {
    // Newton's method, from above.
    let root = 1n << (BigInt(bitLength(n)) / degree + 1n);
    for (;;) {
      const next = ((degree - 1n) * root + n / root ** (degree - 1n)) / degree;
      if (next >= root) break;
      root = next;
    }
    if (root ** degree === n) return root;
  }
  return undefined;
}

function factorizationOf({ n, primes }: PartlyFactored): Factorization {
  const factors: PrimePower[] = [];
  let cofactor = n;
  for (const prime of primes.sort(compare)) {
    let power = 0;
    for (; cofactor % prime === 0n; cofactor /= prime) power++;
    // Rho may meet a prime twice.
    if (power > 0) factors.push({ prime, power });
  }
  return { factors, cofactor, complete: cofactor === 1n };
}

/** Goes on from numbers whose `rest` has no prime factor up to the bound. */
async function finishFactoring(
  device: Device,
  numbers: readonly PartlyFactored[],
  { bound, effort }: FactoringLimits,
): Promise<Factorization[]> {
  const provenBelow = BigInt(bound + 1) ** 2n;
  let pieces: { value: bigint; primes: bigint[] }[] = [];
  const addPiece = (value: bigint, primes: bigint[]): void => {
    if (value >= provenBelow) pieces.push({ value, primes });
    else if (value > 1n) primes.push(value);
  };
  for (const { rest, primes } of numbers) addPiece(rest, primes);

  for (let increment = 1; pieces.length > 0 && increment <= MAX_RHO_INCREMENT; increment++) {
    const open = pieces;
    pieces = [];
    const isPrime = await primalityOf(
      device,
      open.map(({ value }) => value),
    );
    const composites = open.filter(({ value, primes }, index) => {
      // Below 2^64, rho finds a root soon enough.
      const root = isPrime[index] || value >> 64n === 0n ? undefined : rootOf(value);
      if (isPrime[index]) primes.push(value);
      if (root) addPiece(root, primes);
      return !isPrime[index] && !root;
    });
    const values = composites.map(({ value }) => value);
    for (const [index, factor] of (await rhoFactors(device, values, increment, effort)).entries()) {
      if (factor === 1n) continue;
      const { value, primes } = at(composites, index);
      addPiece(factor, primes);
      addPiece(value / factor, primes);
    }
  }
  return numbers.map(factorizationOf);
}

/**
 * Reports each prime of numbers above 1 that have no prime factor up to the bound. The numbers that are prime, as most
 * are, come first and in order.
 */
export async function splitRough(
  device: Device,
  numbers: BigUint64Array,
  bound: number,
  report: (index: number, prime: bigint, power: number) => void,
): Promise<void> {
  const provenBelow = BigInt(bound + 1) ** 2n;
  const flagsBetween = async (from: bigint, end: bigint): Promise<Iterator<number>> =>
    (
      await primalityFlags(
        device,
        numbers.filter((n) => n >= from && n < end),
      )
    ).values();
  const [short, long] = [await flagsBetween(provenBelow, FLOAT_END), await flagsBetween(FLOAT_END, 1n << 64n)];
  const composites: (PartlyFactored & { index: number })[] = [];
  for (let index = 0; index < numbers.length; index++) {
    const n = numbers[index] ?? 0n;
    if (n < provenBelow || (n < FLOAT_END ? short : long).next().value) report(index, n, 1);
    else composites.push({ index, n, primes: [], rest: n });
  }
  // Below 2^64 the hardest composite takes some 10^5 steps, so the effort needs no bound.
  const factored = await finishFactoring(device, composites, { bound, effort: Number.POSITIVE_INFINITY });
  for (const [which, { factors, complete }] of factored.entries()) {
    assert(complete, "a number below 2^64 was left unfactored");
    for (const { prime, power } of factors) report(at(composites, which).index, prime, power);
  }
}

/** For numbers from 1 to 2^128 - 1. */
export async function factorizations(
  device: Device,
  numbers: readonly bigint[],
  limits: FactoringLimits,
): Promise<Factorization[]> {
  const bound = limits.effort > 0 ? Math.max(limits.bound, LEAST_BOUND_FOR_RHO) : limits.bound;
  const all = numbers.map((n): PartlyFactored => ({ n, primes: [], rest: n }));
  const primes = oddPrimesUpTo(Math.min(bound, Math.ceil(Math.sqrt(Number(numbers.reduce(max, 0n))))));
  // The first dispatch also takes out the twos, so it runs even with no odd prime.
  for (let start = 0, open = all; open.length > 0; start += PRIMES_PER_DISPATCH) {
    await divideByTable(device, open, primeTable(primes.subarray(start, start + PRIMES_PER_DISPATCH)));
    const next = primes[start + PRIMES_PER_DISPATCH];
    open = next ? open.filter(({ rest }) => rest >= next * next) : [];
  }
  return finishFactoring(device, all, { bound, effort: limits.effort });
}
