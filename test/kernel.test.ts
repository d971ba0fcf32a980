import { expect, test } from "vitest";
import { compileForAmd, stepIn } from "../infra/counts/amd.ts";
import { assembleForNvidia, countForNvidia, spillsIn } from "../infra/counts/nvidia.ts";
import { emitOpenCl } from "../packages/codegen/src/index.ts";
import { KernelSet } from "../packages/engine/src/gpu/kernel-set.ts";
import { defaultSettings } from "../packages/engine/src/gpu/settings.ts";
import { powerKernel, rhoKernel } from "../packages/kernels/src/index.ts";
import { mfleet } from "./testing/mfleet.ts";

async function kernel(target, bits) {
  const { status, stdout, stderr } = await mfleet(`kernel --target ${target} --exponent M66362159 --bits ${bits}`, {
    env: { OCL_ICD_VENDORS: "/no/such/folder", VK_DRIVER_FILES: "/no/such/file" },
  });
  expect([status, stderr]).toEqual([0, ""]);
  return stdout;
}

test.each([76, 87])("a step at %i bits stays within its counts on NVIDIA and AMD", async (bits) => {
  const source = await kernel("nvidia", bits);
  expect(source).toContain("takes 19 steps");
  for (const architecture of ["sm_75", "sm_86", "sm_90", "sm_120"]) {
    const { step, candidate, spills } = countForNvidia(source, architecture, 19);
    // Fifteen wide products take 30.
    expect(step.slots, architecture).toBeGreaterThan(30);
    expect([step.instructions <= 44, step.slots <= 35, spills], JSON.stringify(step)).toEqual([true, true, 0]);
    if (bits === 76) expect([candidate.instructions <= 900, candidate.slots <= 720]).toEqual([true, true]);
  }
  expect(stepIn(compileForAmd(await kernel("amd", bits))).cost).toBeLessThanOrEqual(100);
});

test("every pass of trial factoring, and number kernels, compile for both makers", () => {
  const card = { software: false, wideMultiply: true, localBytes: 49_152, workgroupLanes: 256, bufferWords: 2 ** 25 };
  const kernels = new KernelSet(card, defaultSettings(card));
  const narrow = new KernelSet(card, { ...defaultSettings(card), limbBits: 15 });
  const programs = [
    kernels.strips(),
    kernels.roots(),
    ...[kernels.shallowShape, kernels.deepShape].map((shape) => kernels.sieve(shape)),
    ...kernels.layouts.map((layout) => kernels.test(layout)),
    ...[powerKernel(64), rhoKernel(128)].map((batch) => kernels.batch(batch)),
    narrow.test(narrow.tunedLayout),
  ];
  for (const { name, shader } of programs) {
    expect(spillsIn(assembleForNvidia(emitOpenCl(shader(), "ptx"), "sm_86")), name).toBe(0);
    expect(compileForAmd(emitOpenCl(shader(), "plain")), name).toContain("ScratchSize: 0");
  }
});

test("NVIDIA's source differs from the one that PoCL runs by one primitive, and by mad24", async () => {
  const [nvidia, plain] = await Promise.all(
    ["nvidia", "opencl"].map(async (target) => (await kernel(target, 76)).split("\n")),
  );
  const differing = nvidia.filter((line, index) => line !== plain[index] && !plain[index].includes("mad24"));
  expect(differing).toEqual([expect.stringMatching(/^ulong multiply_add.*__asm__/)]);
  expect(await kernel("wgsl", 76)).toContain("@compute");
});

test.each([
  ["--target cuda --exponent 11 --bits 20", /cuda/],
  ["--target amd --exponent 15 --bits 20", /15 is not an odd prime/],
  ["--target amd --exponent 66362159 --bits 129", /--bits/],
  ["--target amd --exponent 66362159 --bits 20", /no candidate/],
  ["--target amd --bits 20", /--exponent/],
])("kernel %s is refused", async (options, cause) => {
  expect(await mfleet(`kernel ${options}`)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
});
