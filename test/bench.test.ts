import { expect, test } from "vitest";
import { mfleet } from "./testing/mfleet.ts";

test("bench reports the work that it did, and credit in proportion", async () => {
  const { status, stdout, stderr } = await mfleet(
    "bench --device cpu --only deep-74 primality --seconds 1 --format json",
  );
  expect(status, stderr).toBe(0);
  const [deep, primality] = JSON.parse(stdout);
  expect(deep).toMatchObject({ work: "deep-74", unit: "k", sieve_share: null });
  expect(deep.count % 2 ** 22).toBe(0);
  // Above 64 bits, 10^8 k a second is 3.50 GHz-days a day.
  expect((deep.ghz_days_a_day / deep.per_second) * 1e8).toBeCloseTo(3.5, 1);
  expect(primality).toMatchObject({ work: "primality", ghz_days_a_day: null });
  expect(primality.count).toBeGreaterThan(0);
});

test("bench times squarings on a CPU, and leaves them out on WebGPU", async () => {
  const [cpu, webgpu] = await Promise.all(
    ["cpu", "gpu"].map((device) => mfleet(`bench --device ${device} --only square-110503 --seconds 1 --format json`)),
  );
  expect(JSON.parse(cpu.stdout), cpu.stderr).toMatchObject([{ work: "square-110503", unit: "squarings" }]);
  expect(JSON.parse(cpu.stdout)[0].per_cpu_second).toBeGreaterThan(0);
  expect(webgpu).toMatchObject({ status: 0, stderr: expect.stringContaining("left out") });
  expect(JSON.parse(webgpu.stdout)).toEqual([]);
});

test.each([
  ["bench --only deep-75", "deep-75"],
  ["bench --device cpu --tune", "GPU"],
])("%s is refused", async (command, cause) => {
  expect(await mfleet(command)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});
