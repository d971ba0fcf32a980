/** Part of `npm run test:faults`. Its residues are too large for one exchange. */
import { afterEach, test } from "vitest";
import { expectPrimeThroughDeaths } from "../testing/carried-test.ts";
import { killChildren } from "../testing/child.ts";
import { removeScratchDirs } from "../testing/mfleet.ts";

afterEach(async () => {
  await killChildren();
  removeScratchDirs();
});

test.for([
  ["Redis", "HTTP"],
  ["HTTP", "Redis"],
])("a cluster proves M216091 prime through the kill of a worker on %s, then of one on %s", { timeout: 0 }, (links) =>
  expectPrimeThroughDeaths(216091, links, 2e7),
);
