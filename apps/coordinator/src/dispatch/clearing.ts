/**
 * Checks workers with units whose answers are known. A check that is passed clears the receipts that its worker had
 * when it was sent, after an audit if they are short of factors.
 * Those of a worker that cannot be checked are withdrawn and searched again, so none waits for ever.
 *
 * Checks are not in the ledger. After a restart their results are discarded, and new ones are sent.
 */
import { randomUUID } from "node:crypto";
import { HEARTBEAT_MS, PROTOCOL_VERSION, UNITS_IN_FLIGHT, type UnitJob } from "@mfleet/protocol";
import type { Random } from "@mfleet/searches";
import type { Logger } from "pino";
import { messageOf } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Receipt } from "../ledger/stores/receipt-store.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Hold } from "../ledger/stores/worker-store.ts";
import { type Audit, Auditor } from "./auditor.ts";
import type { Verdict } from "./check-examiner.ts";
import { accuse } from "./faults.ts";
import { LONG_CHECK_SHARE, type Member, MIN_UNIT_COST, WEDGED_FACTOR } from "./member.ts";
import { randomFor } from "./random.ts";
import type { Roster } from "./roster.ts";
import { weigh } from "./settle.ts";
import { afterAudit, isFarShort } from "./shortfall.ts";
import { isInDoubt, type Tally, tallyOf } from "./tally.ts";
import type { Timing } from "./timing.ts";

/** A worker that vanishes loses its work since its last check: at most this share of its stay, once that is long. */
const SHARE_OF_STAY = 1 / 8;
/** When a large fleet joins at once, the checks that nothing waits for go out this far apart, after the first few. */
const SPACING_MS = 48;
const BURST = 32;
/** When a large fleet goes idle at once, rounds and the verifying of their checks take turns. */
const MOST_IN_A_ROUND = 64;
/** Taking back a unit costs about a millisecond, so when thousands of workers leave at once, rounds share them. */
const MOST_WITHDRAWN = 100;
/** A restarted worker is enrolled within this long of the end of its last life. */
const RETURN_MS = 2 * HEARTBEAT_MS;
const MAX_ERRORS = 5;
const NO_JOBS: ReadonlyMap<string, UnitJob> = new Map();

/** How a worker process stands with its checks. Times are on the dispatcher's clock. */
interface Watch {
  readonly joinedAt: number;
  /** The open units of its check. */
  readonly jobs: Map<string, UnitJob>;
  /** The last receipt that they vouch for. */
  lastReceipt: number;
  /** Set from the sending of a check until one is answered. */
  askedAt?: number;
  /** From the passing of a check until its receipts are cleared, if they need one. */
  audit?: Audit;
  /** When its latest check was sent. */
  sentAt: number;
  /** Unset until it has passed one. A large fleet's checks come later than this. */
  dueAt?: number;
  /** Its place in the line of checks, from when one is due until it is sent. */
  turnAt?: number;
  /** The latest reasons, since it last passed one. */
  errors: string[];
}

/** What a round of the dispatcher has just decided. */
export interface Round {
  readonly now: number;
  /** The searches that it runs. */
  readonly searches: readonly number[];
  readonly visited: readonly Member[];
  /** Every worker has been visited since this was last true. */
  readonly endsRotation: boolean;
  /** Those that may be given work. */
  readonly workers: readonly Member[];
  readonly assigned: ReadonlySet<Member>;
  /** It ran out of time to cut units. A worker without one is then waiting its turn, and a check would add to the load. */
  readonly isCutShort: boolean;
  /** The accounts whose checks are all that some search still waits for. */
  readonly hurried: ReadonlySet<number>;
}

interface ClearingOptions {
  readonly ledger: Ledger;
  readonly timing: Timing;
  readonly transport: { readonly embedded: boolean };
  readonly log?: Logger;
}

export class Clearing {
  readonly #options: ClearingOptions;
  readonly #roster: Roster;
  readonly #watches = new WeakMap<Member, Watch>();
  readonly #auditor: Auditor;
  readonly #random: Random;
  #nextTurnAt = Number.NEGATIVE_INFINITY;
  /** The last round left the work of some absent workers for the next to withdraw. */
  #hasMoreAbsent = false;

