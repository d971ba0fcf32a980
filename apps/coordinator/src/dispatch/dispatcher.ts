/**
 * The one loop that moves work. Each round collects and records results, takes back the units of workers that are
 * gone or slow, cuts new ones, sends the checks that are due, and makes each worker's queue match the ledger.
 * It visits the workers that have news, and a slice of the others in turn.
 *
 * A round decides from the ledger and not from what happened before, so after any failure the next one simply runs.
 */
import { EventEmitter, once } from "node:events";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { FleetView } from "@mfleet/protocol";
import type { Logger } from "pino";
import { NeedlessChains } from "../chains/needless.ts";
import { OwnSteps } from "../chains/own-steps.ts";
import { messageOf } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Hold } from "../ledger/stores/worker-store.ts";
import type { Outcome, Transport } from "../transport/transport.ts";
import { type CheckAnswer, CheckExaminer } from "./check-examiner.ts";
import { Clearing } from "./clearing.ts";
import { type Answer, CROWD, Examiner } from "./examiner.ts";
import type { Member } from "./member.ts";
import { Planner } from "./planner.ts";
import { Rates } from "./rates.ts";
import { Reclaimer } from "./reclaimer.ts";
import { Recorder } from "./recorder.ts";
import { Roster } from "./roster.ts";
import { supplyFor } from "./supply.ts";
import { SMALL_FLEET, type Timing } from "./timing.ts";

const TICK_MS = 250;
/** For this long, a Redis that does not answer may only be starting too, on a machine that is busy with both. */
const START_MS = 60_000;
/** Finding the queues of workers that are gone reads the name of every key in Redis, so a large fleet does it less often. */
const TIDY_MS_PER_WORKER = 10;

export interface DispatcherOptions {
  readonly ledger: Ledger;
  readonly timing: Timing;
  readonly transport: Transport;
  readonly log?: Logger;
  /** Whether a search is this dispatcher's to run. */
  readonly runs: (search: number) => boolean;
}

export class Dispatcher extends EventEmitter<{ round: [] }> {
  readonly roster: Roster;
  readonly counters: FleetView["counters"];
  readonly rates = new Rates();
  /** What stopped the last round: a full disk, as a rule. */
  fault?: unknown;

  readonly #options: DispatcherOptions;
  readonly #planner: Planner;
  readonly #examiner: Examiner;
  readonly #recorder: Recorder;
  readonly #checkExaminer: CheckExaminer;
  readonly #clearing: Clearing;
  readonly #reclaimer: Reclaimer;
  readonly #needless: NeedlessChains;
  readonly #ownSteps: OwnSteps;
  /** Milliseconds for which workers could have been heard. It stands still while Redis or this process does. */
  #now = 0;
  #nextRoundAtMs = 0;
  #timer?: NodeJS.Timeout;
  #loop?: Promise<void>;
  #wanted = false;
  /** The last round left work over, so the next follows at once. */
  #isBehind = false;
  #stopped = false;
  /** The roster's count when the transport last held no queue of a worker that is gone. */
  #tidyAtDepartures?: number;
  #tidiedAt = 0;
  /** For choices among all workers, such as who repeats a unit. A large fleet's list is made once a rotation. */
  #trusted: readonly Member[] = [];
  #carryingFault?: string;
  #reported = "";
  /** A missed factor has had work taken back since the last round. */
  #hasUntold = false;
  readonly #startedAt = performance.now();

  constructor(options: DispatcherOptions) {
    super();
    this.setMaxListeners(0);
    this.#options = options;
    this.roster = new Roster(options.ledger, options.timing, options.log);
    this.#planner = new Planner(options.ledger, options.timing);
    this.#clearing = new Clearing(options, this.roster, () => this.wake());
    this.#ownSteps = new OwnSteps(options, () => this.wake());
    this.#reclaimer = new Reclaimer(options, this.roster);
    this.#needless = new NeedlessChains(options.ledger);
    options.timing.workers = this.#reclaimer.expected;
    const wakeFor = (member: Member, mustCollect?: boolean): void => {
      this.roster.callOn(member, mustCollect);
      this.wake();
    };
    this.#examiner = new Examiner(options.ledger, wakeFor);
    this.#recorder = new Recorder(options, this.#examiner, this.rates);
    this.counters = this.#recorder.counters;
    this.#checkExaminer = new CheckExaminer(wakeFor);
    options.ledger.missedFactors.onTakenBack = () => {
      this.#hasUntold = true;
      this.wake();
    };
  }

