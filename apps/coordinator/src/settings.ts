import { z } from "zod";

export const DEFAULT_UNIT_MS = 3000;

/** The times are those of a small fleet: `dispatch/timing.ts` lengthens them for a large one. */
export const Settings = z.strictObject({
  /** The share of units that are run again, on another worker if there is one. */
  recheckShare: z.number().min(0).max(1).default(0.02),
  /** How often a busy worker is checked with units whose answers are known. */
  checkMs: z.number().min(100).default(120_000),
  /** Off only in tests of other things. No command offers it. */
  checks: z.boolean().default(true),
  /** Makes salts, second runs, checks and audits repeat, so that a failure replays. A worker that knows it can foresee them. */
  seed: z.string().optional(),
  maxOpenSearches: z.int().min(1).default(100),
  /** Processes and tabs that may use one key at once. */
  workersPerKey: z.int().min(1).default(64),
  /** How long a unit should last its worker. */
  unitMs: z.number().min(1).default(DEFAULT_UNIT_MS),
  /** A cap on a unit, in about k. The default is some minutes of the largest card, and still has only dozens of witnesses. */
  maxUnitCost: z.number().min(1).default(1e14),
  /** A worker that is silent for this long is taken for dead. */
  workerTimeoutMs: z.number().min(100).default(15_000),
  /** A unit that is older than this, and than five times `unitMs`, is taken from its worker once another is idle. */
  stragglerMs: z.number().min(100).default(15_000),
});
export type Settings = z.output<typeof Settings>;
