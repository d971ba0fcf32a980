/** A machine whose libraries are built for 64-bit ARM, as the product would build them there, and run under qemu-user. */
import { execFileSync, spawn } from "node:child_process";
import { closeSync, constants, ftruncateSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { emitC } from "@mfleet/codegen";
import type { Machine, Module } from "@mfleet/runtime";
import { openCompiler } from "@mfleet/runtime/native/compiler";
import koffi from "koffi";

const CROSS_GCC = "aarch64-linux-gnu-gcc";
const [PROT_READ_WRITE, MAP_SHARED] = [3, 1];
const mmap = koffi.load("libc.so.6").func("void *mmap(void *, size_t, int, int, int, long)");

function mapFile(path: string, bytes: number): Uint8Array<ArrayBuffer> {
  const file = openSync(path, "w+");
  ftruncateSync(file, bytes);
  const address = mmap(null, bytes, PROT_READ_WRITE, MAP_SHARED, file, 0);
  closeSync(file);
  return new Uint8Array(koffi.view(address, bytes) as ArrayBuffer);
}

/** A routine is called synchronously, which Node's own pipes do not allow. */
function openPipe(path: string): { reader: number; writer: number } {
  execFileSync("mkfifo", [path]);
  // Either end alone would wait for the other.
  const both = openSync(path, constants.O_RDWR);
  const ends = { reader: openSync(path, "r"), writer: openSync(path, "w") };
  closeSync(both);
  return ends;
}

export function openQemuMachine(compiler = CROSS_GCC): Machine & { close(): void } {
  const { instructionSet, buildLibrary } = openCompiler(compiler);
  const root = mkdtempSync(join(tmpdir(), "mfleet-qemu-"));
  const caller = join(root, "call-library");
  execFileSync(CROSS_GCC, ["-O1", "-o", caller, join(import.meta.dirname, "call-library.c")]);
  const files = new Map<Uint8Array | undefined, string>();
  const openEnds: number[] = [];
  return {
    kind: "native",
    detail: `native C, ${instructionSet.name}`,
    target: instructionSet.target,
    vectorLanes: instructionSet.vectorLanes,
    async compile(routines, { memoryBytes, beside, vet }) {
      const folder = mkdtempSync(join(root, "module-"));
      const [library, shared] = [join(folder, "library.so"), files.get(beside?.memory) ?? join(folder, "memory")];
      buildLibrary(emitC(instructionSet, routines), library);
      const memory = beside?.memory ?? mapFile(shared, memoryBytes);
      files.set(memory, shared);
      const [calls, results] = [openPipe(join(folder, "calls")), openPipe(join(folder, "results"))];
      spawn("qemu-aarch64", ["-L", "/usr/aarch64-linux-gnu", caller, library, shared], {
        stdio: [calls.reader, results.writer, "inherit"],
      });
      for (const end of [calls.reader, results.writer]) closeSync(end);
      openEnds.push(calls.writer, results.reader);
      const result = new Uint32Array(1);
      const module: Module = {
        memory,
        routines: routines.map(({ name }) => (...words) => {
          writeSync(calls.writer, `${name} ${Array.from({ length: 7 }, (_, index) => words[index] ?? 0).join(" ")}\n`);
          if (readSync(results.reader, result) !== result.byteLength) throw new Error(`qemu ended in ${name}`);
          return result[0] ?? 0;
        }),
      };
      await vet?.(module);
      return module;
    },
    /** The emulators end with their input. */
    close() {
      for (const end of openEnds) closeSync(end);
      rmSync(root, { recursive: true });
    },
  };
}
