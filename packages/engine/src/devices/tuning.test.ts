import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toValue } from "@mfleet/codegen";
import { InputError } from "@mfleet/math";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { defaultSettings } from "../gpu/settings.ts";
import { firstOffer, goOn, openGpu, withEdit } from "../gpu/testing/open-gpu.ts";
import { tuneGpu } from "../gpu/tune.ts";
import { openEngine } from "./open-engine.ts";
import { loadSettings, saveSettings, settingsFile } from "./tuning-file.ts";
import { tune } from "./vetting.ts";

const directory = mkdtempSync(join(tmpdir(), "mfleet-tuning-"));
vi.mock("env-paths", () => ({ default: () => ({ config: directory, cache: directory }) }));
const offer = await firstOffer("webgpu");
const defaults = defaultSettings(offer.abilities);

beforeEach(() => mkdirSync(join(directory, "tuning"), { recursive: true }));
afterEach(() => rmSync(directory, { recursive: true }));

test("tuning rejects a variant with wrong answers, and tries none that the device cannot run", async () => {
  const firstAlways = (read) => ({ ...read, index: toValue(0) });
  const mutate = (shader, name) =>
    /^test .* 128x/.test(name)
      ? withEdit(shader, ({ kind, array }) => kind === "read" && array.name === "list", firstAlways)
      : shader;
  const backend = await openGpu("webgpu", { mutate });
  onTestFinished(() => backend.close());
  const choices = { limbBits: [13, 30], workgroupSize: [128], segmentKiB: [47] };
  const { trials, best } = await tuneGpu(backend.gpu.device, { trialMs: 10, choices }, goOn);
  expect(trials.map(({ fault }) => fault)).toEqual([undefined, undefined, "wrong witnesses"]);
  expect(best.kPerSecond).toBeGreaterThan(0);
});

test("OpenCL is tried with narrow limbs and larger segments, and the best is saved for the next start", async () => {
  const engine = await openEngine({ device: "opencl", callerTests: true });
  onTestFinished(() => engine.close());
  const { trials, best } = await tune(engine, { trialMs: 10, choices: { segmentKiB: [31], limbBits: [14] } });
  expect(trials.map(({ fault, kPerSecond }) => fault ?? kPerSecond > 0)).toEqual([true, true, true]);
  expect(await loadSettings(await firstOffer("opencl"))).toEqual(best.settings);
  expect(await loadSettings(offer)).toEqual(defaults);
});

test("a file of the first release is read, from where it was put", async () => {
  const settings = { limbBits: 14, workgroupSize: 64, sieveDepth: 1_000_000, patternDepth: 64, dispatchMs: 15 };
  const key = createHash("sha256").update(`${offer.name}\n${offer.driver}`).digest("hex").slice(0, 16);
  const saved = { version: 1, adapter: offer.name, driver: offer.driver, settings };
  writeFileSync(join(directory, "tuning", `${key}.json`), JSON.stringify(saved));
  expect(await loadSettings(offer)).toMatchObject({ ...settings, interleave: 1, segmentKiB: 15 });
  expect(await loadSettings({ ...offer, runtime: "cuda" })).toEqual(defaults);

  // A new tuning takes its place, so that deleting that one returns to the defaults.
  rmSync(await saveSettings(offer, { ...defaults, dispatchMs: 17 }));
  expect(await loadSettings(offer)).toEqual(defaults);
});

test("another driver or runtime does not inherit the tuning", async () => {
  await saveSettings(offer, { ...defaults, dispatchMs: 17 });
  expect(await loadSettings({ ...offer, driver: "newer" })).toEqual(defaults);
  expect(await loadSettings({ ...offer, runtime: "opencl" })).toEqual(defaults);
});

test.each([
  ["cut short", '{"version": 1, "sett'],
  ["of a later version", JSON.stringify({ version: 2, settings: defaults })],
  ["past a limit", JSON.stringify({ version: 1, settings: { ...defaults, sieveDepth: 2 ** 23 } })],
  ["past the device's memory", JSON.stringify({ version: 1, settings: { ...defaults, segmentKiB: 31 } })],
])("a file that is %s is named, and the defaults are used", async (_, text) => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  writeFileSync(settingsFile(offer), text);
  expect(await loadSettings(offer)).toEqual(defaults);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining(settingsFile(offer)));
});

test("the CPU cannot be tuned", async () => {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  onTestFinished(() => engine.close());
  await expect(tune(engine)).rejects.toThrow(InputError);
});
