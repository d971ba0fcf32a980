/** What readers get. All of it is plain JSON: large numbers are decimal strings, and times are ISO 8601 in UTC. */
import { FORM_NAMES } from "@mfleet/math";
import { z } from "zod";
import { HuntOutlook } from "./hunt-views.ts";
import { WorkerEngine } from "./jobs.ts";
import { Pminus1Outlook } from "./pminus1-spec.ts";
import { WordTaken } from "./sources.ts";

export const Digits = z.string().describe("A whole number in decimal");
const Time = z.string().describe("ISO 8601, UTC");

/** How far one exponent's test or P-1 has come. */
export const ChainView = z.object({ stage: z.string(), share: z.number().describe("Of the stage"), faults: z.int() });
export type ChainView = z.output<typeof ChainView>;

export const Notices = z
  .array(z.string())
  .describe("What a work file held that was left alone, or that a range is empty");

export const SearchState = z.enum(["queued", "running", "paused", "done", "cancelled", "failed"]);
export type SearchState = z.output<typeof SearchState>;

/** Whether a search in this state has ended. One that is `done` reopens if work or a source that it rests on is taken back. */
export const hasEnded = (state: SearchState): boolean => ["done", "cancelled", "failed"].includes(state);

/** Costs are estimates, and a search that is not done must not look it. */
export const MAX_OPEN_SHARE = 0.9999;

/** A view lists every worker while there are at most this many. */
export const MAX_WORKERS_IN_FULL = 200;
/** Of more, it lists this many. */
export const WORKERS_IN_BRIEF = 20;

export const MAX_CHAINS_SHOWN = 20;

export const SearchView = z.object({
  id: z.string(),
  parent: z.string().nullable().describe("The search that this one is a part of. Only that one is listed and steered."),
  children: z
    .array(z.object({ id: z.string(), summary: z.string(), share: z.number() }))
    .describe("Its parts that are under way, such as a hunt's trial factoring"),
  kind: z.string(),
  name: z.string().nullable(),
  summary: z.string().describe("What is searched, in a few words"),
  spec: z
    .record(z.string(), z.unknown())
    .describe("The search as submitted, with a `list` in place of any assignments"),
  notices: Notices,
  state: SearchState,
  error: z.string().nullable().describe("Why it failed"),
  priority: z.int(),
  createdAt: Time,
  finishedAt: Time.nullable(),
  columns: z.array(z.string()),
  rowCount: z.int(),
  progress: z.object({
    share: z.number().describe("From 0 to 1. It falls only when work is taken back from a worker."),
    work: Digits.describe("What has really been searched, counted in workUnit"),
    workUnit: z.string(),
    workPerSecond: z.number(),
    credit: Digits.describe("GHz-days as an exact integer, in units of 1680e-6 / 2^46"),
    ghzDays: z.number(),
    ghzDaysPerDay: z.number(),
    secondsLeft: z.number().nullable().describe("Null until a rate is measured, and while the search cannot advance"),
    secondsRun: z.number().describe("Without pauses and outages"),
    unitsDone: z.int(),
    unitsOpen: z.int(),
    expectedFactors: z.number().describe("How many the work done so far would find on average"),
    faults: z.int().describe("Times that the check of a test or of P-1 failed, and its work was rolled back"),
  }),
  chains: z
    .array(ChainView.extend({ exponent: Digits }))
    .describe(`The exponents whose test or P-1 is under way: the lowest ${MAX_CHAINS_SHOWN}`),
  chainCount: z.int(),
  workers: z
    .array(z.object({ id: z.string(), name: z.string(), units: z.int() }))
    .describe(
      `Who did the units, by name. Of more than ${MAX_WORKERS_IN_FULL}, the ${WORKERS_IN_BRIEF} that did most.`,
    ),
  workerCount: z.int().describe("How many workers did the units"),
});
export type SearchView = z.output<typeof SearchView>;

export const RowPage = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string())).describe("Numbers are in decimal"),
  next: z.string().nullable().describe("Pass as `after` for the next page"),
});
export type RowPage = z.output<typeof RowPage>;

export const Estimate = z.object({
  summary: z.string(),
  work: z.number(),
  workUnit: z.string(),
  ghzDays: z.number(),
  expectedFactors: z.number(),
  threadSeconds: z.number().describe("Roughly, for one CPU thread"),
  seconds: z.number().nullable().describe("With the present workers to itself; null if there are none"),
  hunt: HuntOutlook.optional().describe("For a search of kind perfect"),
  pminus1: Pminus1Outlook.optional().describe("For the first exponent of a search of kind pminus1"),
  diskBytes: z.number().describe("For the residues of its largest test or P-1 while that runs; otherwise 0"),
  onWord: z.array(WordTaken).describe("What it would skip on the word of each source"),
  notices: Notices,
});
export type Estimate = z.output<typeof Estimate>;

