/** Odd primes as a kernel's table: their count, then each with its inverse modulo 2^64 and 2^32 over it, in four words. */

import { at, type Code, toValue, unsigned, upTo, type Value } from "@mfleet/codegen";
import { regroup } from "../arithmetic/limbs.ts";
import type { NumberItem } from "./width.ts";

/** Keeps a dispatch short, and under the 65,535 turns after which older lavapipe silently ends an invocation's loops. */
const MAX_TABLE_PRIMES = 1 << 15;

const ENTRY_WORDS = 4;

export function primeTable(primes: Uint32Array): Uint32Array {
  const table = new Uint32Array(1 + ENTRY_WORDS * primes.length);
  table[0] = primes.length;
  for (let index = 0; index < primes.length; index++) {
    const prime = primes[index] ?? 0;
    // An odd number is its own inverse to three bits, and each Newton step doubles that.
    let low = prime;
    for (let known = 3; known < 32; known *= 2) low = Math.imul(low, 2 - Math.imul(prime, low));
    // prime * low = 1 + carry * 2^32. A double drops only low bits of that.
    const carry = Math.round((prime * (low >>> 0)) / 2 ** 32);
    const entry = 1 + ENTRY_WORDS * index;
    table[entry] = prime;
    table[entry + 1] = low;
    table[entry + 2] = Math.imul(-carry, low);
    table[entry + 3] = Math.ceil(2 ** 32 / prime);
  }
  return table;
}

export interface TablePrime {
  readonly prime: Value;
  readonly limbs: Value[];
  /** Modulo 2^limbBits. */
  readonly inverse: Value;
  /** The top limb of an exact quotient is below this, and that of any other seldom is. */
  readonly quotientEnd: Value;
}

/** Loops over a table of primes below 2^bits. */
export function forEachPrime(code: Code, item: NumberItem, bits: number, build: (prime: TablePrime) => void): void {
  const { limbBits } = item.layout;
  const count = code.assume(item.table(toValue(0)), upTo(MAX_TABLE_PRIMES));
  code.count(1, code.multiply(count, ENTRY_WORDS), ENTRY_WORDS, (index) => {
    const prime = code.assume(item.table(index), unsigned(bits));
    const words = (limbBits > 32 ? [1, 2] : [1]).map((offset) => item.table(code.add(index, offset)));
    const reciprocal = item.table(code.add(index, 3));
    build({
      prime,
      limbs: regroup(code, [prime], 32, limbBits, Math.ceil(bits / limbBits)),
      inverse: at(regroup(code, words, 32, limbBits, 1), 0),
      quotientEnd:
        limbBits > 32
          ? code.shiftLeft(reciprocal, limbBits - 32)
          : code.add(code.shiftRight(reciprocal, 32 - limbBits), 1),
    });
  });
}
