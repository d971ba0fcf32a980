import { emitWasm, WASM_TARGET, WASM_VECTOR_LANES } from "@mfleet/codegen";
import loadWabt from "wabt";
import { type Machine, signaturesOf } from "../machine.ts";
import { instantiate } from "./instance.ts";

const PAGE_BYTES = 65_536;

/** `reason` says why native code is not in use. */
export async function openWasmMachine(reason: string): Promise<Machine> {
  const wabt = await loadWabt();
  const memories = new WeakMap<ArrayBufferLike, WebAssembly.Memory>();
  return {
    kind: "wasm",
    detail: `WASM SIMD, since ${reason}`,
    target: WASM_TARGET,
    vectorLanes: WASM_VECTOR_LANES,
    async compile(routines, { memoryBytes, beside, isShared = false }) {
      const parsed = wabt.parseWat("kernel.wat", emitWasm(routines, isShared), { threads: isShared });
      const binary = Uint8Array.from(parsed.toBinary({}).buffer);
      parsed.destroy();
      const initial = Math.ceil(memoryBytes / PAGE_BYTES);
      const memory =
        (beside && memories.get(beside.memory.buffer)) ??
        new WebAssembly.Memory(isShared ? { initial, maximum: initial, shared: true } : { initial });
      memories.set(memory.buffer, memory);
      const [code, signatures] = [new WebAssembly.Module(binary), signaturesOf(routines)];
      return {
        memory: new Uint8Array(memory.buffer),
        routines: instantiate(code, signatures, memory),
        shared: isShared ? { kind: "wasm", code, signatures, memory } : undefined,
      };
    },
  };
}
