/**
 * What commands, feeders and the library ask of a coordinator, in this process or over HTTP.
 *
 * The parts are those of the coordinator itself, which satisfies them as it is. It answers most calls at once, and
 * may throw at once, so a caller awaits each call and chains nothing to it.
 */
import type { Fact, ListedBatches } from "@mfleet/gimps";
import type { Form, FormName, Range } from "@mfleet/math";
import type * as Api from "@mfleet/protocol";

type Answer<T> = T | Promise<T>;

export type Steering = "pause" | "resume" | "cancel";
export type WorkerOrder = "release" | "pause" | "resume" | "forget";
/** A file in pieces, each of which is whole lines. */
export type Text = AsyncIterable<string>;
/** A table in pieces. Over HTTP the rows stay as they came, in whole lines of CSV, which is the fast way to print them. */
export type Pages = AsyncIterable<{ readonly rows: Api.RowPage["rows"] | string }>;

/** A page's rows, however they came. */
export const cellsOf = (rows: Api.RowPage["rows"] | string): Api.RowPage["rows"] =>
  typeof rows === "string" ? (rows.match(/.+/g) ?? []).map((line) => line.split(",")) : rows;

interface Searches extends Record<Steering, (id: string) => Answer<Api.SearchView>> {
  /** `reuse` takes up an identical search in place of a new one. */
  submit(
    spec: Api.SearchSpec,
    options?: { idempotencyKey?: string; reuse?: boolean },
  ): Answer<{ search: Api.SearchView }>;
  estimate(spec: Api.SearchSpec): Promise<Api.Estimate>;
  get(id: string): Answer<Api.SearchView>;
  list(query: { limit: number }): Answer<Api.SearchView[]>;
  /** Gives the search as it was. */
  delete(id: string): Promise<Api.SearchView>;
  pages(id: string, table: "rows" | "survivors"): Pages;
  /** GIMPS's results.json.txt, with the lines that are ready now. */
  resultsFile(id: string, reporter: { user?: string; computer?: string }): Text;
  takeWorkFile(bytes: AsyncIterable<Uint8Array>, form: Form): Promise<Api.WorkFile>;
  /** Keeps a list of primes and ranges, and gives the fields by which a search takes it. */
  select(batches: ListedBatches): Promise<Api.SelectionFields>;
}

interface Exponents {
  get(p: bigint, form: Form): Answer<Api.ExponentView>;
  range(exponents: Range, signal: AbortSignal | undefined, form: Form): Promise<Api.RangeView>;
  openPages(exponents: Range, form: Form): Pages;
  factorPages(exponents: Range, form: Form): Pages;
  /** The open exponents of a search or a range, as GIMPS's worktodo.txt. Its return value says what it held. */
  handOff(
    source: string | Range,
    work: { type: Api.WorkType; bits?: number; form?: FormName },
  ): AsyncGenerator<string, Api.HandOffSummary>;
}

interface Workers extends Record<WorkerOrder, (id: string) => Answer<Api.WorkerView>> {
  list(): Answer<Api.WorkerView[]>;
}

interface Keys {
  list(): Answer<Api.KeyView[]>;
  add(key: Api.NewKey): Answer<Api.IssuedKey>;
  release(name: string): Answer<Api.KeyView>;
  revoke(name: string, redo?: boolean): Answer<Api.RevokedKey>;
}

interface Sources {
  list(): Answer<Api.SourceView[]>;
  /** Gives how many factors were new, and the source that it made. */
  import(
    facts: AsyncIterable<readonly Fact[]>,
    options: { form: Form; name: string },
  ): Promise<Pick<Api.FactorImport, "added" | "source">>;
  withdraw(id: string): Promise<Api.WithdrawnSource>;
}

interface Proofs {
  /** Keeps a proof file's residues, and gives the fields by which a search verifies it. */
  upload(bytes: AsyncIterable<Uint8Array>): Promise<Api.TakenProof>;
  /** The file of a search's test, once it is verified. */
  download(search: string, p: bigint): AsyncIterable<Uint8Array>;
}

interface Feeds {
  open(opening: Api.FeedOpening): Answer<Api.OpenedFeed>;
  exchange(id: number, request: Api.FeedRequest): Answer<Api.FeedReply>;
  assignments(id: number, limit: number): Answer<Api.AssignmentView[]>;
}

export interface Service {
  readonly searches: Searches;
  readonly exponents: Exponents;
  readonly workers: Workers;
  readonly keys: Keys;
  readonly sources: Sources;
  readonly proofs: Proofs;
  readonly feeds: Feeds;
  overview(): Answer<Api.Overview>;
  /** The coordinator logs it and tells whoever it is set to tell. With a `subject`, it may be repeated at every poll. */
  alert(alert: Api.Alert): Answer<void>;
  /** Reports on the search now and then, until it has ended or `stop` aborts. */
  follow(id: string, report: (search: Api.SearchView) => void, stop?: AbortSignal): Promise<Api.SearchView>;
  /**
   * Call it before the last reading of a search's survivors or result lines, which count only cleared work. A
   * coordinator that ends with this process first clears what it can.
   */
  settle(id: string): Promise<void>;
}
