import { CLASS_SETS, DIGIT_BITS, digitsOf, ladderOf, ruleWordsOf, STRIP } from "@mfleet/kernels";
import { divisorOf, FORMS, fitsMod8, isPrime, lastKBelow } from "@mfleet/math";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { blankCounters } from "./counts.ts";
import { KernelSet } from "./kernel-set.ts";
import { encodeDispatch, encodeExponents, encodeRuns } from "./strips.ts";
import { openGpu, RUNTIMES } from "./testing/open-gpu.ts";

const primeUpTo = (n) => (isPrime(n) ? n : primeUpTo(n - 1n));
const named = (name, digits) => Object.fromEntries(digits.map((digit, index) => [name + index, digit]));

/** In BigInt, and without its places. */
function referenceStrip(p, { firstK, length, classes, segmentWords, primeCount }, layout, form) {
  const { modulus } = classes;
  const { steps, ...ladder } = ladderOf(p * form.orderOverP, layout);
  let [pInverse, wrongMod8] = [0, 0];
  while ((BigInt(pInverse) * p - 1n) % BigInt(modulus) !== 0n) pInverse++;
  for (let bit = 0; bit < 32 && modulus === 1; bit++) {
    if (!fitsMod8(form, Number(divisorOf({ p, k: firstK + BigInt(bit) }) % 8n))) wrongMod8 += 2 ** bit;
  }
  return {
    ...named("firstQ", digitsOf(divisorOf({ p, k: firstK }), DIGIT_BITS, 5)),
    ...named("twoP", digitsOf(2n * p, DIGIT_BITS, 3)),
    ...ladder,
    ...ruleWordsOf(9, 12_345),
    ...{ length, modulus, pInverse, wrongMod8, primeCount, segmentWords, two: 2 },
    firstClass: classes.first,
    firstPrime: classes.primeCount,
    classShift: modulus === 1 ? 0 : modulus - Number(firstK % BigInt(modulus)),
  };
}

test.each(RUNTIMES)("%s makes the strips that the reference does, for every length of exponent", async (runtime) => {
  const { device, settings } = (await openGpu(runtime)).gpu;
  onTestFinished(() => device.close());
  const kernels = new KernelSet(device.abilities, settings);
  const draws = fc.sample(fc.noBias(fc.bigInt(0n, 2n ** 128n)), { seed: 1, numRuns: 20_000 });
  // Both ends of each length, where the path's carries run furthest, and one between.
  const table = BigUint64Array.from(
    Array.from({ length: 60 }, (_, index) => 16n << BigInt(index))
      .flatMap((least) => [least, least + (draws.pop() % least), 2n * least - 1n])
      .map(primeUpTo),
  );

  for (const form of Object.values(FORMS)) {
    for (const layout of kernels.layouts) {
      const runs = Array.from({ length: table.length / 3 }, (_, index) => {
        const top = lastKBelow(table[3 * index + 2], 128);
        const firstK = [top, 1n + (draws.pop() % top), 1n + (draws.pop() % 1000n)][Number(draws.pop() % 3n)];
        const classes = CLASS_SETS[form.name][index % CLASS_SETS[form.name].length];
        const strip = { firstK, length: 1 + index, classes, segmentWords: 2 + index, primeCount: 3 + index };
        return { start: 3 * index, count: 3, firstStrip: 3 * index, strip };
      });
      const [records, stripOfSegment] = [[], []];
      let [firstRoot, firstWord] = [0, 0];
      for (const [index, p] of table.entries()) {
        const { strip } = runs[Math.floor(index / 3)];
        const places = { firstSegment: stripOfSegment.length, firstRoot, firstWord };
        records.push({ ...referenceStrip(p, strip, layout, form), ...places });
        stripOfSegment.push(...Array(strip.classes.count).fill(index));
        firstRoot += strip.primeCount;
        firstWord += strip.classes.count * strip.segmentWords;
      }

      const outputs = { strips: STRIP.words * table.length, stripOfSegment: stripOfSegment.length };
      const buffers = {
        counters: blankCounters(),
        dispatch: encodeDispatch(table.length, layout, { witnessBits: 9, salt: 12_345, form: form.name }),
        runs: encodeRuns(runs),
        exponents: encodeExponents(table, runs, table.length),
        ...outputs,
      };
      const expected = [...STRIP.encode(records), ...stripOfSegment];
      let wrongWord = Number.NaN;
      await device.submit({ buffers, passes: [{ ...kernels.strips(), workgroups: [4] }], outputs }, (words) => {
        wrongWord = expected.findIndex((word, index) => word !== words[index]);
      });
      expect(wrongWord).toBe(-1);
    }
  }
});
