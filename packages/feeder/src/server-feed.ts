/**
 * `mfleet gimps`: carries a feed's assignments from a server, and its results back.
 *
 * The server and the ledger cannot be changed in one transaction. So an assignment that may have been lost on the way is found
 * by asking the server what it holds, and a result that may have been is sent again with the same bytes.
 */

import { cpus } from "node:os";
import { ghzDaysOfLevels } from "@mfleet/gimps";
import { type FeedAnswer, type FeedResult, MAX_FEED_BATCH, MAX_LISTED_ASSIGNMENTS, VERSION } from "@mfleet/protocol";
import { Demand } from "./demand.ts";
import type { Feeder } from "./feeder.ts";
import { PrimeNet } from "./servers/primenet.ts";
import { Tf1g } from "./servers/tf1g.ts";
import {
  type Job,
  type Machine,
  type ProgressReport,
  Refusal,
  type ServerOptions,
  Unavailable,
  UnknownUser,
  type WorkServer,
} from "./servers/work-server.ts";

/** Results go before requests for work, but not for so long that the fleet runs dry. */
const SUBMISSIONS_PER_STEP = 100;
const LOSSES_SHOWN = 3;
const REPORT_SECONDS = 6 * 3600;
/** Each request has had its own retries by the time that these waits begin. */
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 30 * 60_000;

const SERVERS = { primenet: PrimeNet, tf1g: Tf1g };

interface ServerFeedOptions extends Omit<ServerOptions, "version" | "memo" | "remember" | "machine" | "stop"> {
  readonly source: keyof typeof SERVERS;
  /** Ends once the ledger has this many results acknowledged. */
  readonly count?: number | undefined;
  /** After a refusal, `wait` idles until it is stopped, so that a service manager does not start it again. */
  readonly atRefusal: "exit" | "wait";
}

class ServerFeed {
  readonly #feeder: Feeder;
  readonly #server: WorkServer;
  readonly #options: ServerFeedOptions;
  readonly #demand: Demand;
  /** The server may hold assignments that the ledger does not. */
  #mustRecover = true;
  /** Results that were marked as sent, and surely did not arrive. */
  #unarrived = new Set<number>();
  #submittedAt = Number.NEGATIVE_INFINITY;
  #reportedAt = Number.NEGATIVE_INFINITY;
  readonly #givenUp: Pick<Job, "aid">[] = [];
  /** Why the last request for work got none. */
  #whyNoWork: string | null = null;
  /** The latest work that the server took back, newest first. */
  #losses: string[] = [];

  constructor(feeder: Feeder, server: WorkServer, options: ServerFeedOptions) {
    this.#feeder = feeder;
    this.#server = server;
    this.#options = options;
    this.#demand = new Demand({ ...options, maxInHand: server.maxInHand });
  }

