/** Takes a feed's tickets from work to an answer. Every function here belongs inside a transaction. */
import { type Assignment, type FeedAnswer, type FeedResult, VERSION } from "@mfleet/protocol";
import type { Ledger } from "../../ledger/ledger.ts";
import { keyText } from "../../ledger/storage/columns.ts";
import type { AssignmentRecord, Claim } from "../../ledger/stores/assignment-store.ts";
import {
  assignmentOf,
  type FeedRecord,
  type SentLine,
  type Ticket,
  type TicketState,
} from "../../ledger/stores/feed-store.ts";
import { assumeLowerLevels, keepRecords } from "../records.ts";
import { lineOf, resultsOfRecords, type SignedResult } from "../result-lines.ts";
import { attainmentOfTicket, attainmentsOf, busyExponents, queue } from "./assignment-work.ts";
import { headOf } from "./views.ts";

/** Of each step, in one go. With `TURN_MS`, this keeps a feed from holding the event loop. */
const TICKETS_PER_TURN = 250;
const TURN_MS = 20;
/** Neighbouring exponents share their blocks, which are then read and written once for this many. */
const TICKETS_PER_BATCH = 50;

/** Calls `step` for as many batches as one turn allows, and says whether that was all. */
function forOneTurn(tickets: readonly Ticket[], step: (batch: readonly Ticket[]) => void): boolean {
  const endsAt = performance.now() + TURN_MS;
  let start = 0;
  for (; start < tickets.length && performance.now() < endsAt; start += TICKETS_PER_BATCH)
    step(tickets.slice(start, start + TICKETS_PER_BATCH));
  return start >= tickets.length && tickets.length < TICKETS_PER_TURN;
}

function keepClaims(ledger: Ledger, search: number, claims: ReadonlyMap<Ticket, Claim>): void {
  const finished = Array.from(claims, ([ticket, claim]) => ({
    ...assignmentOf(ticket),
    claim,
    finishedAt: new Date(),
  }));
  keepRecords(ledger, search, finished, { version: VERSION, stopAfter: "level", isInWorkFile: false });
}

/** Of the tickets whose lines may leave now, whichever search finished their assignments. */
function resultsOf(
  ledger: Ledger,
  tickets: readonly Ticket[],
): Map<Ticket, { record: AssignmentRecord; result: SignedResult }> {
  const records = ledger.mersenne.assignments.ofEach(tickets.map(assignmentOf));
  const results = resultsOfRecords(ledger, records);
  return new Map(
    tickets.flatMap((ticket, index) => {
      const [record, result] = [records[index], results[index]];
      return record && result ? [[ticket, { record, result }]] : [];
    }),
  );
}

/** Puts tickets where the ledger's evidence says that they belong. `busy` is as `queue` wants it. */
function judge(ledger: Ledger, feed: FeedRecord, tickets: readonly Ticket[], busy: ReadonlySet<bigint>): void {
  const { search, name, source, assumesLowerLevels } = feed;
  const attainments = attainmentsOf(ledger, search, tickets);
  const finished = new Map<Ticket, Claim>();
  for (const [ticket, { claim, gaps }] of attainments) if (claim && gaps.length === 0) finished.set(ticket, claim);
  keepClaims(ledger, search, finished);
  const ready = resultsOf(ledger, tickets);
  const trustsAll = source !== "folder" || assumesLowerLevels === 1;
  assumeLowerLevels(ledger, { kind: "feed", name, search }, Array.from(ready.keys(), assignmentOf), trustsAll);

  for (const [ticket, attainment] of attainments) {
    let state: TicketState = ready.has(ticket) ? "ready" : finished.has(ticket) ? "held" : "working";
    // After a quarantine the gaps are as a rule queued again already, and this adds nothing.
    if (state === "working" && !queue(ledger, ticket, attainment, busy) && ticket.state === "waiting")
      state = "waiting";
    if (state !== ticket.state) ledger.feeds.update(ticket, { state });
  }
}

/** Readies the lines that may leave, and queues what waited for them. Says whether it got to all of that. */
export function advance(ledger: Ledger, feed: FeedRecord): boolean {
  const { feeds } = ledger;
  const { search } = feed;
  const [busy, isCleared] = [busyExponents(ledger, search), ledger.clearanceOf(search)];
  const judgeAll = (tickets: readonly Ticket[]): boolean =>
    forOneTurn(tickets, (batch) => judge(ledger, feed, batch, busy));
  // Work that was taken back has no receipt, so it too is looked at again.
  const released = feeds.heldExponents(search).filter(({ exponent }) => isCleared(BigInt(exponent)));
  return [
    judgeAll(released.slice(0, TICKETS_PER_TURN).flatMap(({ id }) => feeds.ticket(search, id) ?? [])),
    judgeAll(feeds.workedOut(search, [...busy].map(keyText), TICKETS_PER_TURN)),
    judgeAll(feeds.nextInLine(search, TICKETS_PER_TURN)),
  ].every(Boolean);
}

