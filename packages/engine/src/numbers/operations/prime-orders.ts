/** The order of 2 modulo primes below 2^64: p - 1, divided by each of its factors for as long as the power of 2 stays 1. */
import { at } from "@mfleet/codegen";
import { floatPowerKernel, powerKernel, RANGE_GROUP, RANGE_TRIAL_PRIMES, widthOf } from "@mfleet/kernels";
import { splitRough } from "./factoring.ts";
import { type Device, FLOAT_END, hasFloats } from "./items.ts";
import type { RangeSieve } from "./range-sieve.ts";

/** Of the first `count` questions, keeps those whose power of 2 is 1, and counts them. */
export async function keepOnes(
  device: Device,
  sieve: RangeSieve,
  pose: "pose_quotients" | "pose_factors",
  count: number,
): Promise<number> {
  device.checkpoint();
  if (count === 0) return 0;
  const exponentBits = sieve.routines[pose](count);
  const kernel = hasFloats(device) && sieve.wide < FLOAT_END ? floatPowerKernel : powerKernel(widthOf(sieve.wide));
  const fields = sieve.words(sieve.memory.batch).subarray(0, kernel.fieldCount * count);
  await device.backend.runBatch(kernel, fields, Uint32Array.of(exponentBits));
  return sieve.routines.keep_ones(count);
}

/** No cofactor that `factor_group` leaves has a prime factor up to this. */
export const trialBoundOf = (sieve: RangeSieve): number =>
  at(sieve.words(sieve.memory.sievePrimes), RANGE_TRIAL_PRIMES - 1);

/** The places among the first `count` primes whose p - 1 has a cofactor left. */
export function placesWithCofactors(sieve: RangeSieve, count: number): number[] {
  const words = sieve.words(sieve.memory.cofactors);
  const places: number[] = [];
  for (let place = 0; place < count; place++)
    if (words[2 * place] !== 1 || words[2 * place + 1] !== 0) places.push(place);
  return places;
}

/** For up to RANGE_GROUP odd primes. The result is a view, which the next group overwrites. */
export async function groupOrders(device: Device, sieve: RangeSieve, primes: BigUint64Array): Promise<BigUint64Array> {
  const { memory, routines } = sieve;
  sieve.numbers(memory.primes).set(primes);
  let count = routines.start_orders(routines.factor_group(primes.length), primes.length);

  const open = placesWithCofactors(sieve, primes.length);
  const cofactors = sieve.numbers(memory.cofactors);
  const [places, factors] = [sieve.words(memory.questions.places), sieve.numbers(memory.questions.values)];
  const rough = BigUint64Array.from(open, (place) => cofactors[place] ?? 1n);
  await splitRough(device, rough, trialBoundOf(sieve), (index, prime) => {
    places[count] = at(open, index);
    factors[count++] = prime;
  });

  while (count > 0) count = routines.divide_orders(await keepOnes(device, sieve, "pose_quotients", count));
  return sieve.numbers(memory.orders).subarray(0, primes.length);
}

/** For any number of odd primes. Neighbours in ascending order are the quickest. */
export async function primeOrders(device: Device, sieve: RangeSieve, primes: BigUint64Array): Promise<BigUint64Array> {
  const orders = new BigUint64Array(primes.length);
  for (let start = 0; start < primes.length; start += RANGE_GROUP) {
    orders.set(await groupOrders(device, sieve, primes.subarray(start, start + RANGE_GROUP)), start);
  }
  return orders;
}
