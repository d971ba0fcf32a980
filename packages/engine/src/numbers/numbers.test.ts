import { NARROW_GPU } from "@mfleet/codegen";
import { FLOAT_FIELD_BITS, layoutFor } from "@mfleet/kernels";
import { exponentRuledOutBy, isPrime, lcm, orderOfTwo, powMod, primeFactors, primesBetween } from "@mfleet/math";
import { provideCuda } from "@mfleet/runtime/testing/cuda";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import type { Engine } from "../threads/engine.ts";
import { factorize, findCycles, findFactorsByDivisor, findOrders, powersOfTwo, testPrimality } from "./index.ts";

const countDoublings = (engine, numbers, maxSteps) => engine.run("doublings", { numbers, maxSteps });

provideCuda();

const ENGINES = {
  wgsl: { device: "gpu" },
  opencl: { device: "opencl" },
  ptx: { device: "cuda" },
  wasm: { device: "cpu", threads: 1, compiler: "none" },
  native: { device: "cpu", threads: 1 },
};

/** A batch runs on the narrowest kernel that holds it, so each width gets a batch of its own. */
const WIDTHS = [40, 64, 128];
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const two = (bits) => 1n << BigInt(bits);
const draw = (arbitrary, count, seed = 1) => fc.sample(arbitrary, { seed, numRuns: count });
const ofLength = (bits) => fc.noBias(fc.bigInt(two(bits - 1), two(bits) - 1n));

/** Numbers of every length up to the width, and so on both sides of each limb boundary of any layout. */
function numbersUpTo(width, drawsPerLength) {
  return range(1, width).flatMap((bits) => [
    two(bits - 1),
    two(bits - 1) | 1n,
    two(bits) - 1n,
    ...draw(ofLength(bits), drawsPerLength, bits),
  ]);
}

function primeNear(n, step) {
  let prime = n | 1n;
  while (!isPrime(prime)) prime += step;
  return prime;
}
const primeBelow = (n) => primeNear(n - 1n, -2n);
const primeAbove = (n) => primeNear(n, 2n);
const product = (numbers) => numbers.reduce((a, b) => a * b, 1n);
const flatten = ({ factors }) => factors.flatMap(({ prime, power }) => Array(power).fill(prime));
const sorted = (numbers) => numbers.toSorted((a, b) => (a < b ? -1 : 1));

/** The reference's answers are the same for every engine. */
function remembered(compute) {
  const known = new Map();
  return (n) => {
    const key = String(n);
    if (!known.has(key)) known.set(key, compute(n));
    return known.get(key);
  };
}
const knownPrimality = remembered(isPrime);
const knownFactors = remembered(primeFactors);
const knownOrder = remembered(orderOfTwo);
const knownExponent = remembered(exponentRuledOutBy);

const edgePrimes = range(3, 128).flatMap((bits) => [primeAbove(two(bits - 1)), primeBelow(two(bits))]);

/** Composite M(p) and the Wagstaff and Fermat numbers all pass the strong test to base 2. */
const pseudoprimes = [
  ...[...primesBetween(11n, 127n)].flatMap((p) => [two(p) - 1n, (two(p) + 1n) / 3n]),
  ...[two(32) + 1n, two(64) + 1n, 1093n ** 2n, 3511n ** 2n, 3215031751n, 4759123141n, 341550071728321n],
  ...[3825123056546413051n, 318665857834031151167461n, 3317044064679887385961981n],
];

/** Odd, of the given length, and with no two primes above 2^24, which keeps the reference quick. */
function easyNumber(bits) {
  const small = draw(fc.noBias(fc.integer({ min: 2, max: 24 })), 4, bits).map((size) =>
    primeAbove(draw(ofLength(size), 1, bits)[0]),
  );
  while (product(small) * 8n > two(bits)) small.pop();
  return product(small) * primeBelow(two(bits) / product(small));
}

/** A prime just below 2^bits whose p - 1 is easy to factor. */
function easyPrime(bits) {
  const step = 2n * easyNumber(Math.max(bits - 14, 3));
  let prime = ((two(bits) - 2n) / step) * step + 1n;
  while (!isPrime(prime)) prime -= step;
  return prime;
}

async function cyclesOf(engine, from, to) {
  const cycles = [];
  for await (const run of findCycles(engine, { from, to })) {
    expect(run.first).toBe((from | 1n) + BigInt(2 * cycles.length));
    for (const cycle of run.cycles) cycles.push(cycle);
  }
  return cycles;
}

const oddsOf = (from, to) => range(0, Number((to - (from | 1n)) / 2n)).map((i) => (from | 1n) + BigInt(2 * i));

