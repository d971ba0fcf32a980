/** The *cofactor* of 2^p - 1 is what its known prime factors leave. */
import { bitLength, compare } from "./integers.ts";

/** Whether some distinct prime factors of 2^p - 1 are all of them. */
export function areAllFactors(p: bigint, factors: readonly bigint[]): boolean {
  const product = factors.reduce((all, q) => all * q, 1n);
  // It divides 2^p - 1, so it is either that or at most a third of it.
  return bitLength(product) === Number(p);
}

/** Those to divide by for a test of the cofactor, in order. Where they would leave 1, the largest is what is tested. */
export function cofactorDivisorsOf(p: bigint, factors: readonly bigint[]): bigint[] {
  const sorted = factors.toSorted(compare);
  return areAllFactors(p, sorted) ? sorted.slice(0, -1) : sorted;
}
