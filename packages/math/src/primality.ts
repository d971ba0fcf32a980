import { powMod, squareRoot } from "./integers.ts";

const TRIAL_PRIMES = [2n, 3n, 5n, 7n, 11n, 13n, 17n, 19n, 23n, 29n, 31n, 37n, 41n, 43n, 47n, 53n, 59n, 61n];
/** Jaeschke (1993): no composite below 4,759,123,141 passes these three. */
const BASES_BELOW_2_32 = [2n, 7n, 61n];
/** Sinclair (2011): no composite below 2^64 passes these seven. */
const BASES_BELOW_2_64 = [2n, 325n, 9375n, 28178n, 450775n, 9780504n, 1795265022n];

/** Whether one of the first primes shows n to be composite, as it does three odd numbers in four. */
export const hasSmallFactor = (n: bigint): boolean => TRIAL_PRIMES.some((prime) => n % prime === 0n && n !== prime);

/** Exact below 2^64. Above, Baillie-PSW: a probable-prime test with no known counterexample. */
export function isPrime(n: bigint): boolean {
  if (n < 2n) return false;
  for (const prime of TRIAL_PRIMES) if (n % prime === 0n) return n === prime;
  if (n >= 1n << 64n) return isStrongProbablePrime(n, 2n) && isStrongLucasProbablePrime(n);
  return (n < 1n << 32n ? BASES_BELOW_2_32 : BASES_BELOW_2_64).every((base) => isStrongProbablePrime(n, base));
}

function splitTwos(n: bigint): { odd: bigint; twos: number } {
  let twos = 0;
  for (; (n & 1n) === 0n; n >>= 1n) twos++;
  return { odd: n, twos };
}

function isStrongProbablePrime(n: bigint, base: bigint): boolean {
  const { odd, twos } = splitTwos(n - 1n);
  let power = powMod(base, odd, n);
  if (power === 1n) return true;
  for (let round = 0; round < twos; round++, power = (power * power) % n) {
    if (power === n - 1n) return true;
  }
  return false;
}

/** The Jacobi symbol (a/n) for odd n > 0. */
export function jacobi(a: bigint, n: bigint): number {
  let sign = 1;
  for (a = ((a % n) + n) % n; a !== 0n; [a, n] = [n % a, a]) {
    for (; (a & 1n) === 0n; a >>= 1n) if (n % 8n === 3n || n % 8n === 5n) sign = -sign;
    if (a % 4n === 3n && n % 4n === 3n) sign = -sign;
  }
  return n === 1n ? sign : 0;
}

/** Selfridge's parameters: P = 1 and Q = (1 - D) / 4 for the first D of 5, -7, 9, ... with (D/n) = -1. */
function isStrongLucasProbablePrime(n: bigint): boolean {
  // A square has no such D.
  if (squareRoot(n) ** 2n === n) return false;
  let d = 5n;
  while (jacobi(d, n) === 1) d = d > 0n ? -d - 2n : -d + 2n;
  if (jacobi(d, n) === 0) return false;

  const q = (1n - d) / 4n;
  const half = (x: bigint): bigint => ((x & 1n ? x + n : x) >> 1n) % n;
  const { odd, twos } = splitTwos(n + 1n);
  let [u, v, qPower] = [0n, 2n, 1n];
  for (const bit of odd.toString(2)) {
    [u, v, qPower] = [(u * v) % n, (v * v - 2n * qPower) % n, (qPower * qPower) % n];
    if (bit === "1") [u, v, qPower] = [half(u + v), half(d * u + v), (qPower * q) % n];
  }
  if (u === 0n) return true;
  for (let round = 0; round < twos; round++) {
    if (v === 0n) return true;
    [v, qPower] = [(v * v - 2n * qPower) % n, (qPower * qPower) % n];
  }
  return false;
}