  async run(): Promise<void> {
    const feeder = this.#feeder;
    const { count, giveBack } = this.#options;
    for (let waitMs = FIRST_WAIT_MS; !feeder.stop.aborted; ) {
      try {
        const outcome = giveBack ? await this.#windDown() : await this.#step();
        if (outcome === "finished") return void (await feeder.exchange({ problem: null, isLast: true }));
        await feeder.setProblem(this.#whyNoWork);
        waitMs = FIRST_WAIT_MS;
        await feeder.rest(outcome === "busy");
      } catch (error) {
        if (feeder.stop.aborted && error === feeder.stop.reason) break;
        if (error instanceof Refusal) return this.#halt(error);
        if (!(error instanceof Unavailable)) throw error;
        await feeder.setProblem(`${error.message}; it will be asked again`);
        await feeder.sleep(Math.max(waitMs, error.retryAfterMs));
        waitMs = Math.min(LONGEST_WAIT_MS, 2 * waitMs);
      }
    }
    if (giveBack || count !== undefined) throw new Error("interrupted; the same command carries on");
  }

  async #step(): Promise<"finished" | "busy" | "idle"> {
    const { count = Number.POSITIVE_INFINITY } = this.#options;
    const isCountReached = (): boolean => this.#feeder.feed.results.acknowledged >= count;
    if (isCountReached()) return "finished";
    let requests = 0;
    while (requests < SUBMISSIONS_PER_STEP && !isCountReached() && (await this.#submit())) requests++;
    if (isCountReached()) return "finished";
    if (this.#mustRecover) {
      const added = await this.#add(await this.#server.recover());
      if (added > 0) this.#feeder.log.info(`Recovered ${added} that ${this.#server.name} holds for this machine`);
      this.#mustRecover = false;
    }
    if (performance.now() - this.#reportedAt >= 1000 * REPORT_SECONDS) await this.#reportAll();
    return (await this.#fetch()) || requests > 0 ? "busy" : "idle";
  }

  /** What is finished is handed in, and only then is the rest given back. */
  async #windDown(): Promise<"finished" | "busy" | "idle"> {
    const feeder = this.#feeder;
    await feeder.exchange();
    const unfinished = await feeder.assignments(MAX_FEED_BATCH);
    this.#givenUp.push(...unfinished);
    await feeder.exchange({ drop: unfinished.map(({ id }) => id) });
    if (feeder.feed.inHand > 0 || (await this.#submit())) return "busy";
    if (feeder.unanswered > 0) return "idle";
    feeder.log.info(`Gave ${await this.#server.giveBack(this.#givenUp)} back to ${this.#server.name}`);
    return "finished";
  }

  /** Gives whether there was anything to send. */
  async #submit(): Promise<boolean> {
    const [feeder, server] = [this.#feeder, this.#server];
    const isGathering = feeder.feed.inHand > 0 && performance.now() - this.#submittedAt < server.resultGapMs;
    const batch = feeder.feed.isProven ? server.resultsPerRequest : 1;
    const taken = await feeder.exchange({ take: isGathering && feeder.feed.results.ready < batch ? 0 : batch });
    const results = taken.results.map((result) =>
      this.#unarrived.has(result.id) ? { ...result, mayHaveArrived: false } : result,
    );
    if (results.length === 0) return false;

    const verdicts = await this.#verdictsOn(results);
    this.#submittedAt = performance.now();
    await feeder.exchange({ answers: verdicts });
    const refused: string[] = [];
    for (const result of results) {
      const { outcome, detail } = verdicts.find(({ id }) => id === result.id) ?? {};
      const { exponent, line } = result;
      if (outcome === "accepted") {
        this.#demand.accepted();
        feeder.logResult(result, `accepted. ${detail}`);
      } else if (outcome === "arrivedEarlier") {
        feeder.logResult(result, `${server.name} seems to have it already: ${detail}`);
      } else if (outcome === "expired") {
        this.#demand.expired(performance.now());
        this.#tellOfLoss(`${server.name} no longer wants the result for M${exponent}: ${detail}`, { exponent, line });
      } else {
        feeder.log.error({ exponent, line }, `M${exponent} was refused: ${detail}`);
        refused.push(`M${result.exponent}: ${detail}`);
      }
    }
    if (refused.length === 0) return true;
    const others = refused.length > 1 ? `, and ${refused.length - 1} more` : "";
    const show = `mfleet results ${feeder.feed.id} --format gimps ${feeder.address}`;
    throw new RefusedResult(
      `${server.name} refused the result for ${refused[0]}${others}. It is kept: ${show} prints it`,
    );
  }

  #tellOfLoss(message: string, fields = {}): void {
    this.#feeder.log.warn(fields, message);
    this.#losses = [message, ...this.#losses].slice(0, LOSSES_SHOWN);
    this.#feeder.setNotices("losses", this.#losses);
  }

  async #verdictsOn(results: readonly FeedResult[]): Promise<FeedAnswer[]> {
    this.#unarrived = new Set();
    try {
      return await this.#server.submit(results);
    } catch (error) {
      if (error instanceof Refusal) return results.map(({ id }) => ({ id, outcome: "refused", detail: error.message }));
      if (error instanceof Unavailable && !error.isInDoubt) {
        this.#unarrived = new Set(results.filter(({ mayHaveArrived }) => !mayHaveArrived).map(({ id }) => id));
      }
      throw error;
    }
  }

  /** Gives whether any work came. */
  async #fetch(): Promise<boolean> {
    const [feeder, server] = [this.#feeder, this.#server];
    const count = this.#demand.wanted(feeder.feed, performance.now());
    if (count === 0) return false;
    const { fleetGhzDaysPerDay, ghzDaysInHand } = feeder.feed;
    this.#mustRecover = true;
    const { jobs, detail } = await server.fetch(count, this.#options.days * fleetGhzDaysPerDay - ghzDaysInHand);
    const fresh = (await this.#add(jobs)) > 0 ? jobs : [];
    this.#mustRecover = false;
    this.#demand.got(
      fresh.map(({ p, fromBits, toBits }) => ghzDaysOfLevels(p, fromBits, toBits)),
      performance.now(),
    );
    const [first] = fresh;
    this.#whyNoWork = first ? null : `${server.name} has no work to give${detail ? `: ${detail}` : ""}`;
    if (!first) return false;
    const others = fresh.length > 1 ? `, and ${fresh.length - 1} more` : "";
    feeder.log.info(`Got M${first.p} from 2^${first.fromBits} to 2^${first.toBits}${others}`);
    // If the server has already withdrawn one of these, the next full report finds out.
    await this.#report(fresh.map((job) => ({ ...job, share: 0, secondsLeft: feeder.feed.secondsLeft })));
    return true;
  }

  /** Gives the number that the ledger did not hold. */
  async #add(jobs: readonly Job[]): Promise<number> {
    let added = 0;
    for (let start = 0; start < jobs.length; start += MAX_FEED_BATCH) {
      const assignments = jobs
        .slice(start, start + MAX_FEED_BATCH)
        .map(({ p, fromBits, toBits, aid }) => ({ exponent: p, bits: { from: fromBits, to: toBits }, id: aid }));
      added += (await this.#feeder.exchange({ assignments })).added;
    }
    return added;
  }

  async #reportAll(): Promise<void> {
    const feeder = this.#feeder;
    const unwanted = this.#server.report ? await this.#report(await feeder.assignments(MAX_LISTED_ASSIGNMENTS)) : [];
    for (const { id, exponent } of unwanted) {
      this.#tellOfLoss(`${this.#server.name} no longer holds M${exponent} for this machine, so it is dropped`);
      await feeder.exchange({ drop: [id] });
    }
    this.#reportedAt = performance.now();
  }

  /** Gives those that the server no longer wants. A report that it refuses costs no result, so the feed goes on. */
  async #report<Item extends ProgressReport>(items: readonly Item[]): Promise<Item[]> {
    const unwanted: Item[] = [];
    try {
      for (const item of items) if ((await this.#server.report?.(item, REPORT_SECONDS)) === false) unwanted.push(item);
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof UnknownUser) throw error;
      this.#feeder.log.warn(error.message);
    }
    return unwanted;
  }

  async #halt(refusal: Refusal): Promise<void> {
    const feeder = this.#feeder;
    const { name } = feeder.feed;
    const advice =
      refusal instanceof UnknownUser
        ? "Give --user the id with which you log in at mersenne.org, or ANONYMOUS to work for no credit"
        : `Please ask ${this.#server.whomToAsk}, and then start it again; docs/feeds.md has a letter`;
    const message = `${refusal.message}. mfleet has stopped asking. ${advice}`;
    await feeder.exchange({ problem: message });
    // The ledger has told of a refused result already.
    if (!(refusal instanceof RefusedResult))
      await feeder.service.alert({ event: "feed-idle", subject: name, text: `Feed ${name}: ${message}` });
    if (this.#options.atRefusal === "exit") throw new Error(message);
    feeder.log.error(message);
    while (!feeder.stop.aborted) await feeder.sleep(LONGEST_WAIT_MS);
  }
}

class RefusedResult extends Refusal {}

/** The fleet as one machine, named for a card if it has any. */
async function machineOf({ service }: Feeder): Promise<Machine> {
  const card = (await service.workers.list()).find(({ engine }) => engine?.isGpu && !engine.software)?.engine;
  return { model: card?.name ?? cpus()[0]?.model ?? "unknown", isGpu: Boolean(card) };
}

export function feedFromServer(feeder: Feeder, options: ServerFeedOptions): Promise<void> {
  const server = new SERVERS[options.source]({
    ...options,
    version: VERSION,
    memo: feeder.memo,
    remember: async (memo) => void (await feeder.exchange({ memo })),
    machine: () => machineOf(feeder),
    stop: feeder.stop,
  });
  return new ServerFeed(feeder, server, options).run();
}
