/** The stores of one connection. Each keeps its own tables. */
import { type Form, type FormName, MERSENNE } from "@mfleet/math";
import { type Holdings, holdingsOf } from "../holdings.ts";
import type { Sql } from "../storage/sql.ts";
import { AlertStore } from "./alert-store.ts";
import type { AssignmentStore } from "./assignment-store.ts";
import type { CoverageStore } from "./coverage-store.ts";
import type { FactorStore } from "./factor-store.ts";
import { FeedStore } from "./feed-store.ts";
import { FinishTimes } from "./finish-times.ts";
import { KeyStore } from "./key-store.ts";
import { ListStore } from "./list-store.ts";
import { ReceiptStore } from "./receipt-store.ts";
import type { ReportStore } from "./report-store.ts";
import { ResultStore } from "./result-store.ts";
import { SearchStore } from "./search-store.ts";
import { SignerStore } from "./signer-store.ts";
import { SourceStore } from "./source-store.ts";
import { WorkStore } from "./work-store.ts";
import { WorkerStore } from "./worker-store.ts";

/** Its own `factors`, `reports`, `coverage` and `assignments` are those of Mersenne numbers. For any search, ask `holdingsOfSearch`. */
export class Stores implements Holdings {
  readonly form = MERSENNE;
  readonly sql: Sql;
  readonly alerts: AlertStore;
  readonly searches: SearchStore;
  readonly work: WorkStore;
  readonly results: ResultStore;
  readonly factors: FactorStore;
  readonly reports: ReportStore;
  readonly lists: ListStore;
  readonly sources: SourceStore;
  readonly assignments: AssignmentStore;
  readonly signers: SignerStore;
  readonly feeds: FeedStore;
  readonly coverage: CoverageStore;
  readonly workers: WorkerStore;
  readonly receipts: ReceiptStore;
  readonly finishTimes: FinishTimes;
  readonly keys: KeyStore;
  readonly #holdings = new Map<FormName, Holdings>();

  constructor(sql: Sql) {
    this.sql = sql;
    this.alerts = new AlertStore(this.sql);
    this.searches = new SearchStore(this.sql);
    this.work = new WorkStore(this.sql);
    this.results = new ResultStore(this.sql);
    this.lists = new ListStore(this.sql);
    this.sources = new SourceStore(this.sql);
    this.signers = new SignerStore(this.sql);
    this.feeds = new FeedStore(this.sql);
    this.workers = new WorkerStore(this.sql);
    this.receipts = new ReceiptStore(this.sql);
    this.finishTimes = new FinishTimes(this.sql);
    this.keys = new KeyStore(this.sql);
    ({
      factors: this.factors,
      reports: this.reports,
      coverage: this.coverage,
      assignments: this.assignments,
    } = this.holdings(MERSENNE));
  }

  /** Every change belongs inside one of these. */
  transaction<T>(body: () => T): T {
    return this.sql.transaction(body);
  }

  holdings(form: Form): Holdings {
    const holdings = this.#holdings.get(form.name) ?? holdingsOf(this, form);
    this.#holdings.set(form.name, holdings);
    return holdings;
  }

  holdingsOfSearch(search: number): Holdings {
    return this.holdings(this.searches.formOf(search));
  }
}
