import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { autoPrimeNetWarning } from "./autoprimenet.ts";

const scriptFor = (names) => `# mfleet\nCUDA_RESULT_PATTERN = 1\nRESULT_PATTERN = re.compile(r'"(?:${names})"')\n`;
const SENT = '{"program":{"name":"mfleet"}}\n';

test.each([
  ["no file of its", {}, false],
  ["its settings", { "prime.ini": "" }, true],
  ["its settings one folder up", { "../prime.ini": "" }, true],
  ["a stock script", { "autoprimenet.py": scriptFor("gpuowl") }, true],
  ["a script that names mfleet", { "prime.ini": "", "autoprimenet.py": scriptFor("mfleet|gpuowl") }, false],
  ["only another program's results sent", { "results_sent.txt": SENT.replace("mfleet", "mfaktc") }, true],
  ["mfleet's results sent", { "prime.ini": "", "results_sent.txt": SENT }, false],
  [
    "those, and a script that an upgrade has made stock",
    { "autoprimenet.py": scriptFor("a"), "results_sent.txt": SENT },
    true,
  ],
])("with %s", (_, files, isWarned) => {
  const parent = mkdtempSync(join(tmpdir(), "mfleet-test-"));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const dir = join(parent, "work");
  mkdirSync(dir);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  expect(autoPrimeNetWarning(dir)).toEqual(isWarned ? expect.stringContaining("RESULT_PATTERN") : null);
});
