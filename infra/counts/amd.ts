/** What AMD's compilers make of a kernel for RDNA2: Clang of OpenCL C, and Mesa's RADV of WGSL. */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assert } from "@mfleet/math";
import { clang, countOf, inCheckout, inScratchFolder, loopsOf, run } from "./tools.ts";

/** These run at a quarter of the rate. */
const SLOW_MULTIPLY = /^v_(mul_(lo|hi)_[ui]32|mad_(co_)?[ui]64_[ui]32)/;
const LEAST_MULTIPLIES = 8;

export interface AmdStep {
  readonly vectorInstructions: number;
  readonly slowMultiplies: number;
  /** A slow multiply counts 4. */
  readonly cost: number;
}

export const compileForAmd = (source: string): string =>
  clang(source, "amdgcn--amdhsa", ["-mcpu=gfx1030", "-nogpulib"]);

/** As the compiler reports them. Its count of waves allows for registers and for local memory. */
export function occupancyIn(listing: string): { registers: number; wavesASimd: number; scratchBytes: number } {
  // Functions of the device library have their figures too.
  const kernelInfo = listing.slice(listing.indexOf("; Kernel info:"));
  const figure = (name: string): number => Number(new RegExp(`; ${name}: (\\d+)`).exec(kernelInfo)?.[1]);
  return { registers: figure("NumVgprs"), wavesASimd: figure("Occupancy"), scratchBytes: figure("ScratchSize") };
}

export function stepIn(listing: string): AmdStep {
  const step = loopsOf(listing).find((loop) => countOf(loop, /^v_(mul|mad)/) >= LEAST_MULTIPLIES);
  assert(step, "the listing has no ladder");
  const [vectorInstructions, slowMultiplies] = [countOf(step, /^v_/), countOf(step, SLOW_MULTIPLY)];
  return { vectorInstructions, slowMultiplies, cost: vectorInstructions + 3 * slowMultiplies };
}

const COMPILE_WGSL = `
  import { readFileSync } from "node:fs";
  import { create } from "webgpu";
  const gpu = create(["enable-dawn-features=disable_workgroup_init,disable_robustness"]);
  const device = await (await gpu.requestAdapter()).requestDevice();
  device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code: readFileSync(0, "utf8") }) } });
  process.exit(gpu ? 0 : 1);
`;

/** Dawn makes the SPIR-V, lavapipe writes it out, and RADV compiles it for a card that it only pretends to have. */
export function compileWithRadv(wgsl: string): string {
  return inScratchFolder((folder) => {
    const dump = {
      VK_DRIVER_FILES: inCheckout(".cache/vulkan/icd.json"),
      MESA_SPIRV_DUMP_PATH: folder,
      MESA_SHADER_CACHE_DISABLE: "1",
    };
    run(process.execPath, ["--input-type=module", "--eval", COMPILE_WGSL], wgsl, dump);
    const spirv = readdirSync(folder)
      .map((name) => join(folder, name))
      .find((file) => readFileSync(file).includes("dawn_entry_point"));
    assert(spirv, "lavapipe wrote no SPIR-V");
    const compiler = join(folder, "radv-compile");
    run("cc", ["-o", compiler, inCheckout("infra/counts/radv-compile.c"), "-lvulkan"]);
    const env = {
      ...process.env,
      LD_LIBRARY_PATH: inCheckout(".cache/radv"),
      VK_DRIVER_FILES: inCheckout(".cache/radv/icd.json"),
      RADV_FORCE_FAMILY: "navi21",
      RADV_DEBUG: "cs,asm,nocache",
    };
    const { status, stderr } = spawnSync(compiler, [spirv, "dawn_entry_point"], { env, encoding: "utf8" });
    assert(status === 0, `RADV failed: ${stderr}`);
    return stderr;
  });
}
