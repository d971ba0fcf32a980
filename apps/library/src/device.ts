import { type Engine, withEngine } from "@mfleet/engine";
import type { DeviceOptions } from "./types.ts";

export const onDevice = <T>(
  { device = "auto", threads }: DeviceOptions,
  use: (engine: Engine) => Promise<T>,
): Promise<T> => withEngine({ device: String(device), threads }, use);
