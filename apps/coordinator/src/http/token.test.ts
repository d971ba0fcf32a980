import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { recordingLog } from "./testing/test-app.ts";
import { resolveToken } from "./token.ts";

function setUp() {
  const dataDir = mkdtempSync(join(tmpdir(), "mfleet-token-"));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const { lines, log } = recordingLog();
  return { dataDir, lines, tokenFor: (host, token) => resolveToken({ host, token, dataDir }, log) };
}

test("loopback needs no token, and one that is set holds everywhere", () => {
  const { dataDir, tokenFor } = setUp();
  for (const host of ["127.0.0.1", "127.8.9.1", "::1", "localhost"]) expect(tokenFor(host)).toBeUndefined();
  for (const host of ["127.0.0.1", "0.0.0.0"]) expect(tokenFor(host, " mine\r\n")).toBe("mine");
  expect(readdirSync(dataDir)).toEqual([]);
});

test.each(["0.0.0.0", "::", "", "192.0.2.1", "rig1"])("%j gets a private, lasting token that is not logged", (host) => {
  const { dataDir, lines, tokenFor } = setUp();
  const token = tokenFor(host, "");
  const file = join(dataDir, "token");
  expect(token).toMatch(/^[\w-]{43}$/);
  expect(readFileSync(file, "utf8")).toBe(`${token}\n`);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(tokenFor(host)).toBe(token);
  expect(setUp().tokenFor(host)).not.toBe(token);
  expect(lines[0].msg).toContain(file);
  expect(JSON.stringify(lines)).not.toContain(token);
});

test("a token that cannot travel in a header is refused without being quoted", () => {
  expect(() => setUp().tokenFor("0.0.0.0", "two words")).toThrow(/^MFLEET_TOKEN must be(?!.*two words)/);
});
