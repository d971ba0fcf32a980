import { cpus } from "node:os";
import type { Machine } from "@mfleet/runtime";
import type { OpenBackend } from "../backend.ts";
import type { LargeArithmetic } from "../large/registers.ts";
import { Throttle } from "../throttle.ts";
import { backendOnMachine } from "./machine-backend.ts";

export interface CpuOptions {
  /** The C compiler and its choice of processor, or `none` for WASM. By default MFLEET_CC, else `cc` for this processor. */
  readonly compiler?: string | undefined;
}

/** NEON needs no flag, and Clang for ARM may refuse this one. */
const DEFAULT_COMPILER = process.arch === "arm64" ? "cc" : "cc -march=native";

/** Native code counts as working only once it has compiled, loaded and passed the self-test. */
export async function openCpuBackend(
  { compiler = process.env.MFLEET_CC || DEFAULT_COMPILER }: CpuOptions = {},
  throttle = new Throttle(),
  warn?: (message: string) => void,
): Promise<OpenBackend> {
  const name = cpus()[0]?.model.trim() ?? "CPU";
  async function backendOn(machine: Machine): Promise<OpenBackend> {
    let arithmetic: Promise<LargeArithmetic> | undefined;
    // A browser's backend has none, so its bundle is spared this import.
    const load = async () => new (await import("../large/cpu/arithmetic.ts")).CpuArithmetic(machine, throttle);
    return { ...(await backendOnMachine(machine, name, throttle, warn)), large: () => (arithmetic ??= load()) };
  }
  let reason = "native code is turned off";
  if (compiler !== "none") {
    try {
      const { openNativeMachine } = await import("@mfleet/runtime/native");
      return await backendOn(openNativeMachine(compiler));
    } catch (error) {
      reason = (error as Error).message;
    }
  }
  const { openWasmMachine } = await import("@mfleet/runtime/wasm");
  return backendOn(await openWasmMachine(reason));
}
