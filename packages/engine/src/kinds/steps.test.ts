import { setImmediate } from "node:timers/promises";
import { bytesOfResidue, powMod, primesBetween, proofPointsOf, residueOfBytes } from "@mfleet/math";
import { LEAST_THREADED_EXPONENT, PROTOCOL_VERSION, STEPS_JOB, StepsResult } from "@mfleet/protocol";
import { afterAll, describe, expect, it } from "vitest";
import { openEngine } from "../devices/open-engine.ts";
import { stepThreadsOf } from "../large/step-threads.ts";
import { idOf, mersenneOf, plainProof, squared } from "../large/testing/plain-proofs.ts";
import { computeJob } from "./compute-job.ts";
import { computeSteps } from "./steps.ts";

const engine = await openEngine({ device: "cpu", threads: 2 });
afterAll(() => engine.close());

const files = new Map();
const keep = (bytes) => files.set(idOf(bytes), bytes) && idOf(bytes);
const residues = { get: async (_, id) => files.get(id), put: async (_, bytes) => keep(bytes) };
const signal = new AbortController().signal;
const jobOf = (steps) => ({ protocol: PROTOCOL_VERSION, id: "u", kind: STEPS_JOB, unit: { steps } });
const run = async (...steps) => StepsResult.parse((await computeJob(jobOf(steps), engine, signal, residues)).result);
const numberOf = (id) => residueOfBytes(files.get(id));

describe("the job of steps", () => {
  it("tests, proves and judges every exponent to 160", async () => {
    const exponents = Array.from(primesBetween(3n, 160n), Number);
    const powerOf = (p) => 1 + (p % 5);
    const tests = await run(...exponents.map((p) => ({ op: "test", p, power: powerOf(p) })));
    expect(tests.map((test) => test.residues)).toEqual(exponents.map((p) => plainProof(p, powerOf(p)).map(idOf)));

    const reduced = await run(...exponents.map((p, i) => ({ op: "reduce", p, proof: tests[i].residues, factors: [] })));
    const ends = await run(
      ...reduced.map(({ claim, residues: [start] }, i) => ({
        op: "square",
        p: exponents[i],
        start,
        runs: [claim.squarings],
      })),
    );
    expect(ends.map((end) => end.residues[0])).toEqual(reduced.map(({ claim }) => claim.expected));
    const primes = exponents.filter((_, i) => reduced[i].claim.isProbablePrime);
    expect(primes).toEqual([3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127]);
    expect(reduced.map(({ claim }) => BigInt(`0x${claim.res2048}`))).toEqual(
      exponents.map((p) => powMod(3n, mersenneOf(p) - 1n, mersenneOf(p))),
    );
  });

  it("leaves the time of its transfers out of the time that it ran", async () => {
    const times = [];
    const late =
      (move) =>
      async (...given) => {
        await setImmediate();
        times.push(performance.now());
        return move(...given);
      };
    const slow = { get: late(residues.get), put: late(residues.put) };
    const step = { op: "square", p: 127, start: keep(bytesOfResidue(3n, 127)), runs: [9] };
    const { ran } = await computeJob(jobOf([step]), engine, signal, slow);
    expect([times[0] <= ran.fromMs, ran.toMs <= times[1]]).toEqual([true, true]);
  });

  it.each([2 ** 27, 1])("builds the same proof from squares, hashes and folds, in parts of %i bytes", async (bytes) => {
    const [p, power] = [1277, 4];
    const one = async (step) =>
      (await computeSteps({ steps: [step] }, { engine, residues, signal, partBytes: bytes }))[0];
    const levels = Array.from({ length: power }, (_, level) => proofPointsOf(p, power, level));
    const points = [...levels.flat(), p].sort((a, b) => a - b);
    const kept = await one({ op: "square", p, runs: points.map((point, i) => point - (points[i - 1] ?? 0)) });
    const proof = [kept.residues.at(-1)];
    for (const level of levels) {
      const { challenges } = await one({ op: "hash", p, proof });
      const inputs = level.map((point) => kept.residues[points.indexOf(point)]);
      proof.push(...(await one({ op: "fold", p, residues: inputs, challenges })).residues);
    }
    expect(proof).toEqual(plainProof(p, power).map(idOf));
  });

  it("runs Lucas-Lehmer in pieces", async () => {
    const [prime, composite] = await run(...[521, 523].map((p) => ({ op: "lucas", p, squarings: 300 })));
    const ends = await run(
      { op: "lucas", p: 521, start: prime.residues[0], squarings: 219 },
      { op: "lucas", p: 523, start: composite.residues[0], squarings: 221 },
    );
    expect([prime, ...ends].map(({ isZero }) => isZero)).toEqual([false, true, false]);
  });

  it("squares whatever bytes another worker gave, and blames nobody for them", async () => {
    const starts = [0n, mersenneOf(131), 2n ** 136n - 1n];
    const outcomes = await run(
      ...starts.map((start) => ({ op: "square", p: 131, start: keep(bytesOfResidue(start, 131)), runs: [9] })),
    );
    expect(outcomes.map(({ residues: [id], faults }) => [numberOf(id), faults])).toEqual(
      [0n, 0n, squared(31n, 9, 131)].map((value) => [value, 0]),
    );
  });

  it("says which residue is gone, damaged or of another size, and computes the other steps", async () => {
    const [gone, damaged, short] = ["a".repeat(64), "b".repeat(64), keep(new Uint8Array(3))];
    files.set(damaged, bytesOfResidue(5n, 131));
    const outcomes = await run(
      ...[gone, damaged, short, undefined].map((start) => ({ op: "square", p: 131, start, runs: [2] })),
    );
    expect(outcomes.slice(0, 3)).toEqual([gone, damaged, short].map((residue) => ({ type: "missing", residue })));
    expect(numberOf(outcomes[3].residues[0])).toBe(81n);
  });

  it("gives large steps the whole engine one at a time, also across units, and lets one that waits give up", async () => {
    const calls = [];
    const stub = { ...engine, run: (_, task) => new Promise((resolve) => calls.push({ task, resolve })) };
    const start = (p, signal) =>
      computeSteps({ steps: [{ op: "lucas", p, squarings: 1 }] }, { engine: stub, residues, signal });
    const impatient = new AbortController();
    const large = LEAST_THREADED_EXPONENT;
    const units = [start(large, signal), start(large + 1, impatient.signal), start(131, signal)];
    await expect.poll(() => calls.length).toBe(2);
    impatient.abort(new Error("given up"));
    await expect(units[1]).rejects.toThrow("given up");
    expect(calls.map(({ task }) => [task.step.p, task.threads]).sort()).toEqual([
      [131, 1],
      [large, 2],
    ]);
    for (const { resolve } of calls) resolve({ type: "faulty", faults: 4 });
    expect(await units[0]).toEqual([{ type: "faulty", faults: 4 }]);
  });

  it("is refused by name on WebGPU, and where no residues can be fetched", async () => {
    const webGpu = { ...engine, info: { ...engine.info, device: "webgpu:0", target: "wgsl" } };
    expect([stepThreadsOf(engine), stepThreadsOf(webGpu)]).toEqual([2, undefined]);
    const job = jobOf([{ op: "test", p: 7, power: 1 }]);
    await expect(computeJob(job, webGpu, signal, residues)).rejects.toThrow(/webgpu:0 .* is WebGPU, which takes no/);
    await expect(computeJob(job, engine, signal)).rejects.toThrow("cannot fetch residues");
  });
});
