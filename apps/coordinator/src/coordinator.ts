import { once } from "node:events";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Engine } from "@mfleet/engine";
import { InputError, MERSENNE, type Range } from "@mfleet/math";
import {
  type Alert,
  type Assignment,
  type Estimate,
  type ExponentView,
  type FactorView,
  type FleetView,
  hasEnded,
  Priority,
  parseInput,
  queueName,
  type RangeView,
  type RatePoint,
  type RowPage,
  type SearchMap,
  type SearchSpec,
  type SearchState,
  type SearchView,
  type Stake,
  type WorkerView,
  type WorkFile,
} from "@mfleet/protocol";
import type { Queue } from "bullmq";
import type { Logger } from "pino";
import { Alerter, type AlertOptions } from "./alerts/alerter.ts";
import { ghzDaysPerDayOf, tendAfterRounds } from "./assignments/feeds/dispatching.ts";
import { Feeds } from "./assignments/feeds/feeds.ts";
import { type LineOptions, levelResults, resultsFile, type SignedResult } from "./assignments/result-lines.ts";
import { noteCancellation } from "./assignments/work-file.ts";
import { takeAssignments, takeWorkFile } from "./assignments/work-file-intake.ts";
import { Dispatcher } from "./dispatch/dispatcher.ts";
import type { Member } from "./dispatch/member.ts";
import { ConflictError, DiskError, idOf, LimitError, QuarantineError } from "./errors.ts";
import { exponentView, factorView } from "./exponents/exponent-view.ts";
import { type HandOff, handOffRange, handOffSearch, type NextWork } from "./exponents/hand-off.ts";
import { openPage, rangeView } from "./exponents/range-view.ts";
import { Sources } from "./exponents/sources/sources.ts";
import { Keys } from "./keys.ts";
import { Ledger } from "./ledger/ledger.ts";
import { withList } from "./ledger/stores/list-store.ts";
import { fingerprintOf, type SearchRecord } from "./ledger/stores/search-store.ts";
import type { WorkerRecord } from "./ledger/stores/worker-store.ts";
import { Settings } from "./settings.ts";
import { EmbeddedTransport } from "./transport/embedded-transport.ts";
import { HttpDoor } from "./transport/http-door.ts";
import type { Transport } from "./transport/transport.ts";
import { estimateOf } from "./views/estimate.ts";
import { fleetTotals, rateHistory, workerView } from "./views/fleet-view.ts";
import { allPages, type PageQuery, rowPage, survivorPage } from "./views/pages.ts";
import { searchMap } from "./views/search-map.ts";
import { searchView } from "./views/search-view.ts";
import { skippedPage } from "./views/skipped.ts";
import { stakeOf } from "./views/stake.ts";

export interface CoordinatorOptions {
  /** Without it the ledger is temporary. */
  readonly dataDir?: string;
  /** Runs a cluster. */
  readonly redisUrl?: string;
  /** Runs embedded, on an engine that the caller opens and closes. With neither, no search runs. */
  readonly engine?: Engine;
  readonly logger?: Logger;
  readonly alerts?: AlertOptions;
  /** Leaves alone the searches that were already in the ledger. */
  readonly onlySubmitted?: boolean;
  readonly settings?: Partial<Settings>;
}

export interface SubmitOptions {
  readonly idempotencyKey?: string;
  /** Gives the ledger's identical search, resumed if need be, in place of a new one. */
  readonly reuse?: boolean;
}

const OFFLINE_LISTED_MS = 7 * 86_400_000;

export class Coordinator {
  readonly keys: Keys;
  readonly feeds: Feeds;
  readonly sources: Sources;
  readonly #ledger: Ledger;
  readonly #settings: Settings;
  readonly #log?: Logger;
  readonly #transport?: HttpDoor;
  readonly #dispatcher?: Dispatcher;
  readonly #submitted?: Set<number>;
  #alerter?: Alerter;
  #closed?: Promise<void>;

