/** PRP tests on a real queue, with workers that lie, fail or lose residues. */
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { computeJob, openEngine } from "@mfleet/engine";
import { bytesOfResidue, residueOfBytes } from "@mfleet/math";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { ResidueStore } from "../residues/residue-store.ts";
import { startPuppet, stopPuppets } from "../testing/puppet.ts";
import { closeCoordinators, linesOf, open, range, specOf, submit } from "../testing/searches.ts";

const [redis, engine] = await Promise.all([startRedis(), openEngine({ device: "cpu", threads: 1 })]);
afterEach(async () => {
  vi.restoreAllMocks();
  await Promise.all([stopPuppets(), closeCoordinators()]);
  await redis.wipe();
});
afterAll(async () => {
  await Promise.all([redis.stop(), engine.close()]);
  removeScratchDirs();
});

/** M2203 is prime, and past the size at which the coordinator repeats a whole test. */
const P = 2203;
const PRIME = [`${P},prime,0000000000000001`];
const NEVER_MS = 1e9;
const ONE_STEP = { maxUnitCost: 1e9 };
const SHORT_STEPS = { maxUnitCost: 2e5 };

async function fleet(settings) {
  const dataDir = scratchDir();
  const told = [];
  const channels = [{ name: "webhook", send: async ({ alerts }) => void told.push(...alerts) }];
  const coordinator = await open({
    ...{ dataDir, redisUrl: redis.url, alerts: { channels } },
    settings: { workerTimeoutMs: NEVER_MS, stragglerMs: NEVER_MS, ...settings },
  });
  const store = new ResidueStore(dataDir, () => {});
  const steps = [];
  /** `change(step, outcome)` gives the outcome that it returns, and `before(step)` runs first. */
  async function join(name, { change = (_step, outcome) => outcome, before = () => {} } = {}) {
    async function answer(job) {
      const [step] = job.unit.steps;
      steps.push({ name, ...step });
      await before(step);
      const returned = await computeJob(job, engine, new AbortController().signal, store);
      return { ...returned, result: [await change(step, returned.result[0])] };
    }
    startPuppet({ redisUrl: redis.url, engine, name, answer, stepThreads: 1 });
    await until(`${name} to join`, () => workerOf(name));
  }
  const workerOf = (name) => coordinator.workers.list().find((worker) => worker.name === name);
  const negated = async (id) =>
    store.put(P, bytesOfResidue((1n << BigInt(P)) - 1n - residueOfBytes(await store.get(P, id)), P));
  const begin = () => submit(coordinator, { kind: "prp", exponents: range(P) });
  const finish = async (id = begin()) => linesOf(coordinator, (await coordinator.searches.wait(id)).id);
  return { coordinator, dataDir, store, told, steps, join, workerOf, negated, begin, finish };
}

const namesOf = (steps, op) => [...new Set(steps.filter((step) => step.op === op).map(({ name }) => name))];

test("another worker verifies and confirms, is not told the answer, and the prime is told of", async () => {
  const { coordinator, told, steps, join, finish } = await fleet(ONE_STEP);
  await join("a");
  await join("b");
  expect(await finish()).toEqual(PRIME);
  const [prover] = namesOf(steps, "test");
  const other = prover === "a" ? "b" : "a";
  expect([namesOf(steps, "square"), namesOf(steps, "lucas")]).toEqual([[other], [other]]);
  expect(Object.keys(steps.find(({ op }) => op === "square")).sort()).toEqual(["name", "op", "p", "runs", "start"]);
  await coordinator.close();
  expect(told.filter(({ event }) => event === "prime").map(({ facts }) => facts.result)).toEqual([
    "probable-prime",
    "prime",
  ]);
});

test.each([
  ["its last residue negated, which would show a prime composite", 0],
  ["a wrong middle", 2],
])("a proof with %s quarantines its maker, and the test is done again", async (_, index) => {
  const { coordinator, join, workerOf, negated, begin, finish, steps } = await fleet(ONE_STEP);
  const change = async (step, outcome) => {
    if (step.op !== "test") return outcome;
    const wrong = index === 0 ? await negated(outcome.residues[0]) : outcome.residues[1];
    return { ...outcome, residues: outcome.residues.with(index, wrong) };
  };
  await join("liar", { change });
  const id = begin();
  await until("the quarantine", () => workerOf("liar").state === "quarantined");
  expect(workerOf("liar").reason).toMatch(/made a false proof of M2203/);
  expect(coordinator.exponents.get(BigInt(P))).toMatchObject({ state: "open", provedTests: [] });
  await join("honest");
  expect(await finish(id)).toEqual(PRIME);
  expect(namesOf(steps, "test")).toEqual(["liar", "honest"]);
});

test.each([
  ["verification", "square"],
  ["Lucas-Lehmer test", "lucas"],
])("a wrong %s loses no prime, and counts against that worker alone", async (_, op) => {
  const { join, workerOf, store, finish, steps } = await fleet(ONE_STEP);
  let liar = "";
  const changeBy = (name) => async (step, outcome) => {
    if (step.op !== op || liar) return outcome;
    liar = name;
    return { ...outcome, residues: [await store.put(P, bytesOfResidue(12345n, P))], isZero: false };
  };
  for (const name of ["a", "b"]) await join(name, { change: changeBy(name) });
  expect(await finish()).toEqual(PRIME);
  expect(steps.filter((step) => step.op === "test")).toHaveLength(1);
  expect(["a", "b"].map((name) => workerOf(name).faults)).toEqual(["a", "b"].map((name) => Number(name === liar)));
});

