import { defineConfig } from "vitest/config";

/** Tests that take long or need more of the host than `npm test` may ask. Each has its own npm script. */
export default defineConfig({
  test: {
    include: ["test/**/*.manual.ts"],
    globalSetup: "infra/setup/vitest-build.ts",
    testTimeout: 3_600_000,
    hookTimeout: 120_000,
  },
});
