import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { type Engine, poolThreads } from "./engine.ts";
import type { ThreadSetup } from "./messages.ts";
import { EngineThread } from "./thread.ts";

const CLOSE_MS = 20_000;

class NodeThread extends EngineThread {
  private readonly worker: Worker;
  private readonly ended: Promise<boolean>;
  private readonly isGpu: boolean;

  constructor(setup: ThreadSetup) {
    // Inputs and outputs die young, and a small young generation keeps a worker of many threads lean.
    const resourceLimits = { maxYoungGenerationSizeMb: 8 };
    // A thread would inherit the flags of a program that uses the library, and fail on such as --input-type.
    const worker = new Worker(new URL("./engine-thread.js", import.meta.url), { resourceLimits, execArgv: [] });
    super(
      { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener) },
      setup,
      (message) => process.emitWarning(message),
    );
    this.worker = worker;
    worker.on("error", (error) => this.fail(error));
    worker.on("exit", () => this.fail(new Error("the engine's thread has ended")));
    this.ended = new Promise((resolve) => worker.on("exit", () => resolve(true)));
    this.isGpu = setup.kind === "gpu";
  }

  /** Lets the backend release its device; ending a thread under a driver would crash the process. */
  async close(): Promise<void> {
    if (!this.failure) await this.calls.close.asEvent();
    const patience = this.isGpu ? [sleep(CLOSE_MS, false, { ref: false })] : [];
    if (await Promise.race([this.ended, ...patience])) return;
    this.fail(new Error("the engine is closed"));
    // Node would wait at its exit for the thread, which is stuck in the driver.
    this.worker.unref();
    process.once("exit", () => process.kill(process.pid, "SIGKILL"));
  }
}

export function startEngine(setup: ThreadSetup, threadLimit: number): Promise<Engine> {
  return poolThreads(() => new NodeThread(setup), threadLimit);
}
