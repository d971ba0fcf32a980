import { expect, test } from "vitest";
import { FORMS, isKnownPrime, powMod, primesBetween } from "./index.ts";

test.each(Object.values(FORMS))("the known $title primes below 2^1300 are those that pass Fermat's test", (form) => {
  for (const p of primesBetween(5n, 1300n)) {
    const n = ((1n << p) - form.sign) / (2n - form.sign);
    expect(isKnownPrime(form, p), `${p}`).toBe(powMod(3n, n - 1n, n) === 1n);
  }
});