  private constructor(ledger: Ledger, settings: Settings, options: CoordinatorOptions, inner?: Transport) {
    const transport = inner && new HttpDoor(inner, settings);
    this.#ledger = ledger;
    this.#settings = settings;
    this.#log = options.logger;
    this.#transport = transport;
    this.#submitted = options.onlySubmitted ? new Set() : undefined;
    const runs = (search: number): boolean => this.#submitted?.has(search) ?? true;
    this.#dispatcher = transport && new Dispatcher({ ledger, settings, transport, log: this.#log, runs });
    this.keys = new Keys(ledger, this.#dispatcher, this.#log);
    this.sources = new Sources(ledger, () => this.#dispatcher?.review());
    this.feeds = new Feeds(ledger, {
      runs,
      createSearch: (spec) => this.#create(spec),
      review: (search) => {
        this.#submitted?.add(search);
        this.#dispatcher?.review();
      },
      rateOf: (search) => (this.#dispatcher ? ghzDaysPerDayOf(this.#dispatcher, search) : 0),
    });
    if (this.#dispatcher) tendAfterRounds(this.feeds, this.#dispatcher, this.#log);
  }

  static async open(options: CoordinatorOptions = {}): Promise<Coordinator> {
    const { dataDir, redisUrl, engine } = options;
    const settings = parseInput(Settings, options.settings ?? {});
    const alerter = new Alerter({ log: options.logger, ...options.alerts }, dataDir);
    let ledger: Ledger | undefined;
    try {
      ledger = new Ledger(dataDir);
      alerter.attach(ledger);
      let transport: Transport | undefined;
      if (redisUrl !== undefined) {
        // Loaded only now: BullMQ takes longer to import than a small search takes to run.
        const { RedisTransport } = await import("./transport/redis-transport.ts");
        transport = new RedisTransport(redisUrl, dataDir && `${hostname()} ${resolve(dataDir)}`);
      } else if (engine) {
        transport = new EmbeddedTransport(engine);
      }
      const coordinator = new Coordinator(ledger, settings, options, transport);
      coordinator.#alerter = alerter;
      await coordinator.#dispatcher?.start();
      return coordinator;
    } catch (error) {
      if (error instanceof DiskError) alerter.tellOfDisk(error);
      await alerter.close();
      ledger?.close();
      throw error;
    }
  }

  submit(given: SearchSpec, { idempotencyKey, reuse }: SubmitOptions = {}): { search: SearchView; created: boolean } {
    if (given.kind === "feed") throw new InputError("kind: a feed is made by mfleet watch or mfleet gimps");
    const { searches } = this.#ledger;
    const { id, created } = this.#change(() => {
      const spec = withList(this.#ledger, given);
      const replayed = idempotencyKey === undefined ? undefined : searches.withKey(idempotencyKey);
      if (replayed && replayed.fingerprint !== fingerprintOf(spec)) {
        throw new ConflictError(`this idempotency key was used for another search, ${replayed.id}`);
      }
      if (replayed) return { id: replayed.id, created: false };

      const identical = reuse ? searches.identicalTo(spec) : undefined;
      if (identical?.state === "paused" || identical?.state === "failed") this.#reopen(identical);
      const id = identical?.id ?? this.#create(spec);
      if (idempotencyKey !== undefined) searches.addKey(idempotencyKey, id);
      return { id, created: !identical };
    });
    this.#submitted?.add(id);
    const search = this.search(String(id));
    if (created) this.#log?.info({ search: id, kind: search.kind, summary: search.summary }, "search submitted");
    return { search, created };
  }

  estimate(given: SearchSpec): Promise<Estimate> {
    const spec = this.#ledger.transaction(() => withList(this.#ledger, given));
    return estimateOf(this.#ledger, spec, this.#dispatcher?.roster.trusted() ?? []);
  }

  search(id: string): SearchView {
    return this.#viewOf(this.#record(id));
  }

  /** Newest first. */
  searches({
    state,
    limit = 100,
    before,
  }: {
    state?: SearchState;
    limit?: number;
    before?: string;
  } = {}): SearchView[] {
    const below = before === undefined ? Number.MAX_SAFE_INTEGER : idOf(before, "search");
    return this.#ledger.searches.list(state, below, limit).map((search) => this.#viewOf(search));
  }

  pause(id: string): SearchView {
    return this.#steer(id, "paused", (search) => this.#ledger.reopener.halt(search.id, "paused"));
  }

  /** A failed search can be resumed too, once whatever made it fail is mended. */
  resume(id: string): SearchView {
    const failed = this.#record(id);
    if (failed.state === "failed") this.#change(() => this.#reopen(failed));
    return this.#steer(id, "resumed", (search) => search.state === "paused" && this.#reopen(search));
  }

  cancel(id: string): SearchView {
    if (this.#record(id).state === "cancelled") return this.search(id);
    return this.#steer(id, "cancelled", (search) => {
      this.#ledger.reopener.halt(search.id, "cancelled");
      noteCancellation(this.#ledger, search.id);
    });
  }

  /** In any state. Its verified factors and the depth that it reached stay. Gives the search as it was. */
  async delete(id: string): Promise<SearchView> {
    const search = this.search(id);
    this.#change(() => this.#ledger.deleteSearch(Number(id)));
    this.#log?.info({ search: Number(id) }, "search deleted");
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
    const dispatcher = this.#dispatcher;
    while (!hasEnded(this.#record(id).state)) {
      if (!dispatcher) throw new Error("this coordinator has neither an engine nor a Redis to run searches on");
      if (dispatcher.fault) throw dispatcher.fault;
      const [own] = this.#transport?.embedded ? this.#members : [];
      const quarantine = own && this.#ledger.workers.get(own.id).quarantine;
      if (quarantine) throw new QuarantineError(own.name, quarantine);
      await once(dispatcher, "round", { signal });
    }
    return this.search(id);
  }

  /** For a search that has stopped short: waits, for a bounded time, until the work that it has done is cleared. */
  async waitForChecks(id: string): Promise<void> {
    const endsAt = performance.now() + this.#settings.stragglerMs;
    const isAwaited = (): boolean => this.#ledger.receipts.workersAwaitedBy(idOf(id, "search")).length > 0;
    while (this.#dispatcher && isAwaited() && performance.now() < endsAt) await once(this.#dispatcher, "round");
  }

  rows(id: string, query: PageQuery = {}): RowPage {
    return rowPage(this.#ledger, idOf(id, "search"), query);
  }

  survivors(id: string, query: PageQuery = {}): Promise<RowPage> {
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

  /** The open exponents of a range, or of those that a search has finished, as a worktodo.txt. */
  handOff(source: string | Range, wanted: NextWork): HandOff {
    return typeof source === "string"
      ? handOffSearch(this.#ledger, idOf(source, "search"), wanted)
      : handOffRange(this.#ledger, source, wanted);
  }

  map(id: string): Promise<SearchMap> {
    return searchMap(this.#ledger, idOf(id, "search"));
  }

  exponent(p: bigint, form = MERSENNE): ExponentView {
    return exponentView(this.#ledger.holdings(form), p);
  }

  range(exponents: Range, signal?: AbortSignal, form = MERSENNE): Promise<RangeView> {
    return rangeView(this.#ledger.holdings(form), exponents, signal);
  }

  /** The open exponents of a range, each with its depth. */
  open(exponents: Range, query: PageQuery = {}, form = MERSENNE): Promise<RowPage> {
    return openPage(this.#ledger.holdings(form), exponents, query);
  }

  openPages(exponents: Range, form = MERSENNE): AsyncGenerator<RowPage> {
    return allPages((query) => this.open(exponents, query, form));
  }

  latestFactors(limit = 20): FactorView[] {
    return this.#ledger.factors.latest(limit).map(factorView);
  }

  /** Reads a work file of any length into the list that a search of kind `factor` takes. */
  takeWorkFile(bytes: AsyncIterable<Uint8Array>, form = MERSENNE): Promise<WorkFile> {
    return takeWorkFile(this.#ledger, bytes, form);
  }

  /** The same for assignments that are already parsed. */
  takeAssignments(batches: AsyncIterable<Assignment[]>): Promise<object> {
    return takeAssignments(this.#ledger, batches);
  }

  workers(): WorkerView[] {
    const members = new Map(this.#members.map((member) => [member.id, member]));
    const accounts = this.#ledger.workers.list(Date.now() - OFFLINE_LISTED_MS, [...members.keys()]);
    return accounts.map((account) =>
      workerView(this.#ledger, account, members.get(account.id), this.#dispatcher?.rates),
    );
  }

  stake(id: string): Stake {
    return stakeOf(this.#ledger, this.#ledger.workers.get(idOf(id, "worker")));
  }

  /** As for a fault that the coordinator finds: the worker's recent units are searched again. */
  quarantine(id: string): WorkerView {
    return this.#rule(id, "quarantined", (account) =>
      this.#ledger.reopener.quarantine(account, "was quarantined by an operator"),
    );
  }

  release(id: string): WorkerView {
    return this.#rule(id, "released", (account) => this.#ledger.workers.release(account));
  }

  /** It finishes the few units that it holds. */
  pauseWorker(id: string): WorkerView {
    return this.#rule(id, "paused", (account) => this.#ledger.workers.setPaused(account.id, true));
  }

  resumeWorker(id: string): WorkerView {
    return this.#rule(id, "resumed", (account) => this.#ledger.workers.setPaused(account.id, false));
  }

  forgetWorker(id: string): WorkerView {
    return this.#rule(id, "forgotten", (account) => {
      if (this.#dispatcher?.roster.members.some((member) => member.id === account.id)) {
        throw new ConflictError(`worker ${account.name} is still running: stop it first, or pause it`);
      }
      this.#ledger.workers.forget(account.id);
    });
  }

  /** Where workers with a key come in. */
  get door(): Pick<HttpDoor, "poll" | "report"> {
    if (!this.#transport) throw new ConflictError("this coordinator runs no searches");
    return this.#transport;
  }

  fleet(): FleetView {
    return {
      mode: this.#transport?.embedded === false ? "cluster" : "embedded",
      ...fleetTotals(this.#ledger, this.#members, this.#dispatcher?.rates),
      counters: { recorded: 0, rechecked: 0, failed: 0, reclaimed: 0, discarded: 0, ...this.#dispatcher?.counters },
    };
  }

  rateHistory(minutes = 180): RatePoint[] {
    return rateHistory(this.#ledger, minutes, this.fleet().ghzDaysPerDay);
  }

  /** For what happens outside the ledger. Within a transaction, call `ledger.alerts.raise`. */
  alert(alert: Alert): void {
    this.#ledger.transaction(() => this.#ledger.alerts.raise(alert));
  }

  /** Why no work can be done now. None means ready. */
  problems(): string[] {
    const { damage } = this.#ledger.sql;
    return damage ? [damage.message] : (this.#dispatcher?.problems() ?? []);
  }

  /** For damage that a check from outside has found. From now on nothing is read or recorded. */
  markDamaged(finding: string): void {
    this.#ledger.sql.markDamaged(finding);
  }

  /** One for each live worker, or `undefined` without Redis. */
  queues(): Queue[] | undefined {
    return this.#transport?.queues();
  }

  /** The name of each queue's worker, by the queue's name. */
  queueOwners(): Map<string, string> {
    return new Map(this.#members.map(({ session, name }) => [queueName(session), name]));
  }

  /** Open units stay in the ledger, for the next start. */
  close(): Promise<void> {
    this.#closed ??= Promise.resolve(this.#dispatcher?.stop())
      .finally(() => this.#alerter?.close())
      .finally(() => this.#ledger.close());
    return this.#closed;
  }

  get #members(): Member[] {
    const members = this.#dispatcher?.roster.members ?? [];
    // While Redis is down nobody is taken for dead, but nor should anybody be shown as alive.
    return this.#transport?.problem()
      ? members.filter((member) => Date.now() - member.heardAtWallMs < this.#settings.workerTimeoutMs)
      : members;
  }

  #record(id: string): SearchRecord {
    return this.#ledger.searches.get(idOf(id, "search"));
  }

  #viewOf(search: SearchRecord): SearchView {
    return searchView(this.#ledger, search, this.#dispatcher?.rates.ofSearch(search.id));
  }

  #change<T>(body: () => T): T {
    const result = this.#ledger.transaction(body);
    this.#dispatcher?.review();
    return result;
  }

  #create(spec: SearchSpec): number {
    const { queued, running, paused } = this.#ledger.searches.counts();
    const { maxOpenSearches } = this.#settings;
    if (queued + running + paused >= maxOpenSearches) {
      throw new LimitError(
        `the limit of ${maxOpenSearches} open searches is reached: cancel one, or wait for one to end`,
      );
    }
    return this.#ledger.createSearch(spec);
  }

  #reopen({ id, work }: SearchRecord): void {
    this.#ledger.work.forgive(id);
    this.#ledger.searches.setState(id, work === "0" ? "queued" : "running");
  }

  #steer(id: string, deed: string, change: (search: SearchRecord) => unknown): SearchView {
    const search = this.#record(id);
    if (hasEnded(search.state)) throw new ConflictError(`search ${id} is ${search.state}, and cannot be ${deed}`);
    this.#change(() => change(search));
    this.#log?.info({ search: search.id }, `search ${deed}`);
    return this.search(id);
  }

  #rule(id: string, deed: string, change: (account: WorkerRecord) => unknown): WorkerView {
    const { workers } = this.#ledger;
    const account = workers.get(idOf(id, "worker"));
    this.#change(() => change(account));
    this.#log?.info({ worker: account.name }, `worker ${deed} by an operator`);
    return workerView(
      this.#ledger,
      workers.get(account.id),
      this.#members.find((member) => member.id === account.id),
    );
  }
}

export const openCoordinator = (options?: CoordinatorOptions): Promise<Coordinator> => Coordinator.open(options);
