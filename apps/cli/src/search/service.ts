import type { SearchSpec, SearchView, WorkerView } from "@mfleet/protocol";
import type { Batch } from "../output/rows.ts";

export type Listing = "results" | "survivors";
export type Steering = "pause" | "resume" | "cancel";
export type Text = AsyncIterable<string | Uint8Array>;

/** What the commands ask of a coordinator, whether it runs in this process or behind `--server`. */
export interface Service {
  /** The options that reach it again, such as `--data runs`. Absent if it ends with this process. */
  readonly address?: string;
  submit(spec: SearchSpec, idempotencyKey?: string): Promise<SearchView>;
  search(id: string): Promise<SearchView>;
  searches(limit: number): Promise<SearchView[]>;
  steer(id: string, steering: Steering): Promise<SearchView>;
  /** Reports on the search now and then, until it has ended or `stop` aborts. */
  follow(id: string, report: (search: SearchView) => void, stop: AbortSignal): Promise<SearchView>;
  rows(id: string, listing: Listing): AsyncIterable<Batch>;
  /** GIMPS's results.json.txt. */
  resultsFile(id: string, reporter: { user?: string; computer?: string }): Text;
  /** The survivors as GIMPS's worktodo.txt. */
  workFile(id: string, work: { type: "factor" | "prp"; bits?: number }): Text;
  /** Returns how many were new. */
  importFactors(factors: { p: bigint; q: bigint }[]): Promise<number>;
  workers(): Promise<WorkerView[]>;
  release(id: string): Promise<WorkerView>;
}
