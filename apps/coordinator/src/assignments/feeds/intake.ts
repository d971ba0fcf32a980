/** Assignments as they come to a feed and leave it. Every function here belongs inside a transaction. */
import { ghzDaysOfLevels } from "@mfleet/gimps/credit";
import type { Assignment } from "@mfleet/protocol";
import type { Ledger } from "../../ledger/ledger.ts";
import { assignmentOf, type Ticket, type TicketState } from "../../ledger/stores/feed-store.ts";
import { withdraw } from "./assignment-work.ts";
import { cutShort } from "./outbox.ts";

const NOT_READY: readonly TicketState[] = ["waiting", "working", "held"];

const textOf = ({ exponent, bits, id = "" }: Assignment): string => [exponent, bits.from, bits.to, id].join();

/** A ticket that has its line stays, and so does one that has found a factor. */
export function drop(ledger: Ledger, search: number, tickets: readonly Ticket[]): void {
  const dropped = tickets.filter(({ state, line }) => line === null && NOT_READY.includes(state));
  for (const ticket of dropped)
    if (ticket.state === "waiting" || !cutShort(ledger, ticket)) ledger.feeds.remove(ticket);
  const started = dropped.filter(({ state }) => state !== "waiting");
  withdraw(ledger, search, new Set(started.map(({ exponent }) => BigInt(exponent))));
}

/** Gives the number that were new. One that is on record is not searched again, so long as its line may still leave. */
export function add(ledger: Ledger, search: number, assignments: readonly Assignment[], dropOthers: boolean): number {
  const { feeds } = ledger;
  const offered = new Map(assignments.map((assignment) => [textOf(assignment), assignment]));
  if (dropOthers) {
    const others = feeds.inStates(search, NOT_READY).filter((ticket) => !offered.delete(textOf(assignmentOf(ticket))));
    drop(ledger, search, others);
  }
  const fresh = [...offered.values()].filter((assignment) => !feeds.ticketFor(search, assignment));
  // A line that was handed in needs no turn, and `take` asks the ledger about it.
  const isBack = ledger.mersenne.assignments.ofEach(fresh).map((record) => record?.feed === search);
  for (const [index, assignment] of fresh.entries()) {
    const { exponent, bits } = assignment;
    feeds.add(search, assignment, ghzDaysOfLevels(exponent, bits.from, bits.to), isBack[index] ? "ready" : "waiting");
  }
  return isBack.filter((back) => !back).length;
}
