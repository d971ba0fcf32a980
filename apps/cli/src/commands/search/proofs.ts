/** `--proof DIR`: the proof files of a search's tests. */
import { access, constants, mkdir } from "node:fs/promises";
import type { Service } from "@mfleet/client";
import type { SearchView } from "@mfleet/protocol";
import { Option } from "commander";
import { refusePath } from "../../input.ts";
import { notice } from "../../output/terminal.ts";

export const proofOption = (): Option => new Option("--proof <dir>", "write each test's proof file into this folder");

/** Refuses now what would otherwise fail after all the work. */
export async function checkProofDir(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true })
    .then(() => access(dir, constants.W_OK))
    .catch(refusePath("write to", dir));
}

export async function writeProofs(service: Service, search: SearchView, dir: string): Promise<void> {
  const { saveProofs } = await import("@mfleet/feeder/proof-folder");
  const count = await saveProofs(service, search, dir);
  notice(`Wrote ${count} ${count === 1 ? "proof" : "proofs"} to ${dir}`);
}
