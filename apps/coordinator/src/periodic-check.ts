/**
 * Checks a server's whole ledger now and then, in another process. The server itself would find damage late, as it
 * reads most pages seldom, and the others from its cache.
 */
import { execFile } from "node:child_process";
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ledgerIn } from "./ledger/storage/data-folder.ts";

const LOOK_MS = 1000;
/** After a check it rests this many times as long, which holds the checks to 2% of a core. */
const REST_FACTOR = 50;
/** An unchanged file is checked this often too, since a failing disk alters data and leaves the times as they are. */
const LONGEST_GAP_MS = 86_400_000;

/** What is wrong, or nothing if the ledger is sound or could not be checked. */
function findDamage(file: string, signal: AbortSignal): Promise<string> {
  const entry = fileURLToPath(new URL("./ledger-check.js", import.meta.url));
  return new Promise((resolve) => {
    execFile(process.execPath, [entry, file], { signal, killSignal: "SIGKILL" }, (_, finding) => resolve(finding));
  });
}

/** Checks the ledger once its file has changed. Resolves to the first damage, or to `undefined` when it is stopped. */
export async function watchForDamage(dataDir: string, stop: AbortSignal): Promise<string | undefined> {
  const look = (): Promise<string | undefined> =>
    stat(ledgerIn(dataDir)).then(
      ({ ino, size, mtimeMs }) => `${ino} ${size} ${mtimeMs}`,
      (error) => (error.code === "ENOENT" ? undefined : "unknown"),
    );
  let checked = { state: await look(), atMs: performance.now(), restMs: 0 };
  while (await sleep(LOOK_MS, true, { signal: stop }).catch(() => false)) {
    const [state, startMs] = [await look(), performance.now()];
    if (state === undefined) return "it is gone";
    const sinceMs = startMs - checked.atMs;
    if (sinceMs < checked.restMs || (state === checked.state && sinceMs < LONGEST_GAP_MS)) continue;
    const finding = await findDamage(ledgerIn(dataDir), stop);
    if (finding) return finding;
    checked = { state, atMs: performance.now(), restMs: REST_FACTOR * (performance.now() - startMs) };
  }
  return undefined;
}
