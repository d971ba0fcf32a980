/** A worker's start-up: on one device it runs here, and on several it supervises a process for each. */
import { hostname } from "node:os";
import { describeDevice, type EngineOptions, openEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { Logger } from "pino";
import { deviceListOf, firstCard } from "./supervisor/devices.ts";
import { blameDeviceAlone, dismissal, isSupervised, supervise } from "./supervisor/supervisor.ts";
import { type Coordinator, runWorker } from "./worker.ts";

export interface StartOptions extends Pick<EngineOptions, "device" | "threads" | "duty"> {
  readonly coordinator: Coordinator;
  readonly name?: string;
  readonly requireGpu?: boolean;
  readonly healthFile?: string;
  readonly log: Logger;
  /** The script and the arguments that start the same worker on one device, under this name. */
  commandLine(device: string, name: string): readonly string[];
}

/** Runs until `signal` aborts, or the supervisor of this process dismisses it. */
export async function startWorker(options: StartOptions, signal: AbortSignal): Promise<void> {
  const { coordinator, threads, duty, requireGpu, healthFile, log, commandLine } = options;
  const stop = AbortSignal.any([signal, dismissal()]);
  const card = requireGpu && !isSupervised() ? await firstCard() : undefined;
  const list = await deviceListOf(options.device);
  if (list) {
    const { name = hostname() } = options;
    for (const reason of list.leftOut) log.warn(reason);
    return supervise(list.devices, ({ device, label }) => commandLine(device, `${name}/${label}`), log, stop);
  }

  const wanted = card && options.device === "auto" ? card : options.device;
  const engine = await openEngine({ device: wanted, threads, duty, callerTests: true }).catch(blameDeviceAlone);
  try {
    const { device, label, software } = engine.info;
    if (requireGpu && software) throw new InputError(`${device} is a software adapter; mfleet devices lists the GPUs`);
    const name = options.name ?? `${hostname()}/${label}`;
    log.info({ worker: name }, `Using ${describeDevice(engine.info)}`);
    await runWorker({ ...coordinator, engine, name, log: log.child({ worker: name }), stop, healthFile });
  } finally {
    await engine.close();
  }
}
