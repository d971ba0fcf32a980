/**
 * A library in the cache is followed by its SHA-256, which the loader ignores. The loader itself checks nothing: it maps
 * the file, so one that is cut short ends the process with SIGBUS, and one with a changed bit may just miss factors.
 */
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";

const SEAL_BYTES = 32;

/** Covers the name too, as libraries for different sources export routines of the same names. */
function sealOf(path: string, library: Buffer): Buffer {
  return createHash("sha256").update(basename(path)).update(library).digest();
}

/** Whether the file is there, and is exactly what was stored under its name. */
export function holdsLibrary(path: string): boolean {
  if (!existsSync(path)) return false;
  const stored = readFileSync(path);
  return stored.subarray(-SEAL_BYTES).equals(sealOf(path, stored.subarray(0, -SEAL_BYTES)));
}

export async function storeLibrary(path: string, library: Buffer): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  writeFileAtomic.sync(path, Buffer.concat([library, sealOf(path, library)]));
}
