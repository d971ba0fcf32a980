import { afterEach, expect, test, vi } from "vitest";
import { survey } from "./survey.ts";

const NEVER = 1e6;
let secondsOf = {};

vi.mock("@mfleet/runtime/probe", () => ({
  probe: (runtime, giveUp) =>
    new Promise((resolve) => {
      const offers = [{ runtime, name: "card", discrete: true }];
      setTimeout(() => resolve({ offers }), 1000 * secondsOf[runtime]);
      giveUp.addEventListener("abort", () => resolve({ offers: [], absence: "no answer", isBroken: true }));
    }),
}));

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test.each([
  ["a slow host is waited for", { opencl: 150, webgpu: 200 }, ["opencl", "webgpu"], 200],
  ["a hung driver is left behind once another has found a card", { opencl: 1, webgpu: NEVER }, ["opencl"], 61],
  ["and in the end even if none has", { opencl: NEVER, webgpu: NEVER }, [], 600],
])("%s", async (_, seconds, found, endSeconds) => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  vi.useFakeTimers({ now: 0 });
  secondsOf = seconds;
  const ended = survey(Object.keys(seconds)).then(({ offers }) => [offers.map(({ runtime }) => runtime), Date.now()]);
  await vi.runAllTimersAsync();
  expect(await ended).toEqual([found, 1000 * endSeconds]);
  expect(warn.mock.calls[0]).toEqual([expect.stringMatching(/^still waiting for .*WebGPU to list/)]);
});
