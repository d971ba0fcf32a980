import { expect, test } from "vitest";
import { perfectNumber, perfectNumberDigits } from "./perfect-numbers.ts";
import { primesBetween } from "./primes.ts";

test("a perfect number's length is that of its digits", () => {
  for (const p of primesBetween(2n, 3000n)) expect(perfectNumberDigits(p)).toBe(`${perfectNumber(p)}`.length);
  expect([110_503n, 136_279_841n].map(perfectNumberDigits)).toEqual([66_530, 82_048_640]);
});
