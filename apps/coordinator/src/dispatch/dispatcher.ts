/**
 * The one loop that moves work. Each round collects and records results, takes back the units of workers that are
 * gone or slow, cuts new ones, sends the checks that are due, and makes each worker's queue match the ledger.
 *
 * A round decides from the ledger and not from what happened before, so after any failure the next one simply runs.
 */
import { EventEmitter, once } from "node:events";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import { type FleetView, PROTOCOL_VERSION, UNITS_IN_FLIGHT, type UnitJob } from "@mfleet/protocol";
import type { Logger } from "pino";
import { messageOf } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";
import type { Settings } from "../settings.ts";
import type { Outcome, Transport } from "../transport/transport.ts";
import { Clearing } from "./clearing.ts";
import { type Answer, Examiner } from "./examiner.ts";
import type { Member } from "./member.ts";
import { Planner } from "./planner.ts";
import { Rates } from "./rates.ts";
import { Reclaimer } from "./reclaimer.ts";
import { Roster } from "./roster.ts";
import { type Examined, settleAll } from "./settle.ts";

const TICK_MS = 250;
/** For this long, a Redis that does not answer may only be starting too, on a machine that is busy with both. */
const START_MS = 60_000;
/** While a worker has room, a job that it is not running is sent again this often, in case Redis has lost it. */
const RESEND_MS = 1000;
/** Results share a transaction, and so a disk flush, up to this many rows or results. */
const ROWS_PER_COMMIT = 2000;
const RESULTS_PER_COMMIT = 64;
/** A round looks at every worker, so in a large fleet rounds begin this far apart for each, and do more at once. */
const SPACING_MS_PER_WORKER = 0.15;

/** What the ledger has for a worker. */
interface Account extends Partial<Pick<WorkerRecord, "quarantine" | "paused">> {
  readonly units?: readonly string[];
}

export interface DispatcherOptions {
  readonly ledger: Ledger;
  readonly settings: Settings;
  readonly transport: Transport;
  readonly log?: Logger;
  /** Whether a search is this dispatcher's to run. */
  readonly runs: (search: number) => boolean;
}

export class Dispatcher extends EventEmitter<{ round: [] }> {
  readonly roster: Roster;
  readonly counters: FleetView["counters"] = { recorded: 0, rechecked: 0, failed: 0, reclaimed: 0, discarded: 0 };
  readonly rates = new Rates();
  /** What stopped the last round: a full disk, as a rule. */
  fault?: unknown;

  readonly #options: DispatcherOptions;
  readonly #planner: Planner;
  readonly #examiner: Examiner;
  readonly #clearing: Clearing;
  readonly #reclaimer: Reclaimer;
  /** Milliseconds for which workers could have been heard. It stands still while Redis or this process does. */
  #now = 0;
  #nextRoundAtMs = 0;
  #timer?: NodeJS.Timeout;
  #loop?: Promise<void>;
  #wanted = false;
  #stopped = false;
  /** The roster's count when the transport last held no queue of a worker that is gone. */
  #tidyAtDepartures?: number;
  #carryingFault?: string;
  #reported = "";
  /** A missed factor has had work taken back since the last round. */
  #hasUntold = false;
  readonly #startedAt = performance.now();

  constructor(options: DispatcherOptions) {
    super();
    this.setMaxListeners(0);
    this.#options = options;
    this.roster = new Roster(options.ledger, options.log);
    this.#planner = new Planner(options.ledger, options.settings);
    this.#clearing = new Clearing(options, this.roster, () => this.wake());
    this.#reclaimer = new Reclaimer(options, this.roster);
    this.#examiner = new Examiner(options.ledger, () => this.wake());
    options.ledger.missedFactors.onTakenBack = () => {
      this.#hasUntold = true;
      this.review();
    };
  }

