import { spawnSync } from "node:child_process";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { killChildren } from "../testing/child.ts";
import { removeScratchDirs, startServer } from "../testing/mfleet.ts";
import { startRedis } from "../testing/redis.ts";
import { until } from "../testing/until.ts";
import { composeConfig } from "./testing/compose.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("the coordinator's health check passes only while it runs and has its Redis", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const server = await startServer({ redis: redis.url, env: { MFLEET_TOKEN: "a-token-for-this-test-alone" } });
  const { healthcheck } = composeConfig(["docker-compose.yml"]).services.coordinator;
  const [, program, ...args] = healthcheck.test.map((word) => word.replace("8080", server.port));
  const passes = () => spawnSync(program, args).status === 0;

  await until("the check to pass", passes);
  await redis.stop();
  await until("the check to fail", () => !passes());
  await redis.restart();
  await until("the check to pass again", passes);
  await server.child.stop();
  expect(passes()).toBe(false);
});
