/** A module, and the helper threads that work on its memory beside the calling one. */
import { Worker } from "node:worker_threads";
import { at } from "@mfleet/codegen";
import { PASSES, type Pass } from "@mfleet/kernels/large/cpu";
import { assert, nextTurn } from "@mfleet/math";
import { type Module, routineOf } from "@mfleet/runtime";
import { awaitChange, ORDER } from "./orders.ts";

/** A thread that waits for a helper looks this often for news of its death. */
const PATIENCE_MS = 50;

export class Team {
  readonly module: Module;
  failure: Error | undefined;
  private readonly helpers: { worker: Worker; order: Int32Array }[] = [];

  constructor(module: Module) {
    this.module = module;
  }

  /** Starts helpers until there are that many threads. An order waits for its helper to be ready. */
  grow(threads: number): void {
    const { shared } = this.module;
    while (this.helpers.length + 1 < threads) {
      assert(shared, "helpers need shared memory");
      const order = new Int32Array(new SharedArrayBuffer(4 * ORDER.words));
      const worker = new Worker(new URL("./team-thread.js", import.meta.url), {
        workerData: { shared, order },
        execArgv: [],
      });
      worker.on("error", (error) => (this.failure ??= error));
      worker.on("exit", () => (this.failure ??= new Error("a thread of the transform has ended")));
      worker.unref();
      this.helpers.push({ worker, order });
    }
  }

  call = (pass: Pass, ...words: number[]): number => routineOf(this.module, this.indexOf(pass))(...words);

  /** Makes each call on a thread of its own, the first on this one. */
  async callEach(pass: Pass, calls: readonly (readonly number[])[]): Promise<void> {
    const given = calls.slice(1).map((words, helper) => {
      const { order } = at(this.helpers, helper);
      order.set([this.indexOf(pass), words.length, ...words], ORDER.routine);
      const before = Atomics.add(order, ORDER.given, 1);
      Atomics.notify(order, ORDER.given);
      return { order, before };
    });
    this.call(pass, ...at(calls, 0));
    for (const { order, before } of given) {
      while (!awaitChange(order, ORDER.done, before, PATIENCE_MS)) {
        await nextTurn();
        if (this.failure) throw this.failure;
      }
    }
  }

  async end(): Promise<void> {
    await Promise.all(this.helpers.map(({ worker }) => worker.terminate()));
  }

  private indexOf = (pass: Pass): number => this.module.routines.length - PASSES.length + PASSES.indexOf(pass);
}
