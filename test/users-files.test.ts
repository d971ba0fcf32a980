import { afterAll, expect, test } from "vitest";
import { ON_CPU, workFolder } from "./feeds/testing/folder.ts";
import { killChildren } from "./testing/child.ts";
import { mfleet, removeScratchDirs } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("watch does its own lines, and keeps other programs' work and lines past the limit byte for byte", async () => {
  const kept = `Factor=base=17,1000151,1,32\r\n${"é".repeat(100_000)}\r\nMMFactor=31,1,60\r\nFactor=W67,1,32\r\n`;
  const added = `${"y".repeat(200_000)}\n`;
  const folder = workFolder({
    "worktodo.txt": `Factor=1000033,1,32\r\n${kept}`,
    "worktodo.add": `${added}Factor=1000003,1,32\n`,
  });
  const { status, stderr } = await mfleet("watch . --once --data ledger", folder);
  expect([status, stderr]).toEqual([0, expect.stringContaining("line 3: longer than 16384 characters")]);
  expect(
    folder
      .results()
      .map(({ exponent }) => exponent)
      .sort(),
  ).toEqual([1000003, 1000033]);
  expect(folder.read("worktodo.txt") === kept + added).toBe(true);
});

test.each(["factor --worktodo /dev/zero", "isprime --file /dev/zero"])(
  "%s refuses an endless line",
  async (command) => {
    const { status, stderr } = await mfleet(command, { env: ON_CPU });
    expect([status, stderr]).toEqual([2, expect.stringContaining("line 1: longer than 16384 characters")]);
  },
);
