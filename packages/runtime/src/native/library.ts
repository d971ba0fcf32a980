import koffi from "koffi";
import type { Callable, Signature } from "../machine.ts";

/** A compiled library's routines, each bound to the memory. */
export function loadLibrary(path: string, signatures: readonly Signature[], memory: Uint8Array): Callable[] {
  const library = koffi.load(path);
  return signatures.map(({ name, parameterCount }) =>
    library.func(name, "uint32_t", ["void *", ...new Array(parameterCount).fill("uint32_t")]).bind(undefined, memory),
  );
}
