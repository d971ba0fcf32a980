import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";
import { posingCards } from "./testing/posing-cards.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

const M43 = "factor 43 --bits 1..15";
const FACTORS = ["exponent,factor", "43,431", "43,9719"];

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("auto passes over a card that fails, says which it took, and remembers the self-test and the rates of a sweep", async () => {
  const { env, become } = posingCards("wd");
  const first = await mfleet(`${M43} --format csv`, { env });
  expect(first.stdout.trim().split("\n")).toEqual(FACTORS);
  expect(first.stderr).toMatch(/card 0000:01:00.0 is passed over: self-test failed/);
  expect(first.stderr).toContain("Using opencl:1 (Posing card, opencl)");
  expect(readdirSync(join(env.XDG_CACHE_HOME, "mfleet/self-tests"))).toHaveLength(1);

  become("-s");
  const sweep = "factor 1e6..1.02e6 --k 1..50 --format csv";
  expect(await csvLines(sweep, { env })).toEqual(await csvLines(`${sweep} --device cpu`, { env }));
  const folder = join(env.XDG_CACHE_HOME, "mfleet/self-tests");
  const records = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
  expect(records).toMatchObject(Array(2).fill({ sweepRates: { 64: expect.any(Number) } }));

  // A sieve that cannot be launched costs only a warning.
  const stepped = await mfleet("factor 43 --k 1..50000 --format csv", { env });
  expect(stepped.stdout.trim().split("\n")).toEqual([...FACTORS, "43,2099863"]);
  expect(stepped.stderr).toMatch(/steps down to a smaller kernel: .*CL_OUT_OF_RESOURCES, for the kernel "sieve/);

  // Only a search that skips the self-test could now get through.
  become("-w");
  expect(await csvLines("isprime 7 --device card:0000:02:00.0", { env })).toEqual(["n,prime", "7,true"]);
  expect((await mfleet("selftest --device opencl", { env })).status).toBe(1);
  expect((await mfleet("isprime 7 --device opencl", { env })).stderr).toMatch(/^mfleet: self-test failed/);
}, 300_000);

test("a failed build is one line, and the compiler's log is at debug level", async () => {
  const { env } = posingCards("b");
  const { status, stdout, stderr } = await mfleet(`${M43} --device opencl`, { env });
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr.match(/^mfleet: .*/gm)).toEqual([
    expect.stringMatching(/could not build the kernel "strips": .*refused by the posing compiler/),
  ]);
  expect(stderr).not.toContain("[cause]");
  const debug = await mfleet(`${M43} --device opencl`, { env: { ...env, MFLEET_LOG_LEVEL: "debug" } });
  expect(debug.stderr).toMatch(/\[cause\]: .*refused by the posing compiler/);
});

test("no platform and no loader are each one line that names the cause", async () => {
  const noPlatform = await mfleet(`${M43} --device opencl`, { env: { OCL_ICD_VENDORS: scratchDir() } });
  expect(noPlatform).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^mfleet: there is no opencl: .*no platform[^\n]*\n$/),
  });

  const folder = scratchDir();
  writeFileSync(join(folder, "libOpenCL.so.1"), "");
  const noLoader = await mfleet(`${M43} --device opencl`, { env: { LD_LIBRARY_PATH: folder } });
  expect(noLoader).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^mfleet: there is no opencl: .*libOpenCL.so.1[^\n]*\n$/),
  });
});

test("NVIDIA's OpenCL driver is found without its ICD file, unless the user has chosen the drivers", async () => {
  // Under that name stands a library that only brings in PoCL.
  const folder = scratchDir();
  const pocl = readFileSync("/etc/OpenCL/vendors/pocl.icd", "utf8").trim();
  const needs = ["-Wl,--no-as-needed", pocl.startsWith("/") ? pocl : `-l:${pocl}`];
  execFileSync("cc", ["-shared", "-xc", "/dev/null", "-xnone", ...needs, "-o", join(folder, "libnvidia-opencl.so.1")]);
  const env = { OPENCL_VENDOR_PATH: scratchDir(), LD_LIBRARY_PATH: folder };
  expect(await csvLines(`${M43} --device opencl`, { env })).toEqual(FACTORS);
  const chosen = await mfleet(`${M43} --device opencl`, { env: { ...env, OCL_ICD_VENDORS: scratchDir() } });
  expect(chosen.stderr).toContain("no platform");
}, 300_000);

test("when the middle of three cards is lost, the others keep their own, and it is taken up again", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const { env, become } = posingCards("ddd");
  const supervisor = startMfleet(["worker", "--redis", redis.url, "--device", "all", "--name", "rig"], { env });
  const startsOf = (bus) =>
    supervisor.stderr
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.includes(`"worker":"rig/0000:0${bus}:00.0"`) && line.includes("Testing"))
      .map((line) => JSON.parse(line));
  await until("a worker for each card", () => [1, 2, 3].every((bus) => startsOf(bus).length === 1));

  become("d-d");
  for (const bus of [2, 3]) process.kill(supervisor.processOf(`0000:0${bus}:00.0`), "SIGKILL");
  await supervisor.printed(/there is no card:0000:02:00.0/);
  await until("the third to start again", () => startsOf(3).length === 2);
  expect(startsOf(3)[1].engine).toMatchObject({ device: "opencl:1", label: "0000:03:00.0" });
  expect([startsOf(1).length, startsOf(2).length, supervisor.running]).toEqual([1, 1, true]);

  become("ddd");
  await until("the second to come back", () => startsOf(2).length === 2);
  expect(startsOf(2)[1].engine.label).toBe("0000:02:00.0");
  expect((await supervisor.stop()).status).toBe(0);
}, 300_000);

test("a list that names one card twice is refused", async () => {
  const args = "worker --redis redis://127.0.0.1:1 --device opencl:1,card:0000:02:00.0";
  expect(await mfleet(args, posingCards("dd"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is the same card"),
  });
});

test("a report covers every card, goes on past one that fails, and names nobody", async () => {
  const { env, folder } = posingCards("bw");
  const file = join(folder, "report.md");
  const { status, stderr } = await mfleet(["bench", "--report", file], { env });
  expect([status, stderr]).toEqual([1, expect.stringContaining("opencl:0 and opencl:1 failed")]);
  const page = readFileSync(file, "utf8");
  expect(page.match(/^## Posing card by OpenCL$/gm)).toHaveLength(2);
  expect(page).toMatch(/Failed:.*refused by the posing compiler.*Failed:\*\* self-test failed/s);
  expect(page).not.toContain(homedir());
  expect(page.split(/[^\w.-]+/)).not.toContain(hostname());
});