describe.each(Object.keys(ENGINES))("%s", (target) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await openEngine(ENGINES[target]);
    expect(engine.info.target).toBe(target);
  });
  afterAll(() => engine?.close());

  test.each(WIDTHS)("primality up to %i bits", async (width) => {
    const numbers = [...range(0, 20_000).map(BigInt), ...numbersUpTo(width, 20), ...edgePrimes, ...pseudoprimes]
      .concat(edgePrimes.map((prime) => prime * prime))
      .filter((n) => n < two(width));
    // A list that is all below 2^64 travels packed, and takes the 64-bit kernel.
    if (width === 40) numbers.push(two(64));
    expect(await testPrimality(engine, numbers)).toEqual(numbers.map(knownPrimality));
  });

  test("primality of numbers that all fit a double", async () => {
    const numbers = [...range(16_000, 40_000).map(BigInt), ...numbersUpTo(FLOAT_FIELD_BITS, 40), ...edgePrimes]
      // Primes that divide a base, and primes whose n - 1 is nearly all twos.
      .concat(pseudoprimes, 407_521n, 299_210_837n, 65_537n, 3n * two(41) + 1n)
      .filter((n) => n < two(FLOAT_FIELD_BITS));
    expect(await testPrimality(engine, numbers)).toEqual(numbers.map(knownPrimality));
  });

  test.each(WIDTHS)("powers of two up to %i bits, to odd and even moduli and 1", async (width) => {
    const moduli = numbersUpTo(width, 6);
    const exponents = [0n, ...numbersUpTo(width, 2)];
    const powers = [
      ...draw(fc.record({ exponent: fc.constantFrom(...exponents) }), moduli.length).map((power, index) => ({
        ...power,
        modulus: moduli[index],
      })),
      ...exponents.flatMap((exponent) =>
        [1n, 3n << 20n, two(width) - 1n, two(width) - 3n].map((modulus) => ({ exponent, modulus })),
      ),
    ];
    const expected = powers.map(({ exponent, modulus }) => powMod(2n, exponent, modulus));
    expect(await powersOfTwo(engine, powers)).toEqual(expected);
  });

  test.each(WIDTHS)("factoring up to %i bits", async (width) => {
    const primorials = range(2, 110).map((end) => product([...primesBetween(3n, BigInt(end))]));
    const numbers = [...range(3, width).map(easyNumber), ...numbersUpTo(Math.min(width, 52), 1), ...primorials]
      .concat(3n ** 25n, 3n ** 40n, 3n ** 80n, 4099n ** 3n, 4099n ** 2n * 4111n, two(width - 1))
      .filter((n) => n < two(width));
    const factored = await factorize(engine, numbers);
    expect(factored.map(flatten)).toEqual(numbers.map(knownFactors));
    expect(factored.every(({ cofactor, complete }) => complete && cofactor === 1n)).toBe(true);
  });

  test("factoring splits the hardest 64-bit numbers, and finds roots without effort", async () => {
    const [p, q, large, cubed] = [
      primeBelow(two(32)),
      primeBelow(two(32) - 99n),
      primeBelow(two(64)),
      primeBelow(two(42)),
    ];
    expect((await factorize(engine, [p * q, p * p])).map(flatten)).toEqual([sorted([p, q]), [p, p]]);
    const roots = await factorize(engine, [large ** 2n, cubed ** 3n], { effort: 0 });
    expect(roots.map(flatten)).toEqual([Array(2).fill(large), Array(3).fill(cubed)]);
  });

  test("factoring stops at its bound and its effort, and says what is left", async () => {
    const hard = primeBelow(two(45)) * primeBelow(two(44));
    const [below, above] = [primeBelow(two(20)), primeAbove(two(20))];
    const numbers = [12n * below * hard, above * hard, 5n * above];
    const factored = await factorize(engine, numbers, { bound: 2 ** 20, effort: 0 });
    expect(factored.map((each) => [flatten(each), each.cofactor, each.complete])).toEqual([
      [[2n, 2n, 3n, below], hard, false],
      [[], above * hard, false],
      [[5n, above], 1n, true],
    ]);
    expect(await factorize(engine, [above * hard], { effort: 20_000 })).toEqual([
      { factors: [{ prime: above, power: 1 }], cofactor: hard, complete: false },
    ]);
  });

  test.each(WIDTHS)("orders up to %i bits", async (width) => {
    const primes = range(24, width).map(easyPrime);
    const numbers = [...primes, ...numbersUpTo(Math.min(width, 48), 2).map((n) => n | 1n)]
      .concat(1093n ** 2n, 1093n ** 3n, 3511n ** 2n * 9n, 3511n ** 3n, 3n ** 25n, 7n ** 22n, 1093n ** 12n)
      .filter((n) => n < two(width));
    expect(await findOrders(engine, numbers)).toEqual(numbers.map(knownOrder));
    const [p, q] = [4099n, easyPrime(width - 13)];
    expect(await findOrders(engine, [p * q])).toEqual([lcm(knownOrder(p), knownOrder(q))]);
  });

  test("an order past the effort is unresolved, unless the hard part is not needed", async () => {
    const hard = primeBelow(two(45)) * primeBelow(two(44));
    let prime = 2n * hard + 1n;
    while (!isPrime(prime)) prime += 2n * hard;
    const orders = await findOrders(engine, [hard, prime, 7n, two(122) - 1n], { effort: 1000 });
    expect(orders).toEqual([undefined, undefined, 3n, 122n]);
    // p - 1 is 2 * 107 * 3 * 6361 * 69431 * 20394401 * 28059810762433, and no effort is needed for the last four.
    expect(await findOrders(engine, [two(107) - 1n], { effort: 0 })).toEqual([107n]);
  });

  test.each(WIDTHS)("doubling up to %i bits resumes over dispatches, and stops at its bound", async (width) => {
    const numbers = range(2, width - 1).flatMap((bits) => [two(bits) - 1n, two(bits) + 1n]);
    const cycles = range(2, width - 1).flatMap((bits) => [BigInt(bits), BigInt(2 * bits)]);
    // 2 generates the whole group modulo each of these primes.
    numbers.push(1n, two(width) - 1n, 16421n, 49157n, 49171n);
    cycles.push(1n, BigInt(width), 16420n, 49156n, undefined);
    expect(await countDoublings(engine, numbers, 49156)).toEqual(cycles);
  });

  test("the sieve's cycles are those that doubling counts", async () => {
    expect(await cyclesOf(engine, 0n, 6000n)).toEqual(await countDoublings(engine, oddsOf(0n, 6000n), 6000));
    const [from, to] = [1093n ** 2n - 4n, 1093n ** 2n + 4n];
    expect(await cyclesOf(engine, from, to)).toEqual(await countDoublings(engine, oddsOf(from, to), Number(to)));
  });

  const { limbBits } = layoutFor(NARROW_GPU, 64, { unsigned: true });
  const EDGES = [9, 17, 20, 2 * limbBits, 32, 36, 40, 3 * limbBits, FLOAT_FIELD_BITS, 52, 53, 4 * limbBits, 64];

  test("cycles on both sides of where the method or the limbs change", async () => {
    for (const bits of EDGES) {
      const reach = bits <= 40 ? 200n : 20n;
      const [from, to] = [two(bits) - reach, bits === 64 ? two(64) - 1n : two(bits) + reach];
      expect(await cyclesOf(engine, from, to)).toEqual(oddsOf(from, to).map(knownOrder));
    }
  });

  test("the search by divisor finds just the primes with a prime order", async () => {
    const windows = EDGES.map((bits) => [two(bits) - 500n, bits === 64 ? two(64) - 1n : two(bits) + 8000n]);
    // Among these are a factor of M(67), M(41) itself and a composite divisor of M(53).
    windows.push([0n, 30_000n], [two(64) - 30_000n, two(64) - 1n], [761838257000n, 761838258000n]);
    windows.push([13367n * 164511353n - 9n, 13367n * 164511353n + 9n], [6361n * 20394401n, 6361n * 20394401n]);
    let total = 0;
    for (const [from, to] of windows) {
      const expected = [...primesBetween(from < 3n ? 3n : from, to)]
        .map((factor) => ({ exponent: knownExponent(factor), factor }))
        .filter(({ exponent }) => exponent)
        .sort((a, b) => Number(a.exponent - b.exponent));
      expect(await findFactorsByDivisor(engine, { divisors: { from, to } })).toEqual(expected);
      total += expected.length;
      if (expected.length < 4) continue;
      const exponents = { from: expected[1].exponent, to: expected.at(-2).exponent };
      expect(await findFactorsByDivisor(engine, { divisors: { from, to }, exponents })).toEqual(
        expected.filter(({ exponent }) => exponent >= exponents.from && exponent <= exponents.to),
      );
    }
    expect(total).toBeGreaterThan(250);
  });

  test("bad input is refused with its cause, and an empty batch is answered", async () => {
    await expect(testPrimality(engine, [1n, two(128)])).rejects.toThrow("128 bits");
    await expect(testPrimality(engine, [-7n])).rejects.toThrow("negative");
    await expect(powersOfTwo(engine, [{ exponent: 1n, modulus: 0n }])).rejects.toThrow("least is 1");
    await expect(factorize(engine, [6n], { bound: 2 ** 25 })).rejects.toThrow("bound");
    await expect(findOrders(engine, [12n])).rejects.toThrow("even");
    await expect(findFactorsByDivisor(engine, { divisors: { from: 3n, to: two(64) } })).rejects.toThrow("2^64");
    expect(await findOrders(engine, [])).toEqual([]);
  });
});
