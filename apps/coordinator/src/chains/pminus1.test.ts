/** P-1 through the coordinator: what the ledger keeps of it, and what it takes back. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "@mfleet/engine";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { Ledger } from "../ledger/ledger.ts";
import { closeCoordinators, importText, linesOf, open, range, run, specOf, submit } from "../testing/searches.ts";

const real = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await real.close();
  removeScratchDirs();
});

/** A coordinator whose own engine notes each step, and gives what `change(step, output)` makes of its output. */
async function watched({ change = (_step, output) => output, ...options } = {}) {
  const [dataDir, ops] = [scratchDir(), []];
  async function runStep(operation, input, signal) {
    const output = await real.run(operation, input, signal);
    return operation === "step" && ops.push(input.step.op) ? change(input.step, output) : output;
  }
  const coordinator = await open({ engine: { ...real, run: runStep }, dataDir, ...options });
  const filesOf = (p) =>
    existsSync(join(dataDir, "residues", `${p}`)) ? readdirSync(join(dataDir, "residues", `${p}`)) : [];
  return { coordinator, ops, filesOf };
}

const pminus1 = (p, b1, b2) => ({ kind: "pminus1", exponents: range(p), b1, b2 });
/** M167's smaller factor has k = 13 x 541. */
const SMALL = "2349023";

test("bounds are kept as work done here, and a larger B1 carries on from the one residue that is kept", async () => {
  const { coordinator, ops, filesOf } = await watched();
  const first = await run(coordinator, pminus1(167, 500, 540));
  expect(first).toMatchObject({ state: "done", summary: "P-1 of M167, B1 = 500, B2 = 540", progress: { share: 1 } });
  expect(coordinator.exponents.get(167n).pminus1).toEqual({ b1: "500", b2: "540", source: "here" });
  await coordinator.searches.delete(first.id);
  const kept = filesOf(167);
  expect(kept).toHaveLength(1);

  const second = await run(coordinator, pminus1(167, 541, 0));
  expect(ops).toEqual(["stage1", "stage2", "gcd", "extend", "gcd"]);
  expect(await linesOf(coordinator, second.id)).toEqual([`167,${SMALL}`]);
  expect(coordinator.exponents.get(167n)).toMatchObject({ state: "factored", pminus1: { b1: "541", b2: "541" } });
  expect(filesOf(167)).toEqual([expect.not.stringContaining(kept[0])]);
});

test.each([
  [1000, 256],
  [500_000_000, 17],
])("of the runs near p = %i, the latest %i keep a residue", (first, kept) => {
  const ledger = new Ledger();
  const conclusion = { type: "pminus1", b1: 3, b2: 3, factors: [], length: 0, faults: 0, workers: [] };
  const exponents = Array.from({ length: kept + 2 }, (_, index) => first + index);
  ledger.transaction(() => {
    for (const p of exponents) {
      ledger.conclusions.add(1, p, { conclusion, residues: ["0".repeat(64)] });
      ledger.chains.pminus1.noteRun(p);
    }
  });
  expect(exponents.filter((p) => ledger.historyOf(specOf(pminus1(29))).factoring(BigInt(p)).kept)).toEqual(
    exponents.slice(2),
  );
  ledger.close();
});

test("a quarantine takes back the bounds and the residue, leaves the factors, and has the run done again", async () => {
  const { coordinator, ops, filesOf } = await watched();
  const { id } = await run(coordinator, pminus1(167, 100, 541));
  const [worker] = coordinator.workers.list();
  expect(coordinator.workers.revocableWork(worker.id)).toMatchObject({ units: 1, searches: 1 });
  coordinator.workers.quarantine(worker.id);
  expect(coordinator.exponents.get(167n)).toMatchObject({ pminus1: null, factors: [{ factor: SMALL }] });
  expect([coordinator.searches.get(id).state, filesOf(167)]).toEqual([expect.not.stringContaining("done"), []]);

  coordinator.workers.release(worker.id);
  expect((await coordinator.searches.wait(id)).state).toBe("done");
  expect(ops).toEqual(["stage1", "stage2", "gcd", "stage1", "stage2", "gcd"]);
  expect(coordinator.exponents.get(167n).pminus1).toEqual({ b1: "100", b2: "541", source: "here" });
});

