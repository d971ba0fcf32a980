import fc from "fast-check";
import { expect, test } from "vitest";
import { Settings } from "../settings.ts";
import { Timing } from "./timing.ts";

const timingOf = (workers, settings = {}) => Object.assign(new Timing(Settings.parse(settings)), { workers });

test.each([0, 1, 250])("a fleet of %i has short units and quick reactions", (workers) => {
  expect(timingOf(workers)).toMatchObject({
    unitMs: 3000,
    beatMs: 1000,
    pollMs: 3750,
    workerTimeoutMs: 15_000,
    stragglerMs: 15_000,
  });
});

test("ten thousand get units of two minutes, and a check that misses its turn twice still clears them within 15", () => {
  const { unitMs, checkGapMs, pollMs } = timingOf(10_000);
  expect([unitMs, pollMs]).toEqual([120_000, 50_000]);
  expect((Math.ceil(checkGapMs / unitMs) + 2) * unitMs).toBeLessThan(15 * 60_000);
});

test("under any settings a healthy worker is neither silent nor late", () => {
  const ms = fc.integer({ min: 100, max: 1e7 });
  const settings = fc.record({ unitMs: ms, stragglerMs: ms, workerTimeoutMs: ms });
  fc.assert(
    fc.property(fc.nat(20_000), settings, (workers, given) => {
      const timing = timingOf(workers, given);
      expect(timing.stragglerMs).toBeGreaterThan(4 * timing.unitMs);
      expect(timing.workerTimeoutMs).toBeGreaterThan(3 * Math.max(timing.pollMs, timing.beatMs));
    }),
    { seed: 20 },
  );
});
