/** One thread's share of the CPU engine, on native code or on WASM. It computes on the calling thread. */
import { layoutsOf } from "@mfleet/kernels";
import type { Machine } from "@mfleet/runtime";
import type { Checkpoint, OpenBackend } from "../backend.ts";
import type { Throttle } from "../throttle.ts";
import { compileBatch, type RunBatch } from "./batch-runner.ts";
import { compileFactorSearch, VETTING_BITS } from "./factor-kernels.ts";

/** `name` is the processor's. */
export async function backendOnMachine(
  machine: Machine,
  name: string,
  throttle: Throttle,
  warn: (message: string) => void = () => {},
): Promise<OpenBackend> {
  const { findHits, findSweepHits } = await compileFactorSearch(machine, warn);
  const batches = new Map<string, Promise<RunBatch>>();
  let lastSearch: Promise<unknown> = Promise.resolve();
  /** A search that pauses has its sieve in the module's memory, which a second one would overwrite. */
  function inTurn<Hits>(checkpoint: Checkpoint, search: (pause: () => unknown) => Promise<Hits>): Promise<Hits> {
    const hits = lastSearch.then(() =>
      search(() => {
        checkpoint();
        return throttle.pause();
      }),
    );
    lastSearch = hits.catch(() => {});
    return hits;
  }
  return {
    info: {
      device: "cpu",
      label: "cpu",
      target: machine.kind,
      name,
      isGpu: false,
      software: false,
      detail: machine.detail,
    },
    layouts: layoutsOf(machine.target),
    briefBits: machine.kind === "native" ? 27 : VETTING_BITS,
    throttle,
    machine,
    findHits: (task, checkpoint) => inTurn(checkpoint, (pause) => findHits(task, pause)),
    findSweepHits: (slices, target, checkpoint) => inTurn(checkpoint, (pause) => findSweepHits(slices, target, pause)),
    async runBatch(kernel, fields, table) {
      const compiled = batches.get(kernel.name) ?? compileBatch(machine, kernel);
      batches.set(kernel.name, compiled);
      (await compiled)(fields, table);
      await throttle.pause();
    },
    close: async () => {},
  };
}
