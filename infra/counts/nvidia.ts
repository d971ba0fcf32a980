/** What NVIDIA's assembler makes of PTX. */
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert } from "@mfleet/math";
import type { PassCost } from "./large.ts";
import { countOf, type Instruction, inCheckout, inScratchFolder, loopsOf, run } from "./tools.ts";

/** What one multiprocessor holds, by the table of compute capabilities in NVIDIA's programming guide. */
const MULTIPROCESSORS: Readonly<Record<string, { warps: number; sharedKiB: number; reservedKiB: number }>> = {
  sm_75: { warps: 32, sharedKiB: 64, reservedKiB: 0 },
  sm_80: { warps: 64, sharedKiB: 164, reservedKiB: 1 },
  sm_86: { warps: 48, sharedKiB: 100, reservedKiB: 1 },
  sm_89: { warps: 48, sharedKiB: 100, reservedKiB: 1 },
  sm_90: { warps: 64, sharedKiB: 228, reservedKiB: 1 },
  sm_100: { warps: 64, sharedKiB: 228, reservedKiB: 1 },
  sm_120: { warps: 48, sharedKiB: 100, reservedKiB: 1 },
};
export const ARCHITECTURES = Object.keys(MULTIPROCESSORS);

const WIDE_MULTIPLY = /^IMAD\.(WIDE|HI)/;
/** Any ladder of two or more limbs has this many in a step, and no loop that only computes addresses does. */
const LEAST_WIDE_MULTIPLIES = 7;

export interface Cost {
  readonly instructions: number;
  /** Of the multiplier: two for a wide multiply, and one for any other IMAD. */
  readonly slots: number;
}

export interface Assembled {
  readonly binary: Buffer;
  readonly registers: number;
  /** Of a lane's stack, which holds whatever spills. */
  readonly stackBytes: number;
}

/** A warning is an error. */
export function assemble(ptx: string, architecture: string): Assembled {
  return inScratchFolder((folder) => {
    const [input, output] = [join(folder, "kernel.ptx"), join(folder, "kernel.cubin")];
    writeFileSync(input, ptx);
    const options = ["--verbose", "--warning-as-error", `-arch=${architecture}`, input, "-o", output];
    const { status, stderr, error } = spawnSync(inCheckout(".cache/cuda/bin/ptxas"), options, { encoding: "utf8" });
    assert(status === 0, `ptxas failed: ${error ?? stderr}`);
    const figure = (pattern: RegExp): number => Number(pattern.exec(stderr)?.[1]);
    return {
      binary: readFileSync(output),
      registers: figure(/Used (\d+) registers/),
      stackBytes: figure(/(\d+) bytes stack frame/),
    };
  });
}

function listingOf({ binary }: Assembled): string {
  return inScratchFolder((folder) => {
    const file = join(folder, "kernel.cubin");
    writeFileSync(file, binary);
    return run(inCheckout(".cache/cuda/bin/nvdisasm"), ["-c", file]);
  });
}

const loopsIn = (kernel: Assembled): Instruction[][] => loopsOf(listingOf(kernel));

/** For a kernel with no loop. Each instruction follows its address. */
export const passCostOf = (kernel: Assembled): PassCost => ({
  ...kernel,
  instructions: listingOf(kernel).match(/^\s+\/\*[\da-f]{4,}\*\/\s+[@A-Z]/gm)?.length ?? Number.NaN,
});

/** For a test pass. A candidate's count includes the code that records a hit, which seldom runs. */
export function costsOf(kernel: Assembled, steps: number): { step: Cost; candidate: Cost } {
  const loops = loopsIn(kernel).filter((loop) => countOf(loop, WIDE_MULTIPLY) >= LEAST_WIDE_MULTIPLIES);
  const stepLoop = loops.find((loop) => countOf(loop, /^LD/) === 0);
  // A lane takes its candidate from local memory.
  const candidateLoop = loops.find((loop) => countOf(loop, /^LDS/) > 0);
  assert(stepLoop && candidateLoop, "the listing has no ladder");
  const costOf = (loop: Instruction[]): Cost => ({
    instructions: loop.length,
    slots: countOf(loop, WIDE_MULTIPLY) + countOf(loop, /^IMAD/),
  });
  const [step, once] = [costOf(stepLoop), costOf(candidateLoop)];
  const whole = (measure: keyof Cost): number => once[measure] + (steps - 1) * step[measure];
  return { step, candidate: { instructions: whole("instructions"), slots: whole("slots") } };
}

function multiprocessorOf(architecture: string): (typeof MULTIPROCESSORS)[string] {
  const multiprocessor = MULTIPROCESSORS[architecture];
  assert(multiprocessor, `there is no architecture ${architecture}`);
  return multiprocessor;
}

/** The most that one workgroup can ask for through CUDA. */
export function localBytesOn(architecture: string): number {
  const { sharedKiB, reservedKiB } = multiprocessorOf(architecture);
  return 1024 * (sharedKiB - reservedKiB);
}

/** Each quarter of a multiprocessor has 512 registers for a lane, and gives them out eight at a time. */
export function warpsOf({ registers }: Assembled, architecture: string, lanes: number, localBytes: number): number {
  const { warps, sharedKiB, reservedKiB } = multiprocessorOf(architecture);
  const mostWarps = Math.min(warps, 4 * Math.floor(64 / Math.ceil(registers / 8)));
  const groups = Math.min(mostWarps / (lanes / 32), sharedKiB / (localBytes / 1024 + reservedKiB));
  return Math.floor(groups) * (lanes / 32);
}

/** The most global loads that a lane issues in this loop before it needs the result of one. */
function loadsInFlight(loop: readonly Instruction[]): number {
  let [flying, most] = [[] as number[][], 0];
  // Twice round, since a turn may load for the next.
  for (const { opcode, operands } of [...loop, ...loop]) {
    const named = Array.from(operands.matchAll(/\bR(\d+)/g), ([, number]) => Number(number));
    // Loads come back in order, so to wait for one is to wait for those before it.
    flying = flying.slice(1 + flying.findLastIndex((results) => results.some((result) => named.includes(result))));
    if (!opcode.startsWith("LDG")) continue;
    const words = Number(/\.(64|128)\b/.exec(opcode)?.[1] ?? 32) / 32;
    flying.push(Array.from({ length: words }, (_, word) => (named[0] ?? 0) + word));
    most = Math.max(most, flying.length);
  }
  return most;
}

/** For a sieve: of each loop that loads roots and strikes by atomic operations, shortest first. */
export function loadsOfStrikingLoops(kernel: Assembled): number[] {
  const loops = loopsIn(kernel).filter((loop) => countOf(loop, /^LDG/) > 0 && countOf(loop, /^ATOMS/) > 0);
  return loops.map(loadsInFlight);
}
