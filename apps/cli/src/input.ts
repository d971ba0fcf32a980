import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import { InputError } from "@mfleet/math";
import { named } from "./options/common.ts";

/** For `catch`: a path that the user named cannot be used, and the system says why. */
export function refusePath(action: string, path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    const reason = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
    throw new InputError(`cannot ${action} ${path}: ${reason}`);
  };
}

export const nameOfInput = (path: string): string => (path === "-" ? "standard input" : path);

/** The bytes of a file, or of standard input for `-`. A file that cannot be opened is refused at once, before anything is made for it. */
export async function openInput(path: string): Promise<AsyncIterable<Uint8Array>> {
  if (path === "-") return process.stdin;
  const file = await open(path).catch(refusePath("read", path));
  async function* read(): AsyncGenerator<Uint8Array> {
    try {
      yield* file.createReadStream();
    } catch (error) {
      refusePath("read", path)(error as NodeJS.ErrnoException);
    }
  }
  return read();
}

/** The same, whole. A line past the limit is refused before the rest of it is read. */
export async function readInput(path: string): Promise<Buffer> {
  const { requireShort, streamLines } = await import("@mfleet/gimps");
  const chunks: Uint8Array[] = [];
  async function* kept(): AsyncGenerator<Uint8Array> {
    for await (const chunk of await openInput(path)) {
      chunks.push(chunk);
      yield chunk;
    }
  }
  for await (const lines of streamLines(kept())) {
    for (const { line, content } of lines) named(`${nameOfInput(path)}: line ${line}`, requireShort)(content);
  }
  return Buffer.concat(chunks);
}

export function refuseResultsAmong(inputs: readonly (string | undefined)[], results: string | undefined): void {
  if (results && inputs.some((path) => path && resolve(path) === resolve(results)))
    throw new InputError(`--results would write to ${results}, which this command reads`);
}
