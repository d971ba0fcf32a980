/** `npm run bench:checks`: what the evidence costs a worker and the coordinator, in CPU time, at 74 bits on one thread. */
import { cpus } from "node:os";
import { computeJob, openEngine } from "@mfleet/engine";
import { lastKBelow, MERSENNE } from "@mfleet/math";
import { FactorSpec, PROTOCOL_VERSION } from "@mfleet/protocol";
import { type FactorUnit, factor, type History, type Region, secretRandom } from "@mfleet/searches";

const P = 66362159n;
const UNIT_K = 200_000_000;
const RUNS = 12;

const engine = await openEngine({ device: "cpu", threads: 1 });
const firstK = lastKBelow(P, 73) + 1n;
const region: Region = { from: P, to: P, depth: { unit: "k", from: firstK, to: firstK + BigInt(UNIT_K) - 1n } };
const spec = FactorSpec.parse({ kind: "factor", exponents: { from: `${P}`, to: `${P}` }, bits: { from: 73, to: 74 } });
const noStops: Pick<History, "stops"> = { stops: () => new Map() };

async function cpuMs<T>(action: () => Promise<T>): Promise<[T, number]> {
  const before = process.cpuUsage();
  const value = await action();
  const { user, system } = process.cpuUsage(before);
  return [value, (user + system) / 1000];
}

const medianOf = (sample: number[]): string => `${sample.toSorted((a, b) => a - b)[RUNS / 2]?.toFixed(1)} ms`;

async function report(what: string, unitOf: () => FactorUnit | undefined): Promise<void> {
  const [computing, verifying]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const unit = factor.job.unitSchema.parse(factor.job.unitSchema.encode(unitOf() as FactorUnit));
    const job = { protocol: PROTOCOL_VERSION, id: "bench", kind: "factor", unit: factor.job.unitSchema.encode(unit) };
    const [{ result }, computeMs] = await cpuMs(() => computeJob(job, engine, new AbortController().signal));
    const [, verifyMs] = await cpuMs(() => factor.validator.verify(unit, factor.job.resultSchema.parse(result)));
    computing.push(computeMs);
    verifying.push(verifyMs);
  }
  console.log(`${what.padEnd(36)}worker ${medianOf(computing).padEnd(12)}coordinator ${medianOf(verifying)}`);
}

const ordinary = (): FactorUnit => factor.job.unit(spec, [region], noStops as History, secretRandom);
console.log(`${cpus()[0]?.model}, ${engine.info.detail}`);
await report(`A unit of ${UNIT_K} k`, ordinary);
await report("The same with no witnesses", () => ({ ...ordinary(), witnessBits: 30 }));
const done = [{ form: MERSENNE, regions: [region] }];
await report("A short check", () => factor.checker.checks(done, { cost: 0, isInDoubt: false }, secretRandom)[0]);
await report(
  `A long check of ${UNIT_K} k`,
  () => factor.checker.checks(done, { cost: UNIT_K, isInDoubt: false }, secretRandom)[1],
);
await engine.close();
