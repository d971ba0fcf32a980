import fc from "fast-check";
import { expect, test } from "vitest";
import { HASH_BITS, isHit, MAX_WITNESS_BITS, saltOf } from "./witness-hash.ts";

const SALTS = fc.sample(fc.noBias(fc.bigInt(0n, 2n ** 64n)), { seed: 1, numRuns: 4096 }).map(saltOf);

test("a residue of 1 is a hit under every salt, at any number of bits", () => {
  const property = fc.property(
    fc.bigInt(1n, 2n ** 127n - 1n),
    fc.nat(MAX_WITNESS_BITS),
    fc.bigInt(0n, 2n ** BigInt(HASH_BITS)),
    (half, witnessBits, bits) => isHit(2n * half + 1n, 1n, witnessBits, saltOf(bits)),
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

const Q = 2n ** 73n + 7n;
test.each([
  ["of few bits", 23n, 3n],
  ["whose low word is 1", Q, 2n ** 32n + 1n],
  ["whose low 44 bits are 1", Q, 2n ** 44n + 1n],
  ["of -1", Q, Q - 1n],
  ["of 2", Q, 2n],
])("a residue %s is a hit of four bits under one salt in 16", (_, q, residue) => {
  // 256 are expected, with a deviation of 15.5.
  expect(Math.abs(SALTS.filter((salt) => isHit(q, residue, 4, salt)).length - 256)).toBeLessThan(55);
});
