/** Proof files, as the API takes and gives them. */
import { z } from "zod";
import { VerifySpec } from "./prp-specs.ts";
import { Digits, type SearchView } from "./views.ts";

/** A proof whose residues are now beside the ledger. They are soon deleted, unless a search is to verify them. */
export const TakenProof = z.object({
  source: z
    .object({ exponent: Digits, factors: VerifySpec.shape.factors, proof: VerifySpec.shape.proof })
    .describe("The fields of a search of the kind `verify`"),
});
export type TakenProof = z.output<typeof TakenProof>;

export function proofNameOf({ spec }: Pick<SearchView, "spec">, p: bigint | string): string {
  const isOfCofactor = spec.cofactor || (Array.isArray(spec.factors) && spec.factors.length > 0);
  return `${p}${isOfCofactor ? "-cofactor" : ""}.proof`;
}

/** For the exponent of a test's row. M2 is the test's own base, 3, and so is the one that needs none. */
export const hasProof = (p: string): boolean => p !== "2";
