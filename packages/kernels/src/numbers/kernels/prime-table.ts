/** Odd primes as a kernel's table: their count, then each with its inverse modulo 2^64, in three words. */
import { regroup } from "../../arithmetic/limbs.ts";
import { unsigned, upTo } from "../../generator/bounds.ts";
import { type Code, toValue } from "../../generator/code.ts";
import { at, type Value } from "../../generator/program.ts";
import type { NumberItem } from "./width.ts";

/** lavapipe silently ends an invocation's loops after 65,535 turns in all. */
export const MAX_TABLE_PRIMES = 1 << 15;

export function primeTable(primes: Uint32Array): Uint32Array {
  const table = new Uint32Array(1 + 3 * primes.length);
  table[0] = primes.length;
  for (let index = 0; index < primes.length; index++) {
    const prime = primes[index] ?? 0;
    // An odd number is its own inverse to three bits, and each Newton step doubles that.
    let low = prime;
    for (let known = 3; known < 32; known *= 2) low = Math.imul(low, 2 - Math.imul(prime, low));
    // prime * low = 1 + carry * 2^32. A double drops only low bits of that.
    const carry = Math.round((prime * (low >>> 0)) / 2 ** 32);
    table[3 * index + 1] = prime;
    table[3 * index + 2] = low;
    table[3 * index + 3] = Math.imul(-carry, low);
  }
  return table;
}

export interface TablePrime {
  readonly prime: Value;
  readonly limbs: Value[];
  /** Modulo 2^limbBits. */
  readonly inverse: Value;
}

/** Loops over a table of primes below 2^bits. */
export function forEachPrime(code: Code, item: NumberItem, bits: number, build: (prime: TablePrime) => void): void {
  const { limbBits } = item.layout;
  const count = code.assume(item.table(toValue(0)), upTo(MAX_TABLE_PRIMES));
  code.count(1, code.multiply(count, 3), 3, (index) => {
    const prime = code.assume(item.table(index), unsigned(bits));
    const words = (limbBits > 32 ? [1, 2] : [1]).map((offset) => item.table(code.add(index, offset)));
    build({
      prime,
      limbs: regroup(code, [prime], 32, limbBits, Math.ceil(bits / limbBits)),
      inverse: at(regroup(code, words, 32, limbBits, 1), 0),
    });
  });
}
