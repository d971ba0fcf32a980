import { Command } from "../command.ts";
import { printForEachDevice } from "../engine.ts";
import { addDeviceChoice, type DeviceOptions, type FormatOptions, formatOption } from "../options/common.ts";

const COLUMNS = ["device", "name", "target", "known_factors", "residues", "widths", "result"];

export function selftestCommand(): Command {
  return addDeviceChoice(new Command("selftest").addOption(formatOption()))
    .description("Check each device against known factors, random residues at every width, and known squarings")
    .examples({ "selftest --device gpu:1": "Exits with 1, and says what was wrong, on any fault" })
    .action((options: FormatOptions & DeviceOptions) =>
      printForEachDevice({ ...options, callerTests: true }, COLUMNS, (withDevice) =>
        withDevice(async (engine) => {
          const { selfTest } = await import("@mfleet/engine");
          const { knownFactors, residues, widths } = await selfTest(engine);
          await engine.run("testLarge", undefined);
          const { device, name, target } = engine.info;
          return [[device, name, target, knownFactors, residues, widths, "passed"]];
        }),
      ),
    );
}
