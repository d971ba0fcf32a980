// Every length of a card's transform. MFLEET_TEST_CARD=1 runs it through CUDA on the machine's own card, and not on OpenCL.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { ARCHITECTURES, assemble } from "../infra/counts/nvidia.ts";
import { emitPtx } from "../packages/codegen/src/index.ts";
import { goOn, openGpu } from "../packages/engine/src/gpu/testing/open-gpu.ts";
import { passesOf } from "../packages/engine/src/large/gpu/passes.ts";
import { compareExtremes, endsOf, extremeResidues } from "../packages/engine/src/large/gpu/testing/card.ts";
import { compareWithBigint } from "../packages/engine/src/large/testing/compare-registers.ts";
import { lengthOf, SHAPES } from "../packages/kernels/src/large/gpu/index.ts";

const LENGTHS = SHAPES.map((shape) => [lengthOf(shape), shape]);
/** Past this BigInt takes minutes, and then cannot hold a square at all. */
const MOST_BIGINT_LENGTH = 2 ** 18;

/** Adds bytes times 2^shift to a sum modulo 2^p - 1, a bit at a time. */
function addShifted(sum, bytes, shift, p) {
  let carry = 0;
  for (let step = 0, to = shift; step < p || carry; step++, to = to + 1 === p ? 0 : to + 1) {
    const total = carry + (step < p ? (bytes[step >> 3] >> (step & 7)) & 1 : 0) + ((sum[to >> 3] >> (to & 7)) & 1);
    sum[to >> 3] = (sum[to >> 3] & ~(1 << (to & 7))) | ((total & 1) << (to & 7));
    carry = total >> 1;
  }
}

/**
 * With x the number whose words are most extreme, and s = 1 + 2^shift: xs is as shifting and adding gives it, and
 * x^2 s^2, whose first product has the largest coefficients, is (xs)^2.
 */
async function checkIdentities(arithmetic, p) {
  const registers = await arithmetic.open({ p, count: 3 }, goOn);
  const [x] = extremeResidues(p, registers.length);
  const shift = Math.floor(0.618 * p);
  const [s, xs] = [new Uint8Array(x.length), x.slice()];
  s[0] = 1;
  s[shift >> 3] = 1 << (shift & 7);
  addShifted(xs, x, shift, p);
  await registers.write(2, s);
  await registers.toMultiplier(2, 2);
  await registers.write(0, x);
  await registers.copy(1, 0);
  await registers.multiply(1, 2);
  expect(Buffer.compare(await registers.read(1), xs), `M${p}`).toBe(0);
  for (const register of [0, 1]) await registers.square(register, 1, { triples: Uint8Array.of(1) });
  for (let times = 0; times < 2; times++) await registers.multiply(0, 2);
  expect(Buffer.compare(await registers.read(0), await registers.read(1)), `M${p}`).toBe(0);
  await registers.close();
}

describe("both ends", () => {
  test.each(LENGTHS)("of %i words", async (length, shape) => {
    const backend = await openGpu(process.env.MFLEET_TEST_CARD === "1" ? "cuda" : "opencl");
    onTestFinished(() => backend.close());
    const arithmetic = await backend.large();
    for (const p of endsOf(shape)) {
      await checkIdentities(arithmetic, p);
      if (length > MOST_BIGINT_LENGTH) continue;
      expect(await compareWithBigint(arithmetic, { p })).toBe(length);
      await compareExtremes(arithmetic, { p });
    }
  });
});

test.each(LENGTHS)("no pass of %i words spills", (_, shape) => {
  const passes = ["square", "keep", "multiply", "multiplyDifference"].flatMap((work) => passesOf(shape, work));
  for (const [name, shader] of new Map(passes.map((pass) => [pass.name, pass.shader]))) {
    const ptx = emitPtx(shader());
    for (const each of lengthOf(shape) === 2 ** 22 ? ARCHITECTURES : ["sm_86"]) {
      expect.soft(assemble(ptx, each).stackBytes, `${name} on ${each}`).toBe(0);
    }
  }
});

describe("Oclgrind", () => {
  const env = {
    OCL_ICD_VENDORS: "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    OCLGRIND_DATA_RACES: "1",
    OCLGRIND_MAX_ERRORS: "5",
  };
  const script = "packages/engine/src/large/gpu/testing/under-oclgrind.ts";
  const run = (words) =>
    promisify(execFile)(process.execPath, ["--import", "tsx", script, ...words.split(" ")], {
      env: { ...process.env, ...env },
    });

  test.each(["3 4 1 5", "4 2 9 4", "11 0 1 3", "3 5 1 11"])(
    "finds no race and no bad access in the shape %s",
    async (shape) => {
      expect(await run(shape)).toMatchObject({ stdout: "right\n", stderr: "" });
    },
  );

  test.each(["columns 2", "keep 1", "carry 2"])("finds a race in the pass and without the barrier %s", async (cut) => {
    expect((await run(`4 2 1 5 ${cut}`)).stderr).toMatch(/data race at local memory/);
  });
});
