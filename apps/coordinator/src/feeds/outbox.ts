/** Takes a feed's records from work to an answer. Every function here belongs inside a transaction. */
import { type LevelResult, resultLine } from "@mfleet/gimps";
import { bitLength, SWEEP_BITS } from "@mfleet/math";
import type { FeedAnswer } from "@mfleet/protocol";
import type { Findings } from "@mfleet/searches";
import manifest from "../../../../package.json" with { type: "json" };
import { keyText } from "../ledger/columns.ts";
import type { AssignmentRecord, FeedRecord } from "../ledger/feed-store.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { eachRowOfSweep } from "../ledger/result-store.ts";
import { spanOf } from "../ledger/shelf.ts";
import { attainmentOf, busyExponents, queue } from "./assignment-work.ts";

/** Of each step, in one go. With `TURN_MS`, this keeps a feed from holding the event loop. */
const RECORDS_PER_TURN = 250;
const TURN_MS = 20;

type Claim = Pick<LevelResult, "toBits" | "factors" | "rangeComplete">;

function writeLine(ledger: Ledger, feed: FeedRecord, record: AssignmentRecord, claim: Claim): void {
  const { exponent, fromBits, aid } = record;
  const line = resultLine(
    { ...claim, p: BigInt(exponent), fromBits, aid: aid || undefined, finishedAt: new Date() },
    { version: manifest.version, user: feed.user ?? undefined, computer: feed.computer ?? undefined },
  );
  ledger.feeds.update(record, { state: "ready", line, hasFactor: Number(claim.factors.length > 0) });
}

/** Puts a record that has not been sent where the ledger's evidence says that it belongs. */
function judge(ledger: Ledger, feed: FeedRecord, record: AssignmentRecord, isCleared: (p: bigint) => boolean): void {
  const { p, gaps, toBits, factors } = attainmentOf(ledger, record);
  if (gaps.length > 0) {
    // As a rule a quarantine has queued the gaps again already, and this adds nothing.
    queue(ledger, record, busyExponents(ledger, feed.search));
    if (record.state !== "working") ledger.feeds.update(record, { state: "working", line: null });
  } else if (factors.length === 0 && !isCleared(p)) {
    if (record.state !== "held") ledger.feeds.update(record, { state: "held", line: null });
  } else if (record.state !== "ready" || factors.length > 0) {
    writeLine(ledger, feed, record, { toBits, factors, rangeComplete: true });
  }
}

/** Calls `step` for as many records as one turn allows. */
function forOneTurn(records: readonly AssignmentRecord[], step: (record: AssignmentRecord) => void): void {
  const endsAt = performance.now() + TURN_MS;
  for (const record of records) {
    step(record);
    if (performance.now() > endsAt) return;
  }
}

/** Writes the lines that can be written, and queues what waited for them. */
export function advance(ledger: Ledger, feed: FeedRecord): void {
  const { feeds } = ledger;
  const { search } = feed;
  const [busy, isCleared] = [busyExponents(ledger, search), ledger.clearanceOf(search)];
  // Work that was taken back has no receipt, so it too is looked at again.
  const released = feeds.heldExponents(search).filter(({ exponent }) => isCleared(BigInt(exponent)));
  const held = released.slice(0, RECORDS_PER_TURN).flatMap(({ id }) => feeds.assignment(search, id) ?? []);
  const finished = feeds.workedOut(search, [...busy].map(keyText), RECORDS_PER_TURN);
  for (const records of [held, finished]) forOneTurn(records, (record) => judge(ledger, feed, record, isCleared));
  forOneTurn(feeds.nextInLine(search, RECORDS_PER_TURN), (record) => {
    if (queue(ledger, record, busy)) feeds.update(record, { state: "working" });
  });
}

