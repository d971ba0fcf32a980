/**
 * Runs under Oclgrind, which prints the instructions that each kernel executes. One full strip at 74 bits is far too
 * much for it, so this runs a sample of each pass and prints, after each, how to scale it to one segment.
 */

import { writeSync } from "node:fs";
import { MAX_CLASSES, MAX_SIEVE_DEPTH, packingPass, ROOTS_LANES, RUN, segmentBitsOf } from "@mfleet/kernels";
import { assert, countBelow, lastKBelow } from "@mfleet/math";
import type { GpuDevice, Pass, Submission } from "@mfleet/runtime";
import { type Counts, readCounts } from "../../packages/engine/src/gpu/counts.ts";
import { sievePrimes } from "../../packages/engine/src/gpu/dispatch-cutter.ts";
import { HitFinder } from "../../packages/engine/src/gpu/hit-finder.ts";
import { KernelSet } from "../../packages/engine/src/gpu/kernel-set.ts";
import { Pacer } from "../../packages/engine/src/gpu/pacer.ts";
import { defaultSettings } from "../../packages/engine/src/gpu/settings.ts";
import { listOffers, openDevice } from "../../packages/runtime/src/opencl/open.ts";

const P = 66_362_159n;
const DEPTHS = [100_000, 300_000, 1_000_000, 2_000_000, 3_000_000, 4_000_000];
const SAMPLED_BLOCKS = 2;

const [offer] = listOffers();
assert(offer, "Oclgrind offers no device");
const device = openDevice(offer);
const nvidia = { ...offer.abilities, software: false, localBytes: 48 * 1024, bufferWords: 2 ** 25 };
const kernels = new KernelSet(nvidia, { ...defaultSettings(nvidia), sieveDepth: MAX_SIEVE_DEPTH });

/** What the engine would submit for the longest strip. */
const submitted: Submission[] = [];
const recorder: GpuDevice = {
  abilities: nvidia,
  submit: async (submission) => void submitted.push(submission),
  close: async () => {},
};
const lastK = lastKBelow(P, 74);
const slices = [{ p: P, firstK: lastK - BigInt(MAX_CLASSES * segmentBitsOf(kernels.deepShape) - 1), lastK }];
await new HitFinder(recorder, kernels, new Pacer(2 ** 40, 0))
  .work({ slices, witnessBits: 30, salt: 1 }, () => {}, [])
  .dispatchNext();
const [whole] = submitted;
const [strips, roots, sieve, test] = whole?.passes ?? [];
assert(whole && strips && roots && sieve && test, "the engine submitted no four passes");
const { buffers } = whole;

async function run(pass: Pass, primeCount: number): Promise<Counts> {
  const runs = (buffers.runs as Uint32Array).with(RUN.fields.indexOf("primeCount"), primeCount);
  const counters = (buffers.counters as Uint32Array).slice();
  let counts: Counts | undefined;
  const submission = {
    buffers: { ...buffers, runs, counters },
    passes: [pass],
    outputs: { counters: counters.length },
  };
  await device.submit(submission, (words) => {
    counts = readCounts(words, counters);
  });
  return counts as Counts;
}

const tell = (fact: object): number => writeSync(1, `SAMPLE ${JSON.stringify(fact)}\n`);

/** The strip is made first, which is too little work to count. */
const sample = async (pass: Pass, primeCount: number): Promise<Counts> => {
  await run(strips, primeCount);
  tell({ part: "strips", scales: [] });
  return run(pass, primeCount);
};

const primesBelow = (depth: number): number => countBelow(sievePrimes(), depth);
const [segments] = sieve.workgroups;
const { workgroupSize: lanes, interleave } = kernels.settings;
const packing: Pass = {
  name: "packing",
  shader: () =>
    packingPass(
      kernels.target,
      { lanes, interleave },
      (_, strip) => (offsets) => offsets.map((offset) => offset.equals(strip.two)),
    ),
  workgroups: [SAMPLED_BLOCKS],
};

// The deepest sieve's roots serve every other.
const mostPrimes = primesBelow(Math.max(...DEPTHS));
await sample({ ...roots, workgroups: [Math.ceil(mostPrimes / ROOTS_LANES)] }, mostPrimes);
tell({ part: "roots", scales: DEPTHS.map((depth) => [depth, primesBelow(depth) / mostPrimes / segments]) });
for (const depth of DEPTHS) {
  const { survivors } = await sample({ ...sieve, workgroups: [1] }, primesBelow(depth));
  tell({ part: "sieve", scales: [[depth, 1]] });
  for (const [part, pass] of Object.entries({ packing, packingAndTest: { ...test, workgroups: packing.workgroups } })) {
    const { tested } = await sample(pass, primesBelow(depth));
    tell({ part, scales: [[depth, survivors / tested]] });
  }
}
await device.close();
