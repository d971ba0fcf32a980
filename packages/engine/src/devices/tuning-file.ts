/** Where the best settings for each model of card, runtime and driver are kept. */
import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import type { GpuOffer } from "@mfleet/runtime";
import { z } from "zod";
import { defaultSettings, GpuSettings, suits } from "../gpu/settings.ts";
import { fileFor, store } from "./stored.ts";

const SavedSettings = z.object({ version: z.literal(1), settings: GpuSettings });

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
