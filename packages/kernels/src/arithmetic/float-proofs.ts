/**
 * What it takes to prove a Barrett step. Its bounds depend on how each term compares with q, which one range of q is too
 * wide to show. So the step's own code goes through the prover once for each of many narrow ranges.
 */

import {
  at,
  type Bounds,
  type Code,
  type Float,
  isAmong,
  type Scaled,
  unsigned,
  upTo,
  type Value,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { startBitsOf } from "./ladder.ts";
import { type Layout, limbBounds } from "./montgomery.ts";

/** They cover every number from 2^leastBits to below 2^bits, from the largest down. `rangesABit` is a power of two. */
export function narrowRanges(leastBits: number, bits: number, rangesABit: number): Bounds[] {
  return Array.from({ length: (bits - leastBits) * rangesABit }, (_, index) => {
    const width = (1n << BigInt(bits - 1 - Math.floor(index / rangesABit))) / BigInt(rangesABit);
    const end = width * BigInt(2 * rangesABit - (index % rangesABit));
    return { min: end - width, max: end - 1n };
  });
}

export const anyFloats = (code: Code, bounds: readonly Scaled[]): Float[] =>
  bounds.map((each) => ({ ...each, bits: code.input("x", unsigned(64), "lanes") }));

export const anyModulus = (code: Code, layout: Layout): Value[] =>
  limbBounds(layout, layout.bits).map((bounds) => code.input("q", bounds, "lanes"));

export const anyStartPower = (code: Code, layout: Layout): Value => code.input("power", upTo(startBitsOf(layout) - 1));

export function expectAmong(digits: readonly Float[], bounds: readonly Scaled[]): void {
  assert(
    digits.length === bounds.length && digits.every((digit, index) => isAmong(digit, at(bounds, index))),
    "a double passes its bounds",
  );
}

/** The hash needs |x| < q. */
export function expectBelow(residue: readonly Scaled[], leastQ: bigint): void {
  assert(residue.reduce((sum, { max, scale }) => sum + (max << BigInt(scale)), 0n) < leastQ, "a residue may reach q");
}
