import { MAX_WORKGROUPS } from "@mfleet/codegen";
import { ROOT, segmentBitsOf } from "@mfleet/kernels";
import { compare, divisorOf, lastPossibleK, min, slicesOfSweep, sweepSlicesOf } from "@mfleet/math";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DispatchCutter, sievePrimes } from "./dispatch-cutter.ts";
import { KernelSet } from "./kernel-set.ts";
import { defaultSettings } from "./settings.ts";
import { tableOfSlices, tableOfSweep } from "./slice-table.ts";
import { encodeRuns } from "./strips.ts";

describe.each([
  { wideMultiply: false, localBytes: 16_384, bufferWords: 2 ** 25 },
  { wideMultiply: true, localBytes: 65_536, bufferWords: 2 ** 27 },
  { wideMultiply: true, localBytes: 49_152, bufferWords: 2 ** 22 },
])("a card of %j", (card) => {
  const abilities = { software: false, workgroupLanes: 256, ...card };
  const kernels = new KernelSet(abilities, defaultSettings(abilities));

  function dispatchesOf(table, budget) {
    const cutter = new DispatchCutter(table, kernels);
    const dispatches = [];
    while (cutter.hasMore()) dispatches.push(cutter.next(budget));
    return dispatches;
  }

  const ofBits = (most) =>
    fc.integer({ min: 0, max: most }).chain((bits) => fc.bigInt(1n << BigInt(bits), 2n << BigInt(bits)));

  test("strips cover each k once, on a kernel that fits, within the shaders' bounds", () => {
    const exponent = fc.constantFrom(13n, 131n, 10_007n, 66_362_159n, 4_294_967_357n, (1n << 64n) - 59n);
    fc.assert(
      fc.property(exponent, ofBits(100), ofBits(35), fc.integer({ min: 28, max: 38 }), (p, from, count, budgetBits) => {
        const firstK = min(from, lastPossibleK(p));
        const lastK = min(firstK + count - 1n, lastPossibleK(p));
        const dispatches = dispatchesOf(tableOfSlices([{ p, firstK, lastK }]), 2 ** budgetBits);
        const strips = dispatches.flatMap(({ group, runs }) => runs.map(({ strip }) => ({ ...strip, ...group })));
        let nextK = firstK;
        for (const strip of strips.sort((a, b) => compare(a.firstK, b.firstK))) {
          const { length, classes, segmentWords } = strip;
          expect(strip.firstK).toBe(nextK);
          nextK += BigInt(length);
          expect(divisorOf({ p, k: nextK - 1n })).toBeLessThan(1n << BigInt(strip.layout.bits));
          expect(sievePrimes()[strip.primeCount - 1]).toBeLessThan(divisorOf({ p, k: strip.firstK }));
          expect(() => encodeRuns([{ count: 1, firstStrip: 0, strip }])).not.toThrow();
          expect(32 * segmentWords).toBeLessThanOrEqual(segmentBitsOf(strip.shape));
          expect(32 * segmentWords * classes.modulus).toBeGreaterThanOrEqual(length);
        }
        expect(nextK).toBe(lastK + 1n);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test.each([
    [257, { unit: "k", from: 1, to: 3_000 }, 2 ** 20],
    [257, { unit: "k", from: 5, to: 200_000 }, 2 ** 16],
    [10 ** 6, { unit: "bits", from: 30, to: 38 }, 2 ** 24],
    [10 ** 13, { unit: "bits", from: 45, to: 49 }, 2 ** 40],
  ])("a sweep from %i of %j is covered once, by kernels and sieves that suit every exponent", (from, depth, budget) => {
    const slices = sweepSlicesOf({
      from,
      to: from + 3_000,
      depth,
      stops: [
        [1_000_003, 0],
        [263, 5_000],
      ],
    });
    const table = tableOfSweep(slices);
    const strips = dispatchesOf(table, budget).flatMap(({ group, runs }) =>
      runs.flatMap(({ start, count, strip }) =>
        Array.from(table.exponents.subarray(start, start + count), (p) => ({ ...strip, p, bits: group.layout.bits })),
      ),
    );
    const joined = [];
    for (const { p, firstK, length, bits, primeCount } of strips.sort(
      (a, b) => compare(a.p, b.p) || compare(a.firstK, b.firstK),
    )) {
      const lastK = firstK + BigInt(length - 1);
      expect(divisorOf({ p, k: lastK })).toBeLessThan(1n << BigInt(bits));
      expect(sievePrimes()[primeCount - 1]).toBeLessThan(divisorOf({ p, k: firstK }));
      const goesOn = joined.at(-1)?.p === p && joined.at(-1).lastK + 1n === firstK;
      joined.push({ p, firstK: goesOn ? joined.pop().firstK : firstK, lastK });
    }
    expect(joined).toEqual(slicesOfSweep(slices));
  });

  test("a sweep with more segments than a dispatch can have is cut at the limit", () => {
    const table = tableOfSweep(
      sweepSlicesOf({ from: 1e8, to: 1.004e8, depth: { unit: "k", from: 1, to: 2 ** 18 }, stops: [] }),
    );
    const narrow = new KernelSet(abilities, { ...defaultSettings(abilities), sieveDepth: 1_000 });
    const cutter = new DispatchCutter(table, Object.assign(narrow, { deepShape: { lanes: 32, laneWords: 15 } }));
    const { segmentCount, wordCount } = cutter.next(Number.POSITIVE_INFINITY);
    expect(segmentCount).toBeLessThanOrEqual(MAX_WORKGROUPS);
    expect(Math.max(segmentCount / MAX_WORKGROUPS, wordCount / card.bufferWords)).toBeCloseTo(1, 2);
  });

  test("no budget takes a dispatch past the device's limits", () => {
    const deep = { p: 66_362_159n, firstK: 1n << 47n, lastK: (1n << 47n) + 10n ** 11n };
    const shallow = Array.from({ length: 30_000 }, () => ({ p: 100_000_007n, firstK: 1n, lastK: 35_000n }));
    const dispatches = dispatchesOf(tableOfSlices([deep, ...shallow]), Number.POSITIVE_INFINITY);
    expect(dispatches.length).toBeLessThan(2 ** 31 / card.bufferWords + 10);
    expect(ROOT.words * Math.max(...dispatches.map(({ rootCount }) => rootCount))).toBeLessThanOrEqual(
      card.bufferWords,
    );
    expect(Math.max(...dispatches.map(({ segmentCount }) => segmentCount))).toBeLessThanOrEqual(MAX_WORKGROUPS);
    expect(Math.max(...dispatches.map(({ wordCount }) => wordCount))).toBeLessThanOrEqual(card.bufferWords);
  });
});
