/** `npm run test:compose`: the whole cluster under a real Docker engine. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { DockerComposeEnvironment, Wait } from "testcontainers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startStandIn, stopStandIns } from "../../packages/feeder/src/servers/testing/stand-in.ts";
import { workFolder } from "../feeds/testing/folder.ts";
import { removeScratchDirs } from "../testing/mfleet.ts";
import { relay } from "../testing/network.ts";
import { freePort } from "../testing/ports.ts";
import { dockerAnswers } from "../testing/redis.ts";
import { until } from "../testing/until.ts";
import { ROOT } from "./testing/compose.ts";
import { runMainJob } from "./testing/main-job.ts";

const PROJECT = "mfleet-test";
/** Long enough for an engine in an emulated machine. */
const LIMIT_MS = 1_800_000;

const run = async (program, args, env = {}) =>
  (await promisify(execFile)(program, args, { cwd: ROOT, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 })).stdout;

beforeAll(async () => {
  expect(dockerAnswers(), "this test needs a Docker engine; without one, use npm run test:image").toBe(true);
  const image = process.env.MFLEET_TEST_IMAGE;
  if (!image) await run("docker", ["compose", "-p", PROJECT, "build", "worker"]);
  for (const service of ["redis", "coordinator", "worker", "watch", "gimps"]) {
    await run("docker", ["tag", image ?? `${PROJECT}-worker`, `${PROJECT}-${service}`]);
  }
}, LIMIT_MS);
afterAll(() => {
  stopStandIns();
  removeScratchDirs();
});

test("docker compose up, with two workers, runs the main job and keeps it over a restart", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const cluster = await new DockerComposeEnvironment(ROOT, "docker-compose.yml")
    .withProjectName(PROJECT)
    .withEnvironment({ MFLEET_PUBLISH: address, MFLEET_TOKEN: "", MFLEET_THREADS: "1" })
    .withClientOptions({ commandOptions: ["--scale", "worker=2"] })
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .withStartupTimeout(LIMIT_MS)
    .up();
  onTestFinished(() => cluster.down({ removeVolumes: true }), LIMIT_MS);

  const coordinator = cluster.getContainer("coordinator-1");
  const token = (await coordinator.exec(["cat", "/data/token"])).stdout.trim();
  await runMainJob(`http://${address}`, token, LIMIT_MS);

  const headers = { authorization: `Bearer ${token}` };
  const readFleet = async () => (await (await fetch(`http://${address}/api/v1/overview`, { headers })).json()).fleet;
  await coordinator.restart();
  const bothOnline = async () => (await readFleet().catch(() => {}))?.workersOnline === 2;
  await until("both workers to be seen again", bothOnline, LIMIT_MS);
  expect((await readFleet()).factorCount).toBe(259);
});

test("the overlays serve HTTPS, work a folder and work for a stand-in PrimeNet", async () => {
  const standIn = await startStandIn([1000151, 1000003].map((p) => [p, 1, 30]));
  // Containers reach the host at its address on Docker's bridge.
  const [{ IPAM }] = JSON.parse(await run("docker", ["network", "inspect", "bridge"]));
  const gateway = IPAM.Config[0].Gateway;
  const door = createServer((client) => relay(client, Number(new URL(standIn.url).port))).listen(0, gateway);
  await once(door, "listening");
  onTestFinished(() => void door.close());

  const folder = workFolder({ "worktodo.txt": "Factor=138000001,1,44\nFactor=1000037,1,30\n" });
  const httpsPort = await freePort();
  const env = {
    MFLEET_TOKEN: "a-token-for-this-test-alone",
    MFLEET_THREADS: "1",
    MFLEET_PUBLISH: `127.0.0.1:${await freePort()}`,
    MFLEET_PUBLISH_HTTP: `127.0.0.1:${await freePort()}`,
    MFLEET_PUBLISH_HTTPS: `127.0.0.1:${httpsPort}`,
    MFLEET_DOMAIN: "localhost",
    MFLEET_ISSUER: "internal",
    MFLEET_FOLDER: folder.cwd,
    MFLEET_FOLDER_OWNER: `${process.getuid()}:${process.getgid()}`,
    MFLEET_USER: "me",
    MFLEET_URL: `http://${gateway}:${door.address().port}`,
  };
  const files = ["docker-compose.yml", ...["https", "watch", "gimps"].map((name) => `infra/compose/${name}.yml`)];
  const compose = (...args) =>
    run("docker", ["compose", "-p", PROJECT, ...files.flatMap((file) => ["-f", file]), ...args], env);
  onTestFinished(() => compose("down", "--volumes"), LIMIT_MS);
  await compose("up", "--detach");

  await until("the folder to be done", () => folder.read("worktodo.txt") === "", LIMIT_MS);
  expect(Object.fromEntries(folder.results().map(({ exponent, status }) => [exponent, status]))).toEqual({
    138000001: "F",
    1000037: "NF",
  });
  await until("both results to reach the stand-in", () => standIn.accepted.length === 2, LIMIT_MS);
  expect(standIn.violations).toEqual([]);

  folder.write("root.crt", await compose("exec", "-T", "caddy", "cat", "/data/caddy/pki/authorities/local/root.crt"));
  const overview = await run("curl", [
    ...["--fail", "--silent", "--cacert", folder.path("root.crt"), "--oauth2-bearer", env.MFLEET_TOKEN],
    `https://localhost:${httpsPort}/api/v1/overview`,
  ]);
  expect(JSON.parse(overview).fleet).toMatchObject({ workersOnline: 1, factorCount: 2 });
});
