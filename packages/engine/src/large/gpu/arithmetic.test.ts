// PoCL takes seconds to compile each pass, so it has the shortest length, and the stand-in for CUDA's driver the rest.
// `npm run test:lengths` has every length.
import { LEAST_EXPONENT, lengthOf, SHAPES, shapeFor, shapeOf } from "@mfleet/kernels/large/gpu";
import { afterAll, expect, test } from "vitest";
import { goOn, openGpu } from "../../gpu/testing/open-gpu.ts";
import { bigintRegisters } from "../bigint-registers.ts";
import { compareWithBigint, seededResidue } from "../testing/compare-registers.ts";
import { compareExtremes, endsOf, reachOf, withShape } from "./testing/card.ts";

const cuda = await openGpu("cuda");
afterAll(() => cuda.close());

test("every exponent up to 10^9 has a shape, with differences too, and every shape is of use", () => {
  for (const withDifferences of [false, true]) {
    for (const shape of SHAPES) {
      const [least, most] = endsOf(shape, withDifferences);
      // The excess is worst where words are shortest.
      const steps = Array.from({ length: 43 }, (_, bits) => bits * lengthOf(shape)).flatMap((p) => [p - 1, p]);
      for (const p of [least, most, ...steps.filter((each) => each > least && each < most)]) {
        expect(shapeFor(p, withDifferences), `M${p}`).toBe(shape);
      }
    }
    expect(reachOf(SHAPES.at(-1), withDifferences)).toBeGreaterThan(1e9);
  }
  expect([1_257_787, 136_279_841, 150_000_001].map((p) => lengthOf(shapeFor(p)) / 1024)).toEqual([32, 4096, 4608]);
});

test("OpenCL squares rightly at both ends of the shortest length", async () => {
  const backend = await openGpu("opencl");
  const arithmetic = await backend.large();
  for (const p of endsOf(SHAPES[0])) {
    const both = [await arithmetic.open({ p, count: 1 }, goOn), bigintRegisters({ p, count: 1 })];
    const results = both.map(async (registers) => {
      await registers.write(0, seededResidue(p, 1));
      await registers.square(0, 200, { triples: Uint8Array.from({ length: 200 }, (_, index) => index % 3) });
      await registers.square(0, 200, { minusTwo: true });
      return [...(await registers.read(0))];
    });
    expect(await results[0]).toEqual(await results[1]);
    expect(both[0].length).toBe(256);
  }
  await backend.close();
}, 120_000);

test.each([0, 2].map((index) => [lengthOf(SHAPES[index]), SHAPES[index]]))(
  "PTX is right at both ends of %i words",
  async (length, shape) => {
    const arithmetic = await cuda.large();
    for (const withDifferences of [false, true]) {
      for (const p of endsOf(shape, withDifferences)) {
        expect(await compareWithBigint(arithmetic, { p, withDifferences, structured: length === 256 })).toBe(length);
        await compareExtremes(arithmetic, { p, withDifferences });
      }
    }
  },
);

test.each([
  ["3 lines", shapeOf(3, 4, 3, 5)],
  ["7 lines", shapeOf(4, 2, 7, 4)],
  ["9 lines", shapeOf(5, 0, 9, 4)],
  ["many warps in a workgroup", shapeOf(3, 6, 1, 10)],
])("PTX is right with %s, as the long transforms have", async (_, shape) => {
  const arithmetic = withShape(cuda, shape);
  await compareWithBigint(arithmetic, { p: 17 * lengthOf(shape) + 101, squarings: 1 });
  await compareExtremes(arithmetic, { p: reachOf(shape) });
});

test("extreme words go wrong just past the bound, so the tests come near it", async () => {
  const p = (reachOf(SHAPES[2]) + lengthOf(SHAPES[2]) / 8) | 1;
  await expect(compareExtremes(withShape(cuda, SHAPES[2]), { p })).rejects.toThrow("wrong for extreme words");
});

test("below the shortest transform, registers are BigInts", async () => {
  expect(await compareWithBigint(await cuda.large(), { p: LEAST_EXPONENT - 1 })).toBe(0);
});

test("WebGPU has no such arithmetic", async () => {
  const backend = await openGpu("webgpu");
  expect(backend.large).toBeUndefined();
  await backend.close();
});