export const WorkRate = z.object({ workUnit: z.string(), perSecond: z.number() });
export type WorkRate = z.output<typeof WorkRate>;
const WorkRates = z.array(WorkRate).describe("One for each unit of work that is being done, such as k or divisors");

/** Those that most need an operator's attention come first. A worker is `unknown` while Redis is down. */
export const WorkerState = z.enum(["quarantined", "refused", "paused", "idle", "working", "unknown", "offline"]);
export type WorkerState = z.output<typeof WorkerState>;

export const WorkerView = z.object({
  id: z.string(),
  name: z.string(),
  host: z.string(),
  key: z.string().nullable().describe("The name of its key; null for a worker that needs none"),
  engine: WorkerEngine.extend({ runtime: z.string().describe("Such as OpenCL") })
    .nullable()
    .describe("Null for a worker of another protocol version"),
  version: z.string().nullable().describe("Of mfleet, as it last said; null if it did not, as 0.1.0 does not"),
  state: WorkerState,
  online: z.boolean(),
  paused: z.boolean().describe("Also while it is offline: it gets no work when it returns"),
  reason: z.string().nullable().describe("Why it is quarantined, refused or shut out"),
  lastSeenAt: Time,
  kPerSecond: z.number(),
  ghzDaysPerDay: z.number(),
  rates: WorkRates,
  currentUnits: z.array(
    z.object({
      searchId: z.string(),
      summary: z.string(),
      exponent: Digits.nullable().describe("The first of a unit of trial factoring"),
      level: z.int().nullable().describe("The highest that it reaches for that exponent; b holds 2^(b-1) < q < 2^b"),
    }),
  ),
  unitsDone: z.int(),
  witnessesFound: z.int(),
  witnessesExpected: z.number(),
  faults: z.int().describe("Failed checks and wrong results in tests and P-1"),
});
export type WorkerView = z.output<typeof WorkerView>;

export const RevocableWork = z.object({
  units: z.int(),
  ghzDays: z.number(),
  searches: z.int().describe("How many searches those units are in"),
  unitsNotRedone: z.int().describe("Those in cancelled or deleted searches, which are undone and not run again"),
  others: z
    .object({ count: z.int(), names: z.array(z.string()).describe("The first few") })
    .describe("The other workers online that would stop with it: those of its key, or with none, of its name"),
});
export type RevocableWork = z.output<typeof RevocableWork>;

export const FactorView = z.object({
  form: z.enum(FORM_NAMES),
  exponent: Digits,
  factor: Digits,
  k: Digits,
  bits: z.number().describe("log2 of the factor"),
  foundAt: Time,
  searchId: z.string().nullable().describe("Null for an imported factor"),
});
export type FactorView = z.output<typeof FactorView>;

export const FleetView = z.object({
  mode: z.enum(["embedded", "cluster"]),
  ghzDaysPerDay: z.number(),
  kPerSecond: z.number(),
  rates: WorkRates,
  workersOnline: z.int(),
  unitSeconds: z.number().describe("How long a unit is cut to last now. It grows with the fleet."),
  workersQuarantined: z.int(),
  workers: z.record(WorkerState, z.int()).describe("How many of those that `/workers` lists are in each state"),
  unitsRunning: z.int(),
  unitsWaiting: z.int().describe("Queue depth: units that are cut and not yet started"),
  searches: z.record(SearchState, z.int()),
  factorCount: z.int(),
  ghzDays: z.number().describe("Of all searches"),
  counters: z
    .object({ recorded: z.int(), rechecked: z.int(), failed: z.int(), reclaimed: z.int(), discarded: z.int() })
    .describe("Units since this coordinator started. Discarded ones came twice or late."),
});
export type FleetView = z.output<typeof FleetView>;

export const RatePoint = z.object({ at: Time, ghzDaysPerDay: z.number() });
export type RatePoint = z.output<typeof RatePoint>;

export const SearchMap = z.object({
  levels: z.array(z.int()).describe("Level b holds 2^(b-1) < q < 2^b"),
  columns: z.array(
    z.object({
      from: Digits,
      to: Digits,
      cells: z
        .array(
          z
            .object({
              done: z.number().describe("The share searched, from a sample where the column has many exponents"),
              skipped: z.number().describe("The share that will not be searched, after a factor or a primality test"),
              running: z.boolean(),
              factors: z.int().describe("Among the column's first 200 factors"),
            })
            .nullable(),
        )
        .describe("One for each level; null where the search has no candidate"),
    }),
  ),
});
export type SearchMap = z.output<typeof SearchMap>;
