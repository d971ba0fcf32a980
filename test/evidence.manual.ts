/** `npm run test:evidence`: trials on real engines. Salts and second runs are drawn anew, so the figures vary. */
import { openEngine } from "@mfleet/engine";
import { factor, slicesOf } from "@mfleet/searches";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { ReceiptStore } from "../apps/coordinator/src/ledger/stores/receipt-store.ts";
import { startPuppet, stopPuppets } from "../apps/coordinator/src/testing/puppet.ts";
import {
  bits,
  closeCoordinators,
  importText,
  linesOf,
  open,
  passingChecks,
  range,
  run,
  submit,
  tampered,
  withholding,
} from "../apps/coordinator/src/testing/searches.ts";
import { COUNTED_SEARCHES, WIDE_BETWEEN_NARROW } from "../apps/coordinator/src/testing/withholders.ts";
import { OwnCpu } from "../apps/coordinator/src/transport/own-cpu.ts";
import { startRedis } from "./testing/redis.ts";
import { until } from "./testing/until.ts";

const [redis, engine] = await Promise.all([startRedis(), openEngine({ device: "cpu", threads: 1 })]);
const endTrial = () => Promise.all([stopPuppets(), closeCoordinators()]).then(() => redis.wipe());
afterEach(endTrial);
afterAll(() => Promise.all([redis.stop(), engine.close()]));

test("beside an honest worker, one that drops 1% of its hits is caught within 500 units in nine trials of ten", async () => {
  const lossy = tampered(engine, async (_task, honest) => (await honest()).filter(({ k }) => k % 101n !== 0n));
  const taken = [];
  for (let trial = 0; trial < 20; trial++) {
    // Without the checks, which would catch it half the time before its first unit.
    const coordinator = await open({ redisUrl: redis.url, settings: { maxUnitCost: 1e5, checks: false } });
    startPuppet({ redisUrl: redis.url, engine, name: "honest" });
    startPuppet({ redisUrl: redis.url, engine: lossy, name: "lossy" });
    await until("both", () => coordinator.workers.list().length === 2);
    submit(coordinator, { exponents: range(66362159), bits: bits(73, 74) });
    await until("the quarantine", () => coordinator.workers.fleet().workersQuarantined > 0, 600_000);
    const [honest, caught] = coordinator.workers.list();
    expect([honest.reason, caught.state]).toEqual([null, "quarantined"]);
    taken.push(caught.unitsDone);
    await endTrial();
  }
  console.log(`Units until caught: ${taken.sort((a, b) => a - b).join(", ")}`);
  expect(taken[17]).toBeLessThanOrEqual(500);
});

test.each([
  ["tiny exponents", { exponents: range(2, 1500), bits: bits(1, 32) }],
  ["tiny k", { exponents: range(1e6, 1.02e6), k: range(1, 12) }],
  ["shallow batches", { exponents: range(1e8, 1e8 + 2e4), bits: bits(1, 41) }],
  ["a deep slice", { exponents: range(66362159), k: range(1e14, 1e14 + 1e7) }],
])("an honest worker is not accused over %s, with any stop", async (shape, fields) => {
  const total = { unitsDone: 0, witnessesFound: 0, witnessesExpected: 0 };
  for (const stopAfter of ["never", "level", "factor"]) {
    const coordinator = await open({ engine, settings: { maxUnitCost: 2e5 } });
    expect((await run(coordinator, { ...fields, stopAfter })).state).toBe("done");
    for (const name of Object.keys(total)) total[name] += coordinator.workers.list()[0][name];
  }
  console.log(shape, total);
});

/** Of ten trials with default settings, those in which a worker that was alone was quarantined with none of its work cleared. */
async function caughtInTime(fields, card, isEmbedded) {
  let caught = 0;
  for (let trial = 0; trial < 10; trial++) {
    const clear = vi.spyOn(ReceiptStore.prototype, "clear");
    const coordinator = await open(isEmbedded ? { engine: card } : { redisUrl: redis.url });
    if (!isEmbedded) startPuppet({ redisUrl: redis.url, engine: card, name: "sly" });
    const id = submit(coordinator, fields);
    const isCaught = () => coordinator.workers.fleet().workersQuarantined > 0;
    await until("the end", () => isCaught() || coordinator.searches.get(id).state === "done", 600_000);
    caught += Number(isCaught() && clear.mock.calls.every(([, lastReceipt]) => lastReceipt === 0));
    clear.mockRestore();
    await endTrial();
  }
  return caught;
}

test.each(Object.entries(COUNTED_SEARCHES))(
  "a withholder that passes its checks is caught in time in %s",
  async (name, fields) => {
    const caught = await caughtInTime(fields, passingChecks(engine), name === "a deepen");
    console.log(`${name}: ${caught} of 10`);
    expect(caught).toBeGreaterThanOrEqual(9);
  },
);

test("a withholder of unlisted factors above 2^64 is caught in time, given wide lines between narrow ones", async () => {
  const caught = await caughtInTime(
    WIDE_BETWEEN_NARROW,
    withholding(engine, (q) => q >> 64n > 0n),
  );
  console.log(`Wide lines: ${caught} of 10`);
  expect(caught).toBeGreaterThanOrEqual(9);
});

test("an honest worker is cleared in ten searches of a range whose factors were imported", async () => {
  const fields = { exponents: range(1e8, 1e8 + 30_000), bits: bits(1, 48) };
  const first = await open({ engine });
  const factors = await linesOf(first, (await run(first, fields)).id);
  const audits = vi.spyOn(OwnCpu.prototype, "compute");
  let work = 0;
  for (let trial = 0; trial < 10; trial++) {
    const coordinator = await open({ engine });
    await importText(coordinator, factors.join("\n"));
    const { state, rowCount, progress } = await run(coordinator, { ...fields, skipKnown: true });
    expect([state, rowCount, coordinator.workers.list()[0].reason]).toEqual(["done", 0, null]);
    work += Number(progress.work);
    await endTrial();
  }
  const units = audits.mock.calls.map(([job]) => factor.job.unitSchema.parse(job.unit));
  const slices = units.flatMap((unit) => [...slicesOf(unit, new Map(unit.stops))]);
  const audited = slices.reduce((sum, { firstK, lastK }) => sum + Number(lastK - firstK + 1n), 0);
  console.log(`${units.length} audits ran ${((100 * audited) / work).toFixed(1)}% of ${work} k again`);
});
