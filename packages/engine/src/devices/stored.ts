import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { makeFolder } from "@mfleet/runtime/folder";
import envPaths from "env-paths";

export const digestOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** A file for each key, so that the processes of several cards never write the same one. */
export function fileFor(home: "config" | "cache", folder: string, key: string): string {
  return join(envPaths("mfleet", { suffix: "" })[home], folder, `${digestOf(key)}.json`);
}

export async function store(file: string, contents: object): Promise<void> {
  makeFolder(dirname(file));
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await writeFileAtomic(file, `${JSON.stringify(contents, null, 2)}\n`);
}
