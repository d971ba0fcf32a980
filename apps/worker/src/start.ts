/** A worker's start-up: each of its devices joins the coordinator as a worker of its own. */
import { hostname } from "node:os";
import { describeDevice, type Engine, type EngineOptions, requireCards, survey, withEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { Logger } from "pino";
import { aborted } from "./signals.ts";
import { type Coordinator, runWorker } from "./worker.ts";

export interface StartOptions extends Pick<EngineOptions, "device" | "threads" | "duty"> {
  readonly coordinator: Coordinator;
  readonly name?: string;
  readonly requireGpu?: boolean;
  readonly healthFile?: string;
  readonly log: Logger;
}

/** With `requireGpu`, `auto` means the cards without the CPU to fall back on. */
async function deviceOf({ device, requireGpu }: StartOptions): Promise<string> {
  if (!requireGpu) return device;
  const [first, ...others] = requireCards(await survey());
  if (device !== "auto") return device;
  return others.length > 0 ? "all" : `card:${first.id}`;
}

async function work(engine: Engine, name: string, options: StartOptions, stop: AbortSignal): Promise<void> {
  const { coordinator, requireGpu, healthFile, log } = options;
  const { device, software } = engine.info;
  if (requireGpu && software) throw new InputError(`${device} is a software adapter; mfleet devices lists the GPUs`);
  log.info({ worker: name }, `Using ${describeDevice(engine.info)}`);
  await runWorker({ ...coordinator, engine, name, log: log.child({ worker: name }), stop, healthFile });
}

/** Runs until `stop` aborts. Of several devices, one that fails is started again; a wrong setting stops them all. */
export async function startWorker(options: StartOptions, stop: AbortSignal): Promise<void> {
  const { threads, duty, name, log } = options;
  const warn = (line: string): void => log.warn(line);
  const device = await deviceOf(options);
  await withEngine({ device, threads, duty, callerTests: true, keepsTrying: true, warn }, async (whole) => {
    if (!whole.rig) return work(whole, name ?? `${hostname()}/${whole.info.label}`, options, stop);

    const misconfigured = new AbortController();
    const ending = AbortSignal.any([stop, misconfigured.signal]);
    const running = new Set<Promise<void>>();
    whole.rig.each(async (engine) => {
      if (ending.aborted) return;
      const worker = work(engine, `${name ?? hostname()}/${engine.info.label}`, options, ending).catch((error) => {
        if (!(error instanceof InputError)) throw error;
        misconfigured.abort(error);
      });
      running.add(worker);
      await worker.finally(() => running.delete(worker));
    });
    await aborted(ending);
    await Promise.allSettled(running);
    misconfigured.signal.throwIfAborted();
  });
}
