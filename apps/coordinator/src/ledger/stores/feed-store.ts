/**
 * Feeds, and a *ticket* for each assignment that one has in hand.
 *
 *     waiting -> working -> held -> ready -> sent -> (acknowledged, and the ticket is removed)
 *                                               \--> refused -> (ready again, or) setAside
 *
 * An assignment is `waiting` behind another of its exponent, and `held` until its workers are shown sound. Invariant: once a
 * ticket has a `line`, that never changes, so an answer to the ticket is an answer to those bytes.
 */
import type { Assignment, FeedSource } from "@mfleet/protocol";
import { ConflictError, NotFoundError } from "../../errors.ts";
import { BlockMap } from "../storage/block-map.ts";
import { checksumOf, insertChecked, selectChecked } from "../storage/checksums.ts";
import { keyText } from "../storage/columns.ts";
import type { Sql, Value } from "../storage/sql.ts";

export type TicketState = "waiting" | "working" | "held" | "ready" | "sent" | "refused" | "setAside";

export interface FeedRecord {
  readonly search: number;
  readonly name: string;
  readonly source: FeedSource;
  readonly user: string | null;
  readonly computer: string | null;
  readonly assumesLowerLevels: number;
  /** Null once its feeder has done all that it was asked. */
  readonly holder: string | null;
  /** JSON. */
  readonly memo: string;
  readonly problem: string | null;
  readonly isProven: number;
  readonly backlogCount: number;
  readonly backlogGhzDays: number;
  /** Running totals, since acknowledged results have no ticket. */
  readonly acknowledged: number;
  readonly factored: number;
  readonly ghzDaysCredited: number;
}

export interface Ticket {
  readonly id: number;
  readonly search: number;
  /** As `keyText` gives it. */
  readonly exponent: string;
  readonly fromBits: number;
  readonly toBits: number;
  /** Empty for none. */
  readonly aid: string;
  readonly ghzDays: number;
  readonly state: TicketState;
  /** As it was sent. */
  readonly line: string | null;
  /** Why it was refused. Null from each sending until its answer. */
  readonly answer: string | null;
}

export const assignmentOf = ({ exponent, fromBits, toBits, aid }: Omit<Ticket, "state">): Assignment => ({
  exponent: BigInt(exponent),
  bits: { from: fromBits, to: toBits },
  id: aid || undefined,
});

/** Where a line that a feed has sent is on record: its exponent, and its place among that exponent's records. */
export type SentLine = readonly [p: bigint, place: number];

const IN_STATES = "search = ?1 AND state IN (SELECT value FROM json_each(?2))";
const BY_STATE = "tickets INDEXED BY ticketsByState";

const settingsOf = (changes: object): string =>
  Object.keys(changes)
    .map((name) => `${name} = ?`)
    .join();

