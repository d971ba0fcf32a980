/** `npm run bench:counts`: compiles what `mfleet kernel` prints, and counts instructions. It times nothing. */
import { emitOpenCl, emitPtx, localBytesOf, type Shader } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { TYPICAL_CARDS } from "@mfleet/runtime/registry";
import { kernelsOf } from "../../packages/engine/src/gpu/print-kernel.ts";
import { compileWithRadv, occupancyIn, stepIn } from "./amd.ts";
import { compileWithComgr } from "./comgr.ts";
import { compileForIntel, intelStepIn } from "./intel.ts";
import { type PassCost, squaringCostOf } from "./large.ts";
import { ARCHITECTURES, assemble, costsOf, loadsOfStrikingLoops, localBytesOn, passCostOf, warpsOf } from "./nvidia.ts";
import { ptxByNvidia } from "./nvidia-opencl.ts";
import { inCheckout, run } from "./tools.ts";

const AMD_CHIPS = ["gfx906", "gfx1030", "gfx1100", "gfx1201"];
/** Skylake's graphics, Iris Xe and Arc A. */
const INTEL_DEVICES = ["skl", "tgllp", "dg2"];

function kernel(target: string, bits: number): string {
  const options = ["--target", target, "--exponent", "66362159", "--bits", `${bits}`];
  return run(process.execPath, [inCheckout("dist/mfleet.js"), "kernel", ...options]);
}

function nvidiaRows(bits: number, runtime: "CUDA" | "OpenCL"): object[] {
  const source = kernel(runtime === "CUDA" ? "ptx" : "nvidia", bits);
  const ptx = runtime === "CUDA" ? source : ptxByNvidia(source);
  const steps = Number(/takes (\d+) steps/.exec(source)?.[1]);
  return ARCHITECTURES.map((architecture) => {
    const assembled = assemble(ptx, architecture);
    const { step, candidate } = costsOf(assembled, steps);
    return {
      runtime,
      bits,
      architecture,
      step: step.instructions,
      stepSlots: step.slots,
      candidate: candidate.instructions,
      candidateSlots: candidate.slots,
      stackBytes: assembled.stackBytes,
    };
  });
}

/** With the default settings of that sort of card. */
function deepSieveOf(target: string, localBytes?: number): { name: string; shader: Shader } {
  const card = TYPICAL_CARDS.get(target);
  assert(card, `there is no kernel target "${target}"`);
  const kernels = kernelsOf({ ...card, localBytes: localBytes ?? card.localBytes });
  const { name, shader } = kernels.sieve(kernels.deepShape);
  return { name, shader: shader() };
}

function nvidiaSieveRow(runtime: "CUDA" | "OpenCL", architecture: string): object {
  const { name, shader } = runtime === "CUDA" ? deepSieveOf("ptx", localBytesOn(architecture)) : deepSieveOf("nvidia");
  const assembled = assemble(
    runtime === "CUDA" ? emitPtx(shader) : ptxByNvidia(emitOpenCl(shader, "ptx")),
    architecture,
  );
  return {
    runtime,
    architecture,
    name,
    registers: assembled.registers,
    warps: warpsOf(assembled, architecture, shader.lanes, localBytesOf(shader.arrays)),
    loadsInFlight: loadsOfStrikingLoops(assembled).join(", "),
    stackBytes: assembled.stackBytes,
  };
}

function amdSieveRow(chip: string): object {
  const { name, shader } = deepSieveOf("amd");
  return { chip, name, ...occupancyIn(compileWithComgr(emitOpenCl(shader, "plain"), chip)) };
}

function intelRow(device: string): object {
  const sieve = compileForIntel(emitOpenCl(deepSieveOf("opencl", 64 * 1024).shader, "plain"), device);
  return { device, ...intelStepIn(compileForIntel(kernel("opencl", 76), device)), sieveSimd: sieve.simd };
}

