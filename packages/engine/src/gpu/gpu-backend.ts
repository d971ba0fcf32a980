/** The backend on any GPU runtime. docs/kernels.md#on-a-gpu describes the pipeline. */
import type { Candidate } from "@mfleet/math";
import { bufferWordsOf, type GpuDevice, type KeptMemory } from "@mfleet/runtime";
import type { Backend } from "../backend.ts";
import type { LargeArithmetic } from "../large/registers.ts";
import { Throttle } from "../throttle.ts";
import { BatchRunner } from "./batch-runner.ts";
import { DispatchQueue } from "./dispatch-queue.ts";
import { HitFinder, LEAST_BUDGET } from "./hit-finder.ts";
import { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";
import type { GpuSettings } from "./settings.ts";
import { tableOfSweep } from "./slice-table.ts";
import { KernelRefusal, namingRefusals, stepDown } from "./step-down.ts";
import { SweepHits } from "./sweep-hits.ts";

/** That of a card with 512 MiB. A smaller one is taken to be no faster than a software adapter. */
const LEAST_FAST_BUFFER_WORDS = bufferWordsOf(2 ** 29);

/** `onStepDown` hears of each kernel that the driver refuses, before a smaller one is tried. */
export function backendOn(
  device: GpuDevice,
  settings: GpuSettings,
  throttle = new Throttle(),
  onStepDown: (refusal: KernelRefusal) => void = () => {},
): Backend {
  const gpu = namingRefusals(device);
  const queue = new DispatchQueue(throttle);
  const pacer = new Pacer(LEAST_BUDGET, settings.dispatchMs, throttle);
  const finder = new HitFinder(gpu, new KernelSet(device.abilities, settings), pacer);
  const batches = new BatchRunner(gpu, finder.kernels, throttle);
  void throttle.measureTimers();

  /** A search starts again from nothing after each refusal. */
  async function steppingDown<Hits>(search: () => Promise<Hits>): Promise<Hits> {
    for (;;) {
      const { kernels } = finder;
      try {
        return await search();
      } catch (error) {
        if (!(error instanceof KernelRefusal)) throw error;
        // Another call has met the same refusal.
        if (finder.kernels !== kernels) continue;
        const smaller = stepDown(kernels, error.pass);
        if (!smaller) throw error;
        onStepDown(error);
        finder.kernels = new KernelSet(device.abilities, smaller);
      }
    }
  }

  const { kept } = device;
  let large: Promise<LargeArithmetic> | undefined;
  const loadLarge = async (memory: KeptMemory): Promise<LargeArithmetic> => {
    const { cardArithmetic } = await import("../large/gpu/arithmetic.ts");
    return cardArithmetic({ memory, queue, throttle, dispatchMs: settings.dispatchMs });
  };

  return {
    ...(kept && { large: () => (large ??= loadLarge(kept)) }),
    layouts: finder.kernels.layouts,
    briefBits: device.abilities.software || device.abilities.bufferWords < LEAST_FAST_BUFFER_WORDS ? 24 : 32,
    throttle,
    gpu: {
      device,
      get settings() {
        return finder.kernels.settings;
      },
      profile: () => ({ ...finder.profile }),
    },
    findHits: (task, checkpoint) =>
      steppingDown(async () => {
        const hits: Candidate[] = [];
        await queue.run(finder.work(task, checkpoint, hits));
        return hits;
      }),
    findSweepHits: (slices, target, checkpoint) =>
      steppingDown(async () => {
        const table = tableOfSweep(slices);
        const hits = new SweepHits(table.exponents);
        await queue.run(finder.workOn(table, target, checkpoint, hits.add));
        return hits.inOrder();
      }),
    runBatch: async (kernel, fields, table) => queue.run(batches.work(kernel, fields, table)),
    close: () => device.close(),
  };
}
