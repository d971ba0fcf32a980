import { afterAll, beforeAll, expect, test } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import type { Engine } from "../threads/engine.ts";
import { findFactorsByDivisor } from "./index.ts";

let engine: Engine;
beforeAll(async () => {
  engine = await openEngine({ device: "cpu", threads: 1 });
});
afterAll(() => engine.close());

test("the steps of a search by divisor do not each wait behind other work on the engine", async () => {
  let turns = 0;
  let isDone = false;
  const computed = findFactorsByDivisor(engine, { divisors: { from: 3n, to: 12_000_000n } }).finally(() => {
    isDone = true;
  });
  for (; !isDone; turns++) await engine.run("doublings", { numbers: [3n], maxSteps: 2 });
  await computed;
  expect(turns).toBeLessThanOrEqual(2);
});
