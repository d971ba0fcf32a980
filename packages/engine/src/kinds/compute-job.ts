/** How the units of each kind of search are computed. Every honest engine gives the same result. */
import { InputError } from "@mfleet/math";
import {
  PROTOCOL_VERSION,
  type Residues,
  type RunTime,
  STEPS_JOB,
  StepsUnit,
  UnitJob,
  type UnitReturn,
} from "@mfleet/protocol";
import { cycles, divisors, factor, type Kind, kindOf } from "@mfleet/searches";
import type { Engine } from "../threads/engine.ts";
import { computeFactors } from "./factor.ts";
import { computeCycles, computeDivisors } from "./numbers.ts";
import { computeSteps } from "./steps.ts";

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
]);

function computingSteps(residues: Residues | undefined, onRun: (ran: RunTime) => void): Compute<unknown, unknown> {
  if (!residues) throw new InputError("this worker cannot fetch residues, so it takes no primality tests or P-1");
  return (unit, engine, signal) => computeSteps(StepsUnit.parse(unit), { engine, residues, signal, onRun });
}

/** All that a worker does with a job: its data in, its return value out, both as JSON. Only steps need `residues`. */
export async function computeJob(
  data: unknown,
  engine: Engine,
  signal: AbortSignal,
  residues?: Residues,
): Promise<UnitReturn> {
  const { protocol, id, kind, unit } = UnitJob.parse(data);
  if (protocol !== PROTOCOL_VERSION) {
    throw new Error(`the job is of protocol version ${protocol}, and this worker speaks ${PROTOCOL_VERSION}`);
  }
  // Steps are sized by this time. With their transfers in it, those on a slow line would shrink until they were nothing else.
  let ran: RunTime | undefined;
  const onRun = ({ fromMs, toMs }: RunTime): void => {
    ran = { fromMs: Math.min(fromMs, ran?.fromMs ?? fromMs), toMs };
  };
  const compute = kind === STEPS_JOB ? computingSteps(residues, onRun) : COMPUTATIONS.get(kindOf(kind));
  if (!compute) throw new Error(`no engine computes units of the kind "${kind}"`);
  const fromMs = performance.now();
  const result = await compute(unit, engine, signal);
  return { protocol, id, result, ran: ran ?? { fromMs, toMs: performance.now() } };
}
