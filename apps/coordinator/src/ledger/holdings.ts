import type { Form } from "@mfleet/math";
import { AssignmentStore } from "./assignment-store.ts";
import { CoverageStore } from "./coverage-store.ts";
import { FactorStore } from "./factor-store.ts";
import type { ReceiptStore } from "./receipt-store.ts";
import { ReportStore } from "./report-store.ts";
import type { ResultStore } from "./result-store.ts";
import type { SourceStore } from "./source-store.ts";
import type { Sql } from "./sql.ts";

/** What all searches and imports share of one form of number. Nothing that is known of M(p) says anything of W(p). */
export interface Holdings {
  readonly form: Form;
  readonly factors: FactorStore;
  readonly reports: ReportStore;
  readonly coverage: CoverageStore;
  readonly assignments: AssignmentStore;
  /** These are the same for every form. */
  readonly sources: SourceStore;
}

export const holdingsOf = (
  stores: { sql: Sql; results: ResultStore; receipts: ReceiptStore; sources: SourceStore },
  form: Form,
): Holdings => ({
  form,
  factors: new FactorStore(stores.sql, form),
  reports: new ReportStore(stores, form),
  coverage: new CoverageStore(stores, form),
  assignments: new AssignmentStore(stores.sql, form),
  sources: stores.sources,
});