/** A factor within a "no factor" that has left gets a line of its own, since the first cannot be called back. */
function correct(ledger: Ledger, feed: FeedRecord, p: bigint, q: bigint): void {
  const records = ledger.feeds.ofExponent(feed.search, keyText(p));
  const level = bitLength(q);
  for (const { search, exponent, fromBits, toBits, aid, sentAt, hasFactor } of records) {
    if (sentAt === null || hasFactor || level <= fromBits || level > toBits) continue;
    const isDone = (other: AssignmentRecord): boolean =>
      other.isCorrection === 1 && other.fromBits === fromBits && other.toBits === toBits && other.aid === aid;
    if (records.some(isDone)) continue;
    const correction = ledger.feeds.add({ search, exponent, fromBits, toBits, aid, isCorrection: 1 }, 0);
    writeLine(ledger, feed, correction, { toBits, factors: [q], rangeComplete: false });
  }
}

/** A sweep's factors are many and small, so they are visited only for a feed with an assignment that shallow among them. */
export function correctAll(ledger: Ledger, { factors, swept }: Findings): void {
  if (factors.length === 0 && !swept) return;
  for (const feed of ledger.feeds.all()) {
    const isAmong = swept && ledger.feeds.beginsBelow(feed.search, spanOf(swept.fresh.p), SWEEP_BITS);
    for (const [p, q] of isAmong ? eachRowOfSweep(swept.fresh) : factors) correct(ledger, feed, p, q);
  }
}

/** For a record that is to be dropped. Gives whether it has found a factor, and so has been given a line instead. */
export function cutShort(ledger: Ledger, record: AssignmentRecord): boolean {
  const { gaps, toBits, factors } = attainmentOf(ledger, record);
  if (factors.length === 0) return false;
  const rangeComplete = gaps.length === 0;
  const claim = { toBits: rangeComplete ? toBits : record.toBits, factors, rangeComplete };
  writeLine(ledger, ledger.feeds.get(record.search), record, claim);
  return true;
}

/** Marks some lines as sent, and gives their records as they were. Those that have no answer yet come first. */
export function take(ledger: Ledger, feed: FeedRecord, count: number): AssignmentRecord[] {
  const { feeds } = ledger;
  const isCleared = ledger.clearanceOf(feed.search);
  const taken = feeds.inStates(feed.search, ["sent"], count);
  forOneTurn(feeds.inStates(feed.search, ["ready"], count - taken.length), (ready) => {
    // The last moment at which a quarantine can undo a "no factor".
    if (ready.sentAt === null && !ready.hasFactor) judge(ledger, feed, ready, isCleared);
    const record = feeds.assignment(feed.search, ready.id);
    if (record?.state !== "ready") return;
    feeds.update(record, { state: "sent", sentAt: record.sentAt ?? Date.now() });
    taken.push(record);
  });
  return taken;
}

/** An answer that comes twice counts once. */
export function enterAnswer(ledger: Ledger, search: number, { id, outcome, detail, ghzDays = 0 }: FeedAnswer): void {
  const { feeds } = ledger;
  const [feed, record] = [feeds.get(search), feeds.assignment(search, id)];
  if (record?.state !== "sent") return;
  const answer = detail ?? null;
  if (outcome !== "accepted" && outcome !== "arrivedEarlier") {
    feeds.update(record, { state: outcome === "refused" ? "refused" : "setAside", answer });
    feeds.change(search, { isProven: 0 });
    const fate = outcome === "expired" ? "goes on" : "has stopped";
    const exponent = `${BigInt(record.exponent)}`;
    ledger.alerts.raise({
      event: "result-refused",
      text: `Feed ${feed.name} ${fate}. Its result for M${exponent} was refused, and is kept: ${answer}`,
      facts: { feed: feed.name, exponent, line: record.line ?? "" },
    });
    return;
  }
  feeds.update(record, { state: "acknowledged", answer, acknowledgedAt: record.acknowledgedAt ?? Date.now() });
  if (record.acknowledgedAt !== null) return;
  feeds.change(search, {
    isProven: outcome === "accepted" && !record.hasFactor ? 1 : feed.isProven,
    acknowledged: feed.acknowledged + 1,
    factored: feed.factored + record.hasFactor,
    ghzDaysCredited: feed.ghzDaysCredited + ghzDays,
  });
}
