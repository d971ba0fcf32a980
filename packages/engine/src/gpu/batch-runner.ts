/** Runs a batch kernel over any number of items, a lane for each, in dispatches of bounded size and time. */
import { type BatchKernel, MAX_WORKGROUPS } from "@mfleet/codegen";
import { BATCH_LANES, CHUNK, COUNTERS, MAX_CHUNK_WORDS } from "@mfleet/kernels";
import { assert } from "@mfleet/math";
import type { GpuDevice, Submission } from "@mfleet/runtime";
import type { Throttle } from "../throttle.ts";
import { blankCounters, expectCount, readCounts } from "./counts.ts";
import type { Work } from "./dispatch-queue.ts";
import type { KernelSet } from "./kernel-set.ts";
import { Pacer } from "./pacer.ts";

/** Up to this many items run side by side on a card, so fewer would finish no sooner. */
const LEAST_CHUNK_ITEMS = 4096;
/** This call's items may be far harder than the last one's, and a display driver resets after about 2 s. */
const MOST_FIRST_CHUNK_ITEMS = 65_536;

export class BatchRunner {
  private readonly gpu: GpuDevice;
  private readonly kernels: KernelSet;
  private readonly throttle: Throttle;
  private readonly pacers = new Map<string, Pacer>();

  constructor(gpu: GpuDevice, kernels: KernelSet, throttle: Throttle) {
    this.gpu = gpu;
    this.kernels = kernels;
    this.throttle = throttle;
  }

  work(kernel: BatchKernel, fields: Uint32Array, table: Uint32Array = new Uint32Array(0)): Work {
    const { name, fieldCount } = kernel;
    const count = fields.length / fieldCount;
    assert(Number.isInteger(count), `${name} takes whole items of ${fieldCount} fields`);
    const pacer =
      this.pacers.get(name) ?? new Pacer(LEAST_CHUNK_ITEMS, this.kernels.settings.dispatchMs, this.throttle);
    this.pacers.set(name, pacer);
    pacer.budget = Math.min(pacer.budget, MOST_FIRST_CHUNK_ITEMS);
    // A view of this call's own, because the caller may have refilled an array that the device has seen.
    const tableView = table.subarray();
    const mostWords = Math.min(MAX_CHUNK_WORDS, this.kernels.bufferWords);
    const mostItems = Math.min(MAX_WORKGROUPS * BATCH_LANES, mostWords / fieldCount);

    let next = 0;
    return {
      urgent: true,
      hasMore: () => next < count,
      dispatchNext: () => {
        const first = next;
        next = Math.min(count, first + Math.floor(Math.min(pacer.budget, mostItems)));
        const columns = Array.from({ length: fieldCount }, (_, field) =>
          fields.subarray(field * count + first, field * count + next),
        );
        return this.runChunk(kernel, columns, next - first, tableView, pacer);
      },
    };
  }

  private async runChunk(
    kernel: BatchKernel,
    columns: readonly Uint32Array[],
    itemCount: number,
    table: Uint32Array,
    pacer: Pacer,
  ): Promise<number> {
    const counters = blankCounters();
    const fields = new Uint32Array(columns.length * itemCount);
    for (const [field, column] of columns.entries()) fields.set(column, field * itemCount);
    const chunk = CHUNK.encode([{ itemCount, lastInTable: Math.max(table.length - 1, 0), two: 2 }]);
    const submission: Submission = {
      buffers: { counters, chunk, fields, table },
      passes: [{ ...this.kernels.batch(kernel), workgroups: [Math.ceil(itemCount / BATCH_LANES)] }],
      outputs: { counters: COUNTERS.length, fields: fields.length },
    };
    let busyMs = 0;
    await this.gpu.submit(submission, (words, timing) => {
      expectCount(`items of ${kernel.name}`, readCounts(words, counters).items, itemCount);
      const startOf = (field: number): number => COUNTERS.length + field * itemCount;
      for (const [field, column] of columns.entries()) column.set(words.subarray(startOf(field), startOf(field + 1)));
      busyMs = pacer.record(itemCount, timing);
    });
    return busyMs;
  }
}
