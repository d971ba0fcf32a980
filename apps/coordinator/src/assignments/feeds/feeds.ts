/** What feeders and readers ask of the feeds in a ledger. Every request is one transaction, and is safe to repeat. */
import type {
  AssignmentView,
  FeedOpening,
  FeedReply,
  FeedRequest,
  FeedSpec,
  FeedView,
  OpenedFeed,
} from "@mfleet/protocol";
import { DEFAULT_PRIORITY } from "@mfleet/protocol";
import { ConflictError } from "../../errors.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { FeedRecord } from "../../ledger/stores/feed-store.ts";
import { add, drop } from "./intake.ts";
import { advance, enterAnswers, take } from "./outbox.ts";
import { acknowledgedBy, assignmentViews, type FeedActivity, feedView, LATEST_SHOWN } from "./views.ts";

const TEND_MS = 1000;
/** A feeder that holds one assignment at a time has none for a moment between two. */
export const IDLE_ALERT_MS = 15_000;

/** What the feeds need of their coordinator. */
export interface FeedHost {
  createSearch(spec: FeedSpec): number;
  /** The search has new work, or has lost some. */
  review(search: number): void;
  runs(search: number): boolean;
  /** The least time between looks at all of a feed's open units and receipts, of which a large fleet has very many. */
  restMs(): number;
  /** In GHz-days a day, or 0 if it is not known now. */
  rateOf(search: number | "fleet"): number;
}

/** What need not outlast the process. */
interface Notes {
  heardAt?: number;
  notices?: string[];
  latest?: FeedView["latest"];
  restsUntil?: number;
  /** Infinite once the lack of work has been told. */
  idleSince?: number;
}

export class Feeds {
  readonly #ledger: Ledger;
  readonly #host: FeedHost;
  readonly #notes = new Map<number, Notes>();
  #fleetRate = 0;
  #tendedAt = 0;
  #ratedAt = 0;

  constructor(ledger: Ledger, host: FeedHost) {
    this.#ledger = ledger;
    this.#host = host;
  }

