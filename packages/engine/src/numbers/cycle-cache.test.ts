import { orderOfTwo } from "@mfleet/math";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import type { Engine } from "../threads/engine.ts";
import { CycleCache } from "./cycle-cache.ts";

const BLOCK = 2n ** 17n;

let cpu: Engine;
beforeAll(async () => {
  cpu = await openEngine({ device: "cpu", threads: 1 });
});
afterAll(() => cpu.close());

/** A cache on a real engine, with the numbers of the blocks that it has asked for. */
function watchedCache({ engine = cpu, capacity = undefined, failures = 0 } = {}) {
  const computed = [];
  const run = (operation, input) => {
    computed.push(Number(input.first / BLOCK));
    return failures-- > 0 ? Promise.reject(new Error("the device was lost")) : engine.run(operation, input);
  };
  return { computed, cache: new CycleCache({ ...engine, run }, capacity) };
}

test("look-ups in a block share one computation, and the next block is fetched ahead", async () => {
  const { cache, computed } = watchedCache();
  expect(await Promise.all([7n, 131071n, 9n].map((divisor) => cache.cycleOf(divisor)))).toEqual([3n, 17n, 6n]);
  expect(computed).toEqual([0, 1]);
});

test("the least recently used block goes, but never the first", async () => {
  const { cache, computed } = watchedCache({ capacity: 4 });
  for (const block of [0n, 2n, 4n, 2n, 6n, 2n, 4n, 0n]) await cache.cycleOf(block * BLOCK + 1n);
  expect(computed).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 1]);
});

test("a failed block fails its look-ups and is not kept", async () => {
  const { cache } = watchedCache({ failures: 2 });
  await expect(cache.cycleOf(7n)).rejects.toThrow("the device was lost");
  expect([await cache.cycleOf(7n), await cache.cycleOf(BLOCK + 1n)]).toEqual([3n, 34n]);
});

test("WebGPU fills it too, up to the last divisor", async () => {
  const engine = await openEngine({ device: "gpu" });
  try {
    const { cache, computed } = watchedCache({ engine });
    expect(await cache.cycleOf(2n ** 64n - 3n)).toBe(orderOfTwo(2n ** 64n - 3n));
    expect(computed).toHaveLength(1);
    await expect(cache.cycleOf(2n ** 64n + 1n)).rejects.toThrow("2^64 - 1");
    await expect(cache.cycleOf(10n)).rejects.toThrow("even");
  } finally {
    await engine.close();
  }
});