  constructor(options: ClearingOptions, roster: Roster, wake: () => void = () => {}) {
    this.#auditor = new Auditor(options.ledger, randomFor("audits", options.timing.settings), wake);
    this.#random = randomFor("checks", options.timing.settings);
    this.#options = options;
    this.#roster = roster;
  }

  jobsOf(member: Member): ReadonlyMap<string, UnitJob> {
    return this.#watches.get(member)?.jobs ?? NO_JOBS;
  }

  /** With one commit. A verdict on what is no longer among `jobsOf` its worker is passed over. */
  take(verdicts: readonly Verdict[], now: number): void {
    if (verdicts.length === 0) return;
    this.#options.ledger.transaction(() => {
      for (const verdict of verdicts) if (this.jobsOf(verdict.member).has(verdict.job)) this.#enter(verdict, now);
    });
  }

  #enter({ member, job, examination }: Verdict, now: number): void {
    const { ledger, log } = this.#options;
    const watch = this.#watchOf(member, now);
    if (examination.type === "error") {
      this.#fail(member, watch, examination.reason, now);
      return;
    }

    const tally = (): Tally => tallyOf(ledger.workers.tallyOf(member.id));
    const fault =
      examination.type === "good"
        ? !examination.verified.isRecomputed && weigh(ledger, member.id, tally(), examination.verified.witnesses)
        : `failed a check: ${examination.reason}`;
    if (fault) {
      // The job stays open until the commit. So no other part can pass the check, and a failed commit loses no fault.
      const quarantine = accuse(ledger, member.id, fault);
      ledger.sql.afterCommit(() => {
        if (this.#watches.delete(member)) log?.warn(quarantine, "worker quarantined");
      });
      return;
    }
    watch.jobs.delete(job);
    if (watch.jobs.size > 0) return;
    watch.askedAt = undefined;
    if (isInDoubt(tally())) return;
    watch.audit = this.#auditor.begin(member.id, now);
    if (!watch.audit) this.#clear(member, watch, 0, now);
  }

  close(): Promise<void> {
    return this.#auditor.close();
  }

  #fail(member: Member, watch: Watch, reason: string, now: number): void {
    this.#options.log?.warn({ worker: member.name, reason }, "check failed");
    watch.errors = [...watch.errors, reason].slice(-MAX_ERRORS);
    watch.jobs.clear();
    member.failed(now);
  }

  /** `audited` is how many of the factors that its receipts lack were expected in work that has been run again. */
  #clear(member: Member, watch: Watch, audited: number, now: number): void {
    const { ledger, timing } = this.#options;
    const tally = tallyOf(ledger.workers.tallyOf(member.id));
    const shortfall = afterAudit(tally.shortfall, audited);
    if (audited > 0) ledger.workers.setTally(member.id, { ...tally, shortfall });
    member.lacksFactors = isFarShort(shortfall);
    ledger.receipts.clear(member.id, watch.lastReceipt);
    watch.errors = [];
    const { checkMs } = timing.settings;
    watch.dueAt = now + Math.min(checkMs, SHARE_OF_STAY * Math.max(checkMs, now - watch.joinedAt));
  }

  /** Acts on the audits that have ended. A factor that one has found, and its worker had not, quarantines that worker. */
  endAudits(now: number): void {
    const { ledger, log } = this.#options;
    for (const audit of this.#auditor.ended()) {
      const { worker, expected, findings, error } = audit;
      ledger.transaction(() => this.#auditor.enter(audit));
      const { name, quarantine } = ledger.workers.get(worker);
      const member = this.#roster.ofAccount(worker);
      if (member && this.#watches.get(member)?.audit === audit) {
        const watch = this.#watchOf(member, now);
        if (error) this.#fail(member, watch, `the coordinator could not run its work again: ${messageOf(error)}`, now);
        else if (!quarantine) ledger.transaction(() => this.#clear(member, watch, expected, now));
        watch.audit = undefined;
      }
      this.#auditor.forget(audit);
      const factors = findings.reduce((sum, { factors }) => sum + factors.length, 0);
      if (!error) log?.debug({ worker: name, expected, factors }, "work audited");
    }
  }

  /** Sends the checks that are due to those visited, and withdraws what is overdue. */
  review(round: Round, heldBack: ReadonlyMap<number, Hold>): void {
    const { ledger, timing } = this.#options;
    if (!timing.settings.checks) return;
    const { now, assigned, hurried, visited } = round;
    const owing = ledger.receipts.workersUncleared(visited.map(({ id }) => id));
    let asked = 0;
    for (const member of visited) {
      if (!member.heartbeat || this.#roster.hasLeft(member)) continue;
      if (heldBack.get(member.id)?.quarantine) {
        this.#watches.delete(member);
        continue;
      }
      const watch = this.#watchOf(member, now);
      if (owing.has(member.id) && this.#giveUpIfUnanswered(member, round)) continue;
      if (watch.jobs.size > 0 || watch.audit || now < member.restsUntil) continue;
      const isIdle = member.sent.size === 0 && !assigned.has(member) && !round.isCutShort;
      const isUrgent = isIdle || hurried.has(member.id);
      const dueAt = watch.dueAt === undefined ? 0 : Math.max(watch.dueAt, watch.sentAt + timing.checkGapMs);
      const isDue = owing.has(member.id) && (isUrgent || now >= dueAt);
      const isNew = watch.dueAt === undefined && assigned.has(member);
      if (!isDue && !isNew) continue;
      if (!isUrgent && !this.#hasTurn(member, watch, round)) continue;
      if (asked < MOST_IN_A_ROUND && this.#ask(member, watch, now)) asked++;
    }
    if (round.endsRotation || this.#hasMoreAbsent) this.#withdrawAbsent(round);
  }

  /** For a check that nothing waits for. Turns are booked in order, so no worker is passed over again and again. */
  #hasTurn(member: Member, watch: Watch, { now, assigned }: Round): boolean {
    if (watch.turnAt === undefined) {
      watch.turnAt = Math.max(this.#nextTurnAt, now - BURST * SPACING_MS);
      this.#nextTurnAt = watch.turnAt + SPACING_MS;
    }
    // Sent now, it would wait behind the unit in reserve. Sent ahead of the next one, it runs as soon and vouches for
    // one unit more. That counts where units last minutes.
    const isBehindReserve = member.sent.size > UNITS_IN_FLIGHT && !assigned.has(member);
    return now >= watch.turnAt && !(isBehindReserve && this.#options.timing.stretch > 1);
  }

  #watchOf(member: Member, now: number): Watch {
    const watch = this.#watches.get(member) ?? {
      joinedAt: now,
      sentAt: now,
      jobs: new Map(),
      lastReceipt: 0,
      errors: [],
    };
    this.#watches.set(member, watch);
    return watch;
  }

  /** A check is made like the worker's own work, so a new one gets its first with its first unit of a kind that has checks. */
  #ask(member: Member, watch: Watch, now: number): boolean {
    const { ledger, timing } = this.#options;
    const receipts = ledger.receipts.unclearedOf(member.id);
    const [last] = receipts;
    const work: readonly (Receipt | OpenUnit)[] = last ? receipts : this.#unitsInHand(member);
    if (work.length === 0) return false;
    const cost = receipts.reduce((sum, receipt) => sum + receipt.cost, 0);
    const effort = {
      cost: Math.min(LONG_CHECK_SHARE * cost, timing.settings.maxUnitCost),
      isInDoubt: isInDoubt(tallyOf(ledger.workers.tallyOf(member.id))),
    };
    for (const [{ job, checker }, units] of ledger.searches.byJob(work)) {
      const done = units.map(({ search, regions }) => ({ form: ledger.searches.formOf(search), regions }));
      for (const unit of checker.checks(done, effort, this.#random)) {
        const id = randomUUID();
        watch.jobs.set(id, { protocol: PROTOCOL_VERSION, id, kind: job.name, unit: job.unitSchema.encode(unit) });
      }
    }
    if (watch.jobs.size === 0) return false;
    watch.lastReceipt = last?.id ?? 0;
    watch.sentAt = now;
    watch.turnAt = undefined;
    if (!last) watch.errors = [];
    watch.askedAt = last ? (watch.askedAt ?? now) : now;
    return true;
  }

  /** A tiny unit is not worth a check ahead of it: the verifier most likely computes it again. Steps check themselves. */
  #unitsInHand({ session }: Member): OpenUnit[] {
    const { work, searches } = this.#options.ledger;
    const units = work
      .unitsOfSession(session)
      .filter(({ cost, search }) => cost >= MIN_UNIT_COST && !searches.plan(search).kind.chaining);
    return units.flatMap(({ id }) => work.unit(id) ?? []);
  }

  #withdrawAbsent(round: Round): void {
    const { ledger, timing, transport } = this.#options;
    this.#hasMoreAbsent = false;
    if (round.searches.length === 0 || round.workers.length === 0) return;
    const isAnyIdle = hasIdle(round);
    const isOverdue = (id: number): boolean => {
      const leftAt = this.#roster.leftAt(id);
      // After a start, live workers first get the time to be heard. Without Redis, only those with keys can be.
      const mayBeAlive = leftAt === undefined && (!transport.embedded || ledger.workers.get(id).key !== null);
      const leastMs = mayBeAlive ? timing.workerTimeoutMs : leftAt === undefined ? -1 : RETURN_MS;
      const absentMs = round.now - (leftAt ?? 0);
      return absentMs > leastMs && (isAnyIdle || absentMs > WEDGED_FACTOR * timing.stragglerMs);
    };
    const absent = [...ledger.receipts.workersUncleared()].filter((id) => !this.#roster.ofAccount(id)?.heartbeat);
    this.#hasMoreAbsent = this.#withdraw(absent.filter(isOverdue), round, "has gone") === MOST_WITHDRAWN;
  }

  #giveUpIfUnanswered(member: Member, round: Round): boolean {
    const { ledger, timing } = this.#options;
    const watch = this.#watchOf(member, round.now);
    const { askedAt, errors } = watch;
    if (askedAt === undefined || member.checksBeingExamined.size > 0) return false;
    const patienceMs = Math.max(timing.stragglerMs, member.patienceMs);
    const lateness = (round.now - askedAt) / (patienceMs * member.duty.slowdownSince(askedAt));
    // A worker with news may have the answer waiting.
    const isLate = !member.woken && lateness > 1 && (lateness > WEDGED_FACTOR || hasIdle(round, member.id));
    if (!isLate && errors.length < MAX_ERRORS) return false;

    const hasRelief = round.workers.some(({ id }) => id !== member.id);
    // No key can fail a search. Its errors stand, so that the next worker to come takes its work over at once.
    if (!hasRelief && member.key !== undefined && !isLate) return false;
    if (hasRelief) {
      this.#withdraw([member.id], round, "does not answer its check");
      // Or it would be the first to take that work again.
      member.straggled(round.now, timing.stragglerMs);
    } else if (errors.length >= MAX_ERRORS && member.key === undefined) {
      const reason = `the check of worker ${member.name} failed repeatedly: ${errors.at(-1)}`;
      ledger.transaction(() => {
        for (const search of this.#searchesAwaiting(member.id, round)) ledger.reopener.halt(search, "failed", reason);
      });
    }
    watch.jobs.clear();
    Object.assign(watch, { askedAt: undefined, errors: [] });
    return true;
  }

  #searchesAwaiting(id: number, { searches }: Round): number[] {
    return this.#options.ledger.receipts.searchesAwaiting(id).filter((search) => searches.includes(search));
  }

  /** Work that no running search waits for is left as it is, in case its worker returns. Gives the number of accounts withdrawn. */
  #withdraw(accounts: readonly number[], round: Round, why: string): number {
    const { ledger, log } = this.#options;
    const awaited: number[] = [];
    for (const id of accounts) {
      if (this.#searchesAwaiting(id, round).length > 0 && awaited.push(id) === MOST_WITHDRAWN) break;
    }
    if (awaited.length === 0) return 0;
    const units = ledger.transaction(() => ledger.reopener.withdraw(...awaited));
    for (const [index, id] of awaited.entries()) {
      const facts = { worker: ledger.workers.get(id).name, units: units[index] };
      log?.warn(facts, `searching unchecked units again, as their worker ${why}`);
    }
    return awaited.length;
  }
}

const hasIdle = ({ workers, assigned }: Round, except?: number): boolean =>
  workers.some((worker) => worker.id !== except && worker.isIdle && !assigned.has(worker));
