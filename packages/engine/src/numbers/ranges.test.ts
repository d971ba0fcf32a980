/** Long ranges, where neighbours share sieves, against the BigInt reference. numbers.test.ts has the short ones. */
import { RANGE_BLOCK, RANGE_CHUNK } from "@mfleet/kernels";
import { exponentRuledOutBy, isPrime, orderOfTwo, primesBetween } from "@mfleet/math";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import type { Engine } from "../threads/engine.ts";
import { findCycles, findFactorsByDivisor, findOrders } from "./index.ts";

const ENGINES = {
  native: { device: "cpu", threads: 1 },
  wasm: { device: "cpu", threads: 1, compiler: "none" },
  wgsl: { device: "gpu" },
};

async function cyclesFrom(engine, first, count) {
  const cycles = new BigUint64Array(count);
  let length = 0;
  for await (const run of findCycles(engine, { from: first, to: first + BigInt(2 * count - 2) })) {
    expect(run.first).toBe(first + BigInt(2 * length));
    cycles.set(run.cycles, length);
    length += run.cycles.length;
  }
  expect(length).toBe(count);
  return cycles;
}

const references = new Map();
const referenceOf = (n) => references.get(n) ?? references.set(n, orderOfTwo(n)).get(n);

/** Both sides of every chunk's edge, and some indices at random. */
function indicesAmong(count, draws) {
  const edges = Array.from({ length: Math.ceil(count / RANGE_CHUNK) }, (_, chunk) => chunk * RANGE_CHUNK);
  const drawn = fc.sample(fc.noBias(fc.nat(count - 1)), { seed: count, numRuns: draws });
  return [...edges, count]
    .flatMap((edge) => [edge - 1, edge])
    .filter((index) => index >= 0 && index < count)
    .concat(drawn);
}

function primeAbove(n) {
  let prime = n | 1n;
  while (!isPrime(prime)) prime += 2n;
  return prime;
}

describe.each(Object.keys(ENGINES))("%s", (target) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await openEngine(ENGINES[target]);
    expect(engine.info.target).toBe(target);
  });
  afterAll(() => engine?.close());

  test.each([
    [1n, 2 * RANGE_BLOCK + 5, 1500],
    [10n ** 9n + 1n, RANGE_BLOCK + 1, 1500],
    [2n ** 40n - 30_001n, RANGE_CHUNK + 1, 500],
    [2n ** 49n - 4001n, 4000, 150],
    [2n ** 64n - 3999n, 2000, 30],
  ])("the cycles from %s are the reference's, however the range is cut", async (first, count, draws) => {
    const cycles = await cyclesFrom(engine, first, count);
    const indices = indicesAmong(count, draws);
    expect(indices.map((index) => cycles[index])).toEqual(
      indices.map((index) => referenceOf(first + BigInt(2 * index))),
    );
    // So few have no neighbours to share a window with.
    const last = count - 200;
    expect(await cyclesFrom(engine, first + BigInt(2 * last), 200)).toEqual(cycles.subarray(last));
  });

  test("cycles of powers, and of primes on both sides of the sieve's last", async () => {
    const [last, next, second] = [1_048_573n, 1_048_583n, 1_048_589n];
    const divisors = [3n ** 40n, 1093n ** 2n * 3511n ** 2n, 1093n ** 6n, 3511n ** 5n * 9n, last ** 3n, last * next]
      .concat(
        next ** 2n,
        next ** 3n * 3n,
        next ** 2n * second,
        next * second * primeAbove(2n ** 23n),
        4_294_967_291n ** 2n,
      )
      .concat(3n * 5n * 7n * 11n * 13n * 17n * 19n * 23n * 29n * 31n * 37n * 41n * 43n * 47n * 53n);
    const cycles = await Promise.all(divisors.map((divisor) => cyclesFrom(engine, divisor, 1)));
    expect(cycles.map(([cycle]) => cycle)).toEqual(divisors.map(referenceOf));
  });

  test("orders of primes whose p - 1 holds the square of a prime near the end of trial division", async () => {
    const primes = [...primesBetween(4000n, 4200n)].flatMap((root) => {
      const multiples = Array.from({ length: 200 }, (_, index) => BigInt(2 * index + 2) * root ** 2n + 1n);
      return multiples.filter(isPrime).slice(0, 3);
    });
    expect(await findOrders(engine, primes)).toEqual(primes.map(referenceOf));
  });

  test.each([3n, 10n ** 9n + 1n, 10n ** 15n + 1n])(
    "the factors from %s are whole across a block's edge",
    async (from) => {
      const edge = from + BigInt(2 * RANGE_BLOCK);
      const found = await findFactorsByDivisor(engine, { divisors: { from, to: edge + 10_000n } });
      const expected = [...primesBetween(edge - 20_000n, edge + 10_000n)]
        .map((factor) => ({ exponent: exponentRuledOutBy(factor), factor }))
        .filter(({ exponent }) => exponent)
        .sort((a, b) => Number(a.exponent - b.exponent));
      expect(expected.length).toBeGreaterThan(5);
      expect(found.filter(({ factor }) => factor >= edge - 20_000n)).toEqual(expected);
    },
  );
});
