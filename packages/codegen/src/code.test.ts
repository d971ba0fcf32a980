import { expect, test } from "vitest";
import { unsigned } from "./bounds.ts";
import { Code } from "./code.ts";
import { WASM_TARGET } from "./printers/wasm.ts";
import { NARROW_GPU } from "./target.ts";

test("four 15-bit products carry, and a fifth stops the generator", () => {
  const code = new Code(NARROW_GPU);
  const limb = code.input("limb", unsigned(15), "lanes");
  const column = (products) => Array.from({ length: products }).reduce((sum) => code.multiply(limb, limb, sum), 0);
  expect(code.shiftRight(column(4), 15).max).toBe((4n * 32767n ** 2n) >> 15n);
  expect(() => code.shiftRight(column(5), 15)).toThrow(/overflow/);
  expect(() => code.lessThan(column(5), limb)).toThrow(/overflow/);
  expect(code.lowBits(column(5), 15).max).toBe(32767n);
});

test("a CPU's lanes refuse what they would truncate", () => {
  const code = new Code(WASM_TARGET);
  const wide = code.input("wide", unsigned(33), "lanes");
  expect(() => code.multiply(wide, 3)).toThrow(/32 bits/);
  expect(() => code.store(0, 32, wide)).toThrow(/overflow/);
  expect(() => code.assign(code.variable(0, unsigned(32), "lanes"), wide)).toThrow(/bounds/);
  expect(() => code.breakWhen(code.equal(wide, 1))).toThrow(/branch/);
});

test("a CPU compares whole words as scalars, but only 63 bits in lanes", () => {
  const code = new Code(WASM_TARGET);
  expect(code.lessThan(code.input("word", unsigned(64)), 1)).toMatchObject({ min: -1n, max: 0n });
  expect(() => code.lessThan(code.input("words", unsigned(64), "lanes"), 1)).toThrow(/overflow/);
});