  /** Makes the feed if it is new. Starting a feeder is the operator's word to try again whatever had stopped it. */
  open(opening: FeedOpening): OpenedFeed {
    const { name, source, holder, user = null, computer = null, priority, skipRefused, assumeLowerLevels } = opening;
    const { feeds, searches, work } = this.#ledger;
    const search = this.#ledger.transaction(() => {
      const known = feeds.named(name);
      if (known && known.source !== source)
        throw new ConflictError(`the feed ${name} has another source, ${known.source}`);
      const id = known?.search ?? this.#host.createSearch({ kind: "feed", name, priority: DEFAULT_PRIORITY });
      if (!known) feeds.create(id, name, source);
      feeds.change(id, { holder, user, computer, assumesLowerLevels: assumeLowerLevels ? 1 : 0, problem: null });
      if (priority) searches.setPriority(id, priority);
      if (searches.get(id).state !== "paused") searches.setState(id, "running");
      work.forgive(id);
      for (const ticket of feeds.inStates(id, ["refused"])) {
        feeds.update(ticket, { state: skipRefused ? "setAside" : "ready" });
      }
      return id;
    });
    this.#host.review(search);
    Object.assign(this.#notesOf(search), { heardAt: Date.now(), notices: [] });
    return { feed: this.view(search), memo: JSON.parse(feeds.get(search).memo) };
  }

  exchange(search: number, request: FeedRequest): FeedReply {
    const ledger = this.#ledger;
    const { feeds } = ledger;
    const { holder, answers = [], assignments, dropOthers = false, drop: ids = [], backlog, memo, problem } = request;
    const acknowledged = acknowledgedBy(ledger, search, answers);
    const reply = ledger.transaction(() => {
      const feed = feeds.get(search);
      if (feed.holder !== holder && !(request.isLast && feed.holder === null)) {
        throw new ConflictError(`another mfleet has taken over the feed ${feed.name}`);
      }
      enterAnswers(ledger, search, answers);
      drop(
        ledger,
        search,
        ids.flatMap((id) => feeds.ticket(search, id) ?? []),
      );
      const added = assignments ? add(ledger, search, assignments, dropOthers) : 0;
      if (backlog) feeds.change(search, { backlogCount: backlog.count, backlogGhzDays: backlog.ghzDays });
      if (memo) feeds.change(search, { memo: JSON.stringify(memo) });
      if (problem !== undefined && problem !== feed.problem) feeds.change(search, { problem });
      if (request.isLast) feeds.change(search, { holder: null });
      this.#advance(feed);
      return { added, results: take(ledger, feed, request.take ?? 0) };
    });
    if (assignments || ids.length > 0) this.#host.review(search);
    const notes = this.#notesOf(search);
    notes.heardAt = Date.now();
    notes.notices = request.notices ?? notes.notices;
    notes.latest = [...acknowledged, ...(notes.latest ?? [])].slice(0, LATEST_SHOWN);
    return { ...reply, feed: this.view(search) };
  }

  list(): FeedView[] {
    return this.#ledger.feeds.all().map(({ search }) => this.view(search));
  }

  view(search: number): FeedView {
    return feedView(this.#ledger, this.#ledger.feeds.get(search), this.#activityOf(search));
  }

  /** Those with work left, oldest first. */
  assignments(search: number, limit: number): AssignmentView[] {
    return assignmentViews(this.#ledger, this.#ledger.feeds.get(search).search, limit, this.#activityOf(search));
  }

  /** Keeps the feeds moving while their feeders are busy or gone, and tells of one that has run dry. Call it often. */
  tend(now = Date.now()): void {
    if (Math.abs(now - this.#tendedAt) < TEND_MS) return;
    this.#tendedAt = now;
    const feeds = this.#ledger.feeds.all();
    if (feeds.length > 0 && Math.abs(now - this.#ratedAt) >= this.#host.restMs()) {
      this.#ratedAt = now;
      this.#fleetRate = this.#host.rateOf("fleet") || this.#fleetRate;
    }
    for (const feed of feeds) {
      if (!this.#host.runs(feed.search)) continue;
      this.#ledger.transaction(() => {
        this.#advance(feed);
        this.#noteIdleness(feed, now);
      });
    }
  }

  #advance(feed: FeedRecord): void {
    const notes = this.#notesOf(feed.search);
    if (performance.now() < (notes.restsUntil ?? 0)) return;
    if (advance(this.#ledger, feed)) notes.restsUntil = performance.now() + this.#host.restMs();
  }

  #noteIdleness({ search, name, holder, problem, backlogCount }: FeedRecord, now: number): void {
    const { feeds, searches, alerts } = this.#ledger;
    const notes = this.#notesOf(search);
    const { waiting, working, held } = feeds.tally(search);
    const hasWork = waiting || working || held || backlogCount > 0;
    const isIdle = holder !== null && !hasWork && searches.get(search).state === "running";
    notes.idleSince = isIdle ? (notes.idleSince ?? now) : undefined;
    if (notes.idleSince === undefined || now - notes.idleSince < IDLE_ALERT_MS) return;
    notes.idleSince = Number.POSITIVE_INFINITY;
    const text = `Feed ${name} has no work${problem ? `: ${problem}` : ""}`;
    alerts.raise({ event: "feed-idle", subject: name, text, facts: { feed: name } });
  }

  #activityOf(search: number): FeedActivity {
    // It is a sum over every worker, so views leave it to `tend` to keep it fresh.
    this.#fleetRate ||= this.#host.rateOf("fleet");
    return {
      heardAt: this.#notes.get(search)?.heardAt,
      notices: this.#notes.get(search)?.notices ?? [],
      latest: this.#notes.get(search)?.latest,
      fleetRate: this.#fleetRate,
      ownRate: this.#host.rateOf(search),
    };
  }

  #notesOf(search: number): Notes {
    const notes = this.#notes.get(search) ?? {};
    this.#notes.set(search, notes);
    return notes;
  }
}
