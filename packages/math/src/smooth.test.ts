import fc from "fast-check";
import { expect, test } from "vitest";
import { gcd } from "./integers.ts";
import { isWithinBounds, productOf, splitSmooth, stage1Factors } from "./smooth.ts";

function lcmTo(bound) {
  let lcm = 1n;
  for (let n = 2n; n <= bound; n++) lcm *= n / gcd(lcm, n);
  return lcm;
}

test("stage 1's exponent grows from one least common multiple to the next", () => {
  const bound = fc.integer({ min: 1, max: 300 });
  fc.assert(
    fc.property(bound, bound, (from, more) => {
      const to = from + more - 1;
      expect(productOf([...stage1Factors(from, to)])).toBe(lcmTo(to) / lcmTo(from));
    }),
    { seed: 1 },
  );
});

test("a factor is within bounds from exactly the primes and prime powers of its k", () => {
  // M29's factors have k = 4, 19 and 36.
  const within = (b1, b2) => [233n, 1103n, 2089n].filter((q) => isWithinBounds(29n, q, b1, b2));
  expect([within(3, 18), within(4, 18), within(4, 19), within(8, 8), within(9, 9), within(19, 19)]).toEqual([
    [],
    [233n],
    [233n, 1103n],
    [233n],
    [233n, 2089n],
    [233n, 1103n, 2089n],
  ]);
  const of100931 = (b1, b2) => isWithinBounds(100931n, 130178939820700909561n, b1, b2);
  expect([of100931(2473, 37997), of100931(2472, 37997), of100931(2473, 37996)]).toEqual([true, false, false]);
});

test.each([
  [29n, [233n, 1103n, 2089n], 100, 100],
  [11n, [23n, 89n], 3, 3],
  [67n, [193707721n, 761838257287n], 10_000, 10_000],
])("M%d's factors are parted", (p, primes, b1, b2) => {
  expect(splitSmooth(p, productOf(primes), b1, b2)).toEqual({ primes, rest: 1n });
});

test("factors that appear at the same prime are parted", () => {
  // They divide no Mersenne number, but each is 202k + 1, with 65521 as the largest prime of k.
  const primes = [4503091758848148898759n, 21320675118525116714467n];
  expect(splitSmooth(101n, productOf(primes), 1000, 65_521).primes).toEqual(primes);
  expect(splitSmooth(101n, productOf(primes), 65_521, 65_521).primes).toEqual(primes);
});

test("what is not smooth is given back whole", () => {
  expect(splitSmooth(149n, 2n ** 149n - 1n, 3, 3)).toEqual({ primes: [], rest: 2n ** 149n - 1n });
});
