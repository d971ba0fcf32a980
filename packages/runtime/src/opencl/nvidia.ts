/** What containers leave out of NVIDIA's driver for Linux. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import koffi from "koffi";

const DRIVER = "libnvidia-opencl.so.1";
/** Drivers after 525 keep their compiler here. */
const COMPILER = "libnvidia-nvvm.so.4";
const VENDORS = "OCL_ICD_VENDORS";

function canLoad(library: string): boolean {
  try {
    koffi.load(library);
    return true;
  } catch {
    return false;
  }
}

/** What the system's ICD files say: each names a driver's library. */
function listedDrivers(): string[] {
  const folder = process.env.OPENCL_VENDOR_PATH ?? "/etc/OpenCL/vendors";
  try {
    const files = readdirSync(folder).filter((file) => file.endsWith(".icd"));
    return files.map((file) => readFileSync(join(folder, file), "utf8"));
  } catch {
    return [];
  }
}

/**
 * A rented container often has the driver, but no ICD file to tell the loader of it. The loader reads those files at
 * its first call, so for that call it is shown a folder of the system's and one more. A user's own choice stands.
 */
export function withUnlistedDriver(firstCall: () => void): void {
  if (process.platform !== "linux" || process.env[VENDORS] || process.env.OCL_ICD_FILENAMES) return;
  const listed = listedDrivers();
  if (listed.some((library) => library.includes("libnvidia-opencl")) || !canLoad(DRIVER)) return;
  const folder = mkdtempSync(join(tmpdir(), "mfleet-icd-"));
  // A thread's `process.env` is only a copy, which the loader would not see.
  const libc = koffi.load("libc.so.6");
  try {
    for (const [index, library] of [...listed, DRIVER].entries()) writeFileSync(join(folder, `${index}.icd`), library);
    libc.func("int setenv(const char *name, const char *value, int overwrite)")(VENDORS, `${folder}/`, 1);
    firstCall();
  } finally {
    libc.func("int unsetenv(const char *name)")(VENDORS);
    rmSync(folder, { recursive: true });
  }
}

/** The likely cause of a build that NVIDIA's driver fails with an empty log, if it holds here. */
export function missingCompiler(): string | undefined {
  if (process.platform !== "linux" || canLoad(COMPILER)) return undefined;
  return `NVIDIA's compiler, ${COMPILER}, is missing; mount the host's into the container, or use --device cuda`;
}
