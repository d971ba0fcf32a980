import { expect, test } from "vitest";
import { compileForAmd, stepIn } from "../infra/counts/amd.ts";
import { everyKernelOf } from "../infra/counts/every-kernel.ts";
import { squaringCostOf } from "../infra/counts/large.ts";
import {
  ARCHITECTURES,
  assemble,
  costsOf,
  loadsOfStrikingLoops,
  localBytesOn,
  passCostOf,
  warpsOf,
} from "../infra/counts/nvidia.ts";
import { ptxByClang } from "../infra/counts/nvidia-opencl.ts";
import { emitOpenCl, emitPtx, localBytesOf } from "../packages/codegen/src/index.ts";
import { KernelSet } from "../packages/engine/src/gpu/kernel-set.ts";
import { kernelsOf } from "../packages/engine/src/gpu/print-kernel.ts";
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

test.each([
  ["ptx", 76, { instructions: 41, slots: 32, candidate: 925 }],
  ["ptx", 87, { instructions: 44, slots: 35, candidate: 950 }],
  ["nvidia", 76, { instructions: 44, slots: 35, candidate: 900 }],
  ["nvidia", 87, { instructions: 44, slots: 35, candidate: 950 }],
])("a step of %s at %i bits stays within %o", async (target, bits, most) => {
  const source = await kernel(target, bits);
  expect(source).toContain("takes 19 steps");
  const ptx = target === "ptx" ? source : ptxByClang(source);
  // The disassembler takes half a second, so only the most used kernel is counted for every architecture.
  for (const architecture of target === "ptx" && bits === 76 ? ARCHITECTURES : ["sm_75", "sm_86", "sm_120"]) {
    const assembled = assemble(ptx, architecture);
    const { step, candidate } = costsOf(assembled, 19);
    // Fifteen wide products take 30.
    expect(step.slots, architecture).toBeGreaterThan(30);
    expect(step.slots, architecture).toBeLessThanOrEqual(most.slots);
    expect(step.instructions, architecture).toBeLessThanOrEqual(most.instructions);
    expect(assembled.stackBytes, architecture).toBe(0);
    expect(candidate.instructions, architecture).toBeLessThanOrEqual(most.candidate);
    expect(candidate.slots, architecture).toBeLessThanOrEqual(720);
  }
});

test.each(["sm_75", "sm_86", "sm_120"])(
  "the deep sieve has 32 warps and four loads in flight on %s",
  (architecture) => {
    const kernels = kernelsOf({ wideMultiply: true, localBytes: localBytesOn(architecture) });
    const shader = kernels.sieve(kernels.deepShape).shader();
    const assembled = assemble(emitPtx(shader), architecture);
    expect(warpsOf(assembled, architecture, shader.lanes, localBytesOf(shader.arrays))).toBeGreaterThanOrEqual(32);
    expect(Math.max(...loadsOfStrikingLoops(assembled))).toBeGreaterThanOrEqual(4);
  },
);

test.each([76, 87])("a step at %i bits stays within its count on AMD", async (bits) => {
  expect(stepIn(compileForAmd(await kernel("amd", bits))).cost).toBeLessThanOrEqual(100);
});

test.each(ARCHITECTURES)("every kernel's PTX assembles for %s, and none spills", (architecture) => {
  const programs = everyKernelOf(kernelsOf({ wideMultiply: true, localBytes: localBytesOn(architecture) }));
  expect(programs.length).toBeGreaterThan(30);
  for (const { name, shader } of programs) expect(assemble(emitPtx(shader()), architecture).stackBytes, name).toBe(0);
});

test("a squaring modulo M136279841 stays within its counts on sm_86, and does not spill", () => {
  const cost = squaringCostOf(136_279_841, (shader) => passCostOf(assemble(emitPtx(shader), "sm_86")));
  expect(cost.stackBytes).toBe(0);
  // PRPLL takes 5.3 billion, and moves 384 MiB. Three passes cannot move less than 288.
  expect(cost.instructions / 1e9).toSatisfy((billions) => billions > 3 && billions < 4.3);
  expect(cost.movedMiB).toSatisfy((moved) => moved > 288 && moved < 310);
});

test("every pass of trial factoring, and number kernels, compile as OpenCL for both makers", () => {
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
    expect(assemble(ptxByClang(emitOpenCl(shader(), "ptx")), "sm_86").stackBytes, name).toBe(0);
    expect(compileForAmd(emitOpenCl(shader(), "plain")), name).toContain("ScratchSize: 0");
  }
});

test("NVIDIA's source differs from the one that PoCL runs by one primitive, and by mad24", async () => {
  const [nvidia, plain] = await Promise.all(
    ["nvidia", "opencl"].map(async (target) => (await kernel(target, 76)).split("\n")),
  );
  const [own, others] = [nvidia.slice(nvidia.indexOf("")), plain.slice(plain.indexOf(""))];
  expect(nvidia.slice(1, -own.length)).toEqual([expect.stringMatching(/^ulong multiply_add.*__asm__/)]);
  expect(own.filter((line, index) => line !== others[index] && !others[index].includes("mad24"))).toEqual([]);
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
