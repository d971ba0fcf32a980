/**
 * A feed is one open-ended search whose assignments come from outside, and whose results go back there. The ledger
 * keeps its records. A *feeder*, which is `mfleet watch` or `mfleet gimps`, carries them in and out.
 */
import { z } from "zod";
import { Assignment } from "./factor-spec.ts";
import { AssumeLowerLevels } from "./sources.ts";
import { commonFields } from "./spec-fields.ts";
import { Digits, SearchState } from "./views.ts";

/** Of each list in one exchange, which is one transaction. */
export const MAX_FEED_BATCH = 500;
export const MAX_LISTED_ASSIGNMENTS = 1000;
export const MAX_FEED_TEXT = 2000;
export const MAX_FEED_NOTICES = 20;
/** A feeder that runs calls at least this often, whatever it waits for. */
export const FEEDER_BEAT_MS = 1000;

export const FeedSpec = z
  .strictObject({ kind: z.literal("feed"), ...commonFields })
  .describe("Made by POST /feeds alone");
export type FeedSpec = z.output<typeof FeedSpec>;

export const FeedSource = z.enum(["folder", "primenet", "tf1g"]);
export type FeedSource = z.output<typeof FeedSource>;

const Holder = z.string().min(1).max(64).describe("Random for each feeder. Only the latest to open a feed is heard.");
const Memo = z.record(z.string().max(40), z.string().max(1000)).describe("Whatever the feeder must remember");
const Reporter = z.string().max(50).optional();
const Text = z.string().max(MAX_FEED_TEXT);

export const FeedOpening = z.strictObject({
  name: z.string().min(1).max(200).describe("The same name opens the same feed"),
  source: FeedSource,
  holder: Holder,
  user: Reporter,
  computer: Reporter,
  priority: commonFields.priority.unwrap().optional(),
  skipRefused: z.boolean().optional().describe("Do not offer refused results again"),
  assumeLowerLevels: AssumeLowerLevels,
});
export type FeedOpening = z.output<typeof FeedOpening>;

export const FeedAnswer = z.strictObject({
  id: z.int(),
  outcome: z
    .enum(["accepted", "arrivedEarlier", "expired", "refused", "refusedForGood"])
    .describe(
      "`arrivedEarlier`: the server seems to have it from a try whose reply was lost. " +
        "`expired`: the server no longer wants this one result, and the feed goes on.",
    ),
  detail: Text.optional(),
  ghzDays: z.number().min(0).optional().describe("The server's credit"),
});
export type FeedAnswer = z.output<typeof FeedAnswer>;

const Backlog = z.strictObject({ count: z.int().min(0), ghzDays: z.number().min(0) });

export const FeedRequest = z.strictObject({
  holder: Holder,
  answers: z.array(FeedAnswer).max(MAX_FEED_BATCH).optional(),
  assignments: z.array(Assignment).max(MAX_FEED_BATCH).optional().describe("To add. A repeat changes nothing."),
  dropOthers: z.boolean().optional().describe("Drop every other assignment that has no result line yet"),
  drop: z.array(z.int()).max(MAX_FEED_BATCH).optional().describe("Drop these, unless they have a result line"),
  backlog: Backlog.optional().describe("Work that the source holds beyond these"),
  memo: Memo.optional(),
  problem: Text.nullable().optional().describe("What keeps the feeder from its work"),
  notices: z
    .array(Text)
    .max(MAX_FEED_NOTICES)
    .optional()
    .describe("Warnings, as of work left alone. They replace the last."),
  take: z.int().min(0).max(MAX_FEED_BATCH).optional().describe("How many result lines to mark as sent, and give"),
  isLast: z.boolean().optional().describe("The feeder has done what it was asked, and no more work is expected"),
});
export type FeedRequest = z.output<typeof FeedRequest>;

export const FeedView = z.object({
  id: z.string().describe("Also that of its search"),
  name: z.string(),
  source: FeedSource,
  state: SearchState,
  heardAt: z.string().nullable().describe("When its feeder last called, if it has since the coordinator started"),
  hasFeeder: z.boolean().describe("Its feeder has called in the last few seconds, and has not finished"),
  problem: z.string().nullable(),
  notices: z.array(z.string()).describe("Its feeder's warnings"),
  latest: z
    .array(z.object({ at: z.string(), exponent: Digits, fromBits: z.int(), toBits: z.int(), factors: z.array(Digits) }))
    .describe("The last few results acknowledged since the coordinator started, newest first"),
  isProven: z.boolean().describe('The source has accepted a "no factor", and refused nothing since'),
  inHand: z.int().describe("Assignments with work left"),
  ghzDaysInHand: z.number(),
  fleetGhzDaysPerDay: z.number().describe("As last measured; 0 until then"),
  secondsLeft: z.number().nullable(),
  results: z.object({
    held: z.int().describe("Finished, and waiting for their workers to be shown sound"),
    ready: z.int(),
    sent: z.int().describe("With no answer yet"),
    acknowledged: z.int(),
    refused: z.int(),
  }),
  factored: z.int().describe("The acknowledged results that have a factor"),
  ghzDaysCredited: z.number().describe("By the server"),
  refusals: z.array(z.object({ exponent: Digits, answer: z.string(), line: z.string() })).describe("The latest few"),
});
export type FeedView = z.output<typeof FeedView>;

export const FeedList = z.object({ feeds: z.array(FeedView) });

export const OpenedFeed = z.object({ feed: FeedView, memo: Memo });
export type OpenedFeed = z.output<typeof OpenedFeed>;

const record = { id: z.int(), exponent: Digits, fromBits: z.int(), toBits: z.int(), aid: z.string().optional() };

export const FeedResult = z.object({
  ...record,
  line: z.string().describe("For results.json.txt"),
  mayHaveArrived: z.boolean().describe("It was given out before, and was not refused"),
});
export type FeedResult = z.output<typeof FeedResult>;

export const FeedReply = z.object({
  feed: FeedView,
  added: z.int().describe("The assignments that were new"),
  results: z.array(FeedResult),
});
export type FeedReply = z.output<typeof FeedReply>;

export const AssignmentView = z.object({
  ...record,
  ghzDays: z.number(),
  share: z.number().describe("From 0 to 1"),
  secondsLeft: z.number().nullable().describe("With all that is ahead of it"),
});
export type AssignmentView = z.output<typeof AssignmentView>;

export const AssignmentList = z.object({ assignments: z.array(AssignmentView) });
