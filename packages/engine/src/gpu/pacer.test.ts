import { expect, test } from "vitest";
import { Pacer } from "./pacer.ts";

const seen = (elapsedMs) => ({ elapsedMs, passMs: [] });

function settle(pacer, costPerMs) {
  for (let dispatch = 0; dispatch < 40; dispatch++) pacer.record(pacer.budget, seen(pacer.budget / costPerMs));
  return pacer.budget / costPerMs;
}

test("dispatches settle at the target as the device's rate changes", () => {
  const pacer = new Pacer(1_000, 30);
  expect(settle(pacer, 2e8)).toBeCloseTo(30);
  expect(settle(pacer, 1e3)).toBeCloseTo(30);
});

test("a stall, an instant reading or a small task moves the budget twofold at most", () => {
  const pacer = new Pacer(1_000, 30);
  settle(pacer, 1e6);
  pacer.record(10, seen(1));
  expect(pacer.budget).toBe(3e7);
  pacer.record(3e7, seen(5_000));
  expect(pacer.budget).toBe(1.5e7);
  pacer.record(1.5e7, seen(0));
  expect(pacer.budget).toBe(3e7);
});

test("a device's clock that runs slow does not lead to dispatches that a display's driver would reset", () => {
  const pacer = new Pacer(1_000, 30);
  for (let dispatch = 0; dispatch < 40; dispatch++) {
    pacer.record(pacer.budget, { elapsedMs: pacer.budget / 1e6, passMs: [pacer.budget / 1e9] });
  }
  expect(pacer.budget / 1e6).toBeLessThan(40);
});
