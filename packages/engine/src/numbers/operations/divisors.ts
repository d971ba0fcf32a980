/**
 * The primes q of a segment whose order is a prime p.
 *
 * Such a p divides q - 1. The sieve cuts q - 1 into primes and perhaps a cofactor, and p is one of the first or divides
 * the second, so 2 to one of those powers is 1. Only the few q that pass this have their cofactor factored.
 */

import { at } from "@mfleet/codegen";
import { RANGE_BLOCK, RANGE_GROUP } from "@mfleet/kernels";
import { assert, bitLength, max, type Range } from "@mfleet/math";
import { lastOf, type Segment } from "./cycles.ts";
import { splitRough } from "./factoring.ts";
import type { Device } from "./items.ts";
import { oddPowers, type Power } from "./powers.ts";
import { primalityFlags } from "./primality.ts";
import { keepOnes, placesWithCofactors, trialBoundOf } from "./prime-orders.ts";
import { depthFor, type RangeSieve, withRangeSieve } from "./range-sieve.ts";

/** A prime factor of 2^exponent - 1. */
export interface MersenneFactor {
  readonly exponent: bigint;
  readonly factor: bigint;
}

/** Those of the first `count` questions whose factor e is at least `least`, and has 2^e = 1. */
async function powersOfOne(device: Device, sieve: RangeSieve, count: number, least: bigint): Promise<Power[]> {
  const { questions, primes } = sieve.memory;
  sieve.wide = least;
  const length = await keepOnes(device, sieve, "pose_factors", sieve.routines.keep_from_wide(count));
  const [places, factors, moduli] = [
    sieve.words(questions.places),
    sieve.numbers(questions.values),
    sieve.numbers(primes),
  ];
  return Array.from({ length }, (_, index) => ({
    exponent: at(factors, index),
    modulus: at(moduli, at(places, index)),
  }));
}

/** For up to RANGE_GROUP odd q, each prime p from `least` up that divides q - 1 and has 2^p = 1; perhaps smaller ones too. */
async function primeOrdersOf(
  device: Device,
  sieve: RangeSieve,
  group: BigUint64Array,
  least: bigint,
): Promise<Power[]> {
  const { memory } = sieve;
  sieve.numbers(memory.primes).set(group);
  const byPrimes = await powersOfOne(device, sieve, sieve.routines.factor_group(group.length), least);

  const open = placesWithCofactors(sieve, group.length);
  const cofactors = sieve.numbers(memory.cofactors);
  sieve.words(memory.questions.places).set(open);
  sieve.numbers(memory.questions.values).set(open.map((place) => at(cofactors, place)));
  const byCofactors = await powersOfOne(device, sieve, open.length, least);
  const pairs: Power[] = [];
  const rough = BigUint64Array.from(byCofactors, ({ exponent }) => exponent);
  await splitRough(device, rough, trialBoundOf(sieve), (index, exponent) => {
    pairs.push({ exponent, modulus: at(byCofactors, index).modulus });
  });
  const residues = await oddPowers(device, pairs);
  return byPrimes.concat(pairs.filter((_, index) => residues[index] === 1n));
}

/** For a segment from 3 up. In no particular order. */
export async function factorsAmong(device: Device, segment: Segment, exponents: Range): Promise<MersenneFactor[]> {
  assert(segment.first > 1n && segment.count <= RANGE_BLOCK);
  const { primeCount, isComplete } = depthFor(lastOf(segment));
  // M(p) is above q.
  const least = max(exponents.from, BigInt(bitLength(segment.first)));
  const found = await withRangeSieve(device, async (sieve) => {
    sieve.wide = segment.first;
    const count = sieve.routines.list_candidates(segment.count, primeCount);
    const candidates = sieve.numbers(sieve.memory.rests.values).subarray(0, count);
    const groups: Power[][] = [];
    for (let start = 0; start < count; start += RANGE_GROUP) {
      groups.push(await primeOrdersOf(device, sieve, candidates.subarray(start, start + RANGE_GROUP), least));
    }
    return groups.flat();
  });
  // A q of all ones with a prime order is M(p) itself.
  const factors = found
    .filter(
      ({ exponent, modulus }) => exponent >= least && exponent <= exponents.to && (modulus & (modulus + 1n)) !== 0n,
    )
    .map(({ exponent, modulus }) => ({ exponent, factor: modulus }));
  if (isComplete) return factors;
  const isPrime = await primalityFlags(
    device,
    BigUint64Array.from(factors, ({ factor }) => factor),
  );
  return factors.filter((_, index) => isPrime[index]);
}
