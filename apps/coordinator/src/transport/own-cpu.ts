import { availableParallelism } from "node:os";
import { computeJob, type Engine, openEngine } from "@mfleet/engine";
import type { UnitJob, UnitReturn } from "@mfleet/protocol";

const THREADS = Math.min(4, Math.ceil(availableParallelism() / 2));

/** Computes the jobs that the coordinator trusts to no worker. Its threads start with the first, which most never have. */
export class OwnCpu {
  readonly #closing = new AbortController();
  #engine?: Promise<Engine>;

  async compute(job: UnitJob): Promise<UnitReturn> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    this.#engine ??= openEngine({ device: "cpu", threads: THREADS }).catch((error: unknown) => {
      this.#engine = undefined;
      throw error;
    });
    return computeJob(job, await this.#engine, signal);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await (await this.#engine?.catch(() => undefined))?.close();
  }
}
