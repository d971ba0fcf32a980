/** What a CPU runtime offers: it compiles routines, and gives them one block of memory to work on. */
import { at, type Routine, type VectorUnit } from "@mfleet/codegen";

export type Callable = (...words: number[]) => number;

export interface Module {
  /** The block that the routines address, zeroed and aligned to a cache line. */
  readonly memory: Uint8Array;
  /** In the order of the routines. */
  readonly routines: readonly Callable[];
  /** If its memory is shared: what another thread is sent, to `joinModule`. */
  readonly shared?: SharedModule | undefined;
}

export interface Signature {
  readonly name: string;
  readonly parameterCount: number;
}

export type SharedModule = { readonly signatures: readonly Signature[] } & (
  | { readonly kind: "native"; readonly path: string; readonly memory: Uint8Array }
  | { readonly kind: "wasm"; readonly code: WebAssembly.Module; readonly memory: WebAssembly.Memory }
);

export const signaturesOf = (routines: readonly Routine[]): Signature[] =>
  routines.map(({ name, parameters }) => ({ name, parameterCount: parameters.length }));

export interface CompileOptions {
  readonly memoryBytes: number;
  /** An earlier module of that many bytes, whose memory this one is to share. */
  readonly beside?: Module;
  /** Other threads are to work on the same memory. */
  readonly isShared?: boolean;
  /** Runs before a native library enters the cache, and keeps it out by throwing. */
  readonly vet?: (module: Module) => Promise<unknown>;
}

/** A way to run routines on this CPU: WASM, or native code. */
export interface Machine extends VectorUnit {
  readonly kind: "wasm" | "native";
  readonly detail: string;
  compile(routines: readonly Routine[], options: CompileOptions): Promise<Module>;
}

export const routineOf = (module: Module, index: number): Callable => at(module.routines, index);
