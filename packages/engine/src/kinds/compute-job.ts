/** How the units of each kind of search are computed. Every honest engine gives the same result. */
import { PROTOCOL_VERSION, UnitJob, type UnitReturn } from "@mfleet/protocol";
import { cycles, divisors, factor, type Kind, kindOf, perfect } from "@mfleet/searches";
import type { Engine } from "../threads/engine.ts";
import { computeFactors } from "./factor.ts";
import { computeCycles, computeDivisors, computePerfect } from "./numbers.ts";

type Compute<Unit, Result> = (unit: Unit, engine: Engine, signal: AbortSignal) => Promise<Result>;

/** From a unit's JSON to its result's. */
function computing<Spec, Unit, Result>(
  kind: Kind<Spec, Unit, Result>,
  compute: Compute<Unit, Result>,
): [Kind, Compute<unknown, unknown>] {
  return [
    kind,
    async (unit, engine, signal) =>
      kind.job.resultSchema.encode(await compute(kind.job.unitSchema.parse(unit), engine, signal)),
  ];
}

const COMPUTATIONS = new Map([
  computing(factor, computeFactors),
  computing(divisors, computeDivisors),
  computing(cycles, computeCycles),
  computing(perfect, computePerfect),
]);

/** All that a worker does with a job: its data in, its return value out, both as JSON. */
export async function computeJob(data: unknown, engine: Engine, signal: AbortSignal): Promise<UnitReturn> {
  const { protocol, id, kind, unit } = UnitJob.parse(data);
  if (protocol !== PROTOCOL_VERSION) {
    throw new Error(`the job is of protocol version ${protocol}, and this worker speaks ${PROTOCOL_VERSION}`);
  }
  const compute = COMPUTATIONS.get(kindOf(kind));
  if (!compute) throw new Error(`no engine computes units of the kind "${kind}"`);
  const fromMs = performance.now();
  const result = await compute(unit, engine, signal);
  return { protocol, id, result, ran: { fromMs, toMs: performance.now() } };
}
