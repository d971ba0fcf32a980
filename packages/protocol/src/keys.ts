/** Keys, each of which lets its holder work or look on, and what a worker that has one says over HTTP. */
import { z } from "zod";
import { Orders, UnitJob } from "./jobs.ts";

export const KeyRole = z.enum(["worker", "viewer"]);
export type KeyRole = z.output<typeof KeyRole>;

export const KeyName = z
  .string()
  .trim()
  .normalize()
  .min(1, "a key needs a name")
  .max(64, "a key's name may have 64 characters")
  .regex(/^\P{Cc}*$/u, "a key's name must be one line of text")
  // A URL would take these for steps in its path.
  .refine((name) => !/^\.\.?$/.test(name), "a key's name must be more than dots");

export const NewKey = z.strictObject({ name: KeyName, role: KeyRole });
export type NewKey = z.output<typeof NewKey>;

/** 256 random bits, after a mark that tells a key from the token. */
export const KEY_MARK = "mfk_";
export const isKeyShaped = (text: string): boolean => /^mfk_[\da-f]{64}$/.test(text);

export const KeyView = z.object({
  name: z.string(),
  role: KeyRole,
  state: z.enum(["active", "quarantined", "revoked"]),
  isNewest: z.boolean().describe("Its name means this key, and not a later one"),
  createdAt: z.string(),
  revokedAt: z.string().nullable(),
  lastSeenAt: z.string().nullable().describe("When a worker of this key was last heard"),
  workersOnline: z.int(),
  unitsDone: z.int(),
  ghzDays: z.number().describe("Its credit, less what was taken back"),
  witnessesFound: z.int(),
  witnessesExpected: z.number(),
});
export type KeyView = z.output<typeof KeyView>;

export const IssuedKey = KeyView.extend({ key: z.string().describe("Shown this once: only its hash is stored") });
export type IssuedKey = z.output<typeof IssuedKey>;

export const RevokedKey = KeyView.extend({
  unitsReopened: z.int().describe("How many were taken back"),
  unitsLeft: z.int().describe("How many of its units still count"),
  notices: z.array(z.string()).describe("With `redo`, the same in sentences"),
});
export type RevokedKey = z.output<typeof RevokedKey>;

/** How long a small fleet's polls are held before they are answered with nothing. A busy worker's next unit comes sooner. */
export const POLL_MS = 3750;
/** The same for the largest fleets. Proxies commonly end a request that is silent for a minute. */
export const LONGEST_POLL_MS = 50_000;

const JobId = z.string().max(200);

const WorkRequest = z.object({
  heartbeat: z.unknown().describe("The worker's name, session, engine and running units"),
  sequence: z.int().min(0).describe("Rises with each request, so that a heartbeat that was overtaken is ignored"),
});

export const WorkPoll = WorkRequest.extend({
  held: z.array(JobId).max(64).describe("The jobs that it has been sent and has not yet returned"),
  waitMs: z.int().min(1).default(POLL_MS).describe("The longest that it will wait: the `beatMs` of its last orders"),
});
export type WorkPoll = z.output<typeof WorkPoll>;

export const WorkOffer = z.object({ jobs: z.array(UnitJob), orders: Orders });
export type WorkOffer = z.output<typeof WorkOffer>;

export const JobOutcome = z.union([
  z.object({ id: JobId, error: z.string().max(1000) }),
  z.object({ id: JobId, returned: z.unknown() }),
]);
export type JobOutcome = z.output<typeof JobOutcome>;

export const WorkReport = WorkRequest.extend({ outcome: JobOutcome });
export type WorkReport = z.output<typeof WorkReport>;
