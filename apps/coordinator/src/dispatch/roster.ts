import { Greeting, HEARTBEAT_MS, Heartbeat, PROTOCOL_VERSION, UNITS_IN_FLIGHT } from "@mfleet/protocol";
import type { Logger } from "pino";
import type { Ledger } from "../ledger/ledger.ts";
import { type Arrival, keyedSession, keyOfSession } from "../transport/transport.ts";
import { Member, NO_ORDERS } from "./member.ts";
import type { Timing } from "./timing.ts";

/** Heartbeats are untrusted, so the number of workers that they can conjure is bounded. */
const MAX_MEMBERS = 20_000;
/** In one commit. After a restart a whole fleet comes at once, and must not hold the event loop. */
const MOST_ENROLLED = 100;
/** A worker that misses this many heartbeats while a new process claims its card was restarted. */
const MISSED_BEATS = 3;

interface Heard {
  readonly greeting: Greeting;
  readonly heartbeat?: Heartbeat;
  readonly hasOutcome: boolean;
  readonly needsSupply: boolean;
}

/** Most heartbeats are of a worker that is still busy with the same units, and has nothing to collect. */
function isNews(heartbeat: Heartbeat | undefined, member: Member | undefined): boolean {
  const { units = [], leaving = false } = heartbeat ?? {};
  return leaving || units.length < UNITS_IN_FLIGHT || String(units) !== String(member?.heartbeat?.units);
}

function isOnSameCard(member: Member, { greeting, heartbeat }: Heard): boolean {
  const sharesMark = heartbeat?.cardMarks?.some((mark) => member.heartbeat?.cardMarks?.includes(mark));
  return member.name === greeting.name || sharesMark === true;
}

/** The worker processes that are alive. */
export class Roster {
  /** How many have been removed. */
  departures = 0;
  readonly #ledger: Ledger;
  readonly #log?: Logger;
  readonly #timing: Timing;
  readonly #members = new Map<string, Member>();
  readonly #byAccount = new Map<number, Member>();
  readonly #byKey = new Map<number | undefined, Set<Member>>();
  /** For each account that has had a process since the start, and has none now: when it lost it. */
  readonly #leftAt = new Map<number, number>();
  /** Those that a round should visit, in the order in which they asked. */
  readonly #waiting = new Set<Member>();
  /** Goes round and round the members. */
  #rotation: Iterator<Member, undefined> = this.#members.values();
  /** The heartbeats of members, and of processes that wait to be enrolled, since each was last applied. */
  readonly #heard = new Map<string, Heard>();
  readonly #applicants = new Map<string, Heard>();
  /** When each session that waits to be enrolled was first heard. */
  readonly #waitingSince = new Map<string, number>();

  constructor(ledger: Ledger, timing: Timing, log?: Logger) {
    this.#ledger = ledger;
    this.#timing = timing;
    this.#log = log;
  }

