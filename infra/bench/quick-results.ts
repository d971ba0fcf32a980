/**
 * Real results of short units, at a small part of an engine's cost. An engine spends 0.25 ms on proving each witness prime,
 * which for a whole fleet's units would take the cores that the coordinator needs. Here one Fermat test in C stands for that.
 */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { byExponentThenK, type Candidate, divisorOf, isPrimeCandidate } from "@mfleet/math";
import { PROTOCOL_VERSION, type UnitJob, type UnitReturn } from "@mfleet/protocol";
import { factor, slicesOf } from "@mfleet/searches";
import koffi from "koffi";
import { openCpuBackend } from "../../packages/engine/src/cpu/cpu-backend.ts";
import { scratchDir } from "../../test/testing/mfleet.ts";

const library = join(scratchDir(), "fermat.so");
execFileSync("cc", ["-O2", "-shared", "-fPIC", "-o", library, join(import.meta.dirname, "fermat.c")]);
const passesFermat = koffi.load(library).func("int passes_fermat(uint64_t, uint64_t)");
const backend = await openCpuBackend();
export const ENGINE = { device: "cpu", target: "native", name: "stand-in", isGpu: false, software: false };

function seemsPrime(hit: Candidate): boolean {
  const q = divisorOf(hit);
  return q > 2n ** 48n && q < 2n ** 84n ? passesFermat(q >> 64n, BigInt.asUintN(64, q)) === 1 : isPrimeCandidate(hit);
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
