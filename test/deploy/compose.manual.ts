/** `npm run test:compose`: the whole cluster under a real Docker engine. */
import { DockerComposeEnvironment, Wait } from "testcontainers";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../testing/ports.ts";
import { dockerAnswers } from "../testing/redis.ts";
import { until } from "../testing/until.ts";
import { ROOT } from "./testing/compose.ts";
import { runMainJob } from "./testing/main-job.ts";

test("docker compose up, with two workers, runs the main job and keeps it over a restart", async () => {
  expect(dockerAnswers(), "this test needs a Docker engine; without one, use npm run test:image").toBe(true);
  const address = `127.0.0.1:${await freePort()}`;
  const cluster = await new DockerComposeEnvironment(ROOT, "docker-compose.yml")
    .withBuild()
    .withEnvironment({ MFLEET_PUBLISH: address, MFLEET_TOKEN: "", MFLEET_THREADS: "1" })
    .withClientOptions({ commandOptions: ["--scale", "worker=2"] })
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .withStartupTimeout(300_000)
    .up();
  onTestFinished(() => cluster.down({ removeVolumes: true }));

  const coordinator = cluster.getContainer("coordinator-1");
  const token = (await coordinator.exec(["cat", "/data/token"])).stdout.trim();
  await runMainJob(`http://${address}`, token);

  const headers = { authorization: `Bearer ${token}` };
  const readFleet = async () => (await (await fetch(`http://${address}/api/v1/overview`, { headers })).json()).fleet;
  await coordinator.restart();
  await until("both workers to be seen again", async () => (await readFleet().catch(() => {}))?.workersOnline === 2);
  expect((await readFleet()).factorCount).toBe(259);
});
