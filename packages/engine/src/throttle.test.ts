import { referenceWitnesses } from "@mfleet/math";
import { expect, test } from "vitest";
import { openCpuBackend } from "./cpu/cpu-backend.ts";
import { witnessesOn } from "./factor/witnesses.ts";
import { Throttle } from "./throttle.ts";

/** On a clock of its own, whose timers fire on the next multiple of `tickMs`. */
function throttleAt(duty, tickMs = 1) {
  const clock = {
    ms: 0,
    naps: [],
    nowMs: () => clock.ms,
    async sleep(ms) {
      clock.naps.push(ms);
      clock.ms = Math.ceil((clock.ms + ms) / tickMs) * tickMs;
    },
  };
  return { clock, throttle: Object.assign(new Throttle(clock), { duty }) };
}

test.each([
  [1, 1],
  [25, 1],
  [90, 1],
  [50, 15.6],
  [90, 15.6],
])("a duty of %d holds with timers that tick every %d ms, in turns under a frame", async (duty, tickMs) => {
  const { clock, throttle } = throttleAt(duty, tickMs);
  let [turnMs, longestTurnMs] = [0, 0];
  for (let busyMs = 0; busyMs < 2000; busyMs++) {
    clock.ms++;
    longestTurnMs = Math.max(longestTurnMs, ++turnMs);
    await throttle.pause()?.then(() => {
      turnMs = 0;
    });
  }
  expect((100 * 2000) / clock.ms / duty).toBeCloseTo(1, 1);
  expect(longestTurnMs).toBeLessThan(1000 / 60);
});

test("full duty, a self-test and idle time call for no rest", async () => {
  const { clock, throttle } = throttleAt(100);
  const work = () => {
    clock.ms += 1000;
    return throttle.pause();
  };
  await work();
  throttle.duty = 10;
  await throttle.atFullDuty(work);
  clock.ms += 1e6;
  throttle.wake();
  await throttle.pause();
  expect(clock.naps).toEqual([]);
  await work();
  expect(clock.naps).not.toEqual([]);
});

test("the rest after a machine has slept is short, and a higher duty ends one", async () => {
  const { clock, throttle } = throttleAt(10);
  await throttle.restAfter(3_600_000);
  expect(clock.ms).toBe(2000);
  const resting = throttle.restAfter(3_600_000);
  throttle.duty = 100;
  await resting;
  expect(clock.ms).toBe(2100);
});

test("CPU searches that overlap, and pause at every chance, match the reference", async () => {
  const { clock, throttle } = throttleAt(50);
  clock.nowMs = () => {
    clock.ms += 10;
    return clock.ms;
  };
  const backend = await openCpuBackend({ compiler: "none" }, throttle);
  const tasks = [1000003n, 66362159n].map((p) => ({
    slices: [{ p, firstK: 1n, lastK: 70_000n }],
    witnessBits: 2,
    salt: 1,
  }));
  const found = await Promise.all(tasks.map((task) => witnessesOn(backend, task, () => {})));
  expect(found).toEqual(tasks.map(({ slices }) => referenceWitnesses(slices, 2, 1)));
});
