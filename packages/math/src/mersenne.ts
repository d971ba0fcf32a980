/** Candidates q = 2kp + 1 for factors of M(p) = 2^p - 1 or of another form of number, and the witnesses among them. */
import { fitsMod8, isFactor, MERSENNE } from "./forms.ts";
import { compare, min, powMod } from "./integers.ts";
import { hasSmallFactor, isPrime } from "./primality.ts";
import { isHit } from "./witness-hash.ts";

export const EXPONENT_BITS = 64;
export const FACTOR_BITS = 128;

/** The k from `firstK` to `lastK`, both included, of one odd prime exponent. */
export interface Slice {
  readonly p: bigint;
  readonly firstK: bigint;
  readonly lastK: bigint;
}

export interface Candidate {
  readonly p: bigint;
  readonly k: bigint;
}

export const byExponentThenK = (a: Candidate, b: Candidate): number => compare(a.p, b.p) || compare(a.k, b.k);

export const divisorOf = ({ p, k }: Candidate): bigint => 2n * k * p + 1n;

/** Made once, since a shallow sweep asks several times for each of its exponents. */
const ALL_ONES = Array.from({ length: FACTOR_BITS }, (_, bits) => (1n << BigInt(bits)) - 1n);

/** The largest k with 2kp + 1 < 2^bits, or 0. Bit levels lo..hi are the k past this for lo, up to this for hi. */
export function lastKBelow(p: bigint, bits: number): bigint {
  return bits < 1 ? 0n : (ALL_ONES[bits - 1] ?? (1n << BigInt(bits - 1)) - 1n) / p;
}

/**
 * The largest k worth testing: q < 2^128, and q leaves a cofactor of M(p), which is at least 2p + 1.
 * So M(p) is never a candidate, and p = 2, 3, 5 and 7 have none. W(p) is a third of the size, so the same holds of it.
 */
export function lastPossibleK(p: bigint): bigint {
  const widest = lastKBelow(p, FACTOR_BITS);
  if (p > 2 * FACTOR_BITS) return widest;
  return p === 2n ? 0n : min(widest, (((1n << p) - 1n) / (2n * p + 1n) - 1n) / (2n * p));
}

/**
 * The one residue that every engine computes: 2^-n mod q, where n is the order of 2 modulo a factor. So it is 1 for a
 * factor of any form, and one kernel serves them all. For W(p), n is 2p, and a divisor of M(p) gives 1 too.
 */
export function residueOf(candidate: Candidate, form = MERSENNE): bigint {
  const { p } = candidate;
  const q = divisorOf(candidate);
  // Each squaring halves at most once, so the ladder needs no product but the square.
  let residue = 1n;
  for (const bit of (p * form.orderOverP).toString(2)) {
    residue = (residue * residue) % q;
    if (bit === "1") residue = (residue & 1n ? residue + q : residue) >> 1n;
  }
  return residue;
}

/** Whether q is a prime factor of M(p), for a prime p, and not M(p) itself. */
export const isMersenneFactor = (p: bigint, q: bigint): boolean => isFactor(MERSENNE, p, q);

/**
 * Whether q is prime, for a prime p. It does the same for a factor as for any other q, and is quick for a small k.
 *
 * If 2^2k has order p modulo q, a prime factor of q is 1 mod 2p. So is its cofactor, and a composite q has k > 2p.
 */
export function isPrimeCandidate(candidate: Candidate): boolean {
  const [{ p, k }, q] = [candidate, divisorOf(candidate)];
  if (k > 2n * p) return isPrime(q);
  const power = powMod(2n, 2n * k, q);
  return power === 1n ? isPrime(q) : powMod(power, p, q) === 1n;
}

/**
 * A witness is a prime q that `fitsMod8` and whose residue is a hit.
 * A factor is a witness that divides the number. Anything else gives `undefined`.
 */
export function classify(
  candidate: Candidate,
  witnessBits: number,
  salt: number,
  form = MERSENNE,
): "factor" | "witness" | undefined {
  const q = divisorOf(candidate);
  if (!fitsMod8(form, Number(q & 7n))) return undefined;
  const residue = residueOf(candidate, form);
  if (!isHit(q, residue, witnessBits, salt) || !isPrime(q)) return undefined;
  return residue === 1n && isFactor(form, candidate.p, q) ? "factor" : "witness";
}

/** The candidates of a slice, less those that are plainly no witnesses: a residue costs far more than these tests. */
export function* possibleWitnesses({ p, firstK, lastK }: Slice, form = MERSENNE): Generator<Candidate> {
  for (let k = firstK; k <= lastK; k++) {
    const q = divisorOf({ p, k });
    if (fitsMod8(form, Number(q & 7n)) && !hasSmallFactor(q)) yield { p, k };
  }
}

/** Every witness of the slices, factors included, by testing each k. This is what an engine must return. */
export function referenceWitnesses(
  slices: readonly Slice[],
  witnessBits: number,
  salt: number,
  form = MERSENNE,
): Candidate[] {
  const witnesses: Candidate[] = [];
  for (const slice of slices) {
    for (const each of possibleWitnesses(slice, form))
      if (classify(each, witnessBits, salt, form)) witnesses.push(each);
  }
  return witnesses;
}
