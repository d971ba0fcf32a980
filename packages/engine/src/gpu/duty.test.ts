// A fast card and a host's timers, simulated on a clock of their own, under the real backend and the real polling.
import { GuardedDevice } from "@mfleet/runtime";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Throttle } from "../throttle.ts";
import { backendOn } from "./gpu-backend.ts";
import { defaultSettings } from "./settings.ts";
import { LARGE_CARD, outputOf } from "./testing/idle-card.ts";

vi.mock("@mfleet/math", async (original) => ({ ...(await original()), nextTurn: () => host.after(0.1) }));

const K_A_MS = 3e7;
const ITEMS_A_MS = 2e3;
const LAUNCH_MS = 0.02;
const SLICE = { p: 66_362_159n, firstK: 1n << 46n, lastK: 1n << 47n };

let host = simulatedHost(1);
afterEach(() => {
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

/** Its timers fire on the next multiple of `tickMs`. */
function simulatedHost(tickMs) {
  const pending = [];
  const self = {
    ms: 0,
    after: (ms) => new Promise((fire) => pending.push({ dueMs: self.ms + ms, fire })),
    setTimeout: (fire, ms) => pending.push({ dueMs: Math.ceil((self.ms + Math.max(ms, 1)) / tickMs) * tickMs, fire }),
    async runUntil(endMs) {
      for (await new Promise(setImmediate); pending.length > 0 && self.ms < endMs; await new Promise(setImmediate)) {
        const { dueMs, fire } = pending.sort((a, b) => a.dueMs - b.dueMs).shift();
        self.ms = dueMs;
        fire();
      }
    },
  };
  return self;
}

class SimulatedCard extends GuardedDevice {
  /** When each dispatch began to compute, and for how long. */
  dispatches = [];
  freeAtMs = 0;

  constructor(ownClock) {
    super(LARGE_CARD);
    this.ownClock = ownClock;
  }

  async execute(submission, deliver) {
    const { chunk, survivors } = submission.buffers;
    const ms = chunk ? chunk[0] / ITEMS_A_MS : (32 * survivors * 4620) / 960 / K_A_MS;
    const startMs = Math.max(host.ms, this.freeAtMs) + LAUNCH_MS;
    this.dispatches.push({ startMs, ms });
    this.freeAtMs = startMs + ms;
    this.lastWait = Promise.resolve(this.lastWait).then(() => this.pollUntil(() => host.ms >= startMs + ms));
    await this.lastWait;
    deliver(outputOf(submission), () => this.ownClock(ms));
  }
}

const CLOCKS = {
  sound: (ms) => [ms],
  unreadable() {
    throw new Error("CL_PROFILING_INFO_NOT_AVAILABLE");
  },
  "a thousand times fast": (ms) => [1000 * ms],
};
const WORK = {
  search: (backend) => backend.findHits({ slices: [SLICE], witnessBits: 30, salt: 1 }, () => {}),
  async batches(backend) {
    const kernel = { name: "any", fieldCount: 1 };
    const repeat = async (fields) => {
      for (;;) await backend.runBatch(kernel, fields);
    };
    await Promise.all([repeat(new Uint32Array(2 ** 19)), repeat(new Uint32Array(2 ** 19))]);
  },
};

/** The percentage of the time in which the card computes once it has settled, and its longest dispatch. */
async function simulate({ tickMs, duty, clock = "sound", work = "search", dispatchMs = 30 }) {
  host = simulatedHost(tickMs);
  vi.stubGlobal("setTimeout", host.setTimeout);
  vi.stubGlobal("setInterval", () => 0);
  vi.spyOn(performance, "now").mockImplementation(() => host.ms);
  const card = new SimulatedCard(CLOCKS[clock]);
  const throttle = Object.assign(new Throttle(), { duty });
  void WORK[work](backendOn(card, { ...defaultSettings(LARGE_CARD), dispatchMs }, throttle));
  const fromMs = 1000 + (clock === "sound" ? 3_000 : 30_000) / duty;
  const toMs = 4 * fromMs;
  await host.runUntil(toMs);
  const spans = card.dispatches.map(({ startMs, ms }) => Math.min(startMs + ms, toMs) - Math.max(startMs, fromMs));
  const busyMs = spans.reduce((sum, ms) => sum + Math.max(ms, 0), 0);
  return { percent: (100 * busyMs) / (toMs - fromMs), longestMs: Math.max(...spans) };
}

describe.each([15.6, 1])("with timers that tick every %d ms", (tickMs) => {
  test.each([1, 10, 50, 75, 90, 99])("a card keeps a duty of %d, in dispatches under a frame", async (duty) => {
    for (const work of Object.keys(WORK)) {
      const { percent, longestMs } = await simulate({ tickMs, duty, work });
      expect(Math.abs(percent / duty - 1), `${work}: ${percent}`).toBeLessThan(0.1);
      expect(longestMs).toBeLessThan(1000 / 60);
    }
  });

  test.each([5, 15, 30])("at full duty, dispatches of %d ms leave it no gap", async (dispatchMs) => {
    for (const work of Object.keys(WORK)) {
      const { percent, longestMs } = await simulate({ tickMs, duty: 100, work, dispatchMs });
      expect(percent, work).toBeGreaterThan(95);
      expect(longestMs).toBeLessThan(1.1 * dispatchMs);
    }
  });

  test.each([10, 50, 99, 100])("a card whose own clock is of no use still nears a duty of %d", async (duty) => {
    for (const clock of ["unreadable", "a thousand times fast"]) {
      const { percent } = await simulate({ tickMs, duty, clock });
      expect(percent / duty, clock).toBeGreaterThan(0.8);
      expect(percent / duty, clock).toBeLessThan(1.1);
    }
  });
});

test("short calls, one after the other, do not each wait for a tick", async () => {
  WORK.short = async (backend) => {
    for (;;) await backend.runBatch({ name: "any", fieldCount: 1 }, new Uint32Array(1_500));
  };
  const { percent } = await simulate({ tickMs: 15.6, duty: 100, work: "short" }).finally(() => delete WORK.short);
  expect(percent).toBeGreaterThan(80);
});
