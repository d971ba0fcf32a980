/** A server's start-up: an engine if there is no Redis, the coordinator, then HTTP; closed in the opposite order. */
import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { describeDevice, type Engine, type EngineOptions, openEngine, selfTest } from "@mfleet/engine";
import { VERSION } from "@mfleet/protocol";
import type { Logger } from "pino";
import { type CoordinatorOptions, openCoordinator } from "./coordinator.ts";
import { type ServerOptions, startServer } from "./http/index.ts";
import { watchForDamage } from "./periodic-check.ts";
import { PrivatePort } from "./private-port.ts";

export interface ServeOptions
  extends Omit<ServerOptions, "coordinator" | "engine">,
    Pick<CoordinatorOptions, "redisUrl" | "alerts" | "settings">,
    Pick<EngineOptions, "device" | "threads" | "duty"> {
  readonly dataDir: string;
  readonly log: Logger;
  onListening(url: string): void;
}

/** Runs until `stop` aborts. */
export async function serve(options: ServeOptions, stop: AbortSignal): Promise<void> {
  const { dataDir, redisUrl, alerts, settings, threads, duty, log } = options;
  // Where memory is plentiful, V8 lets the heap grow fourfold between collections, and a fleet's polls soon fill that.
  setFlagsFromString("--heap-growing-percent=40");
  const closers: (() => Promise<void>)[] = [];

  // In a cluster only the batch routes compute here, and they leave the GPUs to the workers.
  const device = redisUrl && options.device === "auto" ? "cpu" : options.device;
  async function announceAndTest(engine: Engine): Promise<void> {
    log.info({ engine: engine.info }, `Computing on ${describeDevice(engine.info)}`);
    log.info(await selfTest(engine), "Passed the self-test");
  }
  const testing = redisUrl ? {} : { callerTests: true, onOpen: announceAndTest };
  let opened: Promise<Engine> | undefined;
  const engine = (): Promise<Engine> => {
    opened ??= openEngine({ device, threads, duty, warn: (line) => log.warn(line), ...testing }).then((ready) => {
      closers.unshift(() => ready.close());
      return ready;
    });
    return opened;
  };

  try {
    const embedded = redisUrl ? undefined : await engine();
    const coordinator = await openCoordinator({ dataDir, redisUrl, engine: embedded, logger: log, alerts, settings });
    closers.push(() => coordinator.close());
    const privatePort = new PrivatePort(coordinator, dataDir, { log, takesSearches: true });
    closers.push(() => privatePort.close());
    const endChecks = new AbortController();
    closers.push(async () => endChecks.abort());
    void watchForDamage(dataDir, endChecks.signal).then((finding) => {
      if (!finding) return;
      coordinator.markDamaged(finding);
      log.error(coordinator.problems().join());
    });
    const server = await startServer({ ...options, coordinator, engine });
    closers.push(() => server.close());
    log.info({ url: server.url, data: dataDir, version: VERSION }, `Listening on ${server.url}`);
    options.onListening(server.url);
    if (!stop.aborted) await once(stop, "abort");
    log.info("Stopping");
  } finally {
    for (const close of closers.toReversed()) await close();
  }
}
