import { text } from "node:stream/consumers";
import { openEngine } from "@mfleet/engine";
import { SearchSpec } from "@mfleet/protocol";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../../../test/testing/until.ts";
import { openCoordinator } from "./coordinator.ts";
import { localService } from "./local-service.ts";

test("an interrupted search with no ledger to come back to is checked, and gives the lines of what it finished", async () => {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const coordinator = await openCoordinator({ engine, settings: { checkMs: 1e9, maxUnitCost: 1e6 } });
  onTestFinished(() => coordinator.close().then(() => engine.close()));
  const service = localService(coordinator, undefined);
  const assignments = [
    { exponent: "110503", bits: { from: 1, to: 40 } },
    { exponent: "66362159", bits: { from: 60, to: 90 } },
  ];
  const { id } = service.searches.submit(SearchSpec.parse({ kind: "factor", assignments })).search;
  // The first line has 5 million k, and lines are searched in order.
  await until("the first line's work", () => Number(coordinator.searches.get(id).progress.work) > 2e7);
  expect(await text(service.searches.resultsFile(id, {}))).toBe("");

  await service.settle(id);
  const [line] = (await text(service.searches.resultsFile(id, {}))).split("\n");
  expect(JSON.parse(line)).toMatchObject({ exponent: 110503, status: "NF", bithi: 40 });
});
