import type { Callable, SharedModule } from "./machine.ts";
import { instantiate } from "./wasm/instance.ts";

/** The routines of another thread's module, on the same memory. */
export async function joinModule(shared: SharedModule): Promise<Callable[]> {
  if (shared.kind === "wasm") return instantiate(shared.code, shared.signatures, shared.memory);
  const { loadLibrary } = await import("./native/library.ts");
  return loadLibrary(shared.path, shared.signatures, shared.memory);
}
