import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { startRedis } from "../../../test/testing/redis.ts";
import { watchCard } from "./shared-card.ts";

test("two live workers on one card are noticed once, by any runtimes; a restart or an identical card beside it is not", async () => {
  const server = await startRedis();
  const redis = new Redis(server.url);
  onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  const watch = (device, label, session) =>
    watchCard(redis, { device, label, name: "RTX 3090", detail: device }, session);
  const [first, second] = [watch("gpu:0", "0000:01:00.0", "a"), watch("opencl:1", "0000:01:00.0", "b")];
  const neighbour = watch("gpu:0", "0000:41:00.0", "c");
  const beats = async (...watchers) => {
    const seen = [];
    for (const watcher of watchers) seen.push(await watcher(1000));
    return seen;
  };

  expect(await beats(first, second, neighbour, second, neighbour, second)).not.toContain(true);
  expect(await beats(first, second, first, second, first)).toEqual([false, true, true, false, false]);
});
