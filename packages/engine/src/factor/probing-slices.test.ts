import { INSTRUCTION_SETS, NARROW_GPU, NARROW_GPU_24, WASM_TARGET, WIDE_GPU } from "@mfleet/codegen";
import { ladderOf, layoutFor, layoutsOf, nameOfLayout, radixBitsOf, startBitsOf } from "@mfleet/kernels";
import { bitLength, divisorOf, isPrime, lastPossibleK } from "@mfleet/math";
import { expect, test } from "vitest";
import { TUNED_BITS } from "../gpu/settings.ts";
import { longSlice, randomFrom, shortSlices } from "./probing-slices.ts";

const targets = [NARROW_GPU, NARROW_GPU_24, WIDE_GPU, WASM_TARGET, ...INSTRUCTION_SETS.map(({ target }) => target)];
const layouts = targets.flatMap((target) => [
  ...layoutsOf(target),
  ...target.limbBits.map((limbBits) => layoutFor(target, TUNED_BITS, { limbBits })),
]);

test("the slices of every layout are valid work that starts in each limb and takes both kinds of step", () => {
  const random = randomFrom("slices");
  for (const layout of layouts) {
    for (let round = 0; round < 5; round++) {
      const slices = shortSlices(random, layout);
      for (const { p, firstK, lastK } of [...slices, longSlice(random, layout).slice]) {
        expect(isPrime(p) && p < 2n ** 64n && firstK >= 1n && lastK <= lastPossibleK(p), `M${p}`).toBe(true);
        expect(bitLength(divisorOf({ p, k: lastK }))).toBe(layout.bits);
      }
      const ladders = slices.map(({ p }) => ladderOf(p, layout));
      const startLimbs = new Set(ladders.map(({ startPower }) => Math.floor(startPower / layout.limbBits)));
      const mostPower = (radixBitsOf(layout) + startBitsOf(layout)) / 2;
      expect(startLimbs.size, nameOfLayout(layout)).toBe(Math.ceil(mostPower / layout.limbBits));
      // Among the first steps: the upper limbs of the last hardly reach the witness bit.
      const kinds = new Set(
        ladders.flatMap(({ doublingsFirst }) => [0, 1, 2].map((bit) => (doublingsFirst >> bit) & 1)),
      );
      expect(kinds.size, nameOfLayout(layout)).toBe(2);
    }
  }
});
