import { expect, test } from "vitest";
import { rho } from "./dickman.ts";
import { payingPminus1, planPminus1, pminus1Chance } from "./model.ts";

test.each([
  [2, 1 - Math.LN2],
  [3, 4.8608e-2],
  [5, 3.5472e-4],
  [8, 3.2321e-8],
])("Dickman's function at %d is %d", (u, value) => {
  expect(rho(u) / value).toBeCloseTo(1, 2);
});

test.each([
  [550_000, 550_000, 1.2],
  [500_000, 17_500_000, 3.3],
  [500_000, 22_000_000, 3.5],
  [700_000, 158_000_000, 5.0],
])("B1 = %d and B2 = %d have Prime95's chance of %d%% at p = 138 million after 77 bits", (b1, b2, percent) => {
  expect(Math.abs(100 * pminus1Chance(138e6, 77, { b1, b2 }) - percent)).toBeLessThan(0.1);
});

test("the chosen bounds save more than half or twice them, and grow with the tests saved", () => {
  const question = { p: 138e6, bits: 77 };
  const best = payingPminus1(question);
  expect(best.b2).toBeGreaterThan(10 * best.b1);
  for (const scale of [0.5, 2]) {
    expect(planPminus1({ ...question, b1: best.b1 * scale, b2: best.b2 * scale }).saving).toBeLessThan(best.saving);
  }
  expect(payingPminus1({ ...question, testsSaved: 2 }).b1).toBeGreaterThan(best.b1);
});

test("nothing pays for a short test, with no test to save, or after a run with good bounds", () => {
  expect(payingPminus1({ p: 9941, bits: 44 })).toBeUndefined();
  expect(payingPminus1({ p: 138e6, bits: 77, testsSaved: 0 })).toBeUndefined();
  expect(payingPminus1({ p: 138e6, bits: 77, done: { b1: 500_000, b2: 17_500_000 } })).toBeUndefined();
});

test("a bound that is given is kept, and the other is chosen", () => {
  const question = { p: 13_466_917, bits: 68 };
  expect(planPminus1({ ...question, b1: 12_345 })).toMatchObject({
    b1: 12_345,
    b2: expect.toSatisfy((b2) => b2 > 1e5),
  });
  expect(planPminus1({ ...question, b2: 5000 })).toMatchObject({ b1: expect.toSatisfy((b1) => b1 <= 5000), b2: 5000 });
  expect(planPminus1({ ...question, b1: 100, b2: 0 })).toMatchObject({ b1: 100, b2: 100 });
  const alone = planPminus1({ ...question, b2: 0 });
  expect(alone.b2).toBe(alone.b1);
  expect(alone.b1).toBeGreaterThan(10_000);
  expect(planPminus1({ p: 2, bits: 0 }).chance).toBe(0);
});