/** Millions of instructions for one segment, by depth of sieve. */
function longSearchRows(): object[] {
  const oclgrind = {
    OCL_ICD_VENDORS: "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    OCLGRIND_INST_COUNTS: "1",
    OCLGRIND_LOCAL_MEM_SIZE: "49152",
    LC_ALL: "C",
  };
  const output = run(process.execPath, ["--import", "tsx", inCheckout("infra/counts/long-search.ts")], "", oclgrind);
  const byDepth = new Map<number, Record<string, number>>();
  for (const [, table = "", fact = ""] of output.matchAll(/Instructions executed(.*?)SAMPLE ([^\n]*)/gs)) {
    const executed = [...table.matchAll(/^\s*(\d+) - /gm)].reduce((sum, [, count]) => sum + Number(count), 0);
    const { part, scales } = JSON.parse(fact);
    for (const [depth, scale] of scales)
      byDepth.set(depth, { ...byDepth.get(depth), [part]: (executed * scale) / 1e6 });
  }
  const tenths = (value: number): number => Number(value.toFixed(1));
  return [...byDepth].map(([depth, { roots = 0, sieve = 0, packing = 0, packingAndTest = 0 }]) => {
    const total = roots + sieve + packingAndTest;
    const millions = Object.entries({ roots, sieve, packing, test: packingAndTest - packing, total }).map(
      ([part, count]) => [part, tenths(count)],
    );
    return {
      depth,
      ...Object.fromEntries(millions),
      percentNotTest: tenths((100 * (roots + sieve + packing)) / total),
    };
  });
}

function squaringRow(p: number, compiler: string, chip: string): object {
  function compile(shader: Shader): PassCost {
    if (compiler === "AMD") {
      const listing = compileWithComgr(emitOpenCl(shader, "plain"), chip);
      const { registers, scratchBytes } = occupancyIn(listing);
      return { instructions: listing.match(/^\s+(v|ds|global)_/gm)?.length ?? 0, registers, stackBytes: scratchBytes };
    }
    return passCostOf(assemble(compiler === "CUDA" ? emitPtx(shader) : ptxByNvidia(emitOpenCl(shader, "ptx")), chip));
  }
  const { instructions, movedMiB, ...rest } = squaringCostOf(p, compile);
  return {
    p,
    compiler,
    chip,
    billions: Number((instructions / 1e9).toFixed(2)),
    movedMiB: Math.round(movedMiB),
    ...rest,
  };
}

function show(title: string, rows: readonly object[]): void {
  console.log(title);
  console.table(rows);
}

const RUNTIMES = ["CUDA", "OpenCL"] as const;
show(
  "The test on NVIDIA",
  RUNTIMES.flatMap((runtime) => [76, 87].flatMap((bits) => nvidiaRows(bits, runtime))),
);
show(
  "The deep sieve on NVIDIA",
  RUNTIMES.flatMap((runtime) => ARCHITECTURES.map((each) => nvidiaSieveRow(runtime, each))),
);
show("A step on AMD", [
  ...[76, 87].flatMap((bits) => {
    const source = kernel("amd", bits);
    return AMD_CHIPS.map((chip) => ({ bits, language: "OpenCL", chip, ...stepIn(compileWithComgr(source, chip)) }));
  }),
  { bits: 76, language: "WGSL", chip: "gfx1030", ...stepIn(compileWithRadv(kernel("wgsl", 76))) },
]);
show("The deep sieve on AMD", AMD_CHIPS.map(amdSieveRow));
show("A step of 76 bits on Intel", INTEL_DEVICES.map(intelRow));
show("One squaring modulo 2^p - 1", [
  ...["sm_75", "sm_86", "sm_90", "sm_120"].map((chip) => squaringRow(136_279_841, "CUDA", chip)),
  squaringRow(136_279_841, "OpenCL", "sm_86"),
  ...["gfx906", "gfx1100"].map((chip) => squaringRow(136_279_841, "AMD", chip)),
  ...[150_000_001, 332_192_831].map((p) => squaringRow(p, "CUDA", "sm_86")),
]);
show("The sieve's share", longSearchRows());
