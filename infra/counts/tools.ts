import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const inCheckout = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function run(program: string, args: readonly string[], input = "", env: Record<string, string> = {}): string {
  return execFileSync(program, args, {
    input,
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: "pipe",
  });
}

export function inScratchFolder<Result>(use: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), "mfleet-counts-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Assembly from OpenCL C, with libclc for its built-in functions. */
export function clang(source: string, triple: string, flags: readonly string[]): string {
  const library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", `/usr/lib/clc/${triple}.bc`];
  return run(
    "clang-15",
    ["-O3", "-S", "-w", "-cl-std=CL1.2", `--target=${triple}`, ...flags, ...library, "-x", "cl", "-", "-o", "-"],
    source,
  );
}

export interface Instruction {
  readonly opcode: string;
  readonly operands: string;
}

const LABEL = /^([.\w]+):/;
/** After NVIDIA's address and guard, or Intel's guard. */
const INSTRUCTION = /^(?:\s+(?:\/\*[\da-f]+\*\/\s+)?(?:@\S+\s+)?|\(\S+\)\s+)([A-Za-z][\w.]*)(.*?)\s*(?:;|\/\/|$)/;
const BRANCH = /^(BRA|s_c?branch|jmpi|goto|while)/;

/** Each loop of a listing, shortest first. A loop includes those inside it, once each. */
export function loopsOf(listing: string): Instruction[][] {
  const labels = new Map<string, number>();
  const instructions: Instruction[] = [];
  const loops: Instruction[][] = [];
  for (const line of listing.split("\n")) {
    const label = LABEL.exec(line)?.[1];
    if (label) labels.set(label, instructions.length);
    const [, opcode, operands = ""] = INSTRUCTION.exec(line) ?? [];
    if (!opcode) continue;
    instructions.push({ opcode, operands });
    const start = BRANCH.test(opcode) ? labels.get(/([.\w]+)\)?$/.exec(operands)?.[1] ?? "") : undefined;
    if (start !== undefined) loops.push(instructions.slice(start));
  }
  return loops.sort((a, b) => a.length - b.length);
}

export const countOf = (instructions: readonly Instruction[], pattern: RegExp): number =>
  instructions.filter(({ opcode }) => pattern.test(opcode)).length;
