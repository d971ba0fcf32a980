import { afterEach, expect, test, vi } from "vitest";
import { httpLink } from "./http-link.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test.each([250, 625, 3750, 50_000])(
  "when the answer to a poll of %i ms is lost, the next comes before the four that mean death",
  async (beatMs) => {
    vi.useFakeTimers();
    const polledAt = [];
    vi.stubGlobal("fetch", async (_url, { signal }) => {
      if (polledAt.push(Date.now()) === 1) return Response.json({ jobs: [], orders: { beatMs } });
      return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    });
    const ending = new AbortController();
    const worker = { ending: ending.signal, heartbeat: () => ({}), obey() {} };
    httpLink({ server: "http://127.0.0.1", key: "", log: { info() {}, warn() {} } })(worker);
    while (polledAt.length < 3) await vi.advanceTimersByTimeAsync(10);
    ending.abort();
    const silentMs = polledAt[2] - polledAt[1];
    expect(silentMs).toBeGreaterThan(beatMs);
    expect(silentMs).toBeLessThan(4 * beatMs);
  },
);
