/** The stores of one connection. Each keeps its own tables. */
import { type Form, type FormName, MERSENNE } from "@mfleet/math";
import type { Sql } from "../storage/sql.ts";
import { AlertStore } from "./alert-store.ts";
import { ArrivalStore } from "./arrival-store.ts";
import { ChainStore } from "./chain-store.ts";
import { ConclusionStore } from "./conclusion-store.ts";
import { FeedStore } from "./feed-store.ts";
import { FinishTimes } from "./finish-times.ts";
import { type FormStores, formStoresOf } from "./form-stores.ts";
import { KeyStore } from "./key-store.ts";
import { ListStore } from "./list-store.ts";
import { ReceiptStore } from "./receipt-store.ts";
import { ResultStore } from "./result-store.ts";
import { SearchStore } from "./search-store.ts";
import { SelectionStore } from "./selection-store.ts";
import { SignerStore } from "./signer-store.ts";
import { SourceStore } from "./source-store.ts";
import { WorkStore } from "./work-store.ts";
import { WorkerStore } from "./worker-store.ts";

export class Stores {
  readonly sql: Sql;
  readonly alerts: AlertStore;
  readonly searches: SearchStore;
  readonly work: WorkStore;
  readonly chainStore: ChainStore;
  readonly conclusions: ConclusionStore;
  readonly results: ResultStore;
  readonly lists: ListStore;
  readonly selections: SelectionStore;
  readonly sources: SourceStore;
  readonly signers: SignerStore;
  readonly feeds: FeedStore;
  readonly workers: WorkerStore;
  readonly receipts: ReceiptStore;
  readonly finishTimes: FinishTimes;
  readonly keys: KeyStore;
  readonly arrivals: ArrivalStore;
  /** For what exists only of Mersenne numbers, such as GIMPS's assignments. */
  readonly mersenne: FormStores;
  readonly #ofForms = new Map<FormName, FormStores>();

  constructor(sql: Sql) {
    this.sql = sql;
    this.alerts = new AlertStore(sql);
    this.selections = new SelectionStore(sql);
    this.searches = new SearchStore(sql, this.selections);
    this.work = new WorkStore(sql);
    this.chainStore = new ChainStore(sql);
    this.conclusions = new ConclusionStore(sql);
    this.results = new ResultStore(sql);
    this.lists = new ListStore(sql);
    this.sources = new SourceStore(sql);
    this.signers = new SignerStore(sql);
    this.feeds = new FeedStore(sql);
    this.workers = new WorkerStore(sql);
    this.receipts = new ReceiptStore(sql);
    this.finishTimes = new FinishTimes(sql);
    this.keys = new KeyStore(sql);
    this.arrivals = new ArrivalStore(sql);
    this.mersenne = this.ofForm(MERSENNE);
  }

  /** Every change belongs inside one of these. */
  transaction<T>(body: () => T): T {
    return this.sql.transaction(body);
  }

  ofForm(form: Form): FormStores {
    const stores = this.#ofForms.get(form.name) ?? formStoresOf(this, form);
    this.#ofForms.set(form.name, stores);
    return stores;
  }

  /** Those of the form of number that a search is of, also once it is deleted. */
  ofSearchForm(search: number): FormStores {
    return this.ofForm(this.searches.formOf(search));
  }
}
