/**
 * The low 64 bits of the Lucas-Lehmer residue of M(p), for a prime p: 0 if M(p) is prime. `pause` is awaited after
 * every squaring, so that the caller can yield or give up.
 */
export async function lucasLehmerResidue(p: bigint, pause: () => unknown = () => {}): Promise<bigint> {
  // The test is for odd p, and M(2) = 3 is prime.
  if (p === 2n) return 0n;
  const mersenne = (1n << p) - 1n;
  let s = 4n;
  for (let step = 2; step < p; step++) {
    s = s * s - 2n;
    // 2^p = 1, so the high half folds onto the low one. The shift rounds down, which also lifts -2 and -1.
    s = (s & mersenne) + (s >> p);
    if (s >= mersenne) s -= mersenne;
    await pause();
  }
  return BigInt.asUintN(64, s);
}

/** The decimal length of 2^(p - 1) * M(p). */
export function perfectNumberDigits(p: bigint): number {
  return perfectNumber(p).toString().length;
}

/** It is perfect if M(p) is prime. */
export const perfectNumber = (p: bigint): bigint => ((1n << p) - 1n) << (p - 1n);
