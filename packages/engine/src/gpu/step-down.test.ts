import { localBytesOf, toValue } from "@mfleet/codegen";
import { referenceWitnesses } from "@mfleet/math";
import { describe, expect, onTestFinished, test } from "vitest";
import { witnessesOn } from "../factor/witnesses.ts";
import { backendOn } from "./gpu-backend.ts";
import { goOn, openGpu, RUNTIMES } from "./testing/open-gpu.ts";
import { tuneGpu } from "./tune.ts";

const TASK = { slices: [{ p: 66_362_159n, firstK: 1n, lastK: 50_000n }], witnessBits: 4, salt: 1 };
const EXPECTED = referenceWitnesses(TASK.slices, 4, 1);
const DAMAGE = { kind: "assign", variable: { name: "undeclared", min: 0n, max: 1n }, value: toValue(1) };

/** The runtime's real compiler refuses the shaders that `isRefused`. */
async function openRefusing(runtime, isRefused, options) {
  const mutate = (shader, name) => (isRefused(shader, name) ? { ...shader, body: [DAMAGE] } : shader);
  const { gpu } = await openGpu(runtime, { ...options, mutate });
  onTestFinished(() => gpu.device.close());
  const refusals = [];
  return { refusals, backend: backendOn(gpu.device, gpu.settings, undefined, ({ pass }) => refusals.push(pass)) };
}

describe.each(RUNTIMES)("%s", (runtime) => {
  test("overlapping searches step down from a refused sieve and test together, and lose nothing", async () => {
    const settings = { segmentKiB: 31, sieveDepth: 62_000, workgroupSize: 256, interleave: 2 };
    const { backend, refusals } = await openRefusing(runtime, ({ lanes }) => lanes > 128, { settings });
    const found = await Promise.all([witnessesOn(backend, TASK, goOn), witnessesOn(backend, TASK, goOn)]);
    expect(found).toEqual([EXPECTED, EXPECTED]);
    expect(backend.gpu.settings).toMatchObject({
      segmentKiB: 15,
      sieveDepth: 30_000,
      sieveLanes: 128,
      workgroupSize: 128,
      interleave: 1,
    });
    expect(refusals.map((pass) => pass.split(" ")[0])).toEqual(["sieve", "sieve", "test", "test"]);
  });

  test.each(["roots", "sieve"])("a %s pass that is refused at every size is named", async (pass) => {
    const { backend } = await openRefusing(runtime, (_, name) => name.startsWith(pass));
    await expect(backend.findHits(TASK, goOn)).rejects.toThrow(new RegExp(`^the GPU failed: .*the kernel "${pass}`));
  });
});

test("the tuner starts below a refused sieve, counts that as a failed trial, and scales the depth to each segment", async () => {
  // A card with little memory gets a short self-test.
  const abilities = { software: false, localBytes: 48 * 1024, bufferWords: 2 ** 22 };
  const { backend } = await openRefusing("opencl", ({ arrays }) => localBytesOf(arrays) > 32 * 1024, { abilities });
  const { trials } = await tuneGpu(backend.gpu.device, { trialMs: 10, choices: { segmentKiB: [15, 47] } }, goOn);
  expect(
    trials.map(({ settings, fault }) => [settings.segmentKiB, settings.sieveDepth / settings.segmentKiB, fault]),
  ).toEqual([
    [31, trials[0].settings.sieveDepth / 31, undefined],
    [15, expect.closeTo(trials[0].settings.sieveDepth / 31, 0), undefined],
    [47, expect.closeTo(trials[0].settings.sieveDepth / 31, 0), expect.stringContaining("could not build")],
  ]);
});
