/** The ledger's one answer for an exponent, and for a range of them. */
import { z } from "zod";
import { Funnel } from "./hunt-views.ts";
import { ProvedTest } from "./prp-specs.ts";
import { ChainView, Digits, FactorView, SearchState } from "./views.ts";

export const ExponentState = z.enum(["open", "factored", "composite", "prime"]);
export type ExponentState = z.output<typeof ExponentState>;

const Depth = z.int().describe("Everything below 2^bits is searched here or reported by others; 0 if nothing is");
const Source = z.enum(["here", "reported"]);
const KRange = z.object({ from: Digits, to: Digits });

export const ExponentView = z.object({
  form: FactorView.shape.form,
  exponent: Digits,
  state: ExponentState,
  bits: Depth,
  bitsSource: Source.nullable().describe("`here` if this ledger has searched all of that depth itself"),
  reportedBits: z.int().describe("The depth by the word of its sources alone"),
  targetBits: z.int().describe("GIMPS's depth for this exponent"),
  gaps: z.array(KRange).describe("The k below the deepest search that are neither searched nor reported"),
  pminus1: z.object({ b1: Digits, b2: Digits, source: Source }).nullable().describe("The largest bounds"),
  tests: z.array(z.object({ outcome: z.enum(["composite", "prime"]), source: Source })),
  provedTests: z
    .array(
      ProvedTest.omit({ res2048: true }).extend({
        searchId: z.string(),
        provedAt: z.string().describe("ISO 8601, UTC"),
        hasProof: z.boolean().describe("Its proof is still kept"),
      }),
    )
    .describe("The PRP tests whose proofs were verified here, oldest first"),
  unfinished: z
    .array(ChainView.extend({ searchId: z.string(), searchState: SearchState }))
    .describe("The tests and runs of P-1 that have begun here and not ended"),
  cofactor: z
    .enum(["untested", "composite", "probable-prime", "none"])
    .nullable()
    .describe("What its known factors leave; null while it has none"),
  isFullyFactored: z.boolean().describe("Its factors leave nothing, or a probable prime"),
  statements: z
    .array(
      z.object({
        source: z.string(),
        name: z.string().describe("Of the source"),
        type: z.enum(["reported", "assumed", "pminus1", "composite", "prime"]),
        bits: z.object({ from: z.int(), to: z.int() }).optional().describe("The levels that are reported or assumed"),
      }),
    )
    .describe("What each source says of it"),
  factors: z.array(FactorView),
  searchedToBits: z.int().describe("Every candidate below 2^searchedToBits has been searched here; 0 if none has"),
  searchedToK: Digits.describe("Every k up to this has been searched here"),
  searched: z.array(KRange).describe("All k searched here, including ranges past a gap"),
});
export type ExponentView = z.output<typeof ExponentView>;

export const RangeView = z.object({
  form: FactorView.shape.form,
  from: Digits,
  to: Digits,
  counts: z.record(ExponentState, z.int()),
  depths: z
    .array(z.object({ bits: Depth, exponents: z.int(), searchedHere: z.int().describe("The rest rely on reports") }))
    .describe("Of the open exponents, ascending"),
  shortOfTarget: z.int().describe("Open exponents below GIMPS's depth"),
  ghzDaysLeft: z.number().describe("To take them all there, if none gave a factor"),
  funnel: Funnel.nullable().describe("The hunt for its perfect numbers; null for Wagstaff numbers, or past its limit"),
  lowestOpen: z.array(z.object({ exponent: Digits, bits: Depth, bitsSource: Source.nullable(), targetBits: z.int() })),
  columns: z
    .array(
      z.object({
        from: Digits,
        to: Digits,
        exponents: z.int(),
        open: z.int(),
        leastBits: z.int().describe("Of the open exponents"),
        mostBits: z.int(),
        targetBits: z.int().describe("At the column's end"),
      }),
    )
    .describe("The range in equal parts, for a picture"),
});
export type RangeView = z.output<typeof RangeView>;
