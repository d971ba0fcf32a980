import { type Form, MERSENNE } from "@mfleet/math";
import type { Sql } from "../storage/sql.ts";
import type { ArrivalStore } from "./arrival-store.ts";
import { AssignmentStore } from "./assignment-store.ts";
import type { ConclusionStore } from "./conclusion-store.ts";
import { CoverageStore } from "./coverage-store.ts";
import { FactorStore } from "./factor-store.ts";
import type { ReceiptStore } from "./receipt-store.ts";
import type { ResultStore } from "./result-store.ts";
import type { SearchStore } from "./search-store.ts";
import type { SourceStore } from "./source-store.ts";
import { StatementStore } from "./statement-store.ts";

/** What all searches and imports share of one form of number. Nothing that is known of M(p) says anything of W(p). */
export interface FormStores {
  readonly form: Form;
  readonly factors: FactorStore;
  readonly statements: StatementStore;
  readonly coverage: CoverageStore;
  readonly assignments: AssignmentStore;
  /** These are the same for every form. */
  readonly sources: SourceStore;
  /** Only Mersenne numbers have any. */
  readonly conclusions: ConclusionStore | undefined;
}

export const formStoresOf = (
  stores: {
    sql: Sql;
    arrivals: ArrivalStore;
    results: ResultStore;
    receipts: ReceiptStore;
    sources: SourceStore;
    conclusions: ConclusionStore;
    searches: SearchStore;
  },
  form: Form,
): FormStores => ({
  form,
  factors: new FactorStore(stores, form),
  statements: new StatementStore(stores, form),
  coverage: new CoverageStore(stores, form),
  assignments: new AssignmentStore(stores.sql, form),
  sources: stores.sources,
  conclusions: form.name === MERSENNE.name ? stores.conclusions : undefined,
});
