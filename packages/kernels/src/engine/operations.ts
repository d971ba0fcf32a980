/** What an engine's thread can be asked to do. Inputs and outputs cross threads, so they are plain data. */
import { testFactoring } from "../factor/self-test.ts";
import { witnessesOn } from "../factor/witnesses.ts";
import type { Backend, Checkpoint } from "./backend.ts";

export const OPERATIONS = {
  findWitnesses: witnessesOn,
  selfTest: (backend: Backend, _: undefined, checkpoint: Checkpoint) =>
    testFactoring(backend.target, (task) => witnessesOn(backend, task, checkpoint)),
} satisfies Record<string, (backend: Backend, input: never, checkpoint: Checkpoint) => Promise<unknown>>;

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]>[1];
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]>>;
