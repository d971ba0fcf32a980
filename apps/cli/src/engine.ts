import type { Engine, EngineOptions } from "@mfleet/engine";
import type { DeviceOptions } from "./options/common.ts";
import { notice } from "./output/terminal.ts";

/** Opens the device that the options name, says which it was if they left that open, and closes it afterwards. */
export async function withEngine<T>(
  { device, threads, duty, callerTests }: DeviceOptions & Pick<EngineOptions, "callerTests">,
  use: (engine: Engine) => Promise<T>,
): Promise<T> {
  const engines = await import("@mfleet/engine");
  return engines.withEngine({ device, threads, duty, callerTests }, (engine) => {
    if (device === "auto" || device.startsWith("card:") || engine.info.software)
      notice(`Using ${engines.describeDevice(engine.info)}`);
    return use(engine);
  });
}
