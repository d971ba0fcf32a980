import { availableParallelism } from "node:os";
import { computeJob, type Engine, openEngine } from "@mfleet/engine";
import type { Residues, UnitJob, UnitReturn } from "@mfleet/protocol";
import { ownResidues } from "../residues/own-residues.ts";

export const OWN_THREADS = Math.min(4, Math.ceil(availableParallelism() / 2));

/** Computes the jobs that the coordinator trusts to no worker. Its threads start with the first, which most never have. */
export class OwnCpu {
  readonly #closing = new AbortController();
  readonly #residues: Residues;
  #engine?: Promise<Engine>;

  constructor(store: Residues) {
    this.#residues = ownResidues(store);
  }

  async compute(job: UnitJob): Promise<UnitReturn> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    this.#engine ??= openEngine({ device: "cpu", threads: OWN_THREADS }).catch((error: unknown) => {
      this.#engine = undefined;
      throw error;
    });
    return computeJob(job, await this.#engine, signal, this.#residues);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await (await this.#engine?.catch(() => undefined))?.close();
  }
}
