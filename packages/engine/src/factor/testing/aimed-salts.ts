/** A witness of 40 bits is too rare to come upon, so these tests choose a prime, and work out the salt that makes it one. */
import {
  divisorOf,
  FORMS,
  fitsMod8,
  HASH_BITS,
  hashOf,
  isPrime,
  lastKBelow,
  MAX_WITNESS_BITS,
  powMod,
  referenceWitnesses,
  residueOf,
} from "@mfleet/math";
import fc from "fast-check";
import { expect } from "vitest";

const WORD = 1n << BigInt(HASH_BITS);

/** The first prime candidate from k down whose hash can be aimed, with a salt that gives it `hash`, twice an odd number. */
export function aim(form, p, k, hash) {
  for (; ; k--) {
    const q = divisorOf({ p, k });
    if (!fitsMod8(form, Number(q & 7n)) || !isPrime(q)) continue;
    const unsalted = hashOf(q, residueOf({ p, k }, form), 1);
    if (unsalted % 4n !== 2n) continue;
    const inverse = powMod(unsalted / 2n, WORD / 2n - 1n, WORD);
    return { k, salt: Number(BigInt.asUintN(HASH_BITS, (hash / 2n) * inverse)) };
  }
}

/** Hashes just inside and just outside each end of the hits, and one that is out by a single higher bit. */
function hashesAround(witnessBits, higher) {
  const half = WORD >> BigInt(witnessBits + 1);
  const outByABit = 2n + ((2n * half) << BigInt(higher % witnessBits));
  return [
    [half - 2n, true],
    [2n - half, true],
    [half + 2n, false],
    [-2n - half, false],
    [outByABit, false],
  ];
}

/** `search(task)` gives the witnesses of one slice, whose q are just below 2^bits. */
export async function expectAimedWitnesses(bits, search, leastP = 300n) {
  const cases = fc.record({
    form: fc.constantFrom(...Object.values(FORMS)),
    witnessBits: fc.oneof(fc.integer({ min: 1, max: 32 }), fc.integer({ min: 33, max: MAX_WITNESS_BITS })),
    near: fc.bigInt(leastP, 1n << BigInt(Math.min(bits - 14, 63))),
    higher: fc.nat(),
  });
  const property = fc.asyncProperty(cases, async ({ form, witnessBits, near, higher }) => {
    let p = near;
    while (!isPrime(p)) p++;
    for (const [hash, isWitness] of hashesAround(witnessBits, higher)) {
      const { k, salt } = aim(form, p, lastKBelow(p, bits), hash);
      const slices = [{ p, firstK: k - 40n, lastK: k }];
      const found = await search({ slices, witnessBits, salt, form: form.name });
      expect(found).toEqual(referenceWitnesses(slices, witnessBits, salt, form));
      expect(found.at(-1)?.k === k).toBe(isWitness);
    }
  });
  const examples = [33, MAX_WITNESS_BITS].map((witnessBits) => [
    { form: FORMS.mersenne, witnessBits, near: leastP, higher: witnessBits - 1 },
  ]);
  await fc.assert(property, { seed: bits, numRuns: 6, examples });
}
