/**
 * A sweep is many exponents with a few k each. There BigInts and objects would cost more than the search itself, so its
 * numbers are doubles in typed arrays. Every q of a sweep is below 2^SWEEP_BITS, which keeps all of them exact.
 */
import type { Form } from "./forms.ts";
import type { Candidate, Slice } from "./mersenne.ts";
import { isPrime } from "./primality.ts";
import { countBelow, primeOffsets } from "./primes.ts";

export const SWEEP_BITS = 49;
/** From here, no exponent is a small sieve prime, and the size of M(p) does not bound k. */
export const FIRST_SWEEP_EXPONENT = 257;

export interface Sweep {
  /** The primes from one to the other, both included. */
  readonly from: number;
  readonly to: number;
  /** Only these among them: the gap before each, from 0, with a space after it. */
  readonly selected?: string | undefined;
  /** Bit levels 2^from < q < 2^to, or the k from one to the other. */
  readonly depth: { readonly unit: "bits" | "k"; readonly from: number; readonly to: number };
  /** Exponents, each with the largest factor still wanted of it. */
  readonly stops: readonly (readonly [p: number, q: number])[];
  readonly stopAfter: "never" | "level" | "factor";
}

/** One for each prime, in order. A slice may be empty. */
export interface SweepSlices {
  readonly p: Float64Array;
  readonly firstK: Float64Array;
  readonly lastK: Float64Array;
}

/** By exponent and then k. */
export interface SweepCandidates {
  readonly p: Float64Array;
  readonly k: Float64Array;
}

/** Bits in a whole number below 2^53. */
export const bitsIn = (n: number): number => (n < 2 ** 32 ? 32 - Math.clz32(n) : 64 - Math.clz32(n / 2 ** 32));

/** The largest k with 2kp + 1 <= q. A quotient of numbers below 2^52 never rounds up to a whole number. */
const lastKUpTo = (p: number, q: number): number => Math.max(0, Math.floor((q - 1) / (2 * p)));

const ZERO = "0".charCodeAt(0);

function selectedBetween(from: number, to: number, gaps: string): Float64Array {
  const exponents = new Float64Array(gaps.length >> 1);
  let [count, p, gap] = [0, 0, 0];
  for (let index = 0; index < gaps.length; index++) {
    const digit = gaps.charCodeAt(index) - ZERO;
    if (digit >= 0) {
      gap = 10 * gap + digit;
      continue;
    }
    p += gap;
    gap = 0;
    if (p >= from && p <= to) exponents[count++] = p;
  }
  return exponents.slice(0, count);
}

function exponentsOfSweep({ from, to, selected }: Sweep): Float64Array {
  if (selected !== undefined) return selectedBetween(from, to, selected);
  const offsets = primeOffsets(BigInt(from), BigInt(to));
  const p = new Float64Array(offsets.length);
  for (let index = 0; index < p.length; index++) p[index] = from + (offsets[index] as number);
  return p;
}

export function sweepSlicesOf(sweep: Sweep): SweepSlices {
  const [{ depth, stops }, p] = [sweep, exponentsOfSweep(sweep)];
  const column = (): Float64Array => new Float64Array(p.length);
  const [firstK, lastK] = [column().fill(Math.max(depth.from, 1)), column().fill(depth.to)];
  if (depth.unit === "bits") {
    const [low, high] = [2 ** depth.from, 2 ** depth.to];
    for (let index = 0; index < p.length; index++) {
      firstK[index] = lastKUpTo(p[index] as number, low) + 1;
      lastK[index] = lastKUpTo(p[index] as number, high);
    }
  }
  for (const [exponent, q] of stops) {
    const index = countBelow(p, exponent);
    if (p[index] === exponent) lastK[index] = Math.min(lastK[index] as number, lastKUpTo(exponent, q));
  }
  return { p, firstK, lastK };
}

/** The last k that is still wanted of an exponent once this k has given a factor. */
export function lastKAfterFactor(p: number, k: number, stopAfter: Sweep["stopAfter"]): number {
  if (stopAfter === "never") return Number.POSITIVE_INFINITY;
  return stopAfter === "factor" ? k : lastKUpTo(p, 2 ** bitsIn(2 * k * p + 1));
}

/** Those that are not empty. */
export function slicesOfSweep({ p, firstK, lastK }: SweepSlices): Slice[] {
  const slices: Slice[] = [];
  for (let index = 0; index < p.length; index++) {
    const [first, last] = [firstK[index] as number, lastK[index] as number];
    if (first <= last) slices.push({ p: BigInt(p[index] as number), firstK: BigInt(first), lastK: BigInt(last) });
  }
  return slices;
}

export const candidatesOfSweep = ({ p, k }: SweepCandidates): Candidate[] =>
  Array.from(p, (exponent, index) => ({ p: BigInt(exponent), k: BigInt(k[index] as number) }));

/** Collects candidates whose number is not known in advance. */
export class SweepList {
  readonly #p: number[] = [];
  readonly #k: number[] = [];

  push(p: number, k: number): void {
    this.#p.push(p);
    this.#k.push(k);
  }

  finish(): SweepCandidates {
    return { p: new Float64Array(this.#p), k: new Float64Array(this.#k) };
  }
}

/** Adding this and taking it away rounds a double to a whole number. */
const ROUNDER = 1.5 * 2 ** 52;
const SPLITTER = 2 ** 27 + 1;

/** a * b less its rounded product, exactly, by Dekker's method: halves of 26 bits multiply without loss. */
function errorOf(a: number, b: number, product: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/**
 * 2^exponent modulo a q of a sweep. Residues have a sign and stay within 0.7q: a doubled square's quotient is then
 * below q, so three roundings move it by under 3 * 2^(SWEEP_BITS - 53), and the rounding to a whole number by a half.
 */
function powerOfTwo(exponent: number, q: number): number {
  const reciprocal = 1 / q;
  const high = Math.floor(exponent / 2 ** 32);
  let x = 1;
  for (let place = bitsIn(exponent) - 1; place >= 0; place--) {
    const y = x * (1 + (((place < 32 ? exponent : high) >>> (place & 31)) & 1));
    const square = x * y;
    const quotient = square * reciprocal + ROUNDER - ROUNDER;
    const multiple = quotient * q;
    x = square - multiple + (errorOf(x, y, square) - errorOf(quotient, q, multiple));
  }
  return x;
}

/** `divides`, for q = 2kp + 1 of a sweep. */
export const dividesInSweep = (form: Form, p: number, k: number): boolean =>
  powerOfTwo(p, 2 * k * p + 1) === (form.sign > 0n ? 1 : -1);

/** `isPrimeCandidate`, likewise. */
export function isPrimeInSweep(p: number, k: number): boolean {
  const q = 2 * k * p + 1;
  return k > 2 * p || powerOfTwo(2 * k, q) === 1 ? isPrime(BigInt(q)) : powerOfTwo(q - 1, q) === 1;
}
