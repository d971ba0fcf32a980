/** What the compiler of Intel's driver makes of a kernel, by its ocloc. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert } from "@mfleet/math";
import { countOf, inCheckout, inScratchFolder, loopsOf, run } from "./tools.ts";

const LEAST_MULTIPLIES = 14;

export interface IntelListing {
  /** Lanes in a thread. The compiler takes fewer where registers run short. */
  readonly simd: number;
  readonly text: string;
}

/** For a device such as dg2. */
export function compileForIntel(source: string, device: string): IntelListing {
  return inScratchFolder((folder) => {
    const file = join(folder, "kernel.cl");
    writeFileSync(file, source);
    const options = ["compile", "-file", file, "-device", device, "-out_dir", folder, "-options", "-cl-std=CL1.2"];
    run(inCheckout(".cache/ocloc/bin/ocloc"), options, "", {
      LD_LIBRARY_PATH: inCheckout(".cache/ocloc/lib/x86_64-linux-gnu"),
      IGC_ShaderDumpEnable: "1",
      IGC_DumpToCustomDir: folder,
    });
    const [name, ...others] = readdirSync(folder).filter((each) => each.endsWith(".asm"));
    assert(name && others.length === 0, "ocloc wrote no single listing");
    return { simd: Number(/simd(\d+)/.exec(name)?.[1]), text: readFileSync(join(folder, name), "utf8") };
  });
}

/** The arithmetic unit has eight lanes, so an instruction on sixteen takes two of its cycles. */
export function intelStepIn({ simd, text }: IntelListing): { simd: number; instructions: number; cycles: number } {
  const step = loopsOf(text).find((loop) => countOf(loop, /^m(ul|ad)/) >= LEAST_MULTIPLIES && !countOf(loop, /^send/));
  assert(step, "the listing has no ladder");
  const cycles = step.map(({ operands }) => Math.ceil(Number(/\((\d+)\|/.exec(operands)?.[1] ?? 1) / 8));
  return { simd, instructions: step.length, cycles: cycles.reduce((a, b) => a + b) };
}
