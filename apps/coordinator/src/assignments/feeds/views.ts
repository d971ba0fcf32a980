import { type AssignmentView, FEEDER_BEAT_MS, type FeedAnswer, type FeedResult, type FeedView } from "@mfleet/protocol";
import type { Ledger } from "../../ledger/ledger.ts";
import type { FeedRecord, Ticket } from "../../ledger/stores/feed-store.ts";
import { SECONDS_PER_DAY, timeOf } from "../../views/search-view.ts";
import { attainmentsOf } from "./assignment-work.ts";

/** A feed is worked oldest first, so only its front can be part done. */
const FRONT_LENGTH = 16;
const REFUSALS_SHOWN = 5;
const SILENT_MS = 5 * FEEDER_BEAT_MS;
export const LATEST_SHOWN = 5;

/** What is known of a feed beside the ledger. Rates are in GHz-days a day. */
export interface FeedActivity {
  readonly heardAt?: number;
  readonly notices: string[];
  readonly latest?: FeedView["latest"];
  readonly fleetRate: number;
  readonly ownRate: number;
}

const secondsOf = (ghzDays: number, { ownRate, fleetRate }: FeedActivity): number | null =>
  ownRate || fleetRate ? (ghzDays / (ownRate || fleetRate)) * SECONDS_PER_DAY : null;

export function headOf(ticket: Ticket): Omit<FeedResult, "line" | "mayHaveArrived"> {
  const { id, exponent, fromBits, toBits, aid } = ticket;
  return { id, exponent: `${BigInt(exponent)}`, fromBits, toBits, aid: aid || undefined };
}

/** The results that these answers acknowledge, newest first. Read it before they are entered, which removes their tickets. */
export function acknowledgedBy(ledger: Ledger, search: number, answers: readonly FeedAnswer[]): FeedView["latest"] {
  const accepted = answers.filter(({ outcome }) => outcome === "accepted" || outcome === "arrivedEarlier");
  return accepted
    .slice(-LATEST_SHOWN)
    .reverse()
    .flatMap(({ id }) => {
      const ticket = ledger.feeds.ticket(search, id);
      if (!ticket?.line) return [];
      const { bitlo, bithi, factors = [] } = JSON.parse(ticket.line);
      return {
        at: timeOf(Date.now()),
        exponent: `${BigInt(ticket.exponent)}`,
        fromBits: bitlo,
        toBits: bithi,
        factors,
      };
    });
}

/** Those with work left, oldest first. */
export function assignmentViews(
  ledger: Ledger,
  search: number,
  limit: number,
  activity: FeedActivity,
): AssignmentView[] {
  let ghzDaysAhead = 0;
  const tickets = ledger.feeds.inStates(search, ["waiting", "working"], limit);
  const front = attainmentsOf(ledger, search, tickets.slice(0, FRONT_LENGTH));
  return tickets.map((ticket) => {
    const share = front.get(ticket)?.share ?? 0;
    ghzDaysAhead += (1 - share) * ticket.ghzDays;
    return { ...headOf(ticket), ghzDays: ticket.ghzDays, share, secondsLeft: secondsOf(ghzDaysAhead, activity) };
  });
}

export function feedView(ledger: Ledger, feed: FeedRecord, activity: FeedActivity): FeedView {
  const { search, name, source, problem, acknowledged, factored, ghzDaysCredited } = feed;
  const { waiting, working, held, ready, sent, refused, setAside } = ledger.feeds.tally(search);
  const front = assignmentViews(ledger, search, FRONT_LENGTH, activity);
  const ghzDaysDone = front.reduce((sum, { share, ghzDays }) => sum + share * ghzDays, 0);
  const ghzDaysInHand = Math.max(
    0,
    (waiting?.ghzDays ?? 0) + (working?.ghzDays ?? 0) + feed.backlogGhzDays - ghzDaysDone,
  );
  const refusals = ledger.feeds.inStates(search, ["refused", "setAside"]).slice(-REFUSALS_SHOWN);
  return {
    ...{ id: String(search), name, source, problem, factored, ghzDaysCredited, ghzDaysInHand },
    state: ledger.searches.get(search).state,
    heardAt: activity.heardAt === undefined ? null : timeOf(activity.heardAt),
    hasFeeder: feed.holder !== null && Date.now() - (activity.heardAt ?? 0) < SILENT_MS,
    notices: activity.notices,
    latest: activity.latest ?? [],
    isProven: feed.isProven === 1,
    inHand: (waiting?.count ?? 0) + (working?.count ?? 0) + feed.backlogCount,
    fleetGhzDaysPerDay: activity.fleetRate,
    // PRP and P-1 lines count in the backlog, but their searches have times of their own.
    secondsLeft: ghzDaysInHand === 0 && feed.backlogCount > 0 ? null : secondsOf(ghzDaysInHand, activity),
    results: {
      held: held?.count ?? 0,
      ready: ready?.count ?? 0,
      sent: sent?.count ?? 0,
      acknowledged,
      refused: (refused?.count ?? 0) + (setAside?.count ?? 0),
    },
    refusals: refusals.map((ticket) => ({
      exponent: headOf(ticket).exponent,
      answer: ticket.answer ?? "",
      line: ticket.line ?? "",
    })),
  };
}

const withoutIds = (text: string): string => text.replace(/\b[\da-f]{32}\b/gi, "(id)");

/** For a viewer. Whoever has an assignment's id can hand it in or give it back, and a server's words may quote one. */
export const hideIds = (view: FeedView): FeedView => ({
  ...view,
  problem: view.problem && withoutIds(view.problem),
  notices: view.notices.map(withoutIds),
  refusals: view.refusals.map(({ exponent, answer, line }) => ({
    exponent,
    answer: withoutIds(answer),
    line: line.replace(/,"aid":"(?:[^"\\]|\\.)*"/, ""),
  })),
});