  get members(): Member[] {
    return [...this.#members.values()];
  }

  get size(): number {
    return this.#members.size;
  }

  /** Some members, or some processes that would be, are left over for the next round. */
  get hasBacklog(): boolean {
    return this.#waiting.size > 0 || this.#applicants.size > this.#waitingSince.size;
  }

  /** Whether it may be given work, resting or not. `barred` has the accounts that are paused or in quarantine. */
  isTrusted(member: Member, barred: { has(account: number): boolean }): boolean {
    return member.heartbeat !== undefined && !barred.has(member.id) && !this.hasLeft(member);
  }

  trusted(): Member[] {
    const barred = this.#ledger.workers.barred();
    return this.members.filter((member) => this.isTrusted(member, barred));
  }

  ofAccount(id: number): Member | undefined {
    return this.#byAccount.get(id);
  }

  ofSession(session: string): Member | undefined {
    return this.#members.get(session);
  }

  ofKey(key: number | undefined): Member[] {
    return [...(this.#byKey.get(key) ?? [])];
  }

  has(session: string): boolean {
    return this.#members.has(session);
  }

  leftAt(account: number): number | undefined {
    return this.#leftAt.get(account);
  }

  /** Has a round visit a member soon. With `hasNews`, that round also collects from its queue. */
  callOn(member: Member, hasNews = true): void {
    member.woken ||= hasNews;
    if (this.#members.get(member.session) === member) this.#waiting.add(member);
  }

  /**
   * Those whom a round visits: up to `count` that have asked, and the next `count` in a rotation, by which silence,
   * lateness and changes in the ledger are noticed. So a fleet of up to `count` is visited whole in every round.
   */
  nextVisits(count: number): { visited: Member[]; endsRotation: boolean } {
    if (this.size <= count) {
      this.#waiting.clear();
      return { visited: this.members, endsRotation: true };
    }
    const visited = new Set<Member>();
    for (const member of this.#waiting) if (visited.add(member).size === count) break;
    for (const member of visited) this.#waiting.delete(member);
    for (let turns = 0; turns < count; turns++) {
      const { value: member } = this.#rotation.next();
      if (!member) {
        this.#rotation = this.#members.values();
        return { visited: [...visited], endsRotation: true };
      }
      visited.add(member);
    }
    return { visited: [...visited], endsRotation: false };
  }

  /** It has said farewell, or lost its key. */
  hasLeft({ heartbeat, key }: Member): boolean {
    return heartbeat?.leaving === true || (key !== undefined && this.#ledger.keys.isRevoked(key));
  }

  /** Keeps a heartbeat for `admit`, and says whether that is urgent. */
  hear(message: unknown, arrival?: Arrival): boolean {
    const { data: parsed } = Heartbeat.safeParse(message);
    const heartbeat = parsed?.protocol === PROTOCOL_VERSION ? parsed : undefined;
    const greeting = parsed ?? Greeting.safeParse(message).data;
    if (!greeting) {
      this.#log?.debug("ignored a malformed heartbeat");
      return false;
    }
    if (arrival) greeting.session = keyedSession(arrival.key, greeting.session);
    const member = this.#members.get(greeting.session);
    if (!member && this.size + this.#applicants.size >= MAX_MEMBERS) return false;
    if (!heartbeat && member?.heartbeat) return false;
    const heard = member ? this.#heard : this.#applicants;
    const hasOutcome = Boolean(arrival?.hasOutcome || heard.get(greeting.session)?.hasOutcome);
    const needsSupply = arrival?.needsSupply ?? false;
    heard.set(greeting.session, { greeting, heartbeat, hasOutcome, needsSupply });
    return hasOutcome || needsSupply || isNews(heartbeat, member);
  }

  /** Applies the heartbeats heard since the last call. */
  admit(now: number): void {
    // Known workers first: on a full disk they must stay alive though no new one can be written down.
    for (const [session, entry] of this.#heard) {
      const member = this.#members.get(session);
      if (member) this.#apply(member, entry, now);
    }
    this.#heard.clear();
    if (this.#applicants.size > 0) this.#enrolSome(now);
  }

  remove(member: Member, now: number): void {
    this.#ledger.workers.setLastSeen(member.id, member.heardAtWallMs);
    this.#drop(member);
    this.#leftAt.set(member.id, now);
    this.departures++;
  }

  #add(member: Member): void {
    this.#members.set(member.session, member);
    this.#byAccount.set(member.id, member);
    this.#byKey.set(member.key, (this.#byKey.get(member.key) ?? new Set<Member>()).add(member));
    this.#leftAt.delete(member.id);
  }

  #drop(member: Member): void {
    this.#members.delete(member.session);
    this.#byAccount.delete(member.id);
    this.#byKey.get(member.key)?.delete(member);
    this.#waiting.delete(member);
  }

  #apply(member: Member, { heartbeat, hasOutcome, needsSupply }: Heard, now: number): void {
    if (needsSupply) member.isSupplied = false;
    // Orders lapse unless a visit repeats them, and a paused worker may be busy with its last units for long.
    const needsVisit = !member.isSupplied || member.orders !== NO_ORDERS;
    if (hasOutcome || needsVisit || isNews(heartbeat, member)) this.callOn(member);
    if (!member.refusal) member.heartbeat = heartbeat;
    member.duty.hear(heartbeat?.duty, now, member.oldestSentAt);
    member.heardAt = now;
    member.heardAtWallMs = Date.now();
    // It may be keeping to a longer interval, which it was told when the fleet was larger.
    member.silentAt = Math.max(member.silentAt, now + this.#timing.workerTimeoutMs);
  }

  #enrolSome(now: number): void {
    const enrolled: Member[] = [];
    try {
      this.#ledger.transaction(() => {
        for (const entry of this.#applicants.values()) {
          if (this.#mustWait(entry, now)) continue;
          const member = this.#enrol(entry);
          this.#add(member);
          this.#apply(member, entry, now);
          if (enrolled.push(member) === MOST_ENROLLED) break;
        }
      });
    } catch (error) {
      for (const member of enrolled) this.#drop(member);
      throw error;
    }
    for (const { session, name, refusal, heartbeat } of enrolled) {
      this.#applicants.delete(session);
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
    const unheard = this.ofKey(keyOfSession(session)).filter(
      (member) => member.heardAt <= since && isOnSameCard(member, entry),
    );
    for (const member of unheard) {
      const beatMs = member.key === undefined ? Math.max(HEARTBEAT_MS, this.#timing.beatMs) : this.#timing.pollMs;
      member.isReplaced ||= now - member.heardAt > MISSED_BEATS * beatMs;
    }
    if (unheard.length > 0) this.#waitingSince.set(session, since);
    else this.#waitingSince.delete(session);
    return unheard.length > 0;
  }

  #enrol({ greeting, heartbeat }: Heard): Member {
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
    const id = this.#ledger.workers.enrol(identity, (other) => this.#byAccount.has(other), withdraw);
    return new Member(id, greeting, refusal);
  }
}
