/** Builds the stand-in for NVIDIA's driver (driver.c), and shows it to the tests that ask for it. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { cpus } from "node:os";
import { delimiter, dirname, join } from "node:path";
import koffi from "koffi";

const NAME = "libcuda.so.1";
const FLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-strict-aliasing", "-shared", "-fPIC", "-pthread"];

/** The library's path. It is built once for each version of its source. */
export function buildStandIn(): string {
  const files = readdirSync(import.meta.dirname)
    .filter((name) => /\.[ch]$/.test(name))
    .map((name) => join(import.meta.dirname, name));
  const inputs = [FLAGS, cpus()[0]?.model, ...files.map((file) => readFileSync(file, "utf8"))];
  const version = createHash("sha256").update(inputs.join()).digest("hex").slice(0, 16);
  const library = join(import.meta.dirname, "../../../../../.cache/cuda-stand-in", version, NAME);
  if (existsSync(library)) return library;
  mkdirSync(dirname(library), { recursive: true });
  const [sources, draft] = [files.filter((file) => file.endsWith(".c")), `${library}.${process.pid}`];
  execFileSync("cc", [...FLAGS, `-Wl,-soname,${NAME}`, "-o", draft, ...sources, "-lm"]);
  renameSync(draft, library);
  return library;
}

/** What makes a new process load this library as NVIDIA's. */
export const environmentFor = (library: string): Record<string, string> => ({
  LD_LIBRARY_PATH: [dirname(library), process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
});

function load() {
  const path = buildStandIn();
  Object.assign(process.env, environmentFor(path));
  // The loader gives a library that it already has to whoever asks for that name.
  const library = koffi.load(path);
  return {
    failAllocations: library.func("void standInFailAllocations(int count)"),
    hang: library.func("void standInHang(bool shouldHang)"),
    loseContexts: library.func("void standInLoseContexts()"),
    countObjects: library.func("int standInCountObjects()"),
  };
}

let loaded: ReturnType<typeof load> | undefined;

/** From now on it is the driver of this test file's process, its threads and its children. Gives its faults. */
export function standIn(): ReturnType<typeof load> {
  loaded ??= load();
  return loaded;
}

/** For tests that any driver must pass. MFLEET_TEST_CARD=1 leaves them the machine's own. */
export function provideCuda(): void {
  if (process.env.MFLEET_TEST_CARD !== "1") standIn();
}