/** For a ticket that is to be dropped. Gives whether it has found a factor, and so has been made ready instead. */
export function cutShort(ledger: Ledger, ticket: Ticket): boolean {
  const { claim } = attainmentOfTicket(ledger, ticket);
  if (!claim?.factors.length) return false;
  keepClaims(ledger, ticket.search, new Map([[ticket, claim]]));
  ledger.feeds.update(ticket, { state: "ready" });
  return true;
}

/** Sends those of some tickets whose lines may leave, and judges the others anew. */
function send(ledger: Ledger, feed: FeedRecord, tickets: readonly Ticket[]): FeedResult[] {
  const { feeds, signers } = ledger;
  const { assignments } = ledger.mersenne;
  const { search } = feed;
  const names = { user: feed.user ?? undefined, computer: feed.computer ?? undefined };
  const admitted = resultsOf(ledger, tickets);
  const firstSent: (AssignmentRecord & { ticket: number })[] = [];
  const sent = Array.from(admitted, ([ticket, { record, result }]): FeedResult => {
    const signed = record.feed === search ? result : { ...result, ...names };
    if (record.feed !== search)
      firstSent.push({
        ...record,
        ticket: ticket.id,
        feed: search,
        signer: signers.idOf(signed),
        isAcknowledged: false,
      });
    const line = ticket.line ?? lineOf(signed);
    if (ticket.state !== "sent") feeds.update(ticket, { state: "sent", line, answer: null });
    const mayHaveArrived = ticket.line === null ? record.isAcknowledged || record.isInWorkFile : ticket.answer === null;
    return { ...headOf(ticket), line, mayHaveArrived };
  });
  const lines = new Map<number, SentLine>();
  assignments.update(firstSent, (record, _held, place) => {
    lines.set(record.ticket, [record.exponent, place]);
    return record;
  });
  feeds.noteSent(search, lines);

  const others = tickets.filter((ticket) => !admitted.has(ticket));
  if (others.length > 0) judge(ledger, feed, others, busyExponents(ledger, search));
  return sent;
}

/** Marks some lines as sent, and gives them. Those that have no answer yet come first. */
export function take(ledger: Ledger, feed: FeedRecord, count: number): FeedResult[] {
  const unanswered = ledger.feeds.inStates(feed.search, ["sent"], count);
  const ready = ledger.feeds.inStates(feed.search, ["ready"], count - unanswered.length);
  const taken: FeedResult[] = [];
  forOneTurn([...unanswered, ...ready], (batch) => taken.push(...send(ledger, feed, batch)));
  return taken;
}

function enterRefusal(ledger: Ledger, ticket: Ticket, { outcome, detail = "" }: FeedAnswer): void {
  const { name } = ledger.feeds.get(ticket.search);
  ledger.feeds.update(ticket, { state: outcome === "refused" ? "refused" : "setAside", answer: detail });
  const fate = outcome === "expired" ? "goes on" : "has stopped";
  const exponent = `${BigInt(ticket.exponent)}`;
  ledger.alerts.raise({
    event: "result-refused",
    text: `Feed ${name} ${fate}. Its result for M${exponent} was refused, and is kept: ${detail}`,
    facts: { feed: name, exponent, line: ticket.line ?? "" },
  });
}

/** An answer that comes twice counts once, and so does one to a line that came back. */
export function enterAnswers(ledger: Ledger, search: number, answers: readonly FeedAnswer[]): void {
  const { feeds } = ledger;
  const { assignments } = ledger.mersenne;
  const accepted: (Assignment & { answer: FeedAnswer })[] = [];
  let { isProven, acknowledged, factored, ghzDaysCredited } = feeds.get(search);
  let isRefused = false;
  for (const answer of answers) {
    const ticket = feeds.ticket(search, answer.id);
    if (!ticket?.line || ticket.answer !== null) continue;
    if (answer.outcome === "accepted" || answer.outcome === "arrivedEarlier") {
      feeds.remove(ticket);
      accepted.push({ ...assignmentOf(ticket), answer });
    } else {
      enterRefusal(ledger, ticket, answer);
      isRefused = true;
    }
  }
  if (accepted.length === 0 && !isRefused) return;
  assignments.update(accepted, ({ answer }, record) => {
    if (!record || record.isAcknowledged) return record;
    const hasFactor = record.claim.factors.length > 0;
    if (answer.outcome === "accepted" && !hasFactor) isProven = 1;
    acknowledged++;
    factored += Number(hasFactor);
    ghzDaysCredited += answer.ghzDays ?? 0;
    return { ...record, isAcknowledged: true };
  });
  feeds.change(search, { isProven: isRefused ? 0 : isProven, acknowledged, factored, ghzDaysCredited });
}
