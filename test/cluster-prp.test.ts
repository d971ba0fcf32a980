import { afterAll, test } from "vitest";
import { expectPrimeThroughDeaths } from "./testing/carried-test.ts";
import { killChildren } from "./testing/child.ts";
import { removeScratchDirs } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("a test goes from worker to worker by either link, through kills of each process and past damaged residues", () =>
  expectPrimeThroughDeaths(19937, ["Redis", "HTTP"], 1e5));