test.each([5n, 0n])("a fold that wrongly gives %i costs the proof and not the test", async (wrong) => {
  const { join, workerOf, store, finish, steps } = await fleet(SHORT_STEPS);
  let isSpoilt = false;
  const change = async (step, outcome) => {
    if (step.op !== "fold" || isSpoilt) return outcome;
    isSpoilt = true;
    return { ...outcome, residues: [await store.put(P, bytesOfResidue(wrong, P))] };
  };
  await join("a", { change });
  expect(await finish()).toEqual(PRIME);
  expect(steps.filter(({ op, start }) => op === "square" && !start)).toHaveLength(1);
  expect(workerOf("a")).toMatchObject({ faults: 1, reason: null });
});

test("a worker that lies in a verification and then in the folds cannot have the test thrown away", async () => {
  const { join, workerOf, store, finish, steps } = await fleet(SHORT_STEPS);
  const change = async (step, outcome) =>
    step.op === "lucas" ? outcome : { ...outcome, residues: [await store.put(P, bytesOfResidue(5n, P))] };
  const bringLiar = (step) => step.op === "fold" && !workerOf("liar") && join("liar", { change });
  await join("honest", { before: bringLiar });
  expect(await finish()).toEqual(PRIME);
  expect(namesOf(steps, "fold")).toEqual(["honest", "liar"]);
  expect(steps.filter(({ op, start }) => op === "square" && !start)).toHaveLength(1);
  expect(["honest", "liar"].map((name) => workerOf(name).faults)).toEqual([0, 2]);
});

test.each(["square", "fold", "lucas"])("a damaged residue of a %s falls back, and blames nobody", async (op) => {
  const { dataDir, join: start, workerOf, finish, steps } = await fleet(SHORT_STEPS);
  let damaged = "";
  const before = (step) => {
    const id = step.start ?? step.residues?.at(-1);
    const isLate = steps.filter((each) => each.op === op).length >= (op === "fold" ? 1 : 4);
    if (step.op !== op || damaged || !isLate) return;
    damaged = join(dataDir, "residues", `${P}`, id);
    writeFileSync(damaged, Buffer.alloc(Math.ceil(P / 8), 7));
  };
  await start("a", { before });
  expect(await finish()).toEqual(PRIME);
  expect(damaged).not.toBe("");
  expect(steps.filter((step) => step.op !== "fold" && !step.start).map((step) => step.op)).toEqual(["square", "lucas"]);
  expect(workerOf("a").faults).toBe(0);
});

test("with every residue gone, as after a restore, the test begins again", async () => {
  const { dataDir, join: start, finish, steps } = await fleet(SHORT_STEPS);
  const before = () => steps.length === 5 && rmSync(join(dataDir, "residues", `${P}`), { recursive: true });
  await start("a", { before });
  expect(await finish()).toEqual(PRIME);
  expect(steps.filter(({ op, start }) => op === "square" && !start)).toHaveLength(2);
});

test("a test does not remove what another test of its exponent has just stored", async () => {
  const { coordinator, join, finish } = await fleet(SHORT_STEPS);
  let [isHolding, hasOneEnded] = [false, false];
  async function change(_step, outcome) {
    if (isHolding) return outcome;
    isHolding = true;
    await until("the other test to end", () => hasOneEnded);
    return outcome;
  }
  await join("a", { change });
  const both = [finish(), finish()];
  await Promise.race(both);
  hasOneEnded = true;
  expect(await Promise.all(both)).toEqual([PRIME, PRIME]);
  expect(coordinator.workers.fleet().counters.failed).toBe(0);
});

test("faults show on the search, repeated ones quarantine the worker, and a cancel leaves no file", async () => {
  const { coordinator, dataDir, join: start, workerOf, begin } = await fleet(SHORT_STEPS);
  await start("hot", { change: (_step, outcome) => ({ ...outcome, faults: 1 }) });
  const id = begin();
  await until("the quarantine", () => workerOf("hot").state === "quarantined");
  expect(workerOf("hot")).toMatchObject({ faults: 5, reason: "had 5 faults of late: it failed the check of M2203" });
  const { progress, chains } = coordinator.searches.get(id);
  expect(progress.faults).toBe(5);
  expect(chains).toEqual([{ exponent: `${P}`, stage: "PRP test", share: expect.closeTo(0.5, 0), faults: 5 }]);
  coordinator.searches.cancel(id);
  expect(readdirSync(join(dataDir, "residues"))).toEqual([]);
});

test("a proof's power is lowered to fit the disk, and a test that cannot fit is refused", async () => {
  const { coordinator, join, finish } = await fleet(ONE_STEP);
  vi.spyOn(ResidueStore.prototype, "freeBytes").mockReturnValue(13 * Math.ceil(P / 8));
  const largest = specOf({ kind: "prp", exponents: range(3, 136279841) });
  expect(() => coordinator.searches.submit(largest)).toThrow(/cannot fit: its largest exponent needs 137 MB of disk/);
  await join("a");
  expect(await finish(submit(coordinator, { kind: "prp", exponents: range(P), power: 6 }))).toEqual(PRIME);
  expect(coordinator.exponents.get(BigInt(P)).provedTests).toMatchObject([{ power: 2 }]);
});
