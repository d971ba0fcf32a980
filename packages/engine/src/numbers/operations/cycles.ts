/** The cycles of consecutive odd divisors below 2^64. docs/method.md#cycles-by-sieve explains the method. */
import { at } from "@mfleet/codegen";
import { RANGE_BLOCK, RANGE_CHUNK, RANGE_GROUP, RANGE_SIEVE_END } from "@mfleet/kernels";
import { assert, lcm } from "@mfleet/math";
import { splitRough } from "./factoring.ts";
import type { Device } from "./items.ts";
import { liftOrder } from "./orders.ts";
import { groupOrders, primeOrders } from "./prime-orders.ts";
import { depthFor, type RangeSieve, withRangeSieve } from "./range-sieve.ts";

/** The divisors first, first + 2, ..., for an odd `first`, and at most RANGE_BLOCK of them. */
export interface Segment {
  readonly first: bigint;
  readonly count: number;
}

export const lastOf = ({ first, count }: Segment): bigint => first + BigInt(2 * (count - 1));

/** A segment knows the cycles up to this many times its count, so that a short one does not wait for a long table. */
const KNOWN_PER_DIVISOR = 8;

/** Primes of a block's divisors, and the place of each one's divisor. */
interface Primes {
  readonly places: Uint32Array;
  readonly primes: BigUint64Array;
}

async function mergeOrders(device: Device, sieve: RangeSieve, { places, primes }: Primes): Promise<void> {
  const { parts } = sieve.memory;
  for (let start = 0; start < primes.length; start += RANGE_GROUP) {
    const orders = await groupOrders(device, sieve, primes.subarray(start, start + RANGE_GROUP));
    sieve.numbers(parts.values).set(orders);
    sieve.words(parts.places).set(places.subarray(start, start + RANGE_GROUP));
    sieve.routines.merge(orders.length);
  }
}

/** The primes of rests that may be composite. The rare prime that divides its rest twice is merged here. */
async function primesOfRests(device: Device, sieve: RangeSieve, rests: Primes, bound: number): Promise<Primes> {
  // Each prime is above 2^20, so a rest has at most three.
  const [places, primes] = [new Uint32Array(3 * rests.places.length), new BigUint64Array(3 * rests.places.length)];
  const repeated: { place: number; prime: bigint; power: number }[] = [];
  let count = 0;
  await splitRough(device, rests.primes, bound, (index, prime, power) => {
    const place = at(rests.places, index);
    if (power > 1) repeated.push({ place, prime, power });
    places[count] = place;
    primes[count++] = prime;
  });
  const cycles = sieve.numbers(sieve.memory.cycles);
  const orders = await primeOrders(
    device,
    sieve,
    BigUint64Array.from(repeated, ({ prime }) => prime),
  );
  for (const [index, factor] of repeated.entries()) {
    cycles[factor.place] = lcm(at(cycles, factor.place), liftOrder(at(orders, index), factor));
  }
  return { places: places.subarray(0, count), primes: primes.subarray(0, count) };
}

/** The cycles of the sieve's primes must be known. The result is a view, which the next block overwrites. */
async function sieveBlock(device: Device, sieve: RangeSieve, segment: Segment): Promise<BigUint64Array> {
  const { memory, routines } = sieve;
  const { bound, primeCount, isComplete } = depthFor(lastOf(segment));
  assert(segment.count <= RANGE_BLOCK && bound < sieve.knownEnd);
  sieve.wide = segment.first;
  let restCount = 0;
  for (let start = 0; start < segment.count; start += RANGE_CHUNK) {
    const count = Math.min(RANGE_CHUNK, segment.count - start);
    restCount = routines.sieve_chunk(start, count, primeCount, sieve.knownEnd, restCount);
    if (!device.backend.gpu) await device.backend.throttle.pause();
  }
  routines.sort_rests(restCount);
  const rests: Primes = {
    places: sieve.words(memory.sortedRests.places).subarray(0, restCount),
    primes: sieve.numbers(memory.sortedRests.values).subarray(0, restCount),
  };
  await mergeOrders(device, sieve, isComplete ? rests : await primesOfRests(device, sieve, rests, bound));
  return sieve.numbers(memory.cycles).subarray(0, segment.count);
}

/** Makes the cycles below `end` known. Those that are known serve to sieve up to their square. */
async function learnCycles(device: Device, sieve: RangeSieve, end: number): Promise<void> {
  while (sieve.knownEnd < end) {
    // Both ends are even.
    const start = sieve.knownEnd;
    const count = Math.min(RANGE_BLOCK, Math.ceil((Math.min(end, start ** 2) - start) / 2));
    await sieveBlock(device, sieve, { first: BigInt(start + 1), count });
    const [cycles, known] = [sieve.words(sieve.memory.cycles), sieve.words(sieve.memory.known).subarray(start / 2)];
    for (let index = 0; index < count; index++) known[index] = cycles[2 * index] ?? 0;
    sieve.knownEnd = start + 2 * count;
  }
}

export function cyclesOf(device: Device, segment: Segment): Promise<BigUint64Array> {
  const last = lastOf(segment);
  const worthKnowing = Math.min(Number(segment.first), KNOWN_PER_DIVISOR * segment.count, RANGE_SIEVE_END);
  return withRangeSieve(device, async (sieve) => {
    await learnCycles(device, sieve, Math.max(depthFor(last).bound + 1, worthKnowing));
    return (await sieveBlock(device, sieve, segment)).slice();
  });
}
