import { divisorOf, FORMS, isPrime, possibleWitnesses } from "@mfleet/math";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sift } from "./sift.ts";

test.each(Object.values(FORMS))("sifting keeps every prime candidate of $name numbers", (form) => {
  const exponent = fc.constantFrom(3n, 5n, 11n, 43n, 1009n, 66362159n, 2n ** 61n - 1n);
  const firstK = fc.oneof(fc.bigInt(1n, 50n), fc.bigInt(1n, 2n ** 60n));
  const primesOf = (candidates) => [...candidates].filter((candidate) => isPrime(divisorOf(candidate)));
  fc.assert(
    fc.property(exponent, firstK, fc.bigInt(0n, 1100n), (p, firstK, more) => {
      const slice = { p, firstK, lastK: firstK + more };
      expect(primesOf(sift(slice, form))).toEqual(primesOf(possibleWitnesses(slice, form)));
    }),
    { seed: 20, numRuns: 60 },
  );
});
