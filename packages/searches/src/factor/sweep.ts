/** Which units are sweeps, and their results as text. Such a unit has the witnesses that it would have as any other. */
import {
  divisorOf,
  FIRST_SWEEP_EXPONENT,
  lastKBelow,
  SWEEP_BITS,
  type Sweep,
  type SweepCandidates,
  SweepList,
} from "@mfleet/math";
import { type DeepRegion, namedK } from "./depth.ts";
import type { FactorUnit } from "./unit.ts";

/** Past this many k, an exponent's search costs ten times its BigInts, and stopping early repays a second stage. */
const MOST_SWEEP_K = 1n << 18n;
/** A narrower batch takes milliseconds either way. */
export const LEAST_SWEEP_WIDTH = 1n << 13n;
const LIMIT = 2 ** SWEEP_BITS;

export function isSweep({ from, to, depth }: DeepRegion): boolean {
  if (to - from < LEAST_SWEEP_WIDTH || from < FIRST_SWEEP_EXPONENT) return false;
  // No later exponent has a larger k than the first.
  const deepest = namedK(depth, from).to;
  const fits = depth.unit === "bits" ? depth.to <= SWEEP_BITS : deepest <= lastKBelow(to, SWEEP_BITS);
  return fits && deepest <= MOST_SWEEP_K && divisorOf({ p: to, k: 1n }) < LIMIT;
}

export function sweepOf({ regions, selected, stops, stopAfter }: FactorUnit): Sweep | undefined {
  const [region, other] = regions;
  if (!region || other || !isSweep(region)) return undefined;
  const { unit, from, to } = region.depth;
  return {
    from: Number(region.from),
    to: Number(region.to),
    selected,
    depth: { unit, from: Number(from), to: Number(to) },
    stops: stops.map(([p, q]) => [Number(p), Number(q)]),
    stopAfter,
  };
}

const [ZERO, COMMA, SPACE] = ["0", ",", " "].map((character) => character.charCodeAt(0)) as [number, number, number];

/** A sweep's result is one string, with "p,k " for each witness, so that no thread but the verifier's visits them. */
export function readSweepResult(text: string): SweepCandidates {
  const list = new SweepList();
  const malformed = (): Error => new Error("the result is malformed");
  let [p, digits, awaited] = [0, 0, COMMA];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= ZERO && code < ZERO + 10 && digits < LIMIT) {
      digits = 10 * digits + (code - ZERO);
      continue;
    }
    if (code !== awaited) throw malformed();
    if (code === COMMA) p = digits;
    else list.push(p, digits);
    digits = 0;
    awaited = code === COMMA ? SPACE : COMMA;
  }
  if (text && !text.endsWith(" ")) throw malformed();
  return list.finish();
}
