import { expect, test } from "vitest";
import { Code } from "./code.ts";
import { biasOf, Floats, floatOf, isAmong, within } from "./floats.ts";

const code = new Code({ wordBits: 64, multiplier: "word", limbBits: [30], hasFloats: true });
const floats = new Floats(code);
const upTo = (bits, scale = 0) => ({
  ...within(2n ** BigInt(bits), scale),
  bits: code.input("x", { min: 0n, max: 2n ** 64n - 1n }, "lanes"),
});

test("an operation that could lose a bit stops the generator", () => {
  expect(floats.multiplyAdd(upTo(26), upTo(26), upTo(52))).toMatchObject(within(2n ** 53n, 0));
  expect(() => floats.multiplyAdd(upTo(27), upTo(26), floatOf(1n, 0))).toThrow(/does not fit a double/);
  expect(() => floats.add(upTo(1, 52), floatOf(1n, 0))).toThrow(/does not fit a double/);
  expect(() => floats.cancel(upTo(52), upTo(52), upTo(1), 51)).toThrow(/does not fit a double/);
});

test("a product that could carry its sum out of whole units stops the generator", () => {
  const { low, negatedHigh } = floats.split(upTo(51), upTo(51), biasOf(51));
  expect([low, negatedHigh]).toMatchObject([within(2n ** 50n, 0), within(2n ** 51n, 51)]);
  expect(() => floats.split(upTo(52), upTo(51), biasOf(51))).toThrow(/passes its bias/);
  expect(() => floats.split(upTo(10), upTo(10), floatOf(0n, 5))).toThrow(/passes its bias/);
});

test("a rounded sum gives its error only where the addend outweighs the product", () => {
  const between = (min, max, scale) => ({ ...upTo(0), min, max, scale });
  const { sum, error } = floats.addProduct(upTo(40), upTo(40), between(2n ** 52n, 2n ** 53n - 2n ** 51n, 30));
  expect([sum.scale, error]).toMatchObject([29, within(2n ** 29n, 0)]);
  expect(() => floats.addProduct(upTo(40), upTo(40), upTo(52, 30))).toThrow(/does not fit a double/);
});

test("a division whose quotient passes its bias, or whose remainder passes a double, stops the generator", () => {
  const divide = (n, least, most, scale) => {
    const negated = { ...upTo(0), min: -(2n ** most), max: -(2n ** least) };
    return floats.divide(n, negated, floats.reciprocalOf(negated), scale);
  };
  expect(divide(upTo(90), 40n, 41n, 0).remainder).toMatchObject(within(2n ** 40n + 2n ** 37n, 0));
  expect(() => divide(upTo(92), 40n, 41n, 0)).toThrow(/passes its bias/);
  expect(() => divide(upTo(90), 40n, 41n, 20)).toThrow(/does not fit a double/);
});

test("a range takes in coarser units, and never finer ones", () => {
  expect([within(4n, 1), within(5n, 1), within(1n, -1)].map((inner) => isAmong(inner, within(8n, 0)))).toEqual([
    true,
    false,
    false,
  ]);
});
