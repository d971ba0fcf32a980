import type { Fact } from "@mfleet/gimps";
import type { Form, FormName, Range } from "@mfleet/math";
import type {
  Alert,
  AssignmentView,
  Estimate,
  FactorImport,
  FeedOpening,
  FeedReply,
  FeedRequest,
  HandOffSummary,
  IssuedKey,
  KeyView,
  NewKey,
  OpenedFeed,
  RangeView,
  RevokedKey,
  SearchSpec,
  SearchView,
  SourceView,
  WithdrawnSource,
  WorkerView,
  WorkFile,
  WorkType,
} from "@mfleet/protocol";

export type Listing = "results" | "survivors";
export type Steering = "pause" | "resume" | "cancel";
export type WorkerOrder = "release" | "pause" | "resume" | "forget";
/** A file in pieces, each of which is whole lines. */
export type Text = AsyncIterable<string>;
/** Rows, or whole lines of CSV with no header. */
export type Batch = readonly (readonly string[])[] | string;

/** What the commands ask of a coordinator, whether it runs in this process or behind `--server`. */
export interface Service {
  /** The coordinator logs it and tells whoever it is set to tell. With a `subject`, it may be repeated at every poll. */
  alert(alert: Alert): Promise<void>;
  readonly feeds: {
    open(opening: FeedOpening): Promise<OpenedFeed>;
    exchange(id: string, request: FeedRequest): Promise<FeedReply>;
    assignments(id: string, limit: number): Promise<AssignmentView[]>;
  };
  estimate(spec: SearchSpec): Promise<Estimate>;
  submit(spec: SearchSpec, idempotencyKey?: string): Promise<SearchView>;
  search(id: string): Promise<SearchView>;
  searches(limit: number): Promise<SearchView[]>;
  steer(id: string, steering: Steering): Promise<SearchView>;
  /** Returns the search as it was. */
  delete(id: string): Promise<SearchView>;
  /** Reports on the search now and then, until it has ended or `stop` aborts. */
  follow(id: string, report: (search: SearchView) => void, stop: AbortSignal): Promise<SearchView>;
  rows(id: string, listing: Listing): AsyncIterable<Batch>;
  /** GIMPS's results.json.txt. */
  resultsFile(id: string, reporter: { user?: string; computer?: string }): Text;
  /** The same for a search that goes on: the lines that it has now. */
  resultsSoFar(id: string, reporter: { user?: string; computer?: string }): Text;
  /** The open exponents of a search or a range, as GIMPS's worktodo.txt. Its return value says what it held. */
  handOff(
    source: string | Range,
    work: { type: WorkType; bits?: number; form?: FormName },
  ): AsyncGenerator<string, HandOffSummary>;
  range(exponents: Range, form: Form): Promise<RangeView>;
  openExponents(exponents: Range, form: Form): AsyncIterable<Batch>;
  /** Returns how many factors were new, and the source that it made. */
  importFacts(
    batches: AsyncIterable<readonly Fact[]>,
    form: Form,
    name: string,
  ): Promise<Pick<FactorImport, "added" | "source">>;
  sources(): Promise<SourceView[]>;
  withdrawSource(id: string): Promise<WithdrawnSource>;
  takeWorkFile(bytes: Buffer, form: Form): Promise<WorkFile>;
  workers(): Promise<WorkerView[]>;
  orderWorker(id: string, order: WorkerOrder): Promise<WorkerView>;
  keys(): Promise<KeyView[]>;
  addKey(key: NewKey): Promise<IssuedKey>;
  revokeKey(name: string, redo: boolean): Promise<RevokedKey>;
}
