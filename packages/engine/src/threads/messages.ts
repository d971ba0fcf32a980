import type { GpuOffer } from "@mfleet/runtime";
import type { EngineInfo } from "../engine-info.ts";
import type { GpuSettings } from "../gpu/settings.ts";
import type { OperationName } from "../operations.ts";

export type ThreadSetup =
  | { readonly kind: "cpu"; readonly compiler?: string | undefined }
  | { readonly kind: "gpu"; readonly offer: GpuOffer; readonly info: EngineInfo; readonly settings: GpuSettings };

/** An error loses its class between threads, and an InputError must not. */
export type Reply<Output> = { readonly output: Output } | { readonly inputError: string };

/** One end of the messages between a thread and its caller. */
export interface Channel {
  post(message: unknown): void;
  on(listener: (message: unknown) => void): void;
}

/** What a thread serves. */
export interface ThreadCalls {
  open(setup: unknown): Promise<Reply<EngineInfo>>;
  /** `call` is the caller's number for it. */
  run(call: number, operation: OperationName, input: unknown): Promise<Reply<unknown>>;
  /** A message, since a page over plain http may share no memory. A thread that computes reads it between turns. */
  abandon(call: number): void;
  setDuty(duty: number): void;
  ping(): void;
  /** Ends the thread, so it never answers. */
  close(): void;
}

/** What a thread may tell its caller. */
export interface CallerCalls {
  warn(message: string): void;
}

/** The calls take as long as their work does. */
export const NO_TIMEOUT = -1;
