/** The files of residues: `<data>/residues/<p>/<SHA-256 of the bytes>`. One that is still being written ends in `.partial`. */
import { createHash } from "node:crypto";
import { close, copyFileSync, createReadStream, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { ResidueId } from "@mfleet/protocol";
import { flush, flushFolder } from "../ledger/storage/folder-files.ts";

export const PARTIAL = ".partial";
const READ_BYTES = 2 ** 20;

export const residuesIn = (dataDir: string): string => join(dataDir, "residues");
export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

/** A handler for a failure that only says that the file is not there. */
export function ifAbsent(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    return ifAbsent(error) ?? [];
  }
}

export const exponentsIn = (root: string): number[] =>
  namesIn(root)
    .filter((name) => /^[1-9]\d*$/.test(name))
    .map(Number);

export const hasResidues = (dataDir: string): boolean => exponentsIn(residuesIn(dataDir)).length > 0;

export const idsIn = (folder: string): ResidueId[] =>
  namesIn(folder).filter((name) => ResidueId.safeParse(name).success);

/** The name that a file ought to have. It is read in flat memory. */
export async function idOfFile(file: string): Promise<ResidueId> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file, { highWaterMark: READ_BYTES })) hash.update(chunk);
  return hash.digest("hex");
}

/**
 * Freeing a file of 17 MB takes 10 ms, and a test ends by removing a thousand. One that is open only loses its name
 * here, and is freed when another thread closes it.
 */
export function removeInBackground(file: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
  } catch {
    // It is not there, or too many are open.
  }
  try {
    rmSync(file, { force: true });
  } finally {
    if (descriptor !== undefined) close(descriptor, () => {});
  }
}

export async function flushInBackground(path: string, flags: "r" | "r+"): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

/** The copies are on the disk when it returns. */
export function copyResidues(fromRoot: string, toRoot: string): void {
  for (const p of exponentsIn(fromRoot)) {
    const [from, to] = [join(fromRoot, `${p}`), join(toRoot, `${p}`)];
    const ids = idsIn(from);
    mkdirSync(to, { recursive: true });
    for (const id of ids) copyFileSync(join(from, id), join(to, id));
    for (const id of ids) flush(join(to, id), "r+");
    flushFolder(to);
  }
  flushFolder(toRoot);
}
