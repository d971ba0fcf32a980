import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { defaultExclude, defineConfig } from "vitest/config";
import { builtEntries } from "./infra/setup/built-entries.ts";
import { UNIT_TESTS } from "./infra/setup/unit-tests.ts";

// Set on this process, because the Vulkan loader reads the real environment, which test processes inherit.
const softwareDriver = resolve(import.meta.dirname, ".cache/vulkan/icd.json");
if (existsSync(softwareDriver)) process.env.VK_DRIVER_FILES ??= softwareDriver;
// Keeps the developer's saved GPU tuning out of the tests.
process.env.XDG_CONFIG_HOME = resolve(import.meta.dirname, ".cache/test-config");
// And the tests' unfinished searches out of the developer's data folder.
process.env.XDG_DATA_HOME = resolve(import.meta.dirname, ".cache/test-data");
// Tests that hide OpenCL and Vulkan expect no GPU. The stand-in for NVIDIA's driver ignores this.
if (process.env.MFLEET_TEST_CARD !== "1") process.env.CUDA_VISIBLE_DEVICES = "-1";
// Node would spend a tenth of a second on these certificates in every process, and no test reaches another host.
delete process.env.NODE_EXTRA_CA_CERTS;

/** Bounds on a hang only: a software adapter compiles wide shaders slowly on a busy machine. */
const TIMEOUTS = { testTimeout: 180_000, hookTimeout: 180_000 };
const NOWHERE = "/no/such/path";

export default defineConfig({
  test: {
    // Vitest would leave a core free, but many of these tests spend their time waiting for other processes or time-outs.
    maxWorkers: availableParallelism() + 2,
    projects: [
      {
        plugins: [builtEntries],
        test: {
          ...TIMEOUTS,
          name: "integration",
          include: ["{apps,packages,test}/**/*.test.{ts,tsx}"],
          exclude: [...defaultExclude, ...UNIT_TESTS],
          globalSetup: "infra/setup/vitest-build.ts",
        },
      },
      {
        test: {
          ...TIMEOUTS,
          name: "unit",
          include: UNIT_TESTS,
          isolate: false,
          // With every program and driver out of sight, a test that needs one fails here as it would for a newcomer.
          env: { PATH: NOWHERE, VK_DRIVER_FILES: NOWHERE, OCL_ICD_VENDORS: NOWHERE },
        },
      },
    ],
  },
});
