import type { VectorUnit } from "@mfleet/codegen";
import { LEAST_TRANSFORMED_P } from "../cpu/arithmetic.ts";
import { mostBitsOf, shapesAbove } from "../cpu/lengths.ts";
import type { Shape } from "../cpu/shape.ts";

export interface LengthInUse {
  readonly shape: Shape;
  /** The least and the greatest p that get it. */
  readonly ends: readonly [number, number];
}

/** Every length that a CPU uses for p up to `lastP`. */
export function lengthsUpTo(unit: VectorUnit, lastP: number, withDifferences = false): LengthInUse[] {
  const lengths: LengthInUse[] = [];
  let first = LEAST_TRANSFORMED_P;
  for (const shape of shapesAbove(0, unit.vectorLanes)) {
    if (first > lastP) break;
    const last = Math.floor(shape.length * mostBitsOf(unit, shape.length, withDifferences));
    if (last >= first) lengths.push({ shape, ends: [first, last] });
    first = Math.max(first, last + 1);
  }
  return lengths;
}
