/** How residues travel between a worker and the coordinator. */
import type { ResidueId } from "./steps.ts";

/** It hashes off the event loop, as a residue may have 125 MB. */
export async function residueIdOf(bytes: Uint8Array): Promise<ResidueId> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
