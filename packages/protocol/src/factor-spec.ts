import { divisorOf, FACTOR_BITS, formOf } from "@mfleet/math";
import { z } from "zod";
import { faultOfExponent, isPrimeExponent } from "./prime-exponents.ts";
import { NoticesField, SelectionField } from "./selection.ts";
import { AssumeLowerLevels } from "./sources.ts";
import { commonFields, Exponent, FormField, Integer, rangeOf, reversedRange } from "./spec-fields.ts";

/** In one JSON body. A `WorkList` has no limit. */
export const MAX_ASSIGNMENTS = 50_000;

export const BitLevel = z
  .int()
  .min(0)
  .max(FACTOR_BITS, { error: ({ input }) => `${input} is past the limit of ${FACTOR_BITS} bits` });

/** 2^from < q < 2^to, as in GIMPS. */
const Bits = z.strictObject({ from: BitLevel, to: BitLevel }).check(({ value, issues }) => {
  const { from, to } = value;
  if (from < to) return;
  const empty = `${from}..${to} is empty: it means 2^${from} < q < 2^${to}, and one level is ${to - 1}..${to}`;
  issues.push({ code: "custom", message: from > to ? reversedRange(from, to) : empty, input: value });
});

/** One `Factor=` line of a work file. */
export const Assignment = z.strictObject({
  exponent: Exponent.refine(isPrimeExponent, { error: ({ input }) => `exponent ${input} is not prime` }),
  bits: Bits,
  id: z.string().max(64).optional().describe("The PrimeNet assignment id"),
});
export type Assignment = z.output<typeof Assignment>;

/** A work file that the ledger holds, by the digest of its lines. */
export const WorkList = z.strictObject({
  digest: z.string().regex(/^[0-9a-f]{64}$/),
  lines: z.int(),
  exponents: rangeOf(Exponent).describe("The least and the greatest"),
  size: z.strictObject({ cost: z.number(), work: z.number(), ghzDays: z.number(), expectedFactors: z.number() }),
});
export type WorkList = z.output<typeof WorkList>;

export const StopAfter = z.enum(["never", "level", "factor"]);
export type StopAfter = z.output<typeof StopAfter>;

export const FactorSpec = z
  .strictObject({
    kind: z.literal("factor"),
    form: FormField,
    exponents: rangeOf(Exponent).optional().describe("The primes in this range"),
    selection: SelectionField,
    bits: Bits.optional().describe("2^from < q < 2^to"),
    k: rangeOf(Integer).optional().describe("q = 2kp + 1, in place of bits"),
    assignments: z
      .array(Assignment)
      .min(1, "there is no assignment to search")
      .max(MAX_ASSIGNMENTS, `one search takes at most ${MAX_ASSIGNMENTS} assignments`)
      .optional()
      .describe("In place of exponents and bits"),
    list: WorkList.optional().describe("In place of assignments, as POST /work-files gave it"),
    notices: NoticesField,
    stopAfter: StopAfter.default("never"),
    skipKnown: z.boolean().default(false).describe("Leave out exponents that had a known factor at submission"),
    skipSearched: z.boolean().default(false).describe("Take what this ledger has already searched from the ledger"),
    carryOver: z.boolean().optional().describe("The same, for a work file alone"),
    assumeLowerLevels: AssumeLowerLevels,
    ...commonFields,
  })
  .check(({ value, issues }) => {
    const { exponents, bits, k, assignments, list } = value;
    const refuse = (field: string, message: string): void => {
      issues.push({ code: "custom", path: [field], message, input: value });
    };
    if (value.carryOver && !list && !assignments) refuse("carryOver", "it is for a work file: use skipSearched");
    if (value.assumeLowerLevels && !list && !assignments) refuse("assumeLowerLevels", "it is for a work file");
    if (value.selection && (list || assignments)) refuse("selection", "it is for exponents, and not for a work file");
    const lone = exponents && exponents.from === exponents.to ? exponents.from : undefined;
    const least = list?.exponents.from ?? assignments?.find(({ exponent }) => exponent === 2n)?.exponent ?? lone;
    const tooLow = least === 2n && faultOfExponent(formOf(value), least);
    if (tooLow) {
      refuse("form", tooLow);
    } else if (list) {
      if (exponents || bits || k || assignments) refuse("list", "a list says by itself what to search");
    } else if (assignments) {
      if (exponents || bits || k) refuse("assignments", "give assignments or exponents with bits or k, not both");
    } else if (!exponents) {
      refuse("exponents", "give a range of exponents, or assignments");
    } else if (lone !== undefined && !isPrimeExponent(lone)) {
      refuse("exponents", `${lone} is not prime, and only a prime exponent can be searched`);
    } else if (!bits === !k) {
      refuse("bits", bits ? "give bits or k, not both" : "give bits or k, to say how deep to search");
    } else if (k?.to === 0n) {
      refuse("k", "k starts at 1");
    } else if (k && divisorOf({ p: exponents.to, k: k.to }) >> BigInt(FACTOR_BITS)) {
      refuse("k", `k = ${k.to} at exponent ${exponents.to} is past the limit of ${FACTOR_BITS} bits`);
    }
  });
export type FactorSpec = z.output<typeof FactorSpec>;
