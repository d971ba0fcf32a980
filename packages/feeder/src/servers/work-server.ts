/** What mfleet asks of a server that hands out trial factoring. */

import { type Assignment, WorktodoReader } from "@mfleet/gimps";
import { InputError, type Range } from "@mfleet/math";
import type { AssignmentView, FeedAnswer, FeedResult } from "@mfleet/protocol";

export type Job = Omit<Assignment, "line">;

/** Checks a server's assignment as a line of a work file. Anything that is not sound trial factoring gives `undefined`. */
export function readJob(content: string): Job | undefined {
  try {
    return new WorktodoReader().read({ line: 1, content });
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export type ProgressReport = Pick<AssignmentView, "aid" | "fromBits" | "share" | "secondsLeft">;

export interface Machine {
  readonly model: string;
  readonly isGpu: boolean;
}

export type Memo = Readonly<Record<string, string>>;

export interface ServerOptions {
  /** In place of the real server's. */
  readonly origin?: string | undefined;
  readonly user: string;
  readonly computer: string;
  readonly version: string;
  readonly days: number;
  readonly exponents?: Range | undefined;
  readonly bits?: { readonly from: number; readonly to: number } | undefined;
  /** Work is only to be returned, which a user that the server does not know may do too. */
  readonly giveBack?: boolean | undefined;
  /** What `remember` was last given. */
  readonly memo: Memo;
  /** Must be on the disk when it resolves. */
  remember(memo: Memo): Promise<void>;
  machine(): Promise<Machine>;
  readonly stop: AbortSignal;
  readonly timeoutMs?: number;
  readonly firstRetryMs?: number;
}

/** Each call throws `Unavailable` or `Refusal` where it has no better answer. */
export interface WorkServer {
  readonly name: string;
  /** Completes "ask ...". */
  readonly whomToAsk: string;
  readonly maxInHand: number;
  readonly resultsPerRequest: number;
  /** While there is other work, results gather for this long. */
  readonly resultGapMs: number;
  /** Up to `count` new assignments, and fewer if `ghzDays` can be seen to be reached. With none, `detail` may say why. */
  fetch(count: number, ghzDays?: number): Promise<{ jobs: Job[]; detail?: string }>;
  /** All that the server holds for this machine. */
  recover(): Promise<Job[]>;
  /** An answer of `expired` concerns its assignment alone. A refusal may hold for every result. */
  submit(results: readonly FeedResult[]): Promise<FeedAnswer[]>;
  /** Gives false if the server no longer wants the assignment from us. */
  report?(progress: ProgressReport, nextReportSeconds: number): Promise<boolean>;
  /** Everything, which includes these. Gives the number given back. */
  giveBack(known: readonly Pick<Job, "aid">[]): Promise<number>;
}

/** The server will not serve us, and asking again would only be a nuisance. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}

/** The server would credit the work to someone else, or to nobody. */
export class UnknownUser extends Refusal {}

/** The server is busy, silent or broken, and may be asked again later. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
  /** The request may have had its effect all the same. */
  readonly isInDoubt: boolean;
  readonly retryAfterMs: number;

  constructor(message: string, isInDoubt = false, retryAfterMs = 0) {
    super(message);
    this.isInDoubt = isInDoubt;
    this.retryAfterMs = retryAfterMs;
  }
}
