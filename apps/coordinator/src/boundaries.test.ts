import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

/** The lines of a folder's source that match, each behind its file's name. */
function linesMatching(folder, pattern) {
  const root = join(import.meta.dirname, folder);
  const files = readdirSync(root, { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
  expect(files).not.toHaveLength(0);
  return files.flatMap((file) =>
    readFileSync(join(root, file), "utf8")
      .split("\n")
      .flatMap((line) => (pattern.test(line) ? `${file}: ${line.trim()}` : [])),
  );
}

test.each(["dispatch", "views", "exponents", "ledger"])("%s never asks a search for its kind's name", (folder) => {
  const asking = /\bkind (?:[=!]==|=|<>|IN) \(?["'](?:factor|deepen|feed|divisors|cycles|perfect)\b|kind: "factor"/;
  // These read older ledgers, whose kinds are known for good.
  const frozen = /^storage.(?:migrations|inspection)/;
  expect(linesMatching(folder, asking).filter((line) => !frozen.test(line))).toEqual([]);
});

test("storage imports nothing of the ledger above it", () => {
  expect(linesMatching("ledger/storage", /from "\.\.\/(?!\.\.\/errors\.ts"|sql\.ts")/)).toEqual([]);
});

test("a migration imports only its own folder, the connection and plain mathematics", () => {
  const foreign = /from "(?!\.\/|\.\.\/sql\.ts"|node:|@mfleet\/math")/;
  expect(linesMatching("ledger/storage/migrations", foreign)).toEqual([]);
});
