/** What users do with searches: submit, steer, wait for and read them. */
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { ListedBatches } from "@mfleet/gimps";
import { InputError, MERSENNE } from "@mfleet/math";
import {
  type Assignment,
  type Estimate,
  type FeedView,
  hasEnded,
  Priority,
  parseInput,
  type RowPage,
  type SearchMap,
  type SearchSpec,
  type SearchState,
  type SearchView,
  type SelectionFields,
  type WorkFile,
} from "@mfleet/protocol";
import { type LineOptions, levelResults, resultsFile, type SignedResult } from "./assignments/result-lines.ts";
import { noteCancellation, withList } from "./assignments/work-file.ts";
import { takeAssignments, takeWorkFile } from "./assignments/work-file-intake.ts";
import { type Context, change } from "./context.ts";
import { ConflictError, idOf, LimitError } from "./errors.ts";
import { type ListPart, takeSelection, takeSelectionPart } from "./exponents/selection-intake.ts";
import { huntEstimate } from "./hunt/estimate.ts";
import { speedsOf } from "./hunt/speeds.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { fingerprintOf, type SearchRecord } from "./ledger/stores/search-store.ts";
import { refuseUnlessFits } from "./views/chain-views.ts";
import { type Demand, demandOf } from "./views/demand.ts";
import { estimateOf } from "./views/estimate.ts";
import { allPages, type PageQuery, rowPage, type SurvivorQuery, survivorPage } from "./views/pages.ts";
import { pminus1Estimate } from "./views/pminus1-estimate.ts";
import { searchMap } from "./views/search-map.ts";
import { searchView } from "./views/search-view.ts";
import { skippedPage } from "./views/skipped.ts";

export interface SubmitOptions {
  readonly idempotencyKey?: string;
  /** Gives the ledger's identical search, resumed if need be, in place of a new one. */
  readonly reuse?: boolean;
}

export interface ListQuery {
  readonly state?: SearchState;
  readonly limit?: number;
  /** The id of the last search on the page before. */
  readonly before?: string;
}

export class Searches {
  readonly #context: Context;
  readonly #ledger: Ledger;
  readonly #submitted?: Set<number>;

  /** `submitted` gets the id of each search that is submitted, submitted again or resumed. */
  constructor(context: Context, submitted?: Set<number>) {
    this.#context = context;
    this.#ledger = context.ledger;
    this.#submitted = submitted;
  }

  submit(given: SearchSpec, { idempotencyKey, reuse }: SubmitOptions = {}): { search: SearchView; created: boolean } {
    if (given.kind === "feed") throw new InputError("kind: a feed is made by mfleet watch or mfleet gimps");
    const { searches } = this.#ledger;
    const { id, created } = change(this.#context, () => {
      const spec = withList(this.#ledger, given);
      const replayed = idempotencyKey === undefined ? undefined : searches.withKey(idempotencyKey);
      if (replayed && replayed.fingerprint !== fingerprintOf(spec)) {
        throw new ConflictError(`this idempotency key was used for another search, ${replayed.id}`);
      }
      if (replayed) return { id: replayed.id, created: false };

      const identical = reuse ? this.#reusable(spec) : undefined;
      if (identical?.state === "paused" || identical?.state === "failed") this.#reopen(identical);
      const id = identical?.id ?? this.create(spec);
      if (idempotencyKey !== undefined) searches.addKey(idempotencyKey, id);
      return { id, created: !identical };
    });
    this.#submitted?.add(id);
    const search = this.get(String(id));
    if (created)
      this.#context.log?.info({ search: id, kind: search.kind, summary: search.summary }, "search submitted");
    return { search, created };
  }

