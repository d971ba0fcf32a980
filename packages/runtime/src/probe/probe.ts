/**
 * Asks a runtime what it can reach, in a child process. Drivers crash, hang and write to standard error, and a program
 * that ends up on the CPU should carry none of that. A new process also sees the cards as they are now.
 */
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { GpuOffer } from "../gpu-device.ts";

export interface Probe {
  /** In order of preference. */
  readonly offers: readonly GpuOffer[];
  /** Why there is none. */
  readonly absence?: string;
  /** The runtime is installed, but failed. */
  readonly isBroken?: boolean;
}

/** The caller ends the wait for a driver that hangs, by `giveUp`. `environment` is added to that of this process. */
export async function probe(
  runtime: string,
  giveUp?: AbortSignal,
  environment: GpuOffer["environment"] = {},
): Promise<Probe> {
  const startMs = performance.now();
  const entry = fileURLToPath(new URL("./device-probe.js", import.meta.url));
  try {
    const running = promisify(execFile)(process.execPath, [entry, runtime], {
      // Node reads extra certificates as it starts, which takes longer than most probes.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...environment },
    });
    // `execFile` would answer a signal with SIGTERM, which a driver may catch.
    giveUp?.addEventListener("abort", () => running.child.kill("SIGKILL"));
    const { stdout } = await running;
    // A driver may have printed lines of its own first.
    return JSON.parse(stdout.slice(stdout.lastIndexOf("\n")));
  } catch (error) {
    const { stderr, signal, killed } = error as { stderr?: string; signal?: string; killed?: boolean };
    const seconds = Math.round((performance.now() - startMs) / 1000);
    const ending = killed ? `gave no answer in ${seconds} s` : `ended with ${signal ?? "an error"}`;
    const reason = stderr?.match(/^\w*Error.*/m)?.[0] ?? `its probe ${ending}`;
    return { offers: [], absence: `its devices could not be listed: ${reason}`, isBroken: true };
  }
}
