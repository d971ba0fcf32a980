/** The limits of the batch functions and of the searches by divisor. Each check returns what it accepts. */
import { InputError } from "./input-error.ts";
import type { Range } from "./notation.ts";

/** Trial division takes the primes up to its bound. */
export const DEFAULT_TRIAL_BOUND = 2 ** 12;
export const MAX_TRIAL_BOUND = 2 ** 24;

/** Steps of Pollard's rho on one composite. A prime factor p takes about 2 * sqrt(p) of them. */
export const DEFAULT_EFFORT = 2 ** 24;
export const MAX_EFFORT = 2 ** 40;

const OPERAND_END = 1n << 128n;
const DIVISOR_END = 1n << 64n;

export function checkOperand(n: bigint): bigint {
  if (n < 0n) throw new InputError(`${n} is negative`);
  if (n >= OPERAND_END) throw new InputError(`${n} has more than 128 bits`);
  return n;
}

export function checkPositive(n: bigint): bigint {
  if (n === 0n) throw new InputError("0 is too small: the least is 1");
  return checkOperand(n);
}

export function checkOdd(n: bigint): bigint {
  if (checkOperand(n) % 2n === 0n) {
    throw new InputError(`${n} is even, and 2 has no order modulo an even number: no power of 2 leaves 1`);
  }
  return n;
}

export function checkDivisor(n: bigint): bigint {
  if (n >= DIVISOR_END) throw new InputError(`divisor ${n} is too large: the limit is 2^64 - 1`);
  return checkOperand(n);
}

export function checkRange(range: Range, checkEnd: (end: bigint) => bigint): Range {
  if (checkEnd(range.from) > checkEnd(range.to))
    throw new InputError(`the range ${range.from}..${range.to} is reversed`);
  return range;
}

/** The odd numbers of a range are first, first + 2, ... */
export function oddNumbersOf({ from, to }: Range): { first: bigint; count: bigint } {
  return { first: from | 1n, count: (to + 1n) / 2n - from / 2n };
}
