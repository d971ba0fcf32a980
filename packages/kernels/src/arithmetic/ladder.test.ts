import { INSTRUCTION_SETS, NARROW_GPU, WIDE_GPU } from "@mfleet/codegen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ladderOf, startBitsOf } from "./ladder.ts";
import { countStep, layoutFor, layoutsOf } from "./layout.ts";
import { radixBitsOf } from "./montgomery.ts";

test("the ladder's powers of two end on -(p + 1)", () => {
  const layouts = [NARROW_GPU, WIDE_GPU, ...INSTRUCTION_SETS.map(({ target }) => target)].flatMap((target) =>
    layoutsOf(target),
  );
  const exponents = fc.integer({ min: 2, max: 65 }).chain((bits) => fc.bigInt(3n, 2n ** BigInt(bits) - 1n));
  const property = fc.property(exponents, fc.constantFrom(...layouts), (p, layout) => {
    const w = BigInt(radixBitsOf(layout));
    const { startPower, steps, doublingsFirst, doublingsSecond } = ladderOf(p, layout);
    const doublings = [doublingsFirst, doublingsSecond].flatMap((word) => [...word.toString(2).slice(1)].reverse());
    let power = BigInt(startPower - startBitsOf(layout));
    expect(power).toBeLessThan(0n);
    expect(power).toBeGreaterThanOrEqual(-startBitsOf(layout));
    expect(doublings).toHaveLength(steps);
    expect(Math.max(doublingsFirst, doublingsSecond)).toBeLessThan(2 ** 32);
    for (const doubling of doublings) power = 2n * power - w + BigInt(doubling);
    expect(power).toBe(-p - 1n);
    if (p < 2n ** 53n) expect(ladderOf(Number(p), layout)).toEqual(ladderOf(p, layout));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("five 15-bit limbs reach 74 bits in 45 multiplies, and six of 14 bits reach 81 in 63", () => {
  const five = layoutFor(NARROW_GPU, 74, { limbBits: 15 });
  const six = layoutFor(NARROW_GPU, 81);
  expect([five.limbCount, countStep(NARROW_GPU, five).multiplies]).toEqual([5, 45]);
  expect([six.limbCount, countStep(NARROW_GPU, six).multiplies]).toEqual([6, 63]);
  expect(() => layoutFor(NARROW_GPU, 129)).toThrow(/129 bits/);
});
