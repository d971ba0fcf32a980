/** The search for factors by Pollard's P-1, and what the ledger keeps of a run. */
import { FACTOR_BITS, MAX_PMINUS1_EXPONENT } from "@mfleet/math";
import { z } from "zod";
import { primesIn } from "./number-specs.ts";
import { NoticesField, SelectionField } from "./selection.ts";
import { commonFields, Exponent, Integer } from "./spec-fields.ts";

/** Stage 2 walks the numbers that are prime to 6, so stage 1 must take 2 and 3. */
export const MIN_B1 = 3;
export const MAX_B1 = 1_000_000_000;
export const MAX_B2 = 1_000_000_000_000;

const Pminus1Exponent = Exponent.refine((p) => p <= MAX_PMINUS1_EXPONENT, {
  error: ({ input }) => `exponent ${input} is too large: P-1 stops at ${MAX_PMINUS1_EXPONENT}`,
});

const bound = (name: string, least: number, most: number): typeof Integer =>
  Integer.refine((value) => value >= least && value <= most, {
    error: ({ input }) => `${name} is from ${least} to ${most}, and ${input} is not`,
  });

export const Pminus1Spec = z.strictObject({
  kind: z.literal("pminus1"),
  exponents: primesIn(Pminus1Exponent).describe("The primes in this range"),
  selection: SelectionField,
  notices: NoticesField,
  b1: bound("B1", MIN_B1, MAX_B1)
    .optional()
    .describe("Stage 1's bound. By default the one that saves the most testing, at the ledger's depth."),
  b2: bound("B2", 0, MAX_B2)
    .optional()
    .describe("Stage 2's bound, chosen likewise. At or below B1 there is no stage 2."),
  bits: z.int().min(0).max(FACTOR_BITS).optional().describe("The depth to choose bounds for, if the ledger's is less"),
  testsSaved: z
    .number()
    .min(0)
    .max(100)
    .optional()
    .describe("The primality tests that a factor would save. By default 1."),
  ...commonFields,
});
export type Pminus1Spec = z.output<typeof Pminus1Spec>;

/** `b2` equals `b1` where there is no stage 2, and is never less. */
export interface Bounds {
  readonly b1: number;
  readonly b2: number;
}

/** A finished run, all of whose checks have passed. */
export const Pminus1Run = z.object({
  b1: z.int(),
  b2: z.int().describe("Equal to b1 if there was no stage 2"),
  factors: z.array(z.string()).describe("The primes that it found, in order, those known before among them"),
  length: z.int().describe("Words of the longest transform, or 0 with none"),
  faults: z.int().describe("Times that a check failed, and work was done again"),
  workers: z.array(z.int()).describe("Those whose word it rests on"),
});
export type Pminus1Run = z.output<typeof Pminus1Run>;

/** What P-1 would do for one exponent. */
export const Pminus1Outlook = Pminus1Run.pick({ b1: true, b2: true }).extend({
  exponent: z.string(),
  bits: z.int().describe("The depth of trial factoring that the chance is reckoned from"),
  chance: z.number().describe("Of a factor past that depth, which no run on record would have found"),
});
export type Pminus1Outlook = z.output<typeof Pminus1Outlook>;

export function noticeOfPminus1({ exponent, bits, b1, b2, chance }: Pminus1Outlook): string {
  const bounds = b2 > b1 ? `B1 = ${b1} and B2 = ${b2} have` : `B1 = ${b1} alone has`;
  const depth = bits > 0 ? `after trial factoring to ${bits} bits` : "with no trial factoring on record";
  return `For M${exponent}, ${bounds} a chance of ${Number((100 * chance).toPrecision(2))}% of a factor, ${depth}`;
}
