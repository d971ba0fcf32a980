import { type Candidate, HASH_BITS, isSalt, MAX_WITNESS_BITS, type Slice } from "@mfleet/math";
import { Decimal, FormField, StopAfter } from "@mfleet/protocol";
import { z } from "zod";
import { Span } from "../spans.ts";
import { kRangeOf } from "./depth.ts";
import { exponentsOfUnit } from "./selected.ts";

/** Far past any honest result: a batch has a few factors an exponent, and dozens of other witnesses. */
const MAX_WITNESSES = 200_000;

export const FactorUnit = z.object({
  form: FormField,
  regions: z.array(Span.extend({ depth: Span.extend({ unit: z.enum(["bits", "k"]) }) })),
  /** Only these of the regions' exponents: see `selected.ts`. */
  selected: z.string().optional(),
  /** Exponents, each with the largest factor still wanted of it. */
  stops: z.array(z.tuple([Decimal, Decimal])),
  stopAfter: StopAfter,
  witnessBits: z.int().min(0).max(MAX_WITNESS_BITS),
  /** Drawn for each unit. */
  salt: z.int().refine(isSalt, `must be an odd number from 1 to 2^${HASH_BITS}`),
});
export type FactorUnit = z.output<typeof FactorUnit>;

/** The witnesses, factors included, as "p,k" and in order. One codec for the list is several times quicker. */
const WitnessList = z.codec(
  z.array(z.string().regex(/^\d{1,20},\d{1,39}$/)).max(MAX_WITNESSES),
  z.custom<Candidate[]>(),
  {
    decode: (pairs) =>
      pairs.map((pair) => {
        const comma = pair.indexOf(",");
        return { p: BigInt(pair.slice(0, comma)), k: BigInt(pair.slice(comma + 1)) };
      }),
    encode: (witnesses) => witnesses.map(({ p, k }) => `${p},${k}`),
  },
);

/** A sweep may also answer with one string: see `readSweepResult`. */
export const FactorResult = z.union([z.string().max(24 * MAX_WITNESSES), WitnessList]);
export type FactorResult = z.output<typeof FactorResult>;

/** The unit's slices that are not empty, each ended at its exponent's stop. */
export function* slicesOf(unit: FactorUnit, stops: ReadonlyMap<bigint, bigint>): Generator<Slice> {
  const exponentsOf = exponentsOfUnit(unit);
  for (const region of unit.regions) {
    for (const p of exponentsOf(region)) {
      const { from, to } = kRangeOf(region.depth, p, stops.get(p));
      if (from <= to) yield { p, firstK: from, lastK: to };
    }
  }
}
