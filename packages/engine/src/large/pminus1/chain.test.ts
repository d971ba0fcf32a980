/** P-1's procedure with the real steps. */
import { bytesOfResidue, isWithinBounds, primesBetween } from "@mfleet/math";
import { inputsOf, Step, StepDone } from "@mfleet/protocol";
import { beginPminus1, pminus1Procedure as procedure } from "@mfleet/searches";
import { afterAll, expect, it } from "vitest";
import { openEngine } from "../../devices/open-engine.ts";
import { computeSteps } from "../../kinds/steps.ts";
import { idOf } from "../testing/plain-proofs.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterAll(() => engine.close());

const files = new Map();
const keep = (bytes) => files.set(idOf(bytes), bytes) && idOf(bytes);
const residues = { get: async (_, id) => files.get(id), put: async (_, bytes) => keep(bytes) };
const compute = async (step, signal = new AbortController().signal) =>
  StepDone.parse((await computeSteps({ steps: [Step.parse(step)] }, { engine, residues, signal }))[0]);

/** Hands out as many of the shortest steps as it can, each to a new worker, and takes them back last first. */
async function finish(start, { meddle = (state) => state, alter = (_step, outcome) => outcome } = {}) {
  const log = { ops: [], mostAtOnce: 0, advances: [] };
  let [state, inHand, workers] = [beginPminus1(start), [], 0];
  for (;;) {
    while (procedure.next(state, inHand, 0)) inHand.push(procedure.next(state, inHand, 0).step);
    log.mostAtOnce = Math.max(log.mostAtOnce, inHand.length);
    const step = inHand.pop();
    const advance = procedure.accept(state, { step, outcome: alter(step, await compute(step)), worker: ++workers });
    log.ops.push(step.op);
    log.advances.push(advance);
    if (!advance.state || advance.failure) return { ...log, ...advance, ...advance.concluded?.conclusion };
    expect(procedure.residuesOf(advance.state).length).toBeLessThanOrEqual(procedure.mostResiduesOf(state));
    state = JSON.parse(JSON.stringify(meddle(advance.state, workers)));
    expect(procedure.residuesOf(state)).toEqual(expect.arrayContaining(inputsOf(procedure.next(state, [], 0).step)));
  }
}

/** The k of both of M137's factors have a prime far past these bounds. */
const NONE = { p: 137, b1: 6000, b2: 600_000 };
/** M167's smaller factor is 2349023, whose k is 13 x 541. */
const SMALL = "2349023";

it("finds every factor within its bounds, and none of a prime, for each exponent to 131", async () => {
  for (const p of primesBetween(2n, 131n)) {
    const { factors, findings } = await finish({ p: Number(p), b1: 30, b2: 600 });
    const mersenne = 2n ** p - 1n;
    const small = Array.from({ length: 20_000 }, (_, k) => 2n * p * BigInt(k + 1) + 1n).filter(
      (q) => q < mersenne && mersenne % q === 0n && [...primesBetween(q, q)].length && isWithinBounds(p, q, 30, 600),
    );
    expect(factors).toEqual(expect.arrayContaining(small.map(String)));
    expect(factors.filter((q) => mersenne % BigInt(q) > 0n || BigInt(q) === mersenne)).toEqual([]);
    expect(findings.factors).toEqual(factors.map((q) => [p, BigInt(q)]));
  }
});

it("cuts stage 1 into pieces, shares stage 2, and concludes with every worker that it rests on", async () => {
  const run = await finish(NONE);
  expect(run.ops).toEqual(["stage1", "stage1", "stage2", "stage2", "gcd"]);
  expect(run).toMatchObject({ mostAtOnce: 2, b1: 6000, b2: 600_000, factors: [], workers: [1, 2, 3, 4, 5] });
});

it("does again just what rested on a worker in quarantine, or on a lost residue", async () => {
  const distrusting = (worker, after) => ({
    meddle: (state, done) => (done === after ? procedure.distrust(state, worker) : state),
  });
  expect((await finish(NONE, distrusting(3, 3))).workers).toEqual([1, 2, 4, 5, 6]);
  // The fourth step was in hand, and its result rests on the stage 1 that is dropped.
  expect((await finish(NONE, distrusting(1, 3))).workers).toEqual([5, 6, 7, 8, 9]);
  const meddle = (state, done) => (done === 4 ? procedure.lose(state, state.products[1].residue).state : state);
  expect((await finish(NONE, { meddle })).workers).toEqual([1, 2, 3, 5, 6]);
});

it("carries on from a kept residue, and takes one past its bound as it is", async () => {
  const { concluded } = await finish({ p: 167, b1: 500, b2: 0 });
  expect(concluded.conclusion.factors).toEqual([]);
  const kept = { residue: concluded.residues[0], b1: 500, workers: [77] };
  const longer = await finish({ p: 167, b1: 541, b2: 0, kept });
  expect(longer).toMatchObject({ ops: ["extend", "gcd"], factors: [SMALL], workers: [1, 2, 77] });
  expect(longer.concluded.residues).toEqual((await finish({ p: 167, b1: 541, b2: 0 })).concluded.residues);
  expect(await finish({ p: 167, b1: 9, b2: 541, kept })).toMatchObject({ ops: ["stage2", "gcd"], b1: 500, b2: 541 });
});

it("stops after stage 1 only for a new factor, and only where that is asked", async () => {
  const start = { p: 167, b1: 541, b2: 200_000 };
  const stopsAtFactor = { bits: 0 };
  expect(await finish({ ...start, stopsAtFactor })).toMatchObject({
    ops: ["stage1", "gcd"],
    b2: 541,
    factors: [SMALL],
  });
  expect((await finish({ ...start, stopsAtFactor, known: [SMALL] })).ops).toEqual(["stage1", "gcd", "stage2", "gcd"]);
  expect((await finish(start)).ops).toEqual(["stage1", "stage2", "gcd"]);
});

it("concludes nothing from a run that misses a known factor, or ends in 0", async () => {
  const start = { p: 167, b1: 100, b2: 541, known: [SMALL] };
  const giving = (op, value) => ({
    alter: (step, outcome) => (step.op === op ? { ...outcome, residues: [keep(bytesOfResidue(value, 167))] } : outcome),
  });
  const missed = await finish(start, giving("stage2", 5n));
  expect(missed.failure).toBe(`P-1 on M167 went wrong 3 times, and last missed the known factor ${SMALL}`);
  expect(missed.advances.filter(({ concluded }) => concluded)).toEqual([]);
  expect(procedure.next(missed.state, [], 0).avoid).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
  expect((await finish(start, giving("stage1", 0n))).failure).toMatch(/a residue that no sound run gives/);
});

it("names a divisor that cannot be split, but on no one worker's word", async () => {
  const composite = `${2n ** 137n - 1n}`;
  const alter = (step, outcome) => (step.op === "gcd" ? { ...outcome, composite } : outcome);
  const { failure, ops } = await finish({ p: 137, b1: 3, b2: 3 }, { alter });
  expect([failure, ops.filter((op) => op === "gcd").length]).toEqual([expect.stringContaining(composite), 3]);
});

it("lets go of a long gcd at once, and takes another", async () => {
  const stop = AbortSignal.timeout(300);
  // A product of 0 gives the whole of M1277, which nobody has split.
  const zero = keep(bytesOfResidue(0n, 1277));
  const step = { op: "gcd", p: 1277, start: keep(bytesOfResidue(3n, 1277)), products: [zero], b1: 1e9, b2: 1e12 };
  await expect(compute(step, stop)).rejects.toThrow(/timeout/);
  expect((await compute({ ...step, products: [] })).factors).toEqual([]);
});
