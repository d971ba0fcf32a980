/**
 * Units whose answers are known, to check a worker with. They are ordinary units, placed anew each time, and as like
 * the work that they vouch for as can be, since each width of q has a kernel of its own.
 */
import { bitLength, type Form, knownFactorsOf, lastKBelow, max, min, SWEEP_BITS } from "@mfleet/math";
import type { Region, Row } from "../kind.ts";
import { randomIn } from "../spans.ts";
import { type DeepRegion, deep, exponentsOf, kRangeOf, levelOf } from "./depth.ts";
import { isSweep, LEAST_SWEEP_WIDTH } from "./sweep.ts";
import type { FactorUnit } from "./unit.ts";
import { chooseTarget } from "./witness-model.ts";

/** With these lengths the short check is small enough for the verifier to compute again, witness for witness. */
const OWN_K = 4096n;
const AROUND_FACTOR_K = 1024n;
const FACTORS = 3;
const SHORT_WITNESSES = 64;
/** So is a sweep this deep, which has a thousand exponents at most. One in ten or so has a factor there. */
const SWEEP_K = 8n;

/** Only long slices reach the deep sieve. A loss of half there gives this many witnesses a count that is sure to tell. */
const LONG_WITNESSES = 256;
export const MIN_LONG_K = 2 ** 20;
/** A factor this deep has room for a long slice of its own width around it. */
const DEEP_K = 1n << 39n;
/** Below 2^64, no gap between primes reaches this. */
const PRIME_GAP = 1600n;

const kOf = ([p, q]: Row): bigint => q / (2n * p);

/** A run of k that holds `k` at a random place. */
function around(p: bigint, k: bigint, length: bigint): DeepRegion {
  const from = max(1n, k - randomIn({ from: 0n, to: length - 1n }));
  return { from: p, to: p, depth: { unit: "k", from, to: from + length - 1n } };
}

/** The first exponent of a region, and the last k that it has there. */
function deepestOf(region: Region): [p: bigint, k: bigint] {
  const [p = 3n] = exponentsOf({ from: region.from, to: min(region.to, region.from + PRIME_GAP) });
  return [p, max(1n, kRangeOf(deep(region).depth, p).to)];
}

function unitOf(form: Form, regions: DeepRegion[], witnesses: number): FactorUnit {
  return { form: form.name, regions, stops: [], stopAfter: "never", ...chooseTarget(regions, witnesses) };
}

/** Those nearest in width to the region's deepest candidate come first. */
function factorsNear(form: Form, region: Region): Row[] {
  const level = levelOf(...deepestOf(region));
  const distanceOf = ([, q]: Row): number => Math.abs(bitLength(q) - level);
  return knownFactorsOf(form).toSorted((a, b) => distanceOf(a) - distanceOf(b));
}

function shortCheck(form: Form, like: Region): FactorUnit {
  const [p, k] = deepestOf(like);
  // A k that is in a unit twice would repeat its witness.
  const others = factorsNear(form, like).filter(([exponent]) => exponent !== p);
  const aroundFactors = others.slice(0, FACTORS).map((factor) => around(factor[0], kOf(factor), AROUND_FACTOR_K));
  return unitOf(form, [around(p, k, OWN_K), ...aroundFactors], SHORT_WITNESSES);
}

/** The narrowest sweep that there is, from somewhere in a wider one. */
function sweepCheck(form: Form, like: Region): FactorUnit {
  const from = randomIn({ from: like.from, to: like.to - LEAST_SWEEP_WIDTH });
  const to = from + LEAST_SWEEP_WIDTH;
  const depth = { unit: "k", from: 1n, to: min(SWEEP_K, lastKBelow(to, SWEEP_BITS)) } as const;
  return unitOf(form, [{ from, to, depth }], SHORT_WITNESSES);
}

/** It is known by its factor and by its count. There is none too short for the deep sieve. */
function longCheck(form: Form, like: Region, length: number): FactorUnit | undefined {
  const factor = factorsNear(form, like).find((known) => kOf(known) > DEEP_K);
  if (length < MIN_LONG_K || !factor) return undefined;
  return unitOf(form, [around(factor[0], kOf(factor), BigInt(Math.floor(length)))], LONG_WITNESSES);
}

/**
 * The check that vouches for some units of trial factoring, given newest first. Each form has its own kernels, and so have
 * sweeps, so each of those that the units used gets a short part. The last part may be a long one, of `longK` k.
 */
export function checkUnits(done: readonly { form: Form; regions: readonly Region[] }[], longK: number): FactorUnit[] {
  const parts = new Map<string, FactorUnit>();
  let long: FactorUnit | undefined;
  for (const { form, regions } of done) {
    const [like, other] = regions;
    if (!like) continue;
    if (parts.size === 0) long = longCheck(form, like, longK);
    const check = !other && isSweep(deep(like)) ? sweepCheck : shortCheck;
    const path = `${form.name} ${check === sweepCheck}`;
    if (!parts.has(path)) parts.set(path, check(form, like));
  }
  return [...parts.values(), ...(long ? [long] : [])];
}
