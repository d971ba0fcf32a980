import { INSTRUCTION_SETS } from "@mfleet/codegen";
import { expect, onTestFinished, test, vi } from "vitest";
import { FloatBarrett } from "../arithmetic/float-barrett.ts";
import { layoutsOf } from "../arithmetic/layout.ts";
import { proveTest } from "./test-routine.ts";

const unit = INSTRUCTION_SETS.find(({ name }) => name === "AVX2");
const layouts = layoutsOf(unit.target).filter(({ floatDigits }) => floatDigits);

test("every step in doubles is proved for every q that it takes", () => {
  expect(layouts.map(({ leastBits, bits }) => [leastBits, bits])).toEqual([
    [8, 49],
    [57, 76],
    [76, 84],
  ]);
  for (const layout of layouts) expect(() => proveTest(unit, layout)).not.toThrow();
});

test("a step that doubles its remnant once too often fails the proof", () => {
  const { square } = FloatBarrett.prototype;
  const spy = vi.spyOn(FloatBarrett.prototype, "square").mockImplementation(function (...operands) {
    return square.apply(this, operands).map((digit) => this.floats.add(digit, digit));
  });
  onTestFinished(() => spy.mockRestore());
  for (const layout of layouts.slice(1)) expect(() => proveTest(unit, layout)).toThrow(/passes|does not fit/);
});
