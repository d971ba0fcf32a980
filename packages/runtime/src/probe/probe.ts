/**
 * Asks a runtime what it can reach, in a child process. Drivers crash, hang and write to standard error, and a program
 * that ends up on the CPU should carry none of that. A new process also sees the cards as they are now.
 */
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { GpuOffer } from "../gpu-device.ts";

const PROBE_TIMEOUT_MS = 60_000;

export interface Probe {
  /** In order of preference. */
  readonly offers: readonly GpuOffer[];
  /** Why there is none. */
  readonly absence?: string;
  /** The runtime is installed, but failed. */
  readonly isBroken?: boolean;
}

export async function probe(runtime: string, timeoutMs: number = PROBE_TIMEOUT_MS): Promise<Probe> {
  const entry = fileURLToPath(new URL("./device-probe.js", import.meta.url));
  try {
    const limits = { timeout: timeoutMs, killSignal: "SIGKILL" } as const;
    const { stdout } = await promisify(execFile)(process.execPath, [entry, runtime], limits);
    // A driver may have printed lines of its own first.
    return JSON.parse(stdout.slice(stdout.lastIndexOf("\n")));
  } catch (error) {
    const { stderr, signal, killed } = error as { stderr?: string; signal?: string; killed?: boolean };
    const ending = killed ? `gave no answer in ${timeoutMs / 1000} s` : `ended with ${signal ?? "an error"}`;
    const reason = stderr?.match(/^\w*Error.*/m)?.[0] ?? `its probe ${ending}`;
    return { offers: [], absence: `its devices could not be listed: ${reason}`, isBroken: true };
  }
}
