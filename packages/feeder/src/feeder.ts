/** What `mfleet watch` and `mfleet gimps` share: a feed, opened in a ledger here or on a server. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "@mfleet/client";
import {
  type AssignmentView,
  FEEDER_BEAT_MS,
  type FeedOpening,
  type FeedReply,
  type FeedRequest,
  type FeedResult,
  type FeedView,
  hasEnded,
  MAX_FEED_NOTICES,
  MAX_FEED_TEXT,
  type OpenedFeed,
} from "@mfleet/protocol";
import type { Logger } from "pino";

const SHORTEST_REST_MS = 20;
const LONGEST_REST_MS = 1000;

export interface FeederOptions {
  readonly service: Service;
  /** The option that reaches its ledger, such as `--data runs`, for messages. */
  readonly address: string;
  /** The coordinator runs in this process, so nobody else would notice its faults. */
  readonly isLocal: boolean;
  readonly log: Logger;
  readonly stop: AbortSignal;
}

export class Feeder {
  readonly service: Service;
  readonly address: string;
  readonly log: Logger;
  readonly stop: AbortSignal;
  readonly memo: OpenedFeed["memo"];
  /** As of the last exchange. */
  feed: FeedView;
  readonly #holder: string;
  readonly #notices = new Map<string, readonly string[]>();
  #calledAt = performance.now();
  #restMs = SHORTEST_REST_MS;

  constructor({ service, address, log, stop }: FeederOptions, { feed, memo }: OpenedFeed, holder: string) {
    this.service = service;
    this.address = address;
    this.feed = feed;
    this.memo = memo;
    this.#holder = holder;
    this.log = log;
    this.stop = stop;
  }

  /** Finished assignments that the source has not answered for. */
  get unanswered(): number {
    const { held, ready, sent } = this.feed.results;
    return held + ready + sent;
  }

  async exchange(request: Omit<FeedRequest, "holder"> = {}): Promise<FeedReply> {
    const reply = await this.#call(request);
    this.feed = reply.feed;
    const { id, state } = reply.feed;
    if (!hasEnded(state)) return reply;
    const { error } = await this.service.searches.get(id);
    throw new Error(
      `the feed's search, ${id}, ${error ? `failed: ${error}` : `is ${state}`}. The same command takes it up again`,
    );
  }

  async assignments(limit: number): Promise<AssignmentView[]> {
    return this.service.feeds.assignments(Number(this.feed.id), limit);
  }

  /** Logs it and shows it on the dashboard, once for as long as it lasts. */
  async setProblem(text: string | null): Promise<void> {
    const problem = text?.slice(0, MAX_FEED_TEXT) ?? null;
    if (problem === this.feed.problem) return;
    if (problem) this.log.warn(problem);
    await this.exchange({ problem });
  }

  /** Warnings for the dashboard, in place of the last on this topic. They go with each call, so a restart loses none. */
  setNotices(topic: string, texts: readonly string[]): void {
    this.#notices.set(topic, texts);
  }

  /** Tells the coordinator that this feeder runs while it waits on something else, until it is stopped. */
  async beat(): Promise<void> {
    for (await this.sleep(FEEDER_BEAT_MS); !this.stop.aborted; await this.sleep(FEEDER_BEAT_MS)) {
      // The next exchange meets the same fault, and handles it.
      if (performance.now() - this.#calledAt > FEEDER_BEAT_MS) await this.#call({}).catch(() => {});
    }
  }

  async #call(request: Omit<FeedRequest, "holder">): Promise<FeedReply> {
    this.#calledAt = performance.now();
    const texts = [...this.#notices.values()].flat().slice(0, MAX_FEED_NOTICES);
    const notices = texts.map((text) => text.slice(0, MAX_FEED_TEXT));
    return this.service.feeds.exchange(Number(this.feed.id), { ...request, notices, holder: this.#holder });
  }

  logResult({ exponent, line }: FeedResult, fate: string): void {
    const { bitlo, bithi, factors } = JSON.parse(line);
    const finding = factors ? `has the factor ${factors.join(" and ")}` : "has no factor";
    this.log.info({ exponent, factors }, `M${exponent} ${finding} from 2^${bitlo} to 2^${bithi}: ${fate}`);
  }

  /** Between two looks. The longer nothing has happened, the longer it is. */
  rest(wasBusy: boolean): Promise<void> {
    this.#restMs = wasBusy ? SHORTEST_REST_MS : Math.min(LONGEST_REST_MS, 1.3 * this.#restMs);
    return this.sleep(wasBusy ? 0 : this.#restMs);
  }

  /** Ends early when the feeder is stopped. */
  sleep(ms: number): Promise<void> {
    return sleep(Math.min(ms, 2 ** 31 - 1), undefined, { signal: this.stop }).catch(() => {});
  }
}

/** Opens the feed, and runs `feed` until it returns. */
export async function runFeeder(
  options: FeederOptions,
  opening: Omit<FeedOpening, "holder">,
  feed: (feeder: Feeder) => Promise<void>,
): Promise<void> {
  const { service, address, isLocal, log } = options;
  const holder = randomUUID();
  const opened = await service.feeds.open({ ...opening, holder });
  const { id, name } = opened.feed;
  log.info({ search: Number(id) }, `Feed ${name} is search ${id} of ${address}`);

  const end = new AbortController();
  const stop = AbortSignal.any([options.stop, end.signal]);
  // An engine of our own that is quarantined, or a ledger that cannot be written, would leave the feed stalled.
  let fault: unknown;
  const watched = isLocal ? service.follow(id, () => {}, stop) : undefined;
  watched?.catch((error) => {
    if (!stop.aborted) fault = error;
    end.abort();
  });
  const feeder = new Feeder({ ...options, stop }, opened, holder);
  void feeder.beat();
  try {
    await feed(feeder);
  } finally {
    end.abort();
  }
  if (fault) throw fault;
}
