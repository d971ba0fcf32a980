import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{apps,packages,test}/**/*.test.{ts,tsx}"],
    // Bounds on a hang only: a software adapter compiles wide shaders slowly on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
