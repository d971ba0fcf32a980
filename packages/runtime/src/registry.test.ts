import { expect, test } from "vitest";
import { GPU_RUNTIMES, openGpuDevice, runtimeOfTarget, TYPICAL_CARDS } from "./registry.ts";

const runtimes = Object.values(GPU_RUNTIMES);

test.each(["vulkan", "constructor", ""])("an offer of the unknown runtime %j opens nothing", async (runtime) => {
  await expect(openGpuDevice({ runtime })).rejects.toThrow(`there is no GPU runtime "${runtime}"`);
});

test("no two runtimes share a target, a prefix or the name of a typical card", () => {
  expect(runtimes.map(({ target }) => runtimeOfTarget(target))).toEqual(runtimes);
  expect(new Set(["auto", "cpu", "card", "all", ...runtimes.map(({ prefix }) => prefix)]).size).toBe(
    4 + runtimes.length,
  );
  expect([...TYPICAL_CARDS.keys()]).toEqual(runtimes.flatMap(({ typicalCards }) => Object.keys(typicalCards)));
});
