/** The operations on large numbers. Only a thread in Node serves them, and it loads each when first asked. */
import type { Backend, Checkpoint } from "../backend.ts";
import type { StepTask } from "./run-step.ts";
import type { SquaringsTask } from "./timed-squarings.ts";

export const LARGE_OPERATIONS = {
  step: async (backend: Backend, task: StepTask, checkpoint: Checkpoint) =>
    (await import("./run-step.ts")).runStep(backend, task, checkpoint),
  timeSquarings: async (backend: Backend, task: SquaringsTask, checkpoint: Checkpoint) =>
    (await import("./timed-squarings.ts")).timeSquarings(backend, task, checkpoint),
  testLarge: async (backend: Backend, _: undefined, checkpoint: Checkpoint) =>
    (await import("./self-test.ts")).testLarge(backend, checkpoint),
};
