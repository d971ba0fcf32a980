/** The searches that settle an exponent by a PRP test or by its proof, and what the ledger keeps of a test. */
import { isPrime, MAX_LARGE_EXPONENT } from "@mfleet/math";
import { z } from "zod";
import { primesIn } from "./number-specs.ts";
import { NoticesField, SelectionField } from "./selection.ts";
import { commonFields, Exponent } from "./spec-fields.ts";
import { Claim, MAX_PROOF_POWER, ProofPower, ResidueId } from "./steps.ts";

export const LargeExponent = Exponent.refine((p) => p <= MAX_LARGE_EXPONENT, {
  error: ({ input }) => `exponent ${input} is too large: tests stop at ${MAX_LARGE_EXPONENT}`,
});

const Factors = z.array(z.string().regex(/^[1-9]\d*$/));

export const PrpSpec = z.strictObject({
  kind: z.literal("prp"),
  exponents: primesIn(LargeExponent).describe("The primes in this range"),
  selection: SelectionField,
  notices: NoticesField,
  cofactor: z.boolean().optional().describe("Test what the ledger's factors leave of each number"),
  power: ProofPower.optional().describe(
    "Of the proofs. By default the cheapest to make and verify that fits the disk.",
  ),
  ...commonFields,
});
export type PrpSpec = z.output<typeof PrpSpec>;

export const PerfectSpec = z.strictObject({
  kind: z.literal("perfect"),
  exponents: primesIn(LargeExponent).describe("The primes in this range"),
  selection: SelectionField,
  notices: NoticesField,
  ...commonFields,
});
export type PerfectSpec = z.output<typeof PerfectSpec>;

/** A proof whose residues are beside the ledger. */
export const VerifySpec = z.strictObject({
  kind: z.literal("verify"),
  exponent: LargeExponent.refine(isPrime, { error: ({ input }) => `exponent ${input} is not prime` }),
  factors: Factors.describe("Those that its number is divided by"),
  proof: z
    .array(ResidueId)
    .min(2)
    .max(MAX_PROOF_POWER + 1)
    .describe("B, then the middles"),
  ...commonFields,
});
export type VerifySpec = z.output<typeof VerifySpec>;

export const PrpResult = z.enum(["composite", "probable-prime", "prime"]);
export type PrpResult = z.output<typeof PrpResult>;

/** A test whose proof has been verified. */
export const ProvedTest = Claim.pick({ res64: true, res2048: true, md5: true }).extend({
  result: PrpResult,
  factors: Factors.describe("Those that its number was divided by"),
  power: ProofPower,
  length: z.int().describe("Words of the last transform; 0 for a proof made elsewhere, or with no transform"),
  faults: z.int().describe("Times that Gerbicz's check failed, and the test was rolled back"),
});
export type ProvedTest = z.output<typeof ProvedTest>;
