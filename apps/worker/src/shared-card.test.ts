import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { startRedis } from "../../../test/testing/redis.ts";
import { watchCard } from "./shared-card.ts";

test("two live workers on one card are noticed once; a restart or an identical card beside it is not", async () => {
  const server = await startRedis();
  const redis = new Redis(server.url);
  onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  const watch = (device, session) => watchCard(redis, { device, name: "RTX 3090", detail: "NVIDIA" }, session);
  const [first, second, neighbour] = [watch("gpu:0", "a"), watch("gpu:0", "b"), watch("gpu:1", "c")];
  const beats = async (...watchers) => {
    const seen = [];
    for (const watcher of watchers) seen.push(await watcher());
    return seen;
  };

  expect(await beats(first, second, neighbour, second, neighbour, second)).not.toContain(true);
  expect(await beats(first, second, first, second, first)).toEqual([false, true, true, false, false]);
});
