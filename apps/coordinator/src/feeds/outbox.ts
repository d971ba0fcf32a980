/** Takes a feed's tickets from work to an answer. Every function here belongs inside a transaction. */
import type { FeedAnswer, FeedResult } from "@mfleet/protocol";
import manifest from "../../../../package.json" with { type: "json" };
import { assumeLowerLevels, keepRecords } from "../assignments/records.ts";
import { lineOf, resultsOfRecords, type SignedResult } from "../assignments/result-lines.ts";
import { type Claim, isSameAssignment } from "../ledger/assignment-store.ts";
import { keyText } from "../ledger/columns.ts";
import { assignmentOf, type FeedRecord, type SentLine, type Ticket, type TicketState } from "../ledger/feed-store.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { attainmentOfTicket, busyExponents, queue } from "./assignment-work.ts";
import { headOf } from "./views.ts";

/** Of each step, in one go. With `TURN_MS`, this keeps a feed from holding the event loop. */
const TICKETS_PER_TURN = 250;
const TURN_MS = 20;

function keepRecord(ledger: Ledger, ticket: Ticket, claim: Claim): void {
  const finished = { ...assignmentOf(ticket), claim, finishedAt: new Date() };
  keepRecords(ledger, ticket.search, [finished], {
    version: manifest.version,
    stopAfter: "level",
    isInWorkFile: false,
  });
}

/** Whichever search finished the assignment. */
function resultOf(ledger: Ledger, ticket: Ticket): SignedResult | undefined {
  const record = ledger.assignments.of(assignmentOf(ticket));
  return record && resultsOfRecords(ledger, [record])[0];
}

/** Puts a ticket where the ledger's evidence says that it belongs. `busy` is as `queue` wants it. */
function judge(ledger: Ledger, feed: FeedRecord, ticket: Ticket, busy: ReadonlySet<bigint>): void {
  const { search, name, source, assumesLowerLevels } = feed;
  const { claim, gaps } = attainmentOfTicket(ledger, ticket);
  const isFinished = claim !== undefined && gaps.length === 0;
  if (isFinished) keepRecord(ledger, ticket, claim);
  let state: TicketState = resultOf(ledger, ticket) ? "ready" : isFinished ? "held" : "working";
  if (state === "ready") {
    const trustsAll = source !== "folder" || assumesLowerLevels === 1;
    assumeLowerLevels(ledger, { kind: "feed", name, search }, [assignmentOf(ticket)], trustsAll);
  }
  // After a quarantine the gaps are as a rule queued again already, and this adds nothing.
  if (state === "working" && !queue(ledger, ticket, busy) && ticket.state === "waiting") state = "waiting";
  if (state !== ticket.state) ledger.feeds.update(ticket, { state });
}

/** Calls `step` for as many tickets as one turn allows. */
function forOneTurn(tickets: readonly Ticket[], step: (ticket: Ticket) => void): void {
  const endsAt = performance.now() + TURN_MS;
  for (const ticket of tickets) {
    step(ticket);
    if (performance.now() > endsAt) return;
  }
}

/** Readies the lines that may leave, and queues what waited for them. */
export function advance(ledger: Ledger, feed: FeedRecord): void {
  const { feeds } = ledger;
  const { search } = feed;
  const [busy, isCleared] = [busyExponents(ledger, search), ledger.clearanceOf(search)];
  const judgeAll = (tickets: readonly Ticket[]): void =>
    forOneTurn(tickets, (ticket) => judge(ledger, feed, ticket, busy));
  // Work that was taken back has no receipt, so it too is looked at again.
  const released = feeds.heldExponents(search).filter(({ exponent }) => isCleared(BigInt(exponent)));
  judgeAll(released.slice(0, TICKETS_PER_TURN).flatMap(({ id }) => feeds.ticket(search, id) ?? []));
  judgeAll(feeds.workedOut(search, [...busy].map(keyText), TICKETS_PER_TURN));
  judgeAll(feeds.nextInLine(search, TICKETS_PER_TURN));
}

/** For a ticket that is to be dropped. Gives whether it has found a factor, and so has been made ready instead. */
export function cutShort(ledger: Ledger, ticket: Ticket): boolean {
  const { claim } = attainmentOfTicket(ledger, ticket);
  if (!claim?.factors.length) return false;
  keepRecord(ledger, ticket, claim);
  ledger.feeds.update(ticket, { state: "ready" });
  return true;
}

/** Marks some lines as sent, and gives them. Those that have no answer yet come first. */
export function take(ledger: Ledger, feed: FeedRecord, count: number): FeedResult[] {
  const { feeds, assignments, signers } = ledger;
  const { search } = feed;
  const unanswered = feeds.inStates(search, ["sent"], count);
  const [taken, firstSent]: [FeedResult[], Map<number, SentLine>] = [[], new Map()];
  forOneTurn([...unanswered, ...feeds.inStates(search, ["ready"], count - unanswered.length)], (ticket) => {
    const assignment = assignmentOf(ticket);
    const records = assignments.ofExponent(assignment.exponent);
    const place = records.findIndex((each) => isSameAssignment(each, assignment));
    const [record, admitted] = [records[place], resultOf(ledger, ticket)];
    if (!record || !admitted) return judge(ledger, feed, ticket, busyExponents(ledger, search));

    let result = admitted;
    if (record.feed !== search) {
      result = { ...result, user: feed.user ?? undefined, computer: feed.computer ?? undefined };
      assignments.put({ ...record, feed: search, signer: signers.idOf(result), isAcknowledged: false });
      firstSent.set(ticket.id, [assignment.exponent, place]);
    }
    const line = ticket.line ?? lineOf(result);
    const wasGivenOut = record.isAcknowledged || record.isInWorkFile;
    taken.push({
      ...headOf(ticket),
      line,
      mayHaveArrived: ticket.line === null ? wasGivenOut : ticket.answer === null,
    });
    if (ticket.state !== "sent") feeds.update(ticket, { state: "sent", line, answer: null });
  });
  feeds.noteSent(search, firstSent);
  return taken;
}

/** An answer that comes twice counts once. */
export function enterAnswer(
  ledger: Ledger,
  search: number,
  { id, outcome, detail = "", ghzDays = 0 }: FeedAnswer,
): void {
  const { feeds, assignments } = ledger;
  const [feed, ticket] = [feeds.get(search), feeds.ticket(search, id)];
  if (!ticket?.line || ticket.answer !== null) return;
  if (outcome !== "accepted" && outcome !== "arrivedEarlier") {
    feeds.update(ticket, { state: outcome === "refused" ? "refused" : "setAside", answer: detail });
    feeds.change(search, { isProven: 0 });
    const fate = outcome === "expired" ? "goes on" : "has stopped";
    const exponent = `${BigInt(ticket.exponent)}`;
    ledger.alerts.raise({
      event: "result-refused",
      text: `Feed ${feed.name} ${fate}. Its result for M${exponent} was refused, and is kept: ${detail}`,
      facts: { feed: feed.name, exponent, line: ticket.line },
    });
    return;
  }
  feeds.remove(ticket);
  const record = assignments.of(assignmentOf(ticket));
  if (!record || record.isAcknowledged) return;
  assignments.put({ ...record, isAcknowledged: true });
  const hasFactor = record.claim.factors.length > 0;
  feeds.change(search, {
    isProven: outcome === "accepted" && !hasFactor ? 1 : feed.isProven,
    acknowledged: feed.acknowledged + 1,
    factored: feed.factored + Number(hasFactor),
    ghzDaysCredited: feed.ghzDaysCredited + ghzDays,
  });
}
