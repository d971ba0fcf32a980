/** The backend on any GPU runtime. docs/kernels.md#on-a-gpu describes the pipeline. */
import type { Candidate } from "@mfleet/math";
import type { GpuDevice } from "@mfleet/runtime";
import type { Backend } from "../backend.ts";
import { Throttle } from "../throttle.ts";
import { BatchRunner } from "./batch-runner.ts";
import { DispatchQueue } from "./dispatch-queue.ts";
import { HitFinder, LEAST_BUDGET } from "./hit-finder.ts";
import { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";
import type { GpuSettings } from "./settings.ts";
import { tableOfSweep } from "./slice-table.ts";
import { SweepHits } from "./sweep-hits.ts";

export function backendOn(device: GpuDevice, settings: GpuSettings, throttle = new Throttle()): Backend {
  const kernels = new KernelSet(device.abilities, settings);
  const queue = new DispatchQueue(throttle);
  const finder = new HitFinder(device, kernels, new Pacer(LEAST_BUDGET, settings.dispatchMs, throttle));
  const batches = new BatchRunner(device, kernels, throttle);
  return {
    layouts: kernels.layouts,
    briefBits: device.abilities.software ? 24 : 32,
    throttle,
    gpu: { device, settings, profile: () => ({ ...finder.profile }) },
    async findHits(task, checkpoint) {
      const hits: Candidate[] = [];
      await queue.run(finder.work(task, checkpoint, hits));
      return hits;
    },
    async findSweepHits(slices, target, checkpoint) {
      const table = tableOfSweep(slices);
      const hits = new SweepHits(table.exponents);
      await queue.run(finder.workOn(table, target, checkpoint, hits.add));
      return hits.inOrder();
    },
    runBatch: async (kernel, fields, table) => queue.run(batches.work(kernel, fields, table)),
    close: () => device.close(),
  };
}
