// Whole commands over the stand-in for NVIDIA's driver.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { DEEP_FACTOR } from "../packages/math/src/index.ts";
import { buildStandIn, environmentFor } from "../packages/runtime/src/cuda/testing/stand-in.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

const M43 = "factor 43 --bits 1..15 --format csv";
const FACTORS = "exponent,factor\n43,431\n43,9719\n";
const LIBRARY = buildStandIn();

afterAll(removeScratchDirs);

/** Like WSL2, it has neither OpenCL nor Vulkan. `cards` are compute capabilities. */
function machineWith(cards, library = LIBRARY) {
  const folder = scratchDir();
  const others = { OCL_ICD_VENDORS: join(folder, "none"), VK_DRIVER_FILES: join(folder, "none.json") };
  return { env: { ...environmentFor(library), ...others, STAND_IN_CARDS: cards, XDG_CACHE_HOME: folder } };
}

function machineWithDriver(contents) {
  const library = join(scratchDir(), "libcuda.so.1");
  writeFileSync(library, contents, "latin1");
  return machineWith("86", library);
}

const BEFORE_470 = readFileSync(LIBRARY, "latin1").replaceAll("cuDeviceGetUuid_v2", "cuDeviceGetUuid_v1");

test("devices lists each card that answers, and the second passes the self-test", async () => {
  const machine = machineWith("75 0 120");
  expect((await csvLines("devices", machine)).filter((line) => line.startsWith("cuda"))).toEqual([
    expect.stringMatching(/^cuda:0,.*Stand-in.*CUDA 12\.4, 0000:01:00\.0/),
    expect.stringMatching(/^cuda:1,.*Stand-in.*0000:03:00\.0/),
  ]);
  expect(await mfleet("selftest --device cuda:1", machine)).toMatchObject({ status: 0 });
});

test("auto takes the card, and passes over one that is too old", async () => {
  const { stdout, stderr } = await mfleet(M43, machineWith("35 86"));
  expect(stdout).toBe(FACTORS);
  expect(stderr).toContain("Using cuda:1 (Stand-in for a CUDA card, ptx)");
});

test("factor finds a known factor of 73 bits", async () => {
  const [p, q] = DEEP_FACTOR;
  const k = q / (2n * p);
  const search = `factor ${p} --k ${k - 1_000_000n}..${k + 1_000_000n} --device cuda`;
  expect(await csvLines(search, machineWith("86"))).toEqual(["exponent,factor", `${p},${q}`]);
});

test.each([
  ["no driver that loads", () => machineWithDriver(""), /libcuda\.so\.1 could not be loaded/],
  ["a driver that is too old", () => machineWithDriver(BEFORE_470), /driver.*too old/],
  ["no card", () => machineWith(""), /finds no card/],
  ["a card that does not answer", () => machineWith("0"), /CUDA_ERROR_UNKNOWN/],
  ["a card that is too old", () => machineWith("35"), /compute capability is 3\.5/],
])("with %s, cuda is refused in one line and auto takes the CPU", async (_, machineOf, cause) => {
  const machine = machineOf();
  const [named, auto] = await Promise.all([mfleet(`${M43} --device cuda`, machine), mfleet(M43, machine)]);
  expect(named).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(/^mfleet: [^\n]*\n$/) });
  expect(named.stderr).toMatch(cause);
  expect(auto).toMatchObject({ status: 0, stdout: FACTORS, stderr: expect.not.stringContaining("Using cuda") });
});
