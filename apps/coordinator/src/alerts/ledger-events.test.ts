import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { startPuppet, stopPuppets } from "../testing/puppet.ts";
import {
  bits,
  closeCoordinators,
  importText,
  open,
  range,
  run,
  specOf,
  submit,
  tampered,
} from "../testing/searches.ts";
import { DEFAULT_DEEP_K, isDeep } from "./ledger-events.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(() => Promise.all([closeCoordinators(), stopPuppets()]));
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

async function openTelling(options) {
  const told = [];
  const channels = [{ name: "webhook", send: async ({ alerts }) => void told.push(...alerts.map(({ text }) => text)) }];
  const coordinator = await open({ ...options, alerts: { channels } });
  return { coordinator, told, allTold: () => coordinator.close().then(() => told) };
}

test.each([
  [true, { exponents: range(66362159), bits: bits(1, 57) }],
  [false, { exponents: range(66362159), bits: bits(1, 56) }],
  [true, { exponents: range(66362159), k: range(1, 1e9) }],
  [false, { exponents: range(66362159), k: range(1, 1e9 - 1) }],
  [true, { assignments: [{ exponent: 66362159, bits: bits(1, 30) }] }],
  [true, { kind: "deepen", exponents: range(66362159) }],
  [false, { kind: "deepen", exponents: range(66362159), toBits: 50 }],
  [false, { kind: "divisors", divisors: range(3, 1e9) }],
])("deep is %s for %j", (deep, fields) => {
  expect(isDeep(specOf(fields), 66362159n, 132724319n, DEFAULT_DEEP_K)).toBe(deep);
});

test("a deep search's new factor is told once; a shallow one's, an import's and a cancellation are not", async () => {
  const { coordinator, allTold } = await openTelling({ engine });
  await importText(coordinator, "11,23");
  await run(coordinator, { exponents: range(23), bits: bits(1, 10), name: "shallow" });
  const assignments = [11, 23].map((exponent) => ({ exponent, bits: bits(1, 10) }));
  for (const name of ["deep", "again"]) await run(coordinator, { assignments, name });
  coordinator.searches.cancel(submit(coordinator, { exponents: range(66362159), bits: bits(1, 90) }));
  expect(await allTold()).toEqual([
    "Search 1 (shallow) is done, with 1 found",
    "M11 has the factor 89 (7 bits, search 2)",
    "Search 2 (deep) is done, with 3 found",
    "Search 3 (again) is done, with 3 found",
  ]);
});

test("a Wagstaff number goes by its own name", async () => {
  const { coordinator, allTold } = await openTelling({ engine });
  await run(coordinator, { form: "wagstaff", assignments: [{ exponent: 29, bits: bits(1, 10) }] });
  expect(await allTold()).toContain("W29 has the factor 59 (6 bits, search 1)");
});

test("a search that fails is told with its cause", async () => {
  const broken = tampered(engine, () => Promise.reject(new Error("the card fell off the bus")));
  const { coordinator, allTold } = await openTelling({ engine: broken });
  await run(coordinator, { exponents: range(11), bits: bits(1, 10) });
  expect(await allTold()).toEqual([expect.stringMatching(/^Search 1 \(.*\) failed: .*fell off the bus/)]);
});

test("a quarantine is told once", async () => {
  const { coordinator, allTold } = await openTelling({ engine: tampered(engine, async () => [{ p: 11n, k: 2n }]) });
  await expect(run(coordinator, { exponents: range(1000003), bits: bits(1, 40) })).rejects.toThrow("cannot be trusted");
  coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  expect(await allTold()).toEqual([expect.stringMatching(/^Worker \S+ is in quarantine: it failed a check/)]);
});

test("a worker is lost when it goes silent, or is not back after a restart", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const options = { redisUrl: redis.url, dataDir: scratchDir() };
  const stuck = (name) => startPuppet({ redisUrl: redis.url, engine, name, answer: () => new Promise(() => {}) });
  const first = await openTelling({ ...options, settings: { workerTimeoutMs: 600_000 } });
  const absent = stuck("absent");
  const id = submit(first.coordinator, { exponents: range(66362159), bits: bits(1, 90) });
  await until("it to hold a unit", () => first.coordinator.searches.get(id).progress.unitsOpen > 0);
  await absent.vanish();
  expect(await first.allTold()).toEqual([]);

  const { coordinator, told } = await openTelling({ ...options, settings: { workerTimeoutMs: 200 } });
  await until("the absent one", () => told.some((text) => text.startsWith("Worker absent is lost: it")));
  const silent = stuck("silent");
  await until("it to join", () => coordinator.workers.list().some(({ name }) => name === "silent"));
  await silent.vanish();
  await until("it to be gone", () => coordinator.workers.list().every(({ state }) => state === "offline"));
  await coordinator.close();
  expect(told).toContain("Worker silent is lost: it went silent");
});
