/**
 * Real results of short units, at a fifth of an engine's cost. An engine spends 0.25 ms on proving each witness prime,
 * which for a whole fleet's units would take the cores that the coordinator needs. Here one Fermat test stands for that.
 */
import { byExponentThenK, type Candidate, divisorOf, isPrimeCandidate, powMod } from "@mfleet/math";
import { PROTOCOL_VERSION, type UnitJob, type UnitReturn } from "@mfleet/protocol";
import { factor, slicesOf } from "@mfleet/searches";
import { openCpuBackend } from "../../packages/engine/src/cpu/cpu-backend.ts";

const backend = await openCpuBackend();
export const ENGINE = { device: "cpu", target: "native", name: "stand-in", isGpu: false, software: false };

function seemsPrime(hit: Candidate): boolean {
  const q = divisorOf(hit);
  return q >> 64n === 0n ? isPrimeCandidate(hit) : powMod(3n, q - 1n, q) === 1n;
}

export async function resultOf({ id, unit: json }: UnitJob): Promise<Omit<UnitReturn, "ran">> {
  const unit = factor.job.unitSchema.parse(json);
  const hits = await backend.findHits({ ...unit, slices: [...slicesOf(unit, new Map(unit.stops))] }, () => {});
  return {
    protocol: PROTOCOL_VERSION,
    id,
    result: factor.job.resultSchema.encode(hits.filter(seemsPrime).sort(byExponentThenK)),
  };
}