  async start(): Promise<void> {
    const { ledger, transport, timing } = this.#options;
    this.#tellOfMissedFactors(true);
    await transport.start((heartbeat, arrival) => {
      if (this.roster.hear(heartbeat, arrival)) this.wake();
    });
    const tickMs = Math.min(TICK_MS, timing.settings.workerTimeoutMs / 4);
    let tickedAt = performance.now();
    this.#timer = setInterval(() => {
      if (!transport.problem()) this.#now += Math.min(performance.now() - tickedAt, 2 * tickMs);
      if (ledger.residues.fault)
        for (const member of this.roster.members) member.allowMore(performance.now() - tickedAt);
      tickedAt = performance.now();
      this.wake();
    }, tickMs);
    if (transport.embedded) await once(this, "round");
  }

  /** Asks for a round soon. Call it when the ledger has changed under the dispatcher. */
  wake(): void {
    this.#wanted = true;
    this.#loop ??= this.#runRounds();
  }

  problems(): string[] {
    const problems = [this.#options.transport.problem() ?? this.#carryingFault, this.fault && messageOf(this.fault)];
    return problems.filter((problem) => typeof problem === "string");
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    this.#checkExaminer.close();
    await this.#options.transport.close();
    await this.#loop;
    await Promise.all([this.#clearing.close(), this.#ownSteps.close()]);
    this.fault = new Error("the coordinator has stopped");
    this.emit("round");
  }

  async #runRounds(): Promise<void> {
    do {
      const waitMs = this.#isBehind ? 0 : this.#nextRoundAtMs - performance.now();
      await (waitMs > 2 ? sleep(waitMs) : setImmediate());
      if (this.#stopped) break;
      this.#nextRoundAtMs = performance.now() + this.#options.timing.roundMs;
      this.#wanted = this.#isBehind = false;
      try {
        if (!this.#options.transport.problem()) await this.#round();
        this.fault = this.#options.ledger.residues.fault;
      } catch (error) {
        this.fault = error;
        // Uncollected results are still there. The next tick tries again.
        for (const member of this.roster.members) this.roster.callOn(member);
        this.#wanted = this.#isBehind = false;
      }
      if (this.problems().length > 0) this.rates.keepOnly([]);
      this.#reportProblems();
      this.emit("round");
    } while (this.#wanted || this.#isBehind);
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
    const { ledger, transport, timing } = this.#options;
    const { roster } = this;
    let carryingFault: string | undefined;
    let hasCarried = false;
    // One worker's queue must not hold up the others.
    const carry = (task: Promise<void> | undefined, member?: Member): Promise<void> | undefined => {
      hasCarried ||= task !== undefined;
      return task?.catch((error) => {
        if (member) {
          // Nothing is known now of what reached it.
          member.isSupplied = false;
          roster.callOn(member);
        }
        carryingFault = `Redis is unusable: ${messageOf(error)}`;
      });
    };

    roster.admit(this.#now);
    timing.workers = Math.max(roster.size, this.#reclaimer.expected);
    const { visited: called, endsRotation } = roster.nextVisits(SMALL_FLEET);
    const isBehind = roster.hasBacklog;
    const ended = new Map<Member, Outcome[]>();
    const collect = async (member: Member): Promise<void> => {
      member.woken = false;
      ended.set(member, member.refusal ? [] : await transport.collect(member.session));
    };
    await Promise.all(called.filter(({ woken }) => woken).map((member) => carry(collect(member), member)));
    const { units: answers, checks } = this.#answersOf(ended);
    const isCrowd = answers.length + checks.length >= CROWD || roster.size > SMALL_FLEET;
    this.#examiner.begin(answers, isCrowd);
    await this.#checkExaminer.examine(checks, isCrowd);
    // A verdict waits for the round that visits its worker, and so also takes its job out of the queue.
    const isCalled = (member: Member): boolean => called.includes(member) || !roster.has(member.session);
    this.#clearing.take(this.#checkExaminer.takeVerdicts(isCalled), this.#now);
    await this.#recorder.recordAll(answers, () => this.#now);
    this.#clearing.endAudits(this.#now);
    if (this.#hasUntold) this.#tellOfMissedFactors(false);

    roster.admit(this.#now);
    ledger.transaction(() => {
      this.counters.reclaimed += this.#reclaimer.fromGone(this.#now, called);
      if (endsRotation) this.#reclaimer.fromOrphans(this.#now);
    });
    const visited = called.filter(({ session }) => roster.has(session));
    const heldBack = ledger.workers.heldBack(visited.map(({ id }) => id));
    if (endsRotation || this.#trusted.length <= SMALL_FLEET) this.#trusted = roster.trusted();
    const { units, isCutShort } = this.#assign(visited, heldBack, endsRotation);
    const supply = (member: Member): Promise<void> | undefined => {
      const change = supplyFor(this.#options, {
        member,
        now: this.#now,
        units: units.get(member.session) ?? [],
        checks: this.#clearing.jobsOf(member),
        hold: heldBack.get(member.id),
        ended: ended.get(member),
      });
      return change && transport.supply(member.session, change);
    };
    await Promise.all(visited.map((member) => carry(supply(member), member)));

    // After a start, live workers first get the time to be heard.
    const { departures } = roster;
    const mayTidy = this.#now > Math.max(timing.workerTimeoutMs, this.#tidiedAt + TIDY_MS_PER_WORKER * roster.size);
    if (departures !== this.#tidyAtDepartures && mayTidy) {
      await carry(transport.keepOnly(new Set(roster.members.map(({ session }) => session))));
      if (carryingFault === undefined) [this.#tidyAtDepartures, this.#tidiedAt] = [departures, this.#now];
    }
    if (hasCarried || roster.size === 0) this.#carryingFault = carryingFault;
    this.#isBehind = (isBehind || isCutShort) && carryingFault === undefined;
  }

  /** Leaves out what answers nothing that its worker holds. A unit that closes after this is discarded later. */
  #answersOf(ended: ReadonlyMap<Member, readonly Outcome[]>): { units: Answer[]; checks: CheckAnswer[] } {
    const answers = { units: [] as Answer[], checks: [] as CheckAnswer[] };
    for (const [member, outcomes] of ended) {
      for (const outcome of outcomes) {
        const check = this.#clearing.jobsOf(member).get(outcome.id);
        const unit = check ? undefined : this.#options.ledger.work.unit(outcome.id);
        if (check) answers.checks.push({ member, outcome, check });
        else if (unit?.session === member.session) answers.units.push({ member, outcome, unit });
        else this.counters.discarded++;
      }
    }
    return answers;
  }

  /** Gives units and checks to those visited. Gives the units that each now has, and whether time ran out first. */
  #assign(
    visited: readonly Member[],
    heldBack: ReadonlyMap<number, Hold>,
    endsRotation: boolean,
  ): { units: Map<string, string[]>; isCutShort: boolean } {
    const { ledger, log, runs } = this.#options;
    const workers = this.#trusted;
    const isTrusted = (member: Member): boolean => this.roster.isTrusted(member, heldBack);
    // After a long round, a worker with news may have results waiting.
    const mayBeDone = (member: Member): boolean =>
      (member.woken && !this.#carryingFault) || this.#examiner.keepsWaiting(member);
    const { searches, units, assigned, unserved, done, awaited } = ledger.transaction(() => {
      this.counters.reclaimed += this.#reclaimer.fromSlow(this.#now, visited, workers, mayBeDone);
      for (const [search, runMs] of this.rates.takeRunTimes()) ledger.searches.addRunTime(search, runMs);
      const searches = ledger.searches.runnable().filter(({ id, parent }) => runs(parent ?? id));
      this.#needless.review(searches);
      const units = ledger.work.unitIdsOf(visited.map(({ session }) => session));
      const filled = this.#planner.fill(searches, visited.filter(isTrusted), units, workers, this.#now);
      return { searches, units, ...filled, ...ledger.finishEmpty() };
    });

    // A feed with nothing in hand, or a search that only waits to be cleared, is open and yet has no rate.
    const advancing = searches.filter(({ id, pendingCost }) => pendingCost >= 1 || ledger.work.countOfSearch(id) > 0);
    this.rates.keepOnly(workers.length > 0 ? advancing : []);
    for (const member of visited) this.rates.review(member, isTrusted(member));
    for (const { member, search, wasIdle } of assigned) {
      member.started(this.#now, wasIdle);
      this.rates.begin(member, search, wasIdle);
    }
    for (const search of done) log?.info({ search }, "search done");
    for (const member of unserved) this.roster.callOn(member, false);
    const round = {
      now: this.#now,
      searches: searches.map(({ id }) => id),
      visited,
      endsRotation,
      workers,
      assigned: new Set(assigned.map(({ member }) => member)),
      isCutShort: unserved.length > 0,
      hurried: awaited,
    };
    this.#clearing.review(round, heldBack);
    this.#ownSteps.review(searches, workers);
    return { units, isCutShort: round.isCutShort };
  }
}
