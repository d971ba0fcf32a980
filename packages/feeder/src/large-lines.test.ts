import { readLargeLine } from "@mfleet/gimps";
import { expect, test } from "vitest";
import { LargeLines } from "./large-lines.ts";

test.each([
  [136_279_841, "pminus1"],
  [999_999_937, "prp"],
])("a PRP line of M%i that asks for P-1 begins with %s", async (p, kind) => {
  const kinds = [];
  const submit = async (spec) => kinds.push(spec.kind) && { search: { id: "1", state: "queued" } };
  const service = { overview: async () => ({ fleet: { workersOnline: 1 } }), searches: { submit } };
  const lines = new LargeLines(service, { name: "worktodo.txt", tell() {}, handIn: () => true });
  await lines.setJobs([readLargeLine(`PRP=1,2,${p},-1,80,1`)]);
  await lines.advance();
  expect([kinds, lines.obstacles]).toEqual([[kind], []]);
});
