import { CLASS_SETS, HIT_CAPACITY, segmentBitsOf } from "@mfleet/kernels";
import {
  candidatesOfSweep,
  classify,
  divisorOf,
  formOf,
  isHit,
  isPrime,
  isPrimeInSweep,
  lastKBelow,
  lastPossibleK,
  max,
  min,
  primesBetween,
  referenceWitnesses,
  residueOf,
  slicesOfSweep,
  sweepSlicesOf,
  WAGSTAFF,
} from "@mfleet/math";
import fc from "fast-check";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { expectAimedWitnesses } from "../factor/testing/aimed-salts.ts";
import { witnessesOn } from "../factor/witnesses.ts";
import { DispatchQueue } from "./dispatch-queue.ts";
import { HitFinder } from "./hit-finder.ts";
import { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";
import { tableOfSweep } from "./slice-table.ts";
import { SweepHits } from "./sweep-hits.ts";
import { goOn, inOrder, openGpu, RUNTIMES } from "./testing/open-gpu.ts";

const P = 66_362_159n;
const SALT = 0x3_1f0e_77a9_c5b3;
const sliceOf = (p, firstK, count) => ({ p, firstK, lastK: firstK + BigInt(count) - 1n });
const primeFrom = (n) => (isPrime(n) ? n : primeFrom(n + 1n));
const keys = (candidates) => inOrder(candidates).map(({ p, k }) => `${p} ${k}`);

describe.each(RUNTIMES)("%s", async (runtime) => {
  // The lengths below suit the segments of a software adapter. Those of a card have their own test.
  const backend = await openGpu(runtime, { settings: { segmentKiB: 15, sieveDepth: 50_000 } });
  const { device, settings, profile } = backend.gpu;
  const kernels = new KernelSet(device.abilities, settings);
  afterAll(() => backend.close());

  async function witnessesOf(slices, witnessBits, on = backend) {
    const hits = await on.findHits({ slices, witnessBits, salt: SALT }, goOn);
    const isFalse = (hit) =>
      !isHit(divisorOf(hit), residueOf(hit), witnessBits, SALT) || ![1n, 7n].includes(divisorOf(hit) & 7n);
    expect(hits.filter(isFalse)).toEqual([]);
    return hits.filter((hit) => classify(hit, witnessBits, SALT));
  }

  async function expectReference(slices, witnessBits, on = backend) {
    const expected = referenceWitnesses(slices, witnessBits, SALT);
    expect(keys(await witnessesOf(slices, witnessBits, on))).toEqual(keys(expected));
    return expected.length;
  }

  test("gives every factor whatever the salt, and the witnesses of that salt", async () => {
    const slices = [{ p: 100043n, firstK: 1n, lastK: 5000n }, sliceOf(P, 1n << 46n, 20_000)];
    for (const salt of [1, SALT, 2 ** 50 - 1]) {
      const hits = await backend.findHits({ slices, witnessBits: 4, salt }, goOn);
      expect(keys(hits.filter((hit) => isPrime(divisorOf(hit))))).toEqual(keys(referenceWitnesses(slices, 4, salt)));
    }
  });

  test("matches the reference for Wagstaff numbers, with and without classes", async () => {
    const slices = [
      ...Array.from(primesBetween(11n, 200n), (p) => ({ p, firstK: 1n, lastK: min(300n, lastPossibleK(p)) })),
      ...[0n, 1n, 2n, 3n].map((shift) => sliceOf(P, 1000n * (shift + 1n) + shift, 500)),
      sliceOf(P, 1n << 46n, 50_000),
      sliceOf((1n << 64n) - 59n, 1n, 1000),
    ];
    const hits = await backend.findHits({ slices, witnessBits: 2, salt: SALT, form: "wagstaff" }, goOn);
    expect(keys(hits.filter((hit) => isPrime(divisorOf(hit))))).toEqual(
      keys(referenceWitnesses(slices, 2, SALT, WAGSTAFF)),
    );
  });

  /** With dispatches as large as a fast card's, which this adapter would never be given. */
  async function searchAtOnce(slices, witnessBits) {
    const hits = [];
    const finder = new HitFinder(device, kernels, new Pacer(2 ** 30, 0));
    await new DispatchQueue().run(finder.work({ slices, witnessBits, salt: SALT }, goOn, hits));
    return { found: new Set(hits.map(({ k }) => k)), count: hits.length, dispatches: finder.profile.dispatches };
  }

  describe.each(backend.layouts)("the kernel for $bits bits", ({ bits }) => {
    test("agrees with the reference up to its last k and across the boundary", async () => {
      const exponent = fc.bigInt(300n, min(1n << BigInt(bits - 12), (1n << 64n) - 100n));
      const scaled = fc.tuple(exponent, fc.bigInt(0n, 50n)).map(([n, shift]) => primeFrom(max(n >> shift, 300n)));
      let compared = 0;
      await fc.assert(
        fc.asyncProperty(scaled, fc.integer({ min: 200, max: 1_000 }), async (p, count) => {
          const last = lastKBelow(p, bits);
          const below = { p, firstK: last - BigInt(count), lastK: last };
          compared += await expectReference([below], 1);
          await expectReference([{ p, firstK: last - 100n, lastK: min(last + 100n, lastPossibleK(p)) }], 1);
        }),
        { seed: bits, numRuns: 4 },
      );
      expect(compared).toBeGreaterThan(0);
    });

    test("tells a witness from a near miss at up to 40 bits", () =>
      expectAimedWitnesses(bits, (task) => witnessesOn(backend, task, goOn)));
  });

  test("small exponents from k = 1, where p and q are sieve primes themselves", async () => {
    const slices = Array.from(primesBetween(11n, 400n), (p) => ({ p, firstK: 1n, lastK: min(400n, lastPossibleK(p)) }));
    expect(await expectReference(slices, 0)).toBeGreaterThan(1_000);
  });

  test("a small exponent stays out of a deep sieve, with k past 2^64", async () => {
    await expectReference([sliceOf(131n, 1n << 65n, 40_000), sliceOf(1_009n, 1n << 20n, 40_000)], 0);
  });

  test("exponents just below 2^64", async () => {
    const slices = Array.from(primesBetween((1n << 64n) - 300n, (1n << 64n) - 1n), (p) => sliceOf(p, 1n, 1_000));
    expect(await expectReference(slices, 1)).toBeGreaterThan(10);
  });

  test("thousands of shallow exponents of all lengths share a few dispatches", async () => {
    const primes = [...primesBetween(100_000_000n, 100_060_000n)];
    const slices = primes.map((p, index) => sliceOf(p, 1n, index % 500 === 0 ? 12_000 : 1 + (index % 20)));
    const before = profile().dispatches;
    await expectReference(slices, 2);
    expect(profile().dispatches - before).toBeLessThan(20);
  });

  test.each([
    ["small exponents", 257, 600, { unit: "k", from: 0, to: 900 }, "mersenne"],
    ["classes, and stops", 1_000_000, 100, { unit: "k", from: 7, to: 12_000 }, "wagstaff"],
    ["levels", 1_000_000, 2_000, { unit: "bits", from: 27, to: 30 }, "mersenne"],
    ["exponents past a word", 2 ** 32 - 900, 2_000, { unit: "bits", from: 1, to: 42 }, "wagstaff"],
  ])("a sweep matches the reference, in order: %s", async (_, from, width, depth, form) => {
    const stops = [
      [1_000_033, 0],
      [1_000_039, 500_000_000],
    ];
    const slices = sweepSlicesOf({ from, to: from + width, depth, stops });
    const hits = candidatesOfSweep(await backend.findSweepHits(slices, { witnessBits: 2, salt: SALT, form }, goOn));
    const expected = referenceWitnesses(slicesOfSweep(slices), 2, SALT, formOf({ form }));
    expect(hits.filter((hit) => isPrime(divisorOf(hit)))).toEqual(inOrder(expected));
    expect(expected.length).toBeGreaterThan(100);
  });

  test("a long slice changes kernel where q crosses a width, and loses nothing at the seam", async () => {
    const seam = lastKBelow(P, kernels.layoutFor(60).bits);
    const found = await witnessesOf([sliceOf(P, seam - 1_100_000n, 1_105_000)], 5);
    const expected = referenceWitnesses([sliceOf(P, seam - 5_000n, 10_000)], 5, SALT);
    expect(keys(found.filter(({ k }) => k >= seam - 5_000n))).toEqual(keys(expected));
    expect(expected.length).toBeGreaterThan(0);
  });

  test("every size of dispatch finds the same primes, up to a large card's classes modulo 4620", async () => {
    const slice = sliceOf(10_007n, (1n << 27n) + 12_345n, 330_000_001);
    const whole = await searchAtOnce([slice], 9);
    expect(whole).toMatchObject({ dispatches: 1, count: whole.found.size });
    expect(whole.count).toBeGreaterThan(10 * 960);

    // The longest strip of each smaller set of classes, and one for the last but one.
    const lengths = CLASS_SETS.mersenne.slice(0, -2).map(({ modulus }) => modulus * segmentBitsOf(kernels.deepShape));
    lengths.push(330_000_001 - lengths.reduce((a, b) => a + b));
    const pieces = [];
    for (const length of lengths) {
      pieces.push(sliceOf(slice.p, (pieces.at(-1)?.lastK ?? slice.firstK - 1n) + 1n, length));
    }
    const { found } = await searchAtOnce(pieces, 9);
    const disputed = [...whole.found, ...found].filter((k) => whole.found.has(k) !== found.has(k));
    expect(disputed.filter((k) => isPrime(divisorOf({ p: slice.p, k })))).toEqual([]);

    const end = { ...slice, firstK: slice.lastK - 30_000n };
    const atEnd = [...whole.found].map((k) => ({ p: slice.p, k })).filter((hit) => hit.k >= end.firstK);
    expect(keys(atEnd.filter((hit) => classify(hit, 9, SALT)))).toEqual(keys(referenceWitnesses([end], 9, SALT)));
  });

  test("a full hit buffer is redone smaller, and no hit is lost or doubled", async () => {
    // Equal strips are sieved alike, so even their composite hits must agree. Only all sixteen overflow the buffer.
    const slices = Array.from({ length: 16 }, (_, index) =>
      sliceOf(10_007n, (1n << 27n) + BigInt(index * 60_000), 60_000),
    );
    const apart = [];
    for (const slice of slices) apart.push(...(await searchAtOnce([slice], 0)).found);
    expect(apart.length).toBeGreaterThan(HIT_CAPACITY);

    const together = await searchAtOnce(slices, 0);
    expect(together.dispatches).toBeGreaterThan(2);
    expect(together.count).toBe(apart.length);
    expect(apart.filter((k) => !together.found.has(k))).toEqual([]);
  });

  test("so is a sweep's", async () => {
    const slices = sweepSlicesOf({ from: 1e6, to: 1.003e6, depth: { unit: "k", from: 1, to: 5_000 }, stops: [] });
    const [table, target] = [tableOfSweep(slices), { witnessBits: 0, salt: SALT }];
    const [finder, hits] = [new HitFinder(device, kernels, new Pacer(2 ** 30, 0)), new SweepHits(table.exponents)];
    await new DispatchQueue().run(finder.workOn(table, target, goOn, hits.add));
    expect(finder.profile.dispatches).toBeGreaterThan(2);
    const primesOf = ({ p, k }) =>
      Array.from(p, (exponent, index) => [exponent, k[index]])
        .filter((hit) => isPrimeInSweep(...hit))
        .join();
    expect(primesOf(hits.inOrder())).toBe(primesOf(await backend.findSweepHits(slices, target, goOn)));
  });

  test("a block with more survivors than the list holds is tested in rounds", async () => {
    const shallow = await openGpu(runtime, { settings: { sieveDepth: 1_000 } });
    onTestFinished(() => shallow.close());
    // 29 cannot sieve its own candidates, which leaves 31.7% of the bits.
    await expectReference([sliceOf(29n, 1_000n, 123_000)], 3, shallow);
    expect(shallow.gpu.profile().tested / (123_000 / 2)).toBeGreaterThan(10 / 32);
  });

  const CARD = { software: false, localBytes: 48 * 1024 };
  test.each([
    ["a card", { abilities: runtime === "webgpu" ? { software: false } : CARD }],
    ["a card with 13-bit limbs", { abilities: { software: false, localBytes: 16_384 }, settings: { limbBits: 13 } }],
    [
      "a card with 15-bit limbs",
      { abilities: { software: false, localBytes: 16_384 }, settings: { limbBits: 15, interleave: 3 } },
    ],
  ])("the settings of %s give the same witnesses", async (_, options) => {
    const other = await openGpu(runtime, options);
    onTestFinished(() => other.close());
    await expectReference(
      [sliceOf(P, lastKBelow(P, 74) - 45_000n, 45_001), sliceOf(P, lastKBelow(P, 73), 900)],
      1,
      other,
    );
    await expectAimedWitnesses(74, (task) => witnessesOn(other, task, goOn));
    const deep = [sliceOf(P, 1n << 46n, 3_000_000)];
    expect(keys(await witnessesOf(deep, 8, other))).toEqual(keys(await witnessesOf(deep, 8)));
  });

  test("overlapping calls get their own hits, and one that gives up harms no other", async () => {
    let checks = 0;
    const giveUp = () => {
      if (++checks > 2) throw new Error("cancelled");
    };
    const endless = backend.findHits(
      { slices: [sliceOf(P, 1n << 46n, 10 ** 13)], witnessBits: 30, salt: SALT },
      giveUp,
    );
    await Promise.all([
      expect(endless).rejects.toThrow("cancelled"),
      expectReference([sliceOf(P, 1n << 46n, 3_000)], 0),
      expectReference([sliceOf(1_000_003n, 1n, 3_000)], 2),
    ]);
  });

  test("a task with no slices has no hits", async () => {
    expect(await backend.findHits({ slices: [], witnessBits: 0, salt: SALT }, goOn)).toEqual([]);
  });
});
