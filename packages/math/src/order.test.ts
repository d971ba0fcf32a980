import { expect, test } from "vitest";

import { exponentRuledOutBy, orderOfTwo, primeFactors } from "./order.ts";
import { isPrime } from "./primality.ts";
import { primesBetween } from "./primes.ts";

function countDoublings(n) {
  let count = 1;
  for (let x = 2 % n; x !== 1 % n; x = (2 * x) % n) count++;
  return BigInt(count);
}

test("the order is the number of doublings that lead back to 1", () => {
  for (let n = 1; n < 2000; n += 2) expect(orderOfTwo(BigInt(n))).toBe(countDoublings(n));
  expect([1093n ** 2n, 3511n ** 2n, 2n ** 64n - 1n].map(orderOfTwo)).toEqual([364n, 1755n, 64n]);
});

test("prime factors come in order, with their repeats", () => {
  expect(primeFactors(2n ** 67n - 1n)).toEqual([193707721n, 761838257287n]);
  expect(primeFactors(12n * 257n ** 3n * 263n)).toEqual([2n, 2n, 3n, 257n, 257n, 257n, 263n]);
});

test("a prime rules out its order, if that is prime and the prime is not the Mersenne number itself", () => {
  for (const q of primesBetween(3n, 20_000n)) {
    const order = countDoublings(Number(q));
    expect(exponentRuledOutBy(q)).toBe(isPrime(order) && q !== 2n ** order - 1n ? order : undefined);
  }
});
