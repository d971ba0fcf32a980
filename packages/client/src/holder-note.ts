/**
 * How a command finds the process that holds a data folder: that process leaves a note with a port and two secrets.
 *
 * The note is among the user's own files, and not in the data folder. That may be shared, or on a file system with no
 * permissions, and Windows ignores a file's mode but keeps each user's AppData private.
 */
import { createHash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import envPaths from "env-paths";

const PROBE_MS = 15_000;

export interface HolderNote {
  /** On 127.0.0.1. */
  readonly port: number;
  /** For each request. */
  readonly token: string;
  /** The holder's answer to `GET /`. After a crash the note stays, and another program may get the port. */
  readonly proof: string;
  /** It computes until it is stopped, as a server or a feeder does, so another command's search can run there. */
  readonly takesSearches: boolean;
}

export interface Holder extends Pick<HolderNote, "token" | "takesSearches"> {
  readonly url: URL;
}

/** Several machines may share one home folder. */
export function noteFileOf(dataDir: string): string {
  const folder = `${hostname()}\n${realpathSync.native(dataDir)}`;
  const name = createHash("sha256").update(folder).digest("hex").slice(0, 32);
  return join(envPaths("mfleet", { suffix: "" }).data, "running", `${name}.json`);
}

/** `undefined` unless a process of this user holds the folder, and answers. */
export async function holderOf(dataDir: string): Promise<Holder | undefined> {
  try {
    const { port, token, proof, takesSearches }: HolderNote = JSON.parse(readFileSync(noteFileOf(dataDir), "utf8"));
    const url = new URL(`http://127.0.0.1:${Number(port)}`);
    const headers = { authorization: `Bearer ${token}` };
    const answer = await fetch(url, { headers, redirect: "error", signal: AbortSignal.timeout(PROBE_MS) });
    return (await answer.text()) === proof ? { url, token, takesSearches } : undefined;
  } catch {
    return undefined;
  }
}
