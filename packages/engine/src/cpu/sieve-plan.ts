/** How hard to sieve a piece of k. A wrong estimate here costs time, never a factor. */

import { at } from "@mfleet/codegen";
import { CLASS_MODULI, countStep, type Layout, SEGMENT_BITS, SIEVE_PRIME_BITS } from "@mfleet/kernels";
import { type Form, fitsMod8, gcd, perForm } from "@mfleet/math";
import type { Machine } from "@mfleet/runtime";

export interface ClassSplit {
  readonly modulus: number;
  /** Indexed by q mod 2 * modulus: whether q `fitsMod8` and has no odd factor in common with the modulus. */
  readonly isPossible: readonly boolean[];
  /** How many classes that leaves. */
  readonly classes: number;
}

function splitBy(modulus: number, form: Form): ClassSplit {
  const isPossible = Array.from(
    { length: 2 * modulus },
    (_, q) => fitsMod8(form, q) && gcd(BigInt(q), BigInt(modulus)) === 1n,
  );
  return { modulus, isPossible, classes: isPossible.filter(Boolean).length };
}

const SPLITS = perForm((form) => CLASS_MODULI.toReversed().map((modulus) => splitBy(modulus, form)));

/** More classes leave fewer bits to sieve, but each class visits every prime, so it should fill a segment. */
export function classSplitFor(length: number, form: Form): ClassSplit {
  const splits = SPLITS[form.name];
  return splits.find(({ modulus }) => length >= modulus * SEGMENT_BITS) ?? at(splits, splits.length - 1);
}

/** Rough costs in cycles, chosen so that the depth comes out near the fastest on AMD Zen 4 and Intel Ice Lake. */
const CYCLES_TO_PREPARE_PRIME = 120;
const CYCLES_TO_VISIT_PRIME = 4;
const CYCLES_A_LARGE_STRIKE = 3;
const CYCLES_AN_INSTRUCTION = { native: 0.55, wasm: 0.8 };
/** By Mertens' theorem, e^-gamma / ln(depth) of all k outlast a sieve. */
const MERTENS = 0.56;

/** For one candidate. */
export function cyclesAStepOf({ kind, target, vectorLanes }: Machine, layout: Layout): number {
  const { multiplies, others } = countStep(target, layout);
  return ((multiplies + others) * CYCLES_AN_INSTRUCTION[kind]) / vectorLanes;
}

/** The prime at which sieving stops paying: one more would cost as much as testing the candidates it strikes. */
export function sieveDepthFor(cyclesAStep: number, steps: number, length: number, split: ClassSplit): number {
  // Making q, its inverse and the verdict cost about two steps.
  const cyclesToTest = (steps + 2) * cyclesAStep;
  const depthAt = (visits: number, cyclesAStrike: number): number => {
    const cyclesAPrime = CYCLES_TO_PREPARE_PRIME + split.classes * visits * CYCLES_TO_VISIT_PRIME;
    const scale = (MERTENS * length * cyclesToTest) / cyclesAPrime;
    const strikes = (cyclesAStrike * split.classes * length) / split.modulus / cyclesAPrime;
    return scale / Math.log(3 + scale / 8) - strikes;
  };
  const depth = depthAt(1 + Math.ceil(length / split.modulus / SEGMENT_BITS), 0);
  if (depth < SEGMENT_BITS) return depth;
  // A large prime is visited once for a class, but its strikes miss the L1 cache.
  return Math.min(Math.max(depthAt(1, CYCLES_A_LARGE_STRIKE), SEGMENT_BITS), 2 ** SIEVE_PRIME_BITS);
}