  async start(): Promise<void> {
    const { transport, settings } = this.#options;
    this.#tellOfMissedFactors(true);
    await transport.start((heartbeat, arrival) => {
      if (this.roster.hear(heartbeat, arrival)) this.wake();
    });
    const tickMs = Math.min(TICK_MS, settings.workerTimeoutMs / 4);
    let tickedAt = performance.now();
    this.#timer = setInterval(() => {
      if (!transport.problem()) this.#now += Math.min(performance.now() - tickedAt, 2 * tickMs);
      tickedAt = performance.now();
      this.wake();
    }, tickMs);
    if (transport.embedded) await once(this, "round");
  }

  /** Asks for a round soon. */
  wake(): void {
    this.#wanted = true;
    this.#loop ??= this.#runRounds();
  }

  /** The ledger has changed under the dispatcher: any worker may hold units that are no longer wanted. */
  review(): void {
    for (const member of this.roster.members) member.woken = true;
    this.wake();
  }

  problems(): string[] {
    const problems = [this.#options.transport.problem() ?? this.#carryingFault, this.fault && messageOf(this.fault)];
    return problems.filter((problem) => typeof problem === "string");
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    await this.#options.transport.close();
    await this.#loop;
    await this.#clearing.close();
    this.fault = new Error("the coordinator has stopped");
    this.emit("round");
  }

  async #runRounds(): Promise<void> {
    do {
      const waitMs = this.#nextRoundAtMs - performance.now();
      await (waitMs > 2 ? sleep(waitMs) : setImmediate());
      if (this.#stopped) break;
      this.#nextRoundAtMs = performance.now() + SPACING_MS_PER_WORKER * this.roster.members.length;
      this.#wanted = false;
      try {
        if (!this.#options.transport.problem()) await this.#round();
        this.fault = undefined;
      } catch (error) {
        this.fault = error;
        // Uncollected results are still there. The next tick tries again.
        for (const member of this.roster.members) member.woken = true;
        this.#wanted = false;
      }
      if (this.problems().length > 0) this.rates.keepOnly([], []);
      this.#reportProblems();
      this.emit("round");
    } while (this.#wanted);
    this.#loop = undefined;
  }

  #reportProblems(): void {
    const problems = this.problems().join("; ");
    const isEarly = problems === this.#options.transport.problem() && performance.now() - this.#startedAt < START_MS;
    const report = isEarly ? `Waiting for Redis: ${problems}` : problems;
    if (report === this.#reported || this.#stopped) return;
    if (isEarly) this.#options.log?.info(report);
    else if (report) this.#options.log?.error({ err: this.fault }, report);
    else this.#options.log?.info("ready again");
    this.#reported = report;
  }

  /** One that was made by a command with no dispatcher, such as an import, has reached no channel of alerts yet. */
  #tellOfMissedFactors(isStart: boolean): void {
    const { ledger, log } = this.#options;
    if (!log && isStart) return;
    const quarantines = ledger.transaction(() => {
      const untold = ledger.workers.takeUntold();
      if (isStart) for (const { worker, reason } of untold) ledger.workers.onQuarantine?.(worker, reason);
      return untold;
    });
    this.#hasUntold = false;
    for (const quarantine of quarantines) log?.warn(quarantine, "worker quarantined");
  }

  async #round(): Promise<void> {
    const { ledger, transport, settings } = this.#options;
    let carryingFault: string | undefined;
    // One worker's queue must not hold up the others.
    const carry = (task: Promise<void>, member?: Member): Promise<void> =>
      task.catch((error) => {
        if (member) member.woken = true;
        carryingFault = `Redis is unusable: ${messageOf(error)}`;
      });

    this.roster.admit(this.#now);
    const woken = this.roster.members.filter((member) => member.woken);
    const ended = new Map<Member, Outcome[]>();
    const collect = async (member: Member): Promise<void> => {
      member.woken = false;
      ended.set(member, member.refusal ? [] : await transport.collect(member.session));
    };
    await Promise.all(woken.map((member) => carry(collect(member), member)));
    await this.#recordAll(ended);
    this.#clearing.endAudits(this.#now);
    if (this.#hasUntold) this.#tellOfMissedFactors(false);

    this.roster.admit(this.#now);
    this.counters.reclaimed += ledger.transaction(() => this.#reclaimer.fromGone(this.#now));
    const touched = [...new Set([...woken, ...this.#assign()])];
    const units = ledger.work.unitIdsOf(touched.map(({ session }) => session));
    const heldBack = ledger.workers.heldBack(touched.map(({ id }) => id));
    const supply = (member: Member): Promise<void> =>
      this.#supply(member, ended.get(member) ?? [], { units: units.get(member.session), ...heldBack.get(member.id) });
    await Promise.all(touched.map((member) => carry(supply(member), member)));

    // After a start, live workers first get the time to be heard.
    const { departures } = this.roster;
    if (departures !== this.#tidyAtDepartures && this.#now > settings.workerTimeoutMs) {
      await carry(transport.keepOnly(new Set(this.roster.members.map(({ session }) => session))));
      if (carryingFault === undefined) this.#tidyAtDepartures = departures;
    }
    if (touched.length > 0 || this.roster.members.length === 0) this.#carryingFault = carryingFault;
  }

  /** Leaves out what answers nothing that its worker holds. A unit that closes after this is discarded later. */
  #answersOf(member: Member, outcomes: readonly Outcome[]): Answer[] {
    return outcomes.flatMap((outcome): Answer[] => {
      const check = this.#clearing.jobsOf(member).get(outcome.id);
      if (check) return [{ member, outcome, check }];
      const unit = this.#options.ledger.work.unit(outcome.id);
      if (unit?.session === member.session) return [{ member, outcome, unit }];
      this.counters.discarded++;
      return [];
    });
  }

  async #recordAll(ended: ReadonlyMap<Member, readonly Outcome[]>): Promise<void> {
    let batch: Examined[] = [];
    let rows = 0;
    const answers = [...ended].flatMap(([member, outcomes]) => this.#answersOf(member, outcomes));
    this.#examiner.begin(answers);
    for (const answer of answers) {
      const { member, outcome } = answer;
      if ("unit" in answer) {
        // Requests are served between answers, and one may have deleted this unit's search.
        if (!this.#options.ledger.work.unit(outcome.id)) {
          this.counters.discarded++;
          continue;
        }
        const examination = await this.#examiner.examine(member, answer.unit, outcome);
        if (!examination) continue;
        batch.push({ member, unit: answer.unit, examination, lastArrival: this.#examiner.lastArrivalFor(answer.unit) });
        if (examination.type === "good")
          rows += (examination.verified.swept?.factors.p ?? examination.verified.rows).length;
        if (rows >= ROWS_PER_COMMIT || batch.length >= RESULTS_PER_COMMIT) {
          this.#record(batch);
          [batch, rows] = [[], 0];
        }
      } else if (this.#clearing.jobsOf(member).has(outcome.id)) {
        this.#clearing.take(member, outcome.id, await this.#examiner.examineCheck(answer.check, outcome), this.#now);
      } else {
        // The other half of its check has just failed.
        this.counters.discarded++;
      }
      await setImmediate();
    }
    if (batch.length > 0) this.#record(batch);
    this.#examiner.forgetClosedUnits();
  }

  #record(batch: readonly Examined[]): void {
    const { ledger, settings, log } = this.#options;
    const settled = ledger.transaction(() => settleAll(ledger, settings, batch));
    for (const { member, unit, examination, as, quarantines } of settled) {
      this.counters[as]++;
      for (const quarantine of quarantines) log?.warn(quarantine, "worker quarantined");
      if (as === "discarded") continue;
      const { kind, spec } = ledger.searches.plan(unit.search);
      const about = { search: unit.search, worker: member.name, unit: kind.labels.describe(spec, unit.regions) };
      if (examination.type !== "good") {
        member.failed(this.#now);
        log?.warn({ ...about, reason: examination.reason }, "unit failed");
        continue;
      }
      const { work, credit, rows } = examination.verified;
      const amounts = { cost: unit.cost, work: Number(work), ghzDays: ghzDaysOfCredit(credit ?? 0n) };
      member.finished(this.#now, kind, unit.cost, examination.ran);
      const search = as === "recorded" ? unit.search : undefined;
      this.rates.add(member, { search, workUnit: kind.labels.workUnit, amounts, ran: examination.ran });
      log?.debug({ ...about, rows: rows.length }, `unit ${as}`);
    }
  }

  /** Gives the workers that got a unit or a check. */
  #assign(): Member[] {
    const { ledger, log, runs } = this.#options;
    const workers = this.roster.trusted();
    // After a long round, a worker with news may have results waiting.
    const mayBeDone = (member: Member): boolean =>
      (member.woken && !this.#carryingFault) || this.#examiner.keepsWaiting(member);
    const searches = ledger.transaction(() => {
      this.counters.reclaimed += this.#reclaimer.fromSlow(this.#now, workers, mayBeDone);
      for (const [search, runMs] of this.rates.takeRunTimes()) ledger.searches.addRunTime(search, runMs);
      return ledger.searches.runnable().filter(({ id }) => runs(id));
    });
    const { assigned, more, done, awaited } = ledger.transaction(() => ({
      ...this.#planner.fill(searches, workers, this.#now),
      ...ledger.finishEmpty(),
    }));

    // A feed with nothing in hand, or a search that only waits to be cleared, is open and yet has no rate.
    const advancing = searches.filter(({ id, pendingCost }) => pendingCost >= 1 || ledger.work.countOfSearch(id) > 0);
    this.rates.keepOnly(advancing, workers);
    for (const { member, search, wasIdle } of assigned) {
      member.started(this.#now, wasIdle);
      this.rates.begin(member, search, wasIdle);
    }
    for (const search of done) log?.info({ search }, "search done");
    this.#wanted ||= more;
    const busy = new Set(assigned.map(({ member }) => member));
    const round = {
      now: this.#now,
      searches: searches.map(({ id }) => id),
      workers,
      assigned: busy,
      isDealing: more,
      hurried: awaited,
    };
    return [...busy, ...this.#clearing.review(round)];
  }

  #jobOf(id: string): UnitJob | undefined {
    const { work, searches } = this.#options.ledger;
    const open = work.unit(id);
    if (!open) return undefined;
    const { kind } = searches.plan(open.search);
    return { protocol: PROTOCOL_VERSION, id, kind: kind.job.name, unit: JSON.parse(open.unit) };
  }

  /** Makes a worker's queue and orders match the ledger. */
  async #supply(member: Member, ended: readonly Outcome[], account: Account): Promise<void> {
    const { transport } = this.#options;
    const { session, sent, refusal } = member;
    const checks = this.#clearing.jobsOf(member);
    const open = new Set([...checks.keys(), ...(account.units ?? [])]);
    const running = member.heartbeat?.units ?? [];
    const endedIds = ended.map(({ id }) => id);

    const stale = [...new Set([...endedIds, ...sent.keys()])].filter((id) => !open.has(id));
    for (const id of stale) sent.delete(id);
    const resend = running.length < UNITS_IN_FLIGHT && this.#now >= member.resendAt;
    if (resend) member.resendAt = this.#now + RESEND_MS;
    const jobs = [...open]
      .filter((id) => !sent.has(id) || (resend && !running.includes(id)))
      .flatMap((id) => checks.get(id) ?? this.#jobOf(id) ?? []);
    for (const { id } of jobs) sent.set(id, sent.get(id) ?? this.#now);

    const abandon = running.filter((id) => !open.has(id) && !endedIds.includes(id));
    const standing = {
      refusal,
      quarantine: account.quarantine ?? undefined,
      paused: account.paused ? true : undefined,
    };
    const wasUnderOrders = member.isUnderOrders;
    member.isUnderOrders = Object.values(standing).some(Boolean);
    await Promise.all([
      stale.length > 0 && transport.remove(session, stale),
      jobs.length > 0 && transport.send(session, jobs),
      (abandon.length > 0 || wasUnderOrders || member.isUnderOrders) &&
        transport.instruct(session, { abandon, ...standing }),
    ]);
  }
}
