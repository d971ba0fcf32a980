/** One command on two cards, over the stand-in for NVIDIA's driver. */
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { buildStandIn, environmentFor } from "../packages/runtime/src/cuda/testing/stand-in.ts";
import { ENDLESS_JOB, LIGHT_DUTY } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";
import { posingCards } from "./testing/posing-cards.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

const CARDS = ["0000:01:00.0", "0000:02:00.0"];
const AWAY = "card:0000:ff:00.0";
const folder = scratchDir();
const others = { OCL_ICD_VENDORS: join(folder, "none"), VK_DRIVER_FILES: join(folder, "none.json") };
const env = { ...environmentFor(buildStandIn()), ...others, STAND_IN_CARDS: "86 89", XDG_CACHE_HOME: folder };

afterEach(killChildren);
afterAll(removeScratchDirs);

test("selftest names a card that fails, and goes on to the next", async () => {
  const { status, stdout, stderr } = await mfleet(`selftest --device ${AWAY},cuda:0,cuda:1 --format csv`, { env });
  expect([status, stdout.match(/^cuda:\d(?=,.*passed$)/gm)]).toEqual([1, ["cuda:0", "cuda:1"]]);
  expect(stderr).toMatch(/ff:00.0 has failed: there is no .*\nmfleet: the card 0000:ff:00.0 failed\n$/s);
});

test("watch takes every card by default, and one that crashes or is quarantined stops no other", async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "worktodo.txt"), "Factor=N/A,66362159,79,80\n");
  const watch = startMfleet(["watch", dir, "--port", "0", ...LIGHT_DUTY], { env });
  const api = `${(await watch.printed(/Listening on (http:[^"]+)/))[1]}/api/v1`;
  const overview = async () => (await fetch(`${api}/overview`)).json();
  const card = async (index) => (await overview()).workers.find(({ name }) => name.endsWith(CARDS[index]));
  const quarantine = async (index) => fetch(`${api}/workers/${(await card(index)).id}/quarantine`, { method: "POST" });
  async function advances(index) {
    const before = (await card(index))?.unitsDone ?? 0;
    await until(`a unit from card ${index}`, async () => (await card(index))?.unitsDone > before);
  }
  await Promise.all([advances(0), advances(1)]);

  process.kill(watch.processOf(CARDS[1]), "SIGKILL");
  await watch.printed(/0000:02:00.0 has failed, and will be started again: its process ended with SIGKILL/);
  await quarantine(0);
  writeFileSync(join(dir, "worktodo.txt"), "Factor=N/A,138000001,1,41\n");
  await watch.printed(/M138000001 .*written/);
  expect(readFileSync(join(dir, "results.json.txt"), "utf8")).toContain('"factors":["1209708008767"]');
  expect((await overview()).fleet).toMatchObject({ workersOnline: 2, counters: { failed: 0 } });

  await quarantine(1).catch(() => {});
  expect(await watch.ended).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot be trusted") });
});

test("a list computes a search and a table of numbers, though it names a card that is away", async () => {
  for (const command of ["factor 1e6..1.01e6 --k 1..2000", "cycles 1..9999"]) {
    const listed = await csvLines(`${command} --device cpu,cuda:1,${AWAY} --threads 1`, { env });
    expect(listed).toEqual(await csvLines(`${command} --device cpu`));
  }
});

test("with no card that works, auto takes the CPU and all fails", async () => {
  const broken = posingCards("bb");
  const [auto, all] = await Promise.all([mfleet("isprime 7", broken), mfleet("isprime 7 --device all", broken)]);
  expect(auto).toMatchObject({ status: 0, stderr: expect.stringMatching(/(is passed over.*){2}Using cpu/s) });
  expect(all).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("no device could be opened") });
});

test("a worker whose listed cards are all away at its start waits for them", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const { env, become } = posingCards("--");
  const device = CARDS.map((id) => `opencl:${id}`).join();
  const worker = startMfleet(["worker", "--redis", redis.url, "--device", device], { env });
  await worker.printed(/(is passed over.*){2}/s);
  become("-d");
  await worker.printed(/0000:02:00.0".*Using opencl:0/);
  expect((await worker.stop()).status).toBe(0);
});

test("a search ends with an error once its last card has gone for good", async () => {
  const driver = join(scratchDir(), "libcuda.so.1");
  copyFileSync(buildStandIn(), driver);
  const data = scratchDir();
  const child = startMfleet([...ENDLESS_JOB.command.split(" "), "--device", "all", "--data", data], {
    env: { ...env, ...environmentFor(driver), STAND_IN_CARDS: "86" },
  });
  await until("the search to begin", () => existsSync(join(data, "ledger.db")));
  rmSync(driver);
  process.kill(child.processOf(CARDS[0]), "SIGKILL");
  expect(await child.ended).toMatchObject({ status: 1, stderr: expect.stringContaining("every device has failed") });
});

test("the cards' processes end with a command that is killed", async () => {
  const child = startMfleet([...ENDLESS_JOB.command.split(" "), ...LIGHT_DUTY], { env });
  await Promise.all([child.printed(/Using cuda:0/), child.printed(/Using cuda:1/)]);
  const pids = CARDS.map((label) => child.processOf(label));
  expect(pids).toEqual([expect.any(Number), expect.any(Number)]);
  await child.stop("SIGKILL");
  await until("them to end", () => pids.every((pid) => !existsSync(`/proc/${pid}/exe`)));
});