export class FeedStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  create(search: number, name: string, source: FeedSource): void {
    this.#sql.run("INSERT INTO feeds (search, name, source) VALUES (?, ?, ?)", search, name, source);
  }

  all(): FeedRecord[] {
    return this.#sql.all("SELECT * FROM feeds ORDER BY search");
  }

  named(name: string): FeedRecord | undefined {
    return this.#sql.first("SELECT * FROM feeds WHERE name = ?", name);
  }

  has(search: number): boolean {
    return this.#sql.number("SELECT 1 FROM feeds WHERE search = ?", search) === 1;
  }

  get(search: number): FeedRecord {
    const feed = this.#sql.first<FeedRecord>("SELECT * FROM feeds WHERE search = ?", search);
    if (!feed) throw new NotFoundError(`there is no feed ${search}`);
    return feed;
  }

  change(search: number, changes: Partial<FeedRecord>): void {
    this.#sql.run(`UPDATE feeds SET ${settingsOf(changes)} WHERE search = ?`, ...Object.values(changes), search);
  }

  /** For any search that is deleted. */
  delete(search: number): void {
    if (this.inStates(search, ["ready", "sent"], 1).length > 0) {
      throw new ConflictError(`feed ${search} has results that are not handed in yet: run its feeder first`);
    }
    for (const table of ["feeds", "tickets"]) this.#sql.run(`DELETE FROM ${table} WHERE search = ?`, search);
  }

  add(search: number, { exponent, bits, id = "" }: Assignment, ghzDays: number, state: TicketState = "waiting"): void {
    const key = { search, exponent: keyText(exponent), fromBits: bits.from, toBits: bits.to, aid: id };
    insertChecked(this.#sql, "tickets", { ...key, ghzDays, state, line: null });
  }

  update(ticket: Ticket, changes: Partial<Ticket>): Ticket {
    const changed = { ...ticket, ...changes };
    const query = `UPDATE tickets SET ${settingsOf(changes)}, checksum = ? WHERE id = ?`;
    this.#sql.run(query, ...Object.values(changes), checksumOf("tickets", changed), ticket.id);
    return changed;
  }

  remove({ id }: Ticket): void {
    this.#sql.run("DELETE FROM tickets WHERE id = ?", id);
  }

  ticket(search: number, id: number): Ticket | undefined {
    return this.#select("SELECT * FROM tickets WHERE id = ? AND search = ?", id, search)[0];
  }

  ticketFor(search: number, { exponent, bits, id = "" }: Assignment): Ticket | undefined {
    const query = "SELECT * FROM tickets WHERE search = ? AND exponent = ? AND fromBits = ? AND toBits = ? AND aid = ?";
    return this.#select(query, search, keyText(exponent), bits.from, bits.to, id)[0];
  }

  /** Oldest first. A `limit` of -1 is none. */
  inStates(search: number, states: readonly TicketState[], limit = -1): Ticket[] {
    const query = `SELECT * FROM tickets WHERE id IN
      (SELECT id FROM ${BY_STATE} WHERE ${IN_STATES} ORDER BY id LIMIT ?3) ORDER BY id`;
    return this.#select(query, search, JSON.stringify(states), limit);
  }

  heldExponents(search: number): Pick<Ticket, "id" | "exponent">[] {
    return this.#sql.all(
      `SELECT id, exponent FROM ${BY_STATE} WHERE search = ? AND state = 'held' ORDER BY id`,
      search,
    );
  }

  /** Those being worked on that have nothing pending, and none of whose exponents is among `busy`. */
  workedOut(search: number, busy: readonly string[], limit: number): Ticket[] {
    const query = `SELECT * FROM ${BY_STATE} WHERE search = ?1 AND state = 'working'
      AND exponent NOT IN (SELECT value FROM json_each(?2))
      AND NOT EXISTS (SELECT 1 FROM pending INDEXED BY pendingOfOne WHERE first = last AND search = ?1 AND first = exponent)
      ORDER BY id LIMIT ?3`;
    return this.#select(query, search, JSON.stringify(busy), limit);
  }

  /** Those that wait, and are now first in line for their exponent. */
  nextInLine(search: number, limit: number): Ticket[] {
    const query = `SELECT * FROM ${BY_STATE} WHERE search = ?1 AND state = 'waiting' AND NOT EXISTS
      (SELECT 1 FROM tickets AS other INDEXED BY ticketsByKey WHERE other.search = ?1
        AND other.exponent = tickets.exponent
        AND (other.state IN ('working', 'held') OR other.state = 'waiting' AND other.id < tickets.id))
      ORDER BY id LIMIT ?2`;
    return this.#select(query, search, limit);
  }

  tally(search: number): Partial<Record<TicketState, { count: number; ghzDays: number }>> {
    const query = `SELECT state, count(*) AS count, total(ghzDays) AS ghzDays FROM ${BY_STATE} WHERE search = ? GROUP BY state`;
    return Object.fromEntries(this.#sql.all<{ state: string }>(query, search).map((row) => [row.state, row]));
  }

  /** By the ids of their tickets, which is the order in which the feed got them. */
  noteSent(search: number, lines: ReadonlyMap<number, SentLine>): void {
    const ids = [...lines.keys()].sort((a, b) => a - b).map(BigInt);
    new BlockMap(this.#sql, "sent", search).update(ids, (id) => lines.get(Number(id))?.map(BigInt));
  }

  /** The next of them, each behind its id. */
  sentAfter(search: number, afterId: number, limit: number): [id: number, line: SentLine][] {
    const lines: [number, SentLine][] = [];
    const ids = { from: BigInt(afterId + 1), to: BigInt(Number.MAX_SAFE_INTEGER) };
    for (const [id, [p = 0n, place]] of new BlockMap(this.#sql, "sent", search).entries(ids))
      if (lines.push([Number(id), [p, Number(place)]]) === limit) break;
    return lines;
  }

  #select(query: string, ...values: Value[]): Ticket[] {
    return selectChecked(this.#sql, "tickets", query, ...values);
  }
}
