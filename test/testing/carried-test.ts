/** One PRP test on a cluster of real processes, handed from worker to worker through every kind of death. */
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { mfleet, startMfleet, startServer } from "./mfleet.ts";
import { startRedis } from "./redis.ts";
import { until } from "./until.ts";

const POWER = 5;
const STEPS_OF_PROGRESS = 3;

/** Flips a bit of each but the oldest, so that the test has to fall back a long way, and yet need not begin again. */
function damageResiduesIn(folder) {
  const files = readdirSync(folder)
    .filter((name) => !name.endsWith(".partial"))
    .map((name) => join(folder, name))
    .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
  for (const file of files.slice(1)) {
    const bytes = readFileSync(file);
    bytes[0] ^= 1;
    writeFileSync(file, bytes);
  }
}

/**
 * `p` must give a prime. The first and the last worker use one link, and the one between them the other.
 * Until the last restart, steps are so short that the test cannot end before all its faults have come.
 */
export async function expectPrimeThroughDeaths(p: number, [outer, inner]: readonly string[], stepCost: number) {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const quick = { MFLEET_WORKER_TIMEOUT_MS: "2500", MFLEET_REQUESTS_PER_MINUTE: "0" };
  const short = { ...quick, MFLEET_MAX_UNIT_COST: `${stepCost}` };
  let server = await startServer({ redis: redis.url, env: short });
  const { key } = await server.json("/keys", { name: "far", role: "worker" });
  const folder = join(server.data, "residues", `${p}`);

  async function startOn(link, name) {
    const way = link === "Redis" ? ["--redis", redis.url] : ["--server", server.url];
    const args = ["worker", ...way, "--device", "cpu", "--threads", "1", "--name", name];
    const worker = startMfleet(args, { env: link === "Redis" ? {} : { MFLEET_KEY: key } });
    await worker.printed(/Ready for work/);
    return worker;
  }
  const workerNamed = async (name) => (await server.json("/workers")).workers.find((each) => each.name === name);
  const search = () => server.json(`/searches/${id}`);
  const share = async () => (await search()).chains[0].share;
  async function goesOn(what) {
    const [before, { unitsDone }] = [await share(), (await search()).progress];
    await until(`the test to go on ${what}`, async () => {
      return (await search()).progress.unitsDone >= unitsDone + STEPS_OF_PROGRESS && (await share()) > before;
    });
  }
  async function kill(worker, name) {
    await worker.stop("SIGKILL");
    await until(`${name} to be given up`, async () => (await workerNamed(name)).state === "offline");
  }

  const first = await startOn(outer, "first");
  const { id } = await server.json("/searches", { kind: "prp", exponents: { from: `${p}`, to: `${p}` }, power: POWER });
  await until("two points of the proof", async () => (await search()).chains[0]?.share > 2 / 2 ** POWER);
  await redis.restart();
  await goesOn("after a restart of Redis");
  await kill(first, "first");

  const handedOver = await share();
  const second = await startOn(inner, "second");
  await until("a step of the second worker", async () => (await workerNamed("second"))?.unitsDone);
  expect(await share()).toBeGreaterThan(handedOver);
  await server.child.stop("SIGKILL");
  server = await startServer({ redis: redis.url, env: short, data: server.data, port: server.port });
  expect(await share()).toBeGreaterThan(handedOver);
  await goesOn("after a kill of the coordinator");
  await kill(second, "second");

  await server.child.stop("SIGKILL");
  damageResiduesIn(folder);
  const { status, stderr } = await mfleet(["check", "--data", server.data]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/\d+ of its \d+ residues do not match their names/)]);
  server = await startServer({ redis: redis.url, env: quick, data: server.data, port: server.port });
  await startOn(outer, "third");
  expect(await server.ended(id)).toMatchObject({ state: "done" });
  expect(server.child.stderr).toMatch(/was damaged, and is deleted/);
  expect(await server.results(id)).toEqual(["exponent,result,res64", `${p},prime,0000000000000001`]);

  const { workers } = await server.json("/workers");
  expect(workers.filter(({ state, faults }) => state === "quarantined" || faults > 0)).toEqual([]);
  // Only the proof is left. A transfer that a kill cut short is swept away later.
  expect(readdirSync(folder).filter((name) => !name.endsWith(".partial"))).toHaveLength(POWER + 1);
}
