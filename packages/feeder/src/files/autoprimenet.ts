/** AutoPrimeNet hands in only the results of the programs that its `RESULT_PATTERN` names, and says nothing of others. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const SCRIPT = "autoprimenet.py";
/** The result lines that it has handed in. */
const SENT = "results_sent.txt";
const ITS_FILES = ["prime.ini", SCRIPT, "autoprimenet.exe", "autoprimenet.log", SENT];

function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return undefined;
  }
}

/** Null if there is no sign of it, or if it has learned the name. */
export function autoPrimeNetWarning(dir: string): string | null {
  // With --dir, it keeps each worker's files in a folder below its own.
  const found = [...ITS_FILES, join("..", "prime.ini")].find((name) => existsSync(join(dir, name)));
  if (!found) return null;
  const script = textOf(join(dir, SCRIPT)) ?? textOf(join(dir, "..", SCRIPT));
  const pattern = script?.match(/^RESULT_PATTERN\b.*/m)?.[0];
  if (pattern ? pattern.includes("mfleet") : textOf(join(dir, SENT))?.includes('"mfleet"')) return null;
  return (
    `AutoPrimeNet will not hand in mfleet's results unless its RESULT_PATTERN names mfleet. It seems to keep this ` +
    `folder (${found}), so they will stay in results.json.txt. See "AutoPrimeNet" in docs/feeds.md`
  );
}
