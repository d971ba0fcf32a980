import {
  Greeting,
  HEARTBEAT_MS,
  Heartbeat,
  LONGEST_POLL_MS,
  PROTOCOL_VERSION,
  UNITS_IN_FLIGHT,
} from "@mfleet/protocol";
import type { Logger } from "pino";
import type { Ledger } from "../ledger/ledger.ts";
import { type Arrival, keyedSession, keyOfSession } from "../transport/transport.ts";
import { Member } from "./member.ts";

/** Heartbeats are untrusted, so the number of workers that they can conjure is bounded. */
const MAX_MEMBERS = 2000;
/** A worker that misses this many heartbeats while a new process claims its card was restarted. */
const MISSED_BEATS = 3;

interface Heard {
  readonly greeting: Greeting;
  readonly heartbeat?: Heartbeat;
  readonly hasOutcome: boolean;
}

/** Most heartbeats are of a worker that is still busy with the same units, and has nothing to collect. */
function isNews(heartbeat: Heartbeat | undefined, member: Member | undefined): boolean {
  const { units = [], leaving = false } = heartbeat ?? {};
  return leaving || units.length < UNITS_IN_FLIGHT || String(units) !== String(member?.heartbeat?.units);
}

function isOnSameCard(member: Member, { greeting, heartbeat }: Heard): boolean {
  const sharesMark = heartbeat?.cardMarks?.some((mark) => member.heartbeat?.cardMarks?.includes(mark));
  return (member.name === greeting.name || sharesMark === true) && member.key === keyOfSession(greeting.session);
}

/** The worker processes that are alive. */
export class Roster {
  /** How many have been removed. */
  departures = 0;
  readonly #ledger: Ledger;
  readonly #log?: Logger;
  readonly #members = new Map<string, Member>();
  readonly #heard = new Map<string, Heard>();
  /** When each session that waits to be enrolled was first heard. */
  readonly #waitingSince = new Map<string, number>();

  constructor(ledger: Ledger, log?: Logger) {
    this.#ledger = ledger;
    this.#log = log;
  }

  get members(): Member[] {
    return [...this.#members.values()];
  }

  /** Those that may be given work, resting or not. */
  trusted(): Member[] {
    const { workers } = this.#ledger;
    const barred = new Set([...workers.quarantines().keys(), ...workers.paused()]);
    return this.members.filter((member) => member.heartbeat && !this.hasLeft(member) && !barred.has(member.id));
  }

  ofKey(key: number): Member[] {
    return this.members.filter((member) => member.key === key);
  }

  /** It has said farewell, or lost its key. */
  hasLeft({ heartbeat, key }: Member): boolean {
    return heartbeat?.leaving === true || (key !== undefined && this.#ledger.keys.isRevoked(key));
  }

  /** Keeps a heartbeat for `admit`, and says whether that is urgent. */
  hear(message: unknown, arrival?: Arrival): boolean {
    const { data: greeting } = Greeting.safeParse(message);
    if (!greeting) {
      this.#log?.debug("ignored a malformed heartbeat");
      return false;
    }
    if (arrival) greeting.session = keyedSession(arrival.key, greeting.session);
    const member = this.#members.get(greeting.session);
    if (!member && Math.max(this.#members.size, this.#heard.size) >= MAX_MEMBERS) return false;
    const heartbeat = greeting.protocol === PROTOCOL_VERSION ? Heartbeat.safeParse(message).data : undefined;
    if (!heartbeat && member?.heartbeat) return false;
    const hasOutcome = Boolean(arrival?.hasOutcome || this.#heard.get(greeting.session)?.hasOutcome);
    this.#heard.set(greeting.session, { greeting, heartbeat, hasOutcome });
    return hasOutcome || isNews(heartbeat, member);
  }

  /** Applies the heartbeats heard since the last call. */
  admit(now: number): void {
    // Known workers first: on a full disk they must stay alive though no new one can be written down.
    for (const [session, entry] of this.#heard) {
      const member = this.#members.get(session);
      if (!member) continue;
      this.#apply(member, entry, now);
      this.#heard.delete(session);
    }
    if (this.#heard.size > 0) this.#enrolAll(now);
  }

  remove(member: Member): void {
    this.#ledger.workers.setLastSeen(member.id, member.heardAtWallMs);
    this.#members.delete(member.session);
    this.departures++;
  }

  #apply(member: Member, { heartbeat, hasOutcome }: Heard, now: number): void {
    member.woken ||= hasOutcome || isNews(heartbeat, member);
    if (!member.refusal) member.heartbeat = heartbeat;
    member.duty.hear(heartbeat?.duty, now, member.oldestSentAt);
    member.heardAt = now;
    member.heardAtWallMs = Date.now();
  }

  /** With one disk flush, since after a restart a whole fleet comes at once. */
  #enrolAll(now: number): void {
    const enrolled: Member[] = [];
    try {
      this.#ledger.transaction(() => {
        const held = new Set(this.members.map(({ id }) => id));
        for (const entry of this.#heard.values()) {
          if (this.#mustWait(entry, now)) continue;
          const member = this.#enrol(entry, held);
          this.#members.set(member.session, member);
          enrolled.push(member);
          held.add(member.id);
          this.#apply(member, entry, now);
        }
      });
    } catch (error) {
      for (const { session } of enrolled) this.#members.delete(session);
      throw error;
    }
    for (const { session, name, refusal, heartbeat } of enrolled) {
      this.#heard.delete(session);
      if (refusal) this.#log?.warn({ worker: name }, refusal);
      else this.#log?.info({ worker: name, engine: heartbeat?.engine }, "worker joined");
    }
  }

  /**
   * A new process on a member's card is its twin, or that member restarted. It waits until the member is heard again
   * or given up, since a restart must get the old account, and not a second one with a clean tally.
   */
  #mustWait(entry: Heard, now: number): boolean {
    const { session } = entry.greeting;
    const since = this.#waitingSince.get(session) ?? now;
    const unheard = this.members.filter((member) => member.heardAt <= since && isOnSameCard(member, entry));
    for (const member of unheard) {
      const beatMs = member.key === undefined ? HEARTBEAT_MS : LONGEST_POLL_MS;
      member.isReplaced ||= now - member.heardAt > MISSED_BEATS * beatMs;
    }
    if (unheard.length > 0) this.#waitingSince.set(session, since);
    else this.#waitingSince.delete(session);
    return unheard.length > 0;
  }

  #enrol({ greeting, heartbeat }: Heard, held: ReadonlySet<number>): Member {
    const { name, session, protocol } = greeting;
    const fault =
      protocol === PROTOCOL_VERSION
        ? "sent a malformed heartbeat"
        : `speaks protocol version ${protocol}, and the coordinator speaks ${PROTOCOL_VERSION}`;
    const refusal = heartbeat ? undefined : `worker ${name} ${fault}: run the same release of mfleet on both`;
    const identity = {
      name,
      key: keyOfSession(session) ?? null,
      session,
      host: heartbeat?.host ?? "",
      cardMarks: heartbeat?.cardMarks ?? [],
      engine: heartbeat?.engine ?? null,
      version: greeting.version ?? null,
      refusal: refusal ?? null,
    };
    // A check of this card would say nothing of the work that another left unchecked.
    const withdraw = (account: number): void => void this.#ledger.reopener.withdraw(account);
    const id = this.#ledger.workers.enrol(identity, (other) => held.has(other), withdraw);
    return new Member(id, greeting, refusal);
  }
}
