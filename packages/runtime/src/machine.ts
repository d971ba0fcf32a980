/** What a CPU runtime offers: it compiles routines, and gives them one block of memory to work on. */
import { at, type Routine, type VectorUnit } from "@mfleet/codegen";

export type Callable = (...words: number[]) => number;

export interface Module {
  /** The block that the routines address, zeroed and aligned to a cache line. */
  readonly memory: Uint8Array<ArrayBuffer>;
  /** In the order of the routines. */
  readonly routines: readonly Callable[];
}

export interface CompileOptions {
  readonly memoryBytes: number;
  /** An earlier module of that many bytes, whose memory this one is to share. */
  readonly beside?: Module;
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
