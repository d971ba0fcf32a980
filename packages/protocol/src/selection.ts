/** A *selection* is a list of exponents that the ledger holds as a set. A search that names one passes over every other prime. */
import { z } from "zod";
import { Exponent, rangeOf } from "./spec-fields.ts";

export const SelectionName = z.strictObject({
  digest: z.string().regex(/^[0-9a-f]{64}$/),
  exponents: z.int().describe("Those that are listed one by one, without repeats"),
  ranges: z.int(),
});
export type SelectionName = z.output<typeof SelectionName>;

/** The fields by which a search takes a selection. */
export const SelectionFields = z.object({
  exponents: rangeOf(Exponent).describe("From the least to the greatest"),
  selection: SelectionName,
});
export type SelectionFields = z.output<typeof SelectionFields>;

export const SelectionField = SelectionName.optional().describe(
  "Only these among the exponents, as POST /selections gave them",
);

export const NoticesField = z
  .array(z.string().max(1000))
  .max(10)
  .optional()
  .describe("Shown with the search, as POST /work-files or POST /selections gave them");
