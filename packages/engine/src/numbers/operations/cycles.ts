/** The cycles of consecutive odd divisors below 2^64. A sieve factors the whole segment at once. */
import { assert } from "@mfleet/math";
import { doublingCycles } from "./doubling.ts";
import { finishFactoring, type PartlyFactored } from "./factoring.ts";
import type { Device } from "./items.ts";
import { liftOrder, type Order, ordersFrom } from "./orders.ts";
import { SMALL_BITS, smallPrimeOrders } from "./small-orders.ts";
import { firstMultipleIndex, oddPrimesUpTo } from "./small-primes.ts";

/** The divisors first, first + 2, ..., for an odd `first`. */
export interface Segment {
  readonly first: bigint;
  readonly count: number;
}

/** A cycle is shorter than its divisor, and this few doublings cost less than factoring. */
const DOUBLING_END = 1n << 9n;
const LARGE_SIEVE_BOUND = 2 ** 16;

const divisorsOf = ({ first, count }: Segment): bigint[] =>
  Array.from({ length: count }, (_, index) => first + BigInt(2 * index));

function packed(cycles: readonly Order[]): BigUint64Array {
  return BigUint64Array.from(cycles, (cycle) => {
    assert(cycle !== undefined, "a cycle below 2^64 was left unresolved");
    return cycle;
  });
}

/** For whole numbers below 2^SMALL_BITS. Only the first step needs doubles, whose `%` is a slow library call. */
function lcm(a: number, b: number): number {
  const larger = Math.max(a, b);
  const smaller = Math.min(a, b);
  // Their product is below the divisor, so the smaller fits 32 bits.
  let x = smaller | 0;
  let y = (larger - Math.floor(larger / smaller) * smaller) | 0;
  while (y !== 0) {
    const remainder = (x % y) | 0;
    x = y;
    y = remainder;
  }
  return larger * (smaller / x);
}

/** Takes the primes out of the divisors. Gives the product taken from each, and the cycle of that product. */
function sieveSmall(
  first: number,
  count: number,
  primes: Float64Array,
  orders: Float64Array,
): Record<"smooth" | "cycles", Float64Array> {
  const last = first + 2 * (count - 1);
  const smooth = new Float64Array(count).fill(1);
  const cycles = new Float64Array(count).fill(1);
  for (let which = 0; which < primes.length; which++) {
    const prime = primes[which] ?? 0;
    let order = orders[which] ?? 0;
    for (let modulus = prime, power = 1; modulus <= last; modulus *= prime, power++) {
      let index = firstMultipleIndex(first % modulus, modulus);
      if (index >= count) break;
      if (power > 1) order = Number(liftOrder(BigInt(order), { prime: BigInt(prime), power }));
      for (; index < count; index += modulus) {
        smooth[index] = (smooth[index] ?? 0) * prime;
        cycles[index] = lcm(cycles[index] ?? 0, order);
      }
    }
  }
  return { smooth, cycles };
}

/** Sieving to the square root leaves at most one prime of each divisor. */
async function smallCycles(device: Device, first: number, count: number): Promise<BigUint64Array> {
  const sievePrimes = new Float64Array(oddPrimesUpTo(Math.sqrt(first + 2 * count)));
  const { smooth, cycles } = sieveSmall(first, count, sievePrimes, await smallPrimeOrders(device, sievePrimes));

  const leftOver = new Float64Array(count);
  let leftCount = 0;
  for (let index = 0; index < count; index++) {
    const prime = (first + 2 * index) / (smooth[index] ?? 0);
    leftOver[leftCount] = prime;
    leftCount += +(prime > 1);
  }
  const orders = await smallPrimeOrders(device, leftOver.subarray(0, leftCount));

  const words = new Uint32Array(2 * count);
  for (let index = 0, taken = 0; index < count; index++) {
    let cycle = cycles[index] ?? 0;
    if (smooth[index] !== first + 2 * index) cycle = lcm(cycle, orders[taken++] ?? 0);
    words[2 * index] = cycle;
    words[2 * index + 1] = cycle / 2 ** 32;
  }
  return new BigUint64Array(words.buffer);
}

async function largeCycles(device: Device, segment: Segment): Promise<BigUint64Array> {
  const numbers = divisorsOf(segment).map((n): PartlyFactored => ({ n, primes: [], rest: n }));
  for (const step of oddPrimesUpTo(LARGE_SIEVE_BOUND)) {
    const prime = BigInt(step);
    for (let index = firstMultipleIndex(Number(segment.first % prime), step); ; index += step) {
      const progress = numbers[index];
      if (!progress) break;
      progress.primes.push(prime);
      while (progress.rest % prime === 0n) progress.rest /= prime;
    }
  }
  // Below 2^64 the hardest composite takes some 10^5 steps, so the effort needs no bound.
  const effort = Number.POSITIVE_INFINITY;
  const factored = await finishFactoring(device, numbers, { bound: LARGE_SIEVE_BOUND, effort });
  return packed(await ordersFrom(device, factored, effort));
}

export async function cyclesOf(device: Device, { first, count }: Segment): Promise<BigUint64Array> {
  if (first + BigInt(2 * (count - 1)) >= 2 ** SMALL_BITS) return largeCycles(device, { first, count });
  if (first > DOUBLING_END) return smallCycles(device, Number(first), count);

  const doubled = Math.min(count, Number(DOUBLING_END - first + 1n) / 2);
  const cycles = new BigUint64Array(count);
  cycles.set(packed(await doublingCycles(device, divisorsOf({ first, count: doubled }), Number(DOUBLING_END))));
  if (count > doubled) cycles.set(await smallCycles(device, Number(DOUBLING_END) + 1, count - doubled), doubled);
  return cycles;
}
