// These wait out real timeouts and compute little, so they run side by side.
import { afterAll, test } from "vitest";
import { ENDLESS_JOB } from "../../../test/testing/cases.ts";
import { openLine } from "../../../test/testing/line.ts";
import { startRedis } from "../../../test/testing/redis.ts";
import { until } from "../../../test/testing/until.ts";
import { redisLink } from "./redis-link.ts";
import { engine, honest, log, openFleet, startLoop } from "./testing/fleet.ts";

const THIN = { upBytesPerSecond: 14_000 };
const settings = { workerTimeoutMs: 9000, maxUnitCost: 1e9, unitMs: 1e6 };

const redis = await startRedis({ local: true });
const lines = [];
afterAll(async () => {
  for (const line of lines) line.close();
  await redis.stop();
});

async function lineTo(port, options) {
  lines.push(await openLine(port, options));
  return lines.at(-1);
}

/** Answers every unit with padding, so that its size does not depend on how the search is cut. */
const padded = async (job, signal) => ({ ...(await honest(job, signal)), padding: "x".repeat(170_000) });
const ONE_UNIT = { kind: "cycles", divisors: { from: "1", to: "99" } };

test.concurrent.for(["Redis", "HTTP"])(
  "a result that takes 12 s to go up over %s arrives, and its worker is heard meanwhile",
  async (link, { expect }) => {
    const fleet = await openFleet({ settings, redisUrl: link === "Redis" ? redis.url : undefined });
    const { port } = await lineTo(link === "Redis" ? redis.port : fleet.port, THIN);
    const worker =
      link === "Redis"
        ? startLoop(redisLink(`redis://127.0.0.1:${port}`, engine.info, log), "far", padded)
        : fleet.start("far", "far", { url: `http://127.0.0.1:${port}`, compute: padded });
    expect(await fleet.rowsAtEnd(fleet.submit(ONE_UNIT))).toHaveLength(50);
    expect(fleet.coordinator.workers.fleet().counters).toMatchObject({ reclaimed: 0, failed: 0 });
    await worker.stop();
    if (link === "Redis")
      await until("its pieces to go", async () => (await redis.call("keys", "*pieces*")).length === 0);
  },
);

test.concurrent("after a silent cut, a worker over HTTP carries on before it is taken for dead", async ({ expect }) => {
  const { coordinator, port, join, submit } = await openFleet({ settings: { workerTimeoutMs: 60_000 } });
  const line = await lineTo(port, { roundTripMs: 200 });
  await join("far", "far", { url: `http://127.0.0.1:${line.port}` });
  const id = submit(ENDLESS_JOB.spec);
  const unitsDone = () => coordinator.searches.get(id).progress.unitsDone;
  await until("a unit", unitsDone);
  line.cut();
  const before = unitsDone();
  await until("more units than it held", () => unitsDone() > before + 3);
  coordinator.searches.cancel(id);
  expect(coordinator.workers.fleet().counters).toMatchObject({ reclaimed: 0, failed: 0 });
});
