import type { Engine } from "@mfleet/kernels";
import { PROTOCOL_VERSION, UnitJob, type UnitReturn } from "../jobs.ts";
import { factor } from "./factor/factor.ts";
import type { Kind } from "./kind.ts";
import { cycles } from "./numbers/cycles.ts";
import { divisors } from "./numbers/divisors.ts";
import { perfect } from "./numbers/perfect.ts";

const KINDS = new Map<string, Kind>([
  ["factor", factor],
  ["divisors", divisors],
  ["cycles", cycles],
  ["perfect", perfect],
]);

export function kindOf(name: string): Kind {
  const kind = KINDS.get(name);
  if (!kind) throw new Error(`this version of mfleet has no kind of search named "${name}"`);
  return kind;
}

/** All that a worker does with a job: its data in, its return value out, both as JSON. */
export async function computeJob(data: unknown, engine: Engine, signal: AbortSignal): Promise<UnitReturn> {
  const { protocol, id, kind: name, unit } = UnitJob.parse(data);
  if (protocol !== PROTOCOL_VERSION) {
    throw new Error(`the job is of protocol version ${protocol}, and this worker speaks ${PROTOCOL_VERSION}`);
  }
  const kind = kindOf(name);
  const result = await kind.compute(kind.unitSchema.parse(unit), engine, signal);
  return { protocol, id, result: kind.resultSchema.encode(result) };
}
