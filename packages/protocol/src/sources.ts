/** The imports, work files and feeds on whose word a ledger believes what it has not proved. */
import { z } from "zod";

export const MAX_SOURCE_NAME = 200;

export const SourceKind = z.enum(["import", "work file", "feed", "older ledger"]);
export type SourceKind = z.output<typeof SourceKind>;

export const SourceView = z.object({
  id: z.string(),
  kind: SourceKind,
  name: z.string(),
  createdAt: z.string().describe("ISO 8601, UTC"),
  exponents: z.int().describe("Those for which it gives a depth, a run of P-1 or a test"),
  factors: z.int().describe("The verified factors that it brought, which stay if it is withdrawn"),
});
export type SourceView = z.output<typeof SourceView>;

export const SourceList = z.object({ sources: z.array(SourceView) });

export const WithdrawnSource = SourceView.extend({
  reopened: z.array(z.string()).describe("The searches that had skipped work on its word, and now look at it again"),
});
export type WithdrawnSource = z.output<typeof WithdrawnSource>;

/** How much an answer takes on the word of one source. Sources may overlap. */
export const WordTaken = z.object({
  source: z.string(),
  name: z.string(),
  exponents: z.int(),
  ghzDays: z.number().optional().describe("The work that a search skips for it"),
  isExact: z.boolean().describe("False where it is judged from a sample"),
});
export type WordTaken = z.output<typeof WordTaken>;

export const AssumeLowerLevels = z
  .boolean()
  .optional()
  .describe("Take the levels below each line as searched, though it has no assignment id");
