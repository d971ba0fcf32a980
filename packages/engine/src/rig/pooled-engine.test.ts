import { isPrime } from "@mfleet/math";
import { expect, onTestFinished, test } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import { testPrimality } from "../numbers/batches.ts";
import { pooledEngine } from "./pooled-engine.ts";
import { Supervisor } from "./supervisor.ts";

const NUMBERS = Array.from({ length: 2000 }, (_, index) => 10n ** 12n + BigInt(index));

/** Two CPU engines. `runOf` may put its own `run` in front of the first. */
async function poolWith(runOf) {
  const [warnings, calls] = [[], [0, 0]];
  const devices = [0, 1].map((index) => ({
    title: `device ${index}`,
    async open() {
      const engine = await openEngine({ device: "cpu", threads: 1 });
      const run = index === 0 ? runOf(engine) : engine.run;
      return { ...engine, run: (...args) => ++calls[index] && run(...args) };
    },
  }));
  const pool = pooledEngine(await Supervisor.start(devices, (line) => warnings.push(line)), "all");
  onTestFinished(() => pool.close());
  return { pool, warnings, calls };
}

test("calls are shared between the devices, which all take the duty", async () => {
  const { pool, calls } = await poolWith((engine) => engine.run);
  pool.setDuty(90);
  expect(await testPrimality(pool, NUMBERS)).toEqual(NUMBERS.map((n) => isPrime(n)));
  expect(calls).toEqual([1, 1]);
  expect(pool.rig.engines.map((engine) => engine.duty())).toEqual([90, 90]);
});

test("the calls of a device that is lost go to the other", async () => {
  const { pool, warnings } = await poolWith(() => () => Promise.reject(new Error("the card is gone")));
  const told = pool.rig.changed();
  expect(await testPrimality(pool, NUMBERS)).toEqual(NUMBERS.map((n) => isPrime(n)));
  await told;
  expect(warnings[0]).toBe("device 0 has failed, and will be started again: the card is gone");
});

test("a call that fails on a sound device is the caller's error", async () => {
  const { pool, warnings } = await poolWith(
    () => (operation) => (operation === "selfTest" ? Promise.resolve({}) : Promise.reject(new Error("a bad call"))),
  );
  await expect(testPrimality(pool, NUMBERS)).rejects.toThrow("a bad call");
  expect([warnings, pool.threads]).toEqual([[], 2]);
});