  async estimate(given: SearchSpec): Promise<Estimate> {
    const spec = this.#ledger.transaction(() => withList(this.#ledger, given));
    const workers = this.#context.dispatcher?.roster.trusted() ?? [];
    const estimate = await estimateOf(this.#ledger, spec, workers);
    if (spec.kind === "pminus1") return pminus1Estimate(this.#ledger, spec, estimate);
    return spec.kind === "perfect" ? huntEstimate(this.#ledger, spec, speedsOf(workers), estimate) : estimate;
  }

  demand(feeds: readonly FeedView[]): Promise<Demand> {
    return demandOf(this.#context, feeds);
  }

  get(id: string): SearchView {
    return this.#viewOf(this.#record(id));
  }

  /** Newest first. */
  list({ state, limit = 100, before }: ListQuery = {}): SearchView[] {
    const below = before === undefined ? Number.MAX_SAFE_INTEGER : idOf(before, "search");
    return this.#ledger.searches.list(state, below, limit).map((search) => this.#viewOf(search));
  }

  pause(id: string): SearchView {
    return this.#steer(id, "paused", (search) => this.#ledger.reopener.halt(search.id, "paused"));
  }

  /** A failed search can be resumed too, once whatever made it fail is mended. */
  resume(id: string): SearchView {
    const failed = this.#steerable(id);
    this.#submitted?.add(failed.id);
    if (failed.state === "failed") change(this.#context, () => this.#reopen(failed));
    return this.#steer(id, "resumed", (search) => search.state === "paused" && this.#reopen(search));
  }

  cancel(id: string): SearchView {
    if (this.#record(id).state === "cancelled") return this.get(id);
    return this.#steer(id, "cancelled", (search) => {
      this.#ledger.reopener.halt(search.id, "cancelled");
      noteCancellation(this.#ledger, search.id);
    });
  }

  /** In any state. Its verified factors and the depth that it reached stay. Gives the search as it was. */
  async delete(id: string): Promise<SearchView> {
    const search = this.#viewOf(this.#steerable(id));
    change(this.#context, () => this.#ledger.deleteSearch(Number(id)));
    this.#context.log?.info({ search: Number(id) }, "search deleted");
    while (this.#ledger.discardSome()) await setImmediate();
    return search;
  }

  setPriority(id: string, priority: number): SearchView {
    return this.#steer(id, "given a priority", (search) =>
      this.#ledger.searches.setPriority(search.id, parseInput(Priority, priority)),
    );
  }

  /** Resolves once the search has ended, and rejects once it is plain that it never will. */
  async wait(id: string, signal?: AbortSignal): Promise<SearchView> {
    const { dispatcher } = this.#context;
    while (!hasEnded(this.#record(id).state)) {
      if (!dispatcher) throw new Error("this coordinator has neither an engine nor a Redis to run searches on");
      if (dispatcher.fault) throw dispatcher.fault;
      const standstill = this.#context.standstill();
      if (standstill) throw standstill;
      await once(dispatcher, "round", { signal });
    }
    return this.get(id);
  }

  /** For a search that has stopped short: waits, for a bounded time, until the work that it has done is cleared. */
  async waitForChecks(id: string): Promise<void> {
    const { dispatcher, timing } = this.#context;
    const endsAt = performance.now() + timing.settings.stragglerMs;
    const isAwaited = (): boolean => this.#ledger.receipts.workersAwaitedBy(idOf(id, "search")).length > 0;
    while (dispatcher && isAwaited() && performance.now() < endsAt) await once(dispatcher, "round");
  }

  rows(id: string, query: PageQuery = {}): RowPage {
    return rowPage(this.#ledger, idOf(id, "search"), query);
  }

  survivors(id: string, query: SurvivorQuery = {}): Promise<RowPage> {
    return survivorPage(this.#ledger, idOf(id, "search"), query);
  }

  skipped(id: string, query: PageQuery = {}): Promise<RowPage> {
    return skippedPage(this.#ledger, idOf(id, "search"), query);
  }

  /** All pages, and at least one. */
  pages(id: string, table: "rows" | "survivors" | "skipped"): AsyncGenerator<RowPage> {
    return allPages((query) => this[table](id, query));
  }

  /** Throws at once, and not at the first read, for a search that is not by bit levels. */
  levelResults(id: string): AsyncIterable<SignedResult[]> {
    return levelResults(this.#ledger, idOf(id, "search"));
  }

  /** The same as results.json.txt. */
  resultsFile(id: string, options: LineOptions): AsyncGenerator<string> {
    return resultsFile(this.#ledger, idOf(id, "search"), options);
  }

  map(id: string): Promise<SearchMap> {
    return searchMap(this.#ledger, idOf(id, "search"));
  }

  /** Reads a work file of any length into the list that a search of kind `factor` takes. */
  takeWorkFile(bytes: AsyncIterable<Uint8Array>, form = MERSENNE): Promise<WorkFile> {
    return takeWorkFile(this.#ledger, bytes, form);
  }

  /** The same for assignments that are already parsed. */
  takeAssignments(batches: AsyncIterable<Assignment[]>): Promise<object> {
    return takeAssignments(this.#ledger, batches);
  }

  /** Keeps a list of primes and ranges, and gives the fields by which a search takes it. */
  select(batches: ListedBatches): Promise<SelectionFields> {
    return takeSelection(this.#ledger, batches);
  }

  selectPart(batches: ListedBatches, part: ListPart): Promise<SelectionFields | undefined> {
    return takeSelectionPart(this.#ledger, batches, part);
  }

  #reusable(spec: SearchSpec): SearchRecord | undefined {
    const search = this.#ledger.searches.identicalTo(spec);
    if (search?.state !== "done") return search;
    const { chaining } = this.#ledger.searches.plan(search.id).kind;
    return chaining?.isOutdated?.(spec, this.#ledger.historyOf(spec, search)) ? undefined : search;
  }

  #record(id: string): SearchRecord {
    return this.#ledger.searches.get(idOf(id, "search"));
  }

  #steerable(id: string): SearchRecord {
    const search = this.#record(id);
    if (search.parent === null) return search;
    throw new ConflictError(`search ${id} is a part of search ${search.parent}, and follows that one`);
  }

  #viewOf(search: SearchRecord): SearchView {
    return searchView(this.#ledger, search, this.#context.dispatcher);
  }

  /** Call it in a transaction. */
  create(spec: SearchSpec): number {
    const { queued, running, paused } = this.#ledger.searches.counts();
    const { maxOpenSearches } = this.#context.timing.settings;
    if (queued + running + paused >= maxOpenSearches) {
      throw new LimitError(
        `the limit of ${maxOpenSearches} open searches is reached: cancel one, or wait for one to end`,
      );
    }
    refuseUnlessFits(this.#ledger, spec);
    return this.#ledger.createSearch(spec);
  }

  #reopen({ id, work }: SearchRecord): void {
    for (const child of this.#ledger.searches.unfinishedChildrenOf(id)) this.#reopen(child);
    this.#ledger.work.forgive(id);
    this.#ledger.chains.forgive(id);
    this.#ledger.searches.setState(id, work === "0" ? "queued" : "running");
  }

  #steer(id: string, deed: string, edit: (search: SearchRecord) => unknown): SearchView {
    const search = this.#steerable(id);
    if (hasEnded(search.state)) throw new ConflictError(`search ${id} is ${search.state}, and cannot be ${deed}`);
    change(this.#context, () => edit(search));
    this.#context.log?.info({ search: search.id }, `search ${deed}`);
    return this.get(id);
  }
}
