/** What the HTTP API adds to the specs and views. */
import { z } from "zod";
import { FeedView } from "./feeds.ts";
import { KeyView } from "./keys.ts";
import { WordTaken } from "./sources.ts";
import {
  FactorView,
  FleetView,
  MAX_WORKERS_IN_FULL,
  Notices,
  RowPage,
  SearchView,
  WORKERS_IN_BRIEF,
  WorkerState,
  WorkerView,
} from "./views.ts";

export const Problem = z.object({
  error: z.string().describe("One line that names the cause"),
  issues: z
    .array(z.object({ path: z.string().describe("Such as `exponents.from`"), message: z.string() }))
    .optional()
    .describe("The fields at fault"),
});
export type Problem = z.output<typeof Problem>;

export const SignIn = z.strictObject({ token: z.string() });

export const Session = z.object({
  tokenRequired: z.boolean(),
  signedIn: z.boolean(),
  role: z.enum(["operator", "viewer", "worker"]).optional(),
});
export type Session = z.output<typeof Session>;

export const Readiness = z.object({
  ready: z.boolean(),
  reasons: z.array(z.string()).describe("Why it is not ready"),
});
export type Readiness = z.output<typeof Readiness>;

export const SearchList = z.object({ searches: z.array(SearchView), next: RowPage.shape.next });
export type SearchList = z.output<typeof SearchList>;

const Text = z.string().trim().normalize().max(200);

export const WorkerFilter = z.object({
  q: Text.optional().describe("Part of its name, host, key's name or version. A to Z match in either case."),
  key: Text.optional().describe("The whole name of its key"),
  state: WorkerState.optional().describe("`paused` also finds those that are paused and offline"),
  order: z
    .enum(["name", "attention", "fastest", "slowest"])
    .optional()
    .describe("By name, unless given. `attention` is the order of the states. The others are by GHz-days a day."),
});
export type WorkerFilter = z.output<typeof WorkerFilter>;

export const KeyFilter = z.object({ q: Text.optional().describe("Part of its name, in either case") });
export type KeyFilter = z.output<typeof KeyFilter>;

const Counted = z.object({ total: z.int().describe("How many match, on all pages"), next: RowPage.shape.next });

export const WorkerList = Counted.extend({ workers: z.array(WorkerView) });
export type WorkerList = z.output<typeof WorkerList>;

export const KeyList = Counted.extend({ keys: z.array(KeyView) });
export type KeyList = z.output<typeof KeyList>;

export const ResultPage = RowPage.extend({
  rows: z
    .array(z.record(z.string(), z.string()))
    .describe("Each maps a column's name to a whole number in decimal, or to a reason"),
});
export type ResultPage = z.output<typeof ResultPage>;

export const WorkFile = z.object({
  source: z.record(z.string(), z.unknown()).describe("The `list`, for a search of kind factor"),
  notices: Notices,
});
export type WorkFile = z.output<typeof WorkFile>;

export const TakenSelection = WorkFile.extend({
  source: WorkFile.shape.source.optional().describe("`exponents` and `selection`, for any search of exponents"),
});
export type TakenSelection = z.output<typeof TakenSelection>;

export const MAX_LISTED_REJECTIONS = 1000;

export const FactorImport = z.object({
  verified: z.int().describe("True prime factors"),
  added: z.int().describe("Those that the ledger did not have"),
  source: z.string().nullable().describe("By which it can be withdrawn; null if nothing was taken"),
  depths: z.int().describe("Reports that some levels are searched"),
  assumed: z.int().describe("Lines whose lower levels are taken as searched too"),
  pminus1: z.int().describe("Runs of P-1"),
  tests: z.int().describe("Outcomes of primality tests"),
  rejected: z.array(z.object({ line: z.int(), reason: z.string() })).describe(`The first ${MAX_LISTED_REJECTIONS}`),
  rejectedCount: z.int(),
  notices: z.array(z.string()).describe("The sound lines that held nothing to keep"),
});
export type FactorImport = z.output<typeof FactorImport>;

export const ImportEnd = FactorImport.pick({ source: true });

export const WorkType = z.enum(["factor", "prp", "pminus1"]);
export type WorkType = z.output<typeof WorkType>;

export const HandOffSummary = z.object({
  lines: z.int(),
  leftOut: z.object({
    factored: z.int(),
    composite: z.int(),
    prime: z.int(),
    deepEnough: z.int().describe("Already at the level that Factor= lines were to reach"),
    hasPminus1: z.int(),
  }),
  shortOfTarget: z.int().describe("PRP= or Pfactor= lines for exponents below GIMPS's depth"),
  onWord: z.array(WordTaken).describe("The exponents whose lines, or whose being left out, rest on each source"),
  notices: z.array(z.string()).describe("The same in sentences"),
});
export type HandOffSummary = z.output<typeof HandOffSummary>;

export const Overview = z.object({
  at: z.string().describe("The coordinator's clock: ISO 8601, UTC"),
  revision: z.string().describe("Changes whenever the ledger does, so that a costly read need not be repeated before"),
  readiness: Readiness,
  fleet: FleetView,
  searches: z.array(SearchView).describe("The newest, open ones first"),
  feeds: z.array(FeedView),
  workers: z
    .array(WorkerView)
    .describe(`By name. Of more than ${MAX_WORKERS_IN_FULL}, the ${WORKERS_IN_BRIEF} that most need attention.`),
  factors: z.array(FactorView).describe("The latest"),
});
export type Overview = z.output<typeof Overview>;
