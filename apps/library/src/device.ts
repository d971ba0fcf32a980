import { type Engine, withEngine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { DeviceOptions } from "./types.ts";

export function onDevice<T>(
  { device = "auto", threads, duty, forSteps }: DeviceOptions & { readonly forSteps?: boolean },
  use: (engine: Engine) => Promise<T>,
): Promise<T> {
  if (duty !== undefined && !(typeof duty === "number" && duty >= 1 && duty <= 100))
    throw new InputError("duty: give a percentage from 1 to 100");
  return withEngine({ device: String(device), threads, duty, forSteps }, use);
}
