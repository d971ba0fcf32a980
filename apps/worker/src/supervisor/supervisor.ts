/**
 * One worker process a device. A driver that crashes then takes only its own card with it, and WebGPU can reach only
 * one of several identical cards from a process.
 */
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "@mfleet/math";
import type { Log } from "../link.ts";
import type { SupervisedDevice } from "./devices.ts";

const FIRST_RESTART_MS = 2000;
const SLOWEST_RESTART_MS = 600_000;
const EXIT_BAD_INPUT = 2;

/** The script and the arguments that run a worker on one device. */
export type CommandLine = (device: SupervisedDevice) => readonly string[];

/** Resolves to its exit status, or the signal that ended it. */
async function runChild(
  [script = "", ...args]: readonly string[],
  { environment }: SupervisedDevice,
  stop: AbortSignal,
): Promise<number | string> {
  const child = fork(script, args, { env: { ...process.env, ...environment } });
  // Not a signal: Ctrl-C has already reached the child, and a second one would cut its hand-back short.
  const dismiss = (): void => (child.connected ? child.disconnect() : undefined);
  stop.addEventListener("abort", dismiss);
  const [status, signal] = await once(child, "exit");
  stop.removeEventListener("abort", dismiss);
  return status ?? signal;
}

/** Restarts a worker that fails, ever more slowly, while the others carry on. A wrong setting stops them all. */
export async function supervise(
  devices: readonly SupervisedDevice[],
  commandLine: CommandLine,
  log: Log,
  stop: AbortSignal,
): Promise<void> {
  const misconfigured = new AbortController();
  const ending = AbortSignal.any([stop, misconfigured.signal]);

  async function keepRunning(supervised: SupervisedDevice): Promise<void> {
    const device = supervised.label;
    for (let delayMs = FIRST_RESTART_MS; !ending.aborted; delayMs = Math.min(2 * delayMs, SLOWEST_RESTART_MS)) {
      const startedMs = performance.now();
      const status = await runChild(commandLine(supervised), supervised, ending);
      if (status === EXIT_BAD_INPUT) misconfigured.abort(new InputError(`the worker for ${device} could not start`));
      if (ending.aborted) return;
      if (performance.now() - startedMs > SLOWEST_RESTART_MS) delayMs = FIRST_RESTART_MS;
      log.error({ device, status, delayMs }, "A device's worker ended; it will be started again");
      await sleep(delayMs, undefined, { signal: ending }).catch(() => {});
    }
  }
  await Promise.all(devices.map(keepRunning));
  misconfigured.signal.throwIfAborted();
}

export const isSupervised = (): boolean => process.send !== undefined;

/** For `catch`. The exit status of bad input would stop the other cards too, so a card that fails to open must not give it. */
export function blameDeviceAlone(error: unknown): never {
  throw error instanceof InputError && isSupervised() ? new Error(error.message) : error;
}

/** Aborts when the supervisor that started this process dismisses it or dies. Never, if there is none. */
export function dismissal(): AbortSignal {
  const controller = new AbortController();
  if (isSupervised() && !process.connected) controller.abort();
  process.once("disconnect", () => controller.abort());
  process.channel?.unref();
  return controller.signal;
}
