/** A worker process: the loop, on an engine of this machine, over the link that was asked for. */
import { writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { cardMarksOf, computeJob, type Engine, selfTest, stepThreadsOf } from "@mfleet/engine";
import { httpLink } from "./http-link.ts";
import type { Log, OpenLink } from "./link.ts";
import { runLoop } from "./loop.ts";

export type Coordinator = { readonly redisUrl: string } | { readonly server: string; readonly key: string };

type WorkerOptions = Coordinator & {
  /** The caller opens it and closes it. */
  readonly engine: Engine;
  readonly name: string;
  readonly log: Log;
  readonly stop: AbortSignal;
  /** Rewritten at every heartbeat that is answered. */
  readonly healthFile?: string;
};

async function linkOf(options: WorkerOptions): Promise<OpenLink> {
  if ("server" in options) return httpLink(options);
  const { redisLink } = await import("./redis-link.ts");
  return redisLink(options.redisUrl, options.engine.info, options.log);
}

/** Resolves when `stop` has aborted and the units are handed back. Rejects if the worker cannot go on. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const { engine, name, log, stop, healthFile } = options;
  await runLoop({
    device: {
      info: engine.info,
      failed: engine.failed,
      duty: () => engine.duty(),
      selfTest: async () => ({ ...(await selfTest(engine)), threads: engine.threads }),
      computeJob: (job, signal, residues) => computeJob(job, engine, signal, residues),
      stepThreads: stepThreadsOf(engine),
    },
    link: await linkOf(options),
    name,
    host: hostname(),
    cardMarks: await cardMarksOf(name),
    log,
    stop,
    onOrders: healthFile ? () => writeFile(healthFile, `${new Date().toISOString()}\n`) : undefined,
  });
}
