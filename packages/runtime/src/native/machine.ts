/** Compiles routines with the system's C compiler, once, into a per-user cache, and calls them through koffi. */
import { createHash, randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { emitC } from "@mfleet/codegen";
import envPaths from "env-paths";
import koffi from "koffi";
import { makeFolder } from "../folder.ts";
import { type Machine, type Module, signaturesOf } from "../machine.ts";
import { openCompiler } from "./compiler.ts";
import { loadLibrary } from "./library.ts";
import { holdsLibrary, storeLibrary } from "./library-cache.ts";

const CACHE_LINE_BYTES = 64;

function allocate(bytes: number, isShared: boolean): Module["memory"] {
  const block = new Uint8Array(new (isShared ? SharedArrayBuffer : ArrayBuffer)(bytes + CACHE_LINE_BYTES));
  return block.subarray(Number(-koffi.address(block) & BigInt(CACHE_LINE_BYTES - 1)));
}

/** `compiler` includes its choice of processor, as in `clang -march=haswell`. Throws the reason if it does not work. */
export function openNativeMachine(compiler: string): Machine {
  const { instructionSet, identity, buildLibrary } = openCompiler(compiler);
  const cache = envPaths("mfleet", { suffix: "" }).cache;

  return {
    kind: "native",
    detail: `native C, ${instructionSet.name}`,
    target: instructionSet.target,
    vectorLanes: instructionSet.vectorLanes,
    async compile(routines, { memoryBytes, beside, isShared = false, vet }) {
      const memory = beside?.memory ?? allocate(memoryBytes, isShared);
      const source = emitC(instructionSet, routines);
      const digest = createHash("sha256")
        .update(JSON.stringify([identity, source]))
        .digest("hex");
      const path = join(cache, `kernels-${digest.slice(0, 32)}.so`);
      const signatures = signaturesOf(routines);
      const load = (file: string): Module => ({
        memory,
        routines: loadLibrary(file, signatures, memory),
        shared: isShared ? { kind: "native", path, signatures, memory } : undefined,
      });
      if (holdsLibrary(path)) return load(path);

      // Other threads and processes may be compiling the same library; each stores a whole, vetted file.
      const draft = `${path}.${randomUUID()}`;
      makeFolder(cache, 0o700);
      try {
        buildLibrary(source, draft);
        const module = load(draft);
        await vet?.(module);
        await storeLibrary(path, readFileSync(draft));
        return module;
      } finally {
        rmSync(draft, { force: true });
      }
    },
  };
}
