// The sieve of a large card: far more work than a test can afford to test, so its bits are read directly.
import { CLASS_SETS, COUNTERS, MAX_CLASSES, MAX_SIEVE_DEPTH, RUN, SEGMENT, segmentBitsOf } from "@mfleet/kernels";
import { divisorOf, lastKBelow, powMod, primesBelow, referenceWitnesses } from "@mfleet/math";
import { expect, onTestFinished, test } from "vitest";
import { DispatchQueue } from "./dispatch-queue.ts";
import { HitFinder } from "./hit-finder.ts";
import { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";
import { goOn, openGpu } from "./testing/open-gpu.ts";

const SEGMENTS = 2;

test.each([
  ["webgpu", 15, 256, 2n ** 64n - 59n, 128],
  ["opencl", 47, 512, 66_362_159n, 74],
  ["opencl", 63, 1024, 3_000_017n, 87],
  ["cuda", 63, 1024, 66_362_159n, 74],
])(
  "%s sieves the longest strip of %i KiB segments exactly, at the greatest depth",
  async (runtime, segmentKiB, sieveLanes, p, bits) => {
    const options = {
      abilities: { software: false },
      settings: { segmentKiB, sieveLanes, sieveDepth: MAX_SIEVE_DEPTH },
    };
    const { device, settings } = (await openGpu(runtime, options)).gpu;
    onTestFinished(() => device.close());
    const kernels = new KernelSet({ ...device.abilities, bufferWords: 2 ** 27 }, settings);
    const segmentBits = segmentBitsOf(kernels.deepShape);
    const lastK = lastKBelow(p, bits);
    const firstK = lastK - BigInt(MAX_CLASSES * segmentBits - 1);

    // Only the strip's last classes are run, and in place of its first.
    let seen = {};
    const submit = ({ buffers, passes: [strips, roots, sieve, hits] }) => {
      const field = (name) => RUN.fields.indexOf(name);
      buffers.runs[field("firstClass")] += CLASS_SETS.mersenne.at(-1).count - SEGMENTS;
      const passes = [
        strips,
        roots,
        { ...sieve, workgroups: [SEGMENTS] },
        { ...hits, workgroups: [hits.workgroups[0], SEGMENTS] },
      ];
      const outputs = {
        segments: SEGMENTS * SEGMENT.words,
        survivors: (SEGMENTS * segmentBits) / 32,
        counters: 2 ** 16,
      };
      return device.submit({ buffers, passes, outputs }, (words) => {
        seen = { words: words.slice(), primeCount: buffers.runs[field("primeCount")] };
      });
    };
    const finder = new HitFinder({ submit }, kernels, new Pacer(2 ** 40, 0));
    await new DispatchQueue().run(finder.work({ slices: [{ p, firstK, lastK }], witnessBits: 4, salt: 1 }, goOn, []));

    const primes = primesBelow(MAX_SIEVE_DEPTH).subarray(1, 1 + seen.primeCount);
    expect(primes.at(-1)).toBeGreaterThan(3_000_000);
    const stride = 2n * p * BigInt(MAX_CLASSES);
    const sieving = Array.from(primes, BigInt).filter((prime) => stride % prime !== 0n);
    const inverses = sieving.map((prime) => powMod(stride % prime, prime - 2n, prime));
    const survivors = seen.words.subarray(SEGMENTS * SEGMENT.words);
    const counters = survivors.subarray((SEGMENTS * segmentBits) / 32);
    const hits = new Set(counters.subarray(COUNTERS.length).filter((_, index) => index % 2 === 1));
    for (let segment = 0; segment < SEGMENTS; segment++) {
      const classOffset = seen.words[segment * SEGMENT.words + SEGMENT.fields.indexOf("classOffset")];
      const q = divisorOf({ p, k: firstK + BigInt(classOffset) });
      const expected = new Uint32Array(segmentBits / 32).fill(0xffff_ffff);
      for (const [index, prime] of sieving.entries()) {
        const first = Number(((prime - (q % prime)) * inverses[index]) % prime);
        for (let bit = first; bit < segmentBits; bit += Number(prime)) expected[bit >> 5] &= ~(1 << (bit & 31));
      }
      const found = survivors.subarray(segment * expected.length, (segment + 1) * expected.length);
      expect(found.findIndex((word, index) => word !== expected[index])).toBe(-1);

      // The farthest offsets fill the top limb of an index.
      const offsets = Array.from({ length: 4_000 }, (_, back) => classOffset + MAX_CLASSES * (segmentBits - 1 - back));
      const slices = offsets.map((offset) => ({ p, firstK: firstK + BigInt(offset), lastK: firstK + BigInt(offset) }));
      const witnesses = referenceWitnesses(slices, 4, 1).map(({ k }) => Number(k - firstK));
      expect(witnesses.length).toBeGreaterThan(0);
      expect(witnesses.filter((offset) => !hits.has(offset))).toEqual([]);
    }
  },
);
