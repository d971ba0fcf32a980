/** In processes of their own, since a damaged library can end the one that loads it. */
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { mfleet, removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

/** By name: the sieve, and the one test that the search needs. */
let libraries: Map<string, Buffer>;

const librariesIn = (cache: string) =>
  new Map(readdirSync(cache).map((name) => [name, readFileSync(join(cache, name))]));

async function expectNativeSearch(cacheHome: string) {
  const env = { XDG_CACHE_HOME: cacheHome };
  const outcome = await mfleet("factor 11 --bits 1..10 --device cpu --threads 1 --format csv", { env });
  expect(outcome).toMatchObject({ status: 0, stdout: "exponent,factor\n11,23\n11,89\n" });
}

const home = scratchDir();
beforeAll(async () => {
  await expectNativeSearch(home);
  libraries = librariesIn(join(home, "mfleet"));
});
afterAll(removeScratchDirs);

test("a search compiles only the kernels that it needs, and a whole library is used as it is", async () => {
  const inodes = () => [...libraries.keys()].map((name) => statSync(join(home, "mfleet", name)).ino);
  const before = inodes();
  expect(before).toHaveLength(2);
  await expectNativeSearch(home);
  expect(inodes()).toEqual(before);
});

test.each([
  ["is cut short", (whole) => whole.subarray(0, whole.length >> 1)],
  ["is empty", () => Buffer.alloc(0)],
  ["has a bit flipped", (whole) => whole.map((byte, place) => (place === whole.length >> 1 ? byte ^ 1 : byte))],
])("a library that %s is built again", async (_name, damaged) => {
  const cacheHome = scratchDir();
  const cache = join(cacheHome, "mfleet");
  mkdirSync(cache);
  for (const [name, whole] of libraries) writeFileSync(join(cache, name), damaged(whole));
  await expectNativeSearch(cacheHome);
  expect(librariesIn(cache), "the same source compiles to the same bytes").toEqual(libraries);
});
