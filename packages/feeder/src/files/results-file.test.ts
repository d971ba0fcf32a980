import { existsSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Locked } from "./lock.ts";
import { addResultLines } from "./results-file.ts";

const dir = mkdtempSync(join(tmpdir(), "mfleet-test-"));
const file = join(dir, "results.json.txt");
afterAll(() => rmSync(dir, { recursive: true }));

test.each([
  ["an empty file", "", '{"a":1}\n{"b":2}\n'],
  ["a line that is there, as Windows saved it", '\uFEFF{"a":1}\r\n', '\uFEFF{"a":1}\r\n{"b":2}\n'],
  ["another's line with no newline", '{"c":3}', '{"c":3}\n{"a":1}\n{"b":2}\n'],
  ["ours with no newline", '{"a":1}', '{"a":1}\n{"b":2}\n'],
  ["ours, torn", '{"a":1}\n{"b', '{"a":1}\n{"b":2}\n'],
  ["one across two reads", `${"\n".repeat(2 ** 20 - 3)}{"a":1}\n`, `${"\n".repeat(2 ** 20 - 3)}{"a":1}\n{"b":2}\n`],
])("lines are added whole and once after %s", (_, before, after) => {
  writeFileSync(file, before);
  addResultLines(file, ['{"a":1}', '{"b":2}'], true);
  expect(readFileSync(file, "utf8") === after).toBe(true);
});

test.each([
  ["another program's, a year old", "", 3e7, false],
  ["one with other text", "locked by me\n", 3e7, false],
  ["a running mfleet's", `mfleet ${process.ppid} ${hostname()}\n`, 0, false],
  ["a fresh one of an mfleet elsewhere", "mfleet 4194305 elsewhere\n", 0, false],
  ["a dead mfleet's", `mfleet 4194305 ${hostname()}\n`, 0, true],
  ["one from an earlier container", `mfleet ${process.pid} ${hostname()}\n`, 0, true],
  ["one from before a boot", `mfleet ${process.ppid} ${hostname()}\n`, 61, true],
])("a lock that is %s", (_, text, ageSeconds, isRecovered) => {
  const lock = `${file}.lck`;
  writeFileSync(lock, text);
  utimesSync(lock, 0, Date.now() / 1000 - ageSeconds);
  const add = () => addResultLines(file, ["line"], false);
  if (isRecovered) expect(add()).toBe(1);
  else expect(add).toThrow(Locked);
  expect(existsSync(lock)).toBe(!isRecovered);
  rmSync(lock, { force: true });
});
