import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

// The other tests start threads and probes from dist/. The benchmarks start them from the source.
test("with no build, the source starts an engine's thread and a probe", () => {
  const script = `import("@mfleet/engine").then(async ({ listDevices }) => console.log(JSON.stringify(await listDevices())))`;
  const listed = execFileSync("node_modules/.bin/tsx", ["-e", script], { cwd: join(import.meta.dirname, "..") });
  expect(JSON.parse(listed).map(({ device }) => device)).toEqual(expect.arrayContaining(["cpu", "opencl:0"]));
});
