/** What the HTTP API adds to the specs and views. */
import { z } from "zod";
import { Estimate, FactorView, FleetView, RowPage, SearchView, WorkerView } from "./views.ts";

export const Problem = z.object({
  error: z.string().describe("One line that names the cause"),
  issues: z
    .array(z.object({ path: z.string().describe("Such as `exponents.from`"), message: z.string() }))
    .optional()
    .describe("The fields at fault"),
});
export type Problem = z.output<typeof Problem>;

export const SignIn = z.strictObject({ token: z.string() });

export const Session = z.object({ tokenRequired: z.boolean(), signedIn: z.boolean() });
export type Session = z.output<typeof Session>;

export const Readiness = z.object({
  ready: z.boolean(),
  reasons: z.array(z.string()).describe("Why it is not ready"),
});
export type Readiness = z.output<typeof Readiness>;

export const SearchList = z.object({ searches: z.array(SearchView), next: RowPage.shape.next });
export type SearchList = z.output<typeof SearchList>;

export const ResultPage = RowPage.extend({
  rows: z.array(z.record(z.string(), z.string())).describe("Each maps a column's name to a whole number in decimal"),
});
export type ResultPage = z.output<typeof ResultPage>;

const Notices = z.array(z.string()).describe("What the work file held that was left alone");

export const WorkFileSearch = SearchView.extend({ notices: Notices });
export type WorkFileSearch = z.output<typeof WorkFileSearch>;

export const WorkFileEstimate = Estimate.extend({ notices: Notices });
export type WorkFileEstimate = z.output<typeof WorkFileEstimate>;

export const FactorImport = z.object({
  verified: z.int().describe("Lines that hold a true prime factor"),
  added: z.int().describe("Those that the ledger did not have"),
  rejected: z.array(z.object({ line: z.int(), reason: z.string() })),
});
export type FactorImport = z.output<typeof FactorImport>;

export const Overview = z.object({
  at: z.string().describe("The coordinator's clock: ISO 8601, UTC"),
  readiness: Readiness,
  fleet: FleetView,
  searches: z.array(SearchView).describe("The newest, open ones first"),
  workers: z.array(WorkerView),
  factors: z.array(FactorView).describe("The latest"),
});
export type Overview = z.output<typeof Overview>;
