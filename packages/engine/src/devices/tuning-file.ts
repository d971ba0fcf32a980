/** Where the best settings for each model of card, runtime and driver are kept. */
import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { MAX_SIEVE_DEPTH } from "@mfleet/kernels";
import type { GpuOffer } from "@mfleet/runtime";
import { z } from "zod";
import {
  defaultSettings,
  type GpuSettings,
  INTERLEAVES,
  LANES_A_KIB,
  LEAST_DEPTH,
  SEGMENT_KIB,
  SIEVE_LANES,
  suits,
  WIDE_LIMB_BITS,
  WORKGROUP_SIZES,
} from "../gpu/settings.ts";
import { fileFor, store } from "./stored.ts";

const Settings: z.ZodType<GpuSettings> = z.object({
  limbBits: z.literal([13, 14, 15, WIDE_LIMB_BITS]),
  workgroupSize: z.literal(WORKGROUP_SIZES),
  interleave: z.literal(INTERLEAVES).default(1),
  segmentKiB: z.literal(SEGMENT_KIB).default(15),
  sieveLanes: z.literal(SIEVE_LANES).default(LANES_A_KIB),
  sieveDepth: z.int().min(LEAST_DEPTH).max(MAX_SIEVE_DEPTH),
  patternDepth: z.int().min(32).max(4_096),
  dispatchMs: z.int().min(5).max(200),
});
const SavedSettings = z.object({ version: z.literal(1), settings: Settings });

/** Those of 0.1.0, which left the runtime out of a file's key. */
const FIRST_RUNTIMES = ["opencl", "webgpu"];

export const settingsFile = ({ name, driver, runtime }: GpuOffer): string =>
  fileFor("config", "tuning", `${name}\n${driver}\n${runtime}`);

const olderFiles = ({ name, driver, runtime }: GpuOffer): string[] =>
  FIRST_RUNTIMES.includes(runtime) ? [fileFor("config", "tuning", `${name}\n${driver}`)] : [];

/** The tuned settings, or else the defaults. A file that cannot be used costs only speed, so it gets a warning. */
export async function loadSettings(offer: GpuOffer): Promise<GpuSettings> {
  const file = [settingsFile(offer), ...olderFiles(offer)].find((each) => existsSync(each));
  if (!file) return defaultSettings(offer.abilities);
  const Suitable = SavedSettings.refine(({ settings }) => suits(settings, offer.abilities));
  try {
    return Suitable.parse(JSON.parse(await readFile(file, "utf8"))).settings;
  } catch {
    process.emitWarning(`${file} is not usable tuning; run "mfleet bench --tune" again, or delete it`);
    return defaultSettings(offer.abilities);
  }
}

export async function saveSettings(offer: GpuOffer, settings: GpuSettings): Promise<string> {
  const file = settingsFile(offer);
  await store(file, { version: 1, adapter: offer.name, runtime: offer.runtime, driver: offer.driver, settings });
  for (const older of olderFiles(offer)) await rm(older, { force: true });
  return file;
}
