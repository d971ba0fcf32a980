import type { Form } from "@mfleet/math";
import type { Sql } from "./storage/sql.ts";
import { AssignmentStore } from "./stores/assignment-store.ts";
import { CoverageStore } from "./stores/coverage-store.ts";
import { FactorStore } from "./stores/factor-store.ts";
import type { ReceiptStore } from "./stores/receipt-store.ts";
import { ReportStore } from "./stores/report-store.ts";
import type { ResultStore } from "./stores/result-store.ts";
import type { SourceStore } from "./stores/source-store.ts";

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
