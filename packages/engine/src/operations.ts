/** What an engine's thread can be asked to do. Inputs and outputs cross threads, so they are plain data. */

import { InputError } from "@mfleet/math";
import type { Backend, Checkpoint } from "./backend.ts";
import { type SelfTestReport, testFactoring } from "./factor/self-test.ts";
import { sweepOn } from "./factor/sweeps.ts";
import { measureRate, measureSweepRate, type SweepTrial } from "./factor/timed-search.ts";
import { witnessesOn } from "./factor/witnesses.ts";
import type { TuneOptions } from "./gpu/tune.ts";
import type { LARGE_OPERATIONS } from "./large/operations.ts";
import { NUMBER_OPERATIONS } from "./numbers/operations/index.ts";

/** A GPU that steps down on the way has passed only part of the test with the kernels that it ends with. */
async function testFinalKernels(backend: Backend, checkpoint: Checkpoint): Promise<SelfTestReport> {
  const settings = backend.gpu?.settings;
  const report = await testFactoring(backend, checkpoint);
  return backend.gpu?.settings === settings ? report : testFinalKernels(backend, checkpoint);
}

export const OPERATIONS = {
  ...NUMBER_OPERATIONS,
  findWitnesses: witnessesOn,
  sweep: sweepOn,
  selfTest: (backend: Backend, _: undefined, checkpoint: Checkpoint) =>
    backend.throttle.atFullDuty(() => testFinalKernels(backend, checkpoint)),
  measureRate,
  measureSweepRate: (backend: Backend, trial: SweepTrial, checkpoint: Checkpoint) =>
    backend.throttle.atFullDuty(() => measureSweepRate(backend, trial, checkpoint)),
  gpuProfile: async ({ gpu }: Backend, _: undefined) => gpu?.profile(),
  tuneGpu: async ({ gpu }: Backend, options: TuneOptions, checkpoint: Checkpoint) => {
    if (!gpu) throw new InputError("only a GPU can be tuned: name one with --device, as `mfleet devices` lists them");
    return (await import("./gpu/tune.ts")).tuneGpu(gpu.device, options, checkpoint);
  },
} satisfies Record<string, (backend: Backend, input: never, checkpoint: Checkpoint) => Promise<unknown>>;

/** A thread in Node serves all of these. */
export type Operations = typeof OPERATIONS & typeof LARGE_OPERATIONS;
export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = Parameters<Operations[Name]>[1];
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]>>;