test("a factor past 128 bits reaches the rows, the ledger and the alerts whole", async () => {
  // No quick run finds one, so the worker is handed M197's larger factor, of 185 bits.
  const wide = `${(2n ** 197n - 1n) / 7487n}`;
  const change = (step, output) => (step.op === "gcd" ? { ...output, factors: ["7487", wide] } : output);
  const told = [];
  const channels = [{ name: "webhook", send: async ({ alerts }) => void told.push(...alerts) }];
  const { coordinator } = await watched({ change, alerts: { channels } });
  const { id } = await run(coordinator, pminus1(197, 19, 0));
  expect(await linesOf(coordinator, id)).toEqual(["197,7487", `197,${wide}`]);
  expect(coordinator.exponents.get(197n)).toMatchObject({
    factors: [{ factor: "7487" }, { factor: wide, bits: expect.closeTo(184.13) }],
    isFullyFactored: true,
  });
  await coordinator.close();
  expect(JSON.stringify(told)).toContain(wide);
});

test.each([
  ["a number that is no factor", 167, "2349025"],
  ["a product of factors", 29, `${233 * 1103}`],
  ["a prime's own self", 31, `${2 ** 31 - 1}`],
])("%s quarantines its worker, and nothing is kept", async (_, p, q) => {
  const change = (step, output) => (step.op === "gcd" ? { ...output, factors: [q] } : output);
  const { coordinator } = await watched({ change });
  submit(coordinator, pminus1(p, 10, 0));
  await until("the quarantine", () => coordinator.workers.list()[0]?.state === "quarantined");
  expect(coordinator.workers.list()[0].reason).toContain(`${q} is no prime factor of M${p}`);
  expect(coordinator.exponents.get(BigInt(p))).toMatchObject({ pminus1: null, factors: [] });
});

test("a run that loses a known factor gives no bounds", async () => {
  const change = (step, output) => (step.op === "gcd" ? { ...output, factors: [] } : output);
  const { coordinator } = await watched({ change });
  await importText(coordinator, `167,${SMALL}\n`);
  const search = await run(coordinator, pminus1(167, 100, 541));
  expect(search).toMatchObject({ state: "failed", error: expect.stringContaining(`missed the known factor ${SMALL}`) });
  expect(coordinator.exponents.get(167n).pminus1).toBeNull();
});

test("without bounds, they and the chance follow from the ledger's depth", async () => {
  const coordinator = await open({});
  const estimate = (more) => coordinator.searches.estimate(specOf({ ...pminus1(138_000_013), ...more }));
  const fresh = await estimate();
  await importText(coordinator, "no factor for M138000013 from 2^1 to 2^77 [mfaktc 0.21 barrett87_mul32_gs]\n");
  const deep = await estimate();
  expect(deep.pminus1).toMatchObject({ bits: 77, b1: 500_000, chance: expect.closeTo(0.034) });
  expect(deep.expectedFactors).toBeCloseTo(deep.pminus1.chance, 9);
  expect(deep.notices).toEqual([
    expect.stringMatching(/B1 = 500000 and B2 = \d+ have a chance of 3\.\d% .* to 77 bits/),
  ]);
  expect(fresh.pminus1).toMatchObject({ bits: 0, chance: expect.toSatisfy((chance) => chance > 0.4) });
  expect((await estimate({ testsSaved: 2 })).pminus1.b1).toBeGreaterThan(500_000);
});

test.each([
  [{ b1: 2 }, /B1 is from 3 to 1000000000/],
  [{ b2: "1e13" }, /B2 is from 0 to 1000000000000/],
  [{ exponents: range(600_000_001) }, /P-1 stops at 600000000/],
  [{ exponents: range(15) }, /15 is not prime/],
])("%o is refused", (fields, reason) => {
  expect(() => specOf({ ...pminus1(29), ...fields })).toThrow(reason);
});
