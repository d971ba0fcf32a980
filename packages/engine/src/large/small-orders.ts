/**
 * A proof can be forged. If B is multiplied by a root of unity of prime order q, about q tries at a middle find a
 * challenge that cancels it, and -1 needs none. A prime N is then shown composite, with a residue of small order.
 * Every order modulo a prime N divides N - 1, so one power finds all of those whose primes are small.
 */
import { powMod, primeOffsets } from "@mfleet/math";

const SEGMENT = 2 ** 20;

/**
 * Orders made of p and of primes below this are found. A try costs a forger a product and a hash, so a forgery costs
 * more than 8 whole tests up to p = 2^27, and more than 2^30 products beyond. Finding the primes takes time in proportion
 * to p, and a test to its square.
 */
export const smallOrderBoundOf = (p: number): number => Math.min(8 * p, 2 ** 30);

/**
 * 2^p modulo q, for q below 2^30. A quotient in doubles is off by at most one, so each remainder lies between -q and 2q,
 * and its low 32 bits are all of it.
 */
function twoToThe(p: number, q: number): number {
  const inverse = 1 / q;
  let power = 1;
  for (let bit = 31 - Math.clz32(p); bit >= 0; bit--) {
    const other = power * (1 + ((p >> bit) & 1));
    power = (Math.imul(power, other) - Math.imul(Math.floor(power * other * inverse), q)) | 0;
  }
  return (power + q) % q;
}

/** The largest divisor of N - 1 that is made of such primes, where N = (2^p - 1) / divisor is above 1. */
export async function smallPartOfOrder(p: number, divisor: bigint, pause: () => unknown): Promise<bigint> {
  /** Whether n divides N - 1, which is (2^p - 1 - divisor) / divisor. */
  const divides = (n: bigint): boolean => powMod(2n, BigInt(p), n * divisor) === (divisor + 1n) % (n * divisor);
  const candidates = new Set([p]);
  const bound = smallOrderBoundOf(p);
  for (let first = 0; first < bound; first += SEGMENT) {
    for (const offset of primeOffsets(BigInt(first), BigInt(Math.min(first + SEGMENT, bound) - 1))) {
      const q = first + offset;
      const wanted = divisor === 1n ? 2 % q : Number((divisor + 1n) % BigInt(q));
      if (twoToThe(p, q) === wanted) candidates.add(q);
    }
    await pause();
  }
  let part = 1n;
  for (const q of Array.from(candidates, BigInt)) for (let power = q; divides(power); power *= q) part *= q;
  return part;
}
