import {
  checkPerfectExponent,
  checkRange,
  divisorOf,
  isMersenneFactor,
  lastPossibleK,
  MAX_WITNESS_BITS,
  min,
  primesBetween,
  type Range,
} from "@mfleet/math";
import { findWitnesses } from "../factor/find-witnesses.ts";
import type { Engine } from "../threads/engine.ts";
import { inOrder, joined } from "./in-order.ts";

/** What became of M(p) for one prime p. It is prime, and gives a perfect number, just when `residue` is 0. */
export interface MersenneVerdict {
  readonly exponent: bigint;
  /** Those that trial factoring found, in order. */
  readonly factors: bigint[];
  /** Where it found none: the low 64 bits of the Lucas-Lehmer residue. */
  readonly residue?: bigint | undefined;
}

/** One more bit level spares about one Lucas-Lehmer test in 40. Near this k it costs as much as it spares. */
const lastKWorthTrying = (p: bigint): bigint => min((p * p) / 32n, lastPossibleK(p));

/** Trial-factors the prime exponents of a range, then runs Lucas-Lehmer on the survivors, in BigInt on the CPU. */
export async function testMersenneNumbers(
  engine: Engine,
  exponents: Range,
  signal?: AbortSignal,
): Promise<MersenneVerdict[]> {
  checkRange(exponents, checkPerfectExponent);
  const primes = [...primesBetween(exponents.from, exponents.to)];
  const slices = primes.map((p) => ({ p, firstK: 1n, lastK: lastKWorthTrying(p) })).filter(({ lastK }) => lastK > 0n);
  // Nobody counts these witnesses, so any salt will do. A missed factor only costs a Lucas-Lehmer test.
  const witnesses = await findWitnesses(engine, { slices, witnessBits: MAX_WITNESS_BITS, salt: 1 }, signal);
  const found = witnesses.filter((witness) => isMersenneFactor(witness.p, divisorOf(witness)));

  const settle = async (exponent: bigint): Promise<MersenneVerdict[]> => {
    const factors = found.filter(({ p }) => p === exponent).map(divisorOf);
    if (factors.length > 0) return [{ exponent, factors }];
    return [{ exponent, factors, residue: await engine.run("lucasLehmer", exponent, signal) }];
  };
  return joined(inOrder(engine, primes, settle, primes.length));
}
