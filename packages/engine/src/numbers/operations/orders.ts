/** The order of 2 modulo any odd n: the lcm of its orders modulo the prime powers of n. */

import { at } from "@mfleet/codegen";
import { DEFAULT_TRIAL_BOUND, lcm, powMod } from "@mfleet/math";
import { doublingCycles } from "./doubling.ts";
import { type Factorization, factorizations, type PrimePower } from "./factoring.ts";
import type { Device } from "./items.ts";
import { oddPowers } from "./powers.ts";
import { primeOrders } from "./prime-orders.ts";
import { withRangeSieve } from "./range-sieve.ts";

/** `undefined` where the effort did not settle it. */
export type Order = bigint | undefined;

/** The order modulo a prime below this is so quickly found that no effort limits it. */
const SMALL_END = 1n << 36n;
/** Enough for the divisors of small Mersenne numbers, which can be very hard to factor. */
const MAX_LAST_RESORT_DOUBLINGS = 1 << 16;

/** Starts from p - 1, and divides by each of its factors for as long as the power of 2 stays 1. */
async function largePrimeOrders(device: Device, primes: readonly bigint[], effort: number): Promise<Order[]> {
  const groupOrders = primes.map((prime) => prime - 1n);
  const factored = await factorizations(device, groupOrders, { bound: DEFAULT_TRIAL_BOUND, effort });
  // A cofactor that was not split does no harm if the order has no need of it.
  const states = factored.map(({ cofactor }, index) => ({ order: at(groupOrders, index), unsplit: cofactor }));
  let questions = factored.flatMap(({ factors, cofactor, complete }, index) => {
    const divisors = factors.map(({ prime }) => prime);
    if (!complete) divisors.push(cofactor);
    return divisors.map((divisor) => ({ state: at(states, index), modulus: at(primes, index), divisor }));
  });
  while (questions.length > 0) {
    const powers = questions.map(({ state, modulus, divisor }) => ({ modulus, exponent: state.order / divisor }));
    const residues = await oddPowers(device, powers);
    questions = questions.filter(({ state, divisor }, index) => {
      if (residues[index] !== 1n) return false;
      state.order /= divisor;
      if (divisor === state.unsplit) state.unsplit = 1n;
      return state.order % divisor === 0n;
    });
  }
  return states.map(({ order, unsplit }) => (unsplit === 1n ? order : undefined));
}

/** Each further power of p multiplies the order by p, once the powers that 2^order - 1 already holds are past. */
export function liftOrder(order: bigint, { prime, power }: PrimePower): bigint {
  if (power === 1) return order;
  const modulus = prime ** BigInt(power);
  while (powMod(2n, order, modulus) !== 1n) order *= prime;
  return order;
}

async function ordersFrom(device: Device, factored: readonly Factorization[], effort: number): Promise<Order[]> {
  const primes = factored.flatMap(({ factors, complete }) => (complete ? factors.map(({ prime }) => prime) : []));
  const smallPrimes = BigUint64Array.from(primes.filter((prime) => prime < SMALL_END));
  const [small, large] = await Promise.all([
    withRangeSieve(device, (sieve) => primeOrders(device, sieve, smallPrimes)),
    largePrimeOrders(
      device,
      primes.filter((prime) => prime >= SMALL_END),
      effort,
    ),
  ]);
  let [smallTaken, largeTaken] = [0, 0];
  return factored.map(({ factors, complete }) => {
    if (!complete) return undefined;
    let order: Order = 1n;
    for (const factor of factors) {
      const part = factor.prime < SMALL_END ? at(small, smallTaken++) : large[largeTaken++];
      order = order && part && lcm(liftOrder(part, factor), order);
    }
    return order;
  });
}

export async function ordersOf(device: Device, numbers: readonly bigint[], effort: number): Promise<Order[]> {
  const factored = await factorizations(device, numbers, { bound: DEFAULT_TRIAL_BOUND, effort });
  const orders = await ordersFrom(device, factored, effort);
  const hard = numbers.filter((_, index) => orders[index] === undefined);
  const counted = (await doublingCycles(device, hard, Math.min(effort, MAX_LAST_RESORT_DOUBLINGS))).reverse();
  return orders.map((order) => order ?? counted.pop());
}
