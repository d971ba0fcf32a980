/**
 * A card's engine in a process of its own, for a machine with several. A driver that crashes then takes only its own
 * card with it, and WebGPU can reach only one of several identical cards from a process.
 */
import { type ChildProcess, fork } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Engine, poolThreads } from "./engine.ts";
import type { ThreadSetup } from "./messages.ts";
import { EngineThread } from "./thread.ts";

const CLOSE_MS = 5000;

export interface OwnProcess {
  /** Added to that of this process. */
  readonly environment: Readonly<Record<string, string>>;
  /** Kills it. */
  readonly signal?: AbortSignal;
}

type GpuSetup = Extract<ThreadSetup, { kind: "gpu" }>;

class NodeProcess extends EngineThread {
  private readonly child: ChildProcess;

  constructor(setup: GpuSetup, { environment, signal }: OwnProcess) {
    // The argument is for whoever lists the processes.
    const child = fork(fileURLToPath(new URL("./engine-thread.js", import.meta.url)), [setup.info.label], {
      env: { ...process.env, ...environment },
      execArgv: [],
      serialization: "advanced",
      // What a driver prints must not end up among the rows.
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      killSignal: "SIGKILL",
      signal,
    });
    super(
      // A message is lost only if the process has ended, and its exit says why.
      { post: (message) => child.send(message as object, () => {}), on: (listener) => child.on("message", listener) },
      setup,
      (message) => process.emitWarning(message),
    );
    this.child = child;
    child.on("error", (error) => this.fail(error));
    child.on("exit", (status, name) => this.fail(new Error(`its process ended with ${name ?? `status ${status}`}`)));
  }

  /** Lets the backend release its device, unless it is stuck in the driver. */
  async close(): Promise<void> {
    if (!this.failure) await this.calls.close.asEvent();
    await Promise.race([this.failed, sleep(CLOSE_MS, undefined, { ref: false })]);
    this.fail(new Error("the engine is closed"));
    this.child.kill("SIGKILL");
  }
}

export function startEngineProcess(setup: GpuSetup, ownProcess: OwnProcess): Promise<Engine> {
  ownProcess.signal?.throwIfAborted();
  return poolThreads(() => new NodeProcess(setup, ownProcess), 1);
}
