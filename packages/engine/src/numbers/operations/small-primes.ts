import { countBelow, primesBelow } from "@mfleet/math";

let known = { end: 0, primes: new Uint32Array() as Uint32Array };

/** A view of the odd primes up to `bound`, from a list that grows as it is asked for. */
export function oddPrimesUpTo(bound: number): Uint32Array {
  if (bound >= known.end) {
    const end = 2 ** Math.ceil(Math.log2(bound + 1));
    known = { end, primes: primesBelow(end).subarray(1) };
  }
  return known.primes.subarray(0, countBelow(known.primes, Math.floor(bound) + 1));
}
