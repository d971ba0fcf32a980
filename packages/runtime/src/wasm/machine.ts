import { emitWasm, WASM_TARGET, WASM_VECTOR_LANES } from "@mfleet/codegen";
import loadWabt from "wabt";
import type { Callable, Machine } from "../machine.ts";

const PAGE_BYTES = 65_536;

/** `reason` says why native code is not in use. */
export async function openWasmMachine(reason: string): Promise<Machine> {
  const wabt = await loadWabt();
  const memories = new WeakMap<ArrayBuffer, WebAssembly.Memory>();
  return {
    kind: "wasm",
    detail: `WASM SIMD, since ${reason}`,
    target: WASM_TARGET,
    vectorLanes: WASM_VECTOR_LANES,
    async compile(routines, { memoryBytes, beside }) {
      const parsed = wabt.parseWat("kernel.wat", emitWasm(routines));
      const binary = Uint8Array.from(parsed.toBinary({}).buffer);
      parsed.destroy();
      const memory =
        (beside && memories.get(beside.memory.buffer)) ??
        new WebAssembly.Memory({ initial: Math.ceil(memoryBytes / PAGE_BYTES) });
      memories.set(memory.buffer, memory);
      const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), { host: { memory } });
      return { memory: new Uint8Array(memory.buffer), routines: routines.map(({ name }) => exports[name] as Callable) };
    },
  };
}
