import fc from "fast-check";
import { expect, test } from "vitest";
import { divides, FORMS } from "./forms.ts";
import { divisorOf, isPrimeCandidate, lastKBelow } from "./mersenne.ts";
import { isPrime } from "./primality.ts";
import { primesBetween } from "./primes.ts";
import { dividesInSweep, isPrimeInSweep, SWEEP_BITS, slicesOfSweep, sweepSlicesOf } from "./sweep.ts";

test.each(Object.values(FORMS))(
  "doubles find the divisors of $title numbers that BigInts do, up to the limit",
  (form) => {
    let count = 0;
    for (const lastK of [1, 3, 4, 60, 2 ** 17]) {
      const top = 2n ** BigInt(SWEEP_BITS - 1) / BigInt(lastK) - 1n;
      for (const p of primesBetween(top - 3000n, top)) {
        for (let k = 1; k <= lastK; k += k < 60 ? 1 : 4099) {
          const isTrue = divides(form, p, 2n * BigInt(k) * p + 1n);
          if (dividesInSweep(form, Number(p), k) !== isTrue) expect.fail(`k = ${k} of ${p}`);
          count += Number(isTrue);
        }
      }
    }
    expect(count).toBeGreaterThan(20);
  },
);

test("a sweep's slices are those of its bit levels", () => {
  const property = fc.property(fc.integer({ min: 9, max: 39 }), fc.nat(SWEEP_BITS - 1), (size, low) => {
    const [from, to] = [2 ** size - 200, 2 ** size + 200];
    const expected = Array.from(primesBetween(BigInt(from), BigInt(to)), (p) => ({
      p,
      firstK: lastKBelow(p, low) + 1n,
      lastK: lastKBelow(p, SWEEP_BITS),
    }));
    const slices = sweepSlicesOf({ from, to, depth: { unit: "bits", from: low, to: SWEEP_BITS }, stops: [] });
    expect(slicesOfSweep(slices)).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("the quick tests of a candidate's primality agree with the full one, on composite divisors too", () => {
  const top = 2n ** BigInt(SWEEP_BITS - 1) / 700n;
  for (const p of [...primesBetween(3n, 340n), ...primesBetween(top - 300n, top)]) {
    for (let k = 1n; k <= 700n; k++) {
      const verdicts = [isPrimeCandidate({ p, k }), isPrimeInSweep(Number(p), Number(k))];
      if (verdicts.includes(!isPrime(divisorOf({ p, k })))) expect.fail(`k = ${k} of ${p}`);
    }
  }
});
