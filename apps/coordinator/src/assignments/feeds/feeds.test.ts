import { openEngine } from "@mfleet/engine";
import { primesBetween } from "@mfleet/math";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { until } from "../../../../../test/testing/until.ts";
import { ConflictError } from "../../errors.ts";
import { Ledger } from "../../ledger/ledger.ts";
import {
  bits,
  closeCoordinators,
  collect,
  open,
  referenceFactors,
  run,
  submit,
  tampered,
  untilAborted,
} from "../../testing/searches.ts";
import { levelResults } from "../result-lines.ts";
import { Feeds, IDLE_ALERT_MS } from "./feeds.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(async () => {
  vi.useRealTimers();
  await closeCoordinators();
});
afterAll(() => engine.close());

const AID = "0123456789ABCDEF0123456789ABCDEF";
const line = (p, from, to, id) => ({ exponent: BigInt(p), bits: bits(from, to), id });
const ENDLESS = line(100000007, 85, 86);
const claimOf = ({ line: text }) => {
  const { exponent, bitlo, bithi, rangecomplete, factors = [] } = JSON.parse(text);
  return `${exponent} ${bitlo}..${bithi} ${rangecomplete} [${factors}]`;
};

function feederOf(feeds, name = "test") {
  const opening = { name, source: "primenet", holder: "first" };
  const id = Number(feeds.open(opening).feed.id);
  const exchange = (request) => feeds.exchange(id, { holder: "first", ...request });
  const answer = (results, outcome = "accepted") =>
    exchange({ answers: results.map((result) => ({ id: result.id, outcome, ghzDays: 2 })) }).feed;
  /** Acknowledges results until the feed has nothing left, and gives them. */
  async function drain() {
    const all = [];
    await until("the feed to empty", () => {
      const { results } = exchange({ take: 500 });
      all.push(...results);
      const { inHand, results: counts } = answer(results);
      return inHand + counts.held + counts.ready === 0;
    });
    return all;
  }
  return { id, exchange, answer, drain, reopen: (more) => feeds.open({ ...opening, ...more }) };
}

async function openFeed(settings) {
  const coordinator = await open({ engine, settings });
  return { coordinator, ...feederOf(coordinator.feeds) };
}

describe("a feed", () => {
  test.each([1e12, 300])("gives each assignment of an exponent its own line, in units of %i k", async (maxUnitCost) => {
    const { exchange, drain, coordinator, id } = await openFeed({ maxUnitCost });
    const asked = [
      [1, 28],
      [18, 28],
      [24, 28],
      [26, 28],
      [10, 30],
      [1, 10],
    ];
    expect(exchange({ assignments: [...asked, asked[0]].map((levels) => line(100043, ...levels)) }).added).toBe(6);
    // A "no factor" waits for a check, so the order varies.
    expect((await drain()).map(claimOf).sort()).toEqual(
      [
        "100043 1..18 true [200087]",
        "100043 18..24 true [9604129]",
        "100043 24..26 true [47420383]",
        "100043 26..28 true []",
        "100043 10..18 true [200087]",
        "100043 1..10 true []",
      ].sort(),
    );
    expect(coordinator.searches.get(`${id}`).state, "it never ends").toBe("running");
  });

  test("finds what a plain search finds", async () => {
    const { exchange, drain, coordinator } = await openFeed();
    const assignments = [...primesBetween(1_000_000n, 1_002_000n)].map((p) => line(p, 1, 34));
    exchange({ assignments });
    const results = await drain();
    const plain = await run(coordinator, {
      exponents: { from: "1e6", to: "1002000" },
      bits: bits(1, 34),
      stopAfter: "level",
    });
    const expected = (await collect(coordinator.searches.levelResults(plain.id))).map(
      (r) => `${r.p} 1..${r.toBits} true [${r.factors}]`,
    );
    expect([results.length, results.map(claimOf).sort()]).toEqual([assignments.length, expected]);
  });

  test("works oldest first, and keeps the work of a dropped assignment for its return", async () => {
    const { exchange, drain, coordinator, id } = await openFeed({ unitMs: 20 });
    exchange({ assignments: [ENDLESS, line(1000151, 1, 30)] });
    const front = () => coordinator.feeds.assignments(id, 10);
    await until("some progress", () => front()[0].share > 0);
    const before = front();
    expect(before).toMatchObject([{ exponent: "100000007" }, { exponent: "1000151", share: 0 }]);

    exchange({ assignments: [line(1000151, 1, 30)], dropOthers: true });
    expect((await drain()).map(claimOf)).toEqual(["1000151 1..21 true [2000303]"]);
    exchange({ assignments: [ENDLESS] });
    expect(front()[0].share).toBeGreaterThanOrEqual(before[0].share);
  });

  test('takes back a "no factor" at a quarantine, and gives the same bytes once its work is done again', async () => {
    const { exchange, answer, coordinator, id } = await openFeed();
    exchange({ assignments: [line(1000003, 1, 30, AID)] });
    await until("a line", () => exchange().feed.results.ready === 1);
    const [worker] = coordinator.workers.list();
    coordinator.workers.quarantine(worker.id);
    expect(exchange({ take: 1 })).toMatchObject({ results: [], feed: { inHand: 1, results: { ready: 0 } } });

    coordinator.workers.release(worker.id);
    const first = await until("a line again", () => exchange({ take: 1 }).results[0]);
    coordinator.workers.quarantine(worker.id);
    expect(exchange({ take: 1, assignments: [], dropOthers: true }).results).toEqual([]);
    coordinator.workers.release(worker.id);
    vi.setSystemTime(Date.now() + 86_400_000);
    expect(await until("it again", () => exchange({ take: 1 }).results[0])).toEqual({ ...first, mayHaveArrived: true });
    await expect(coordinator.searches.delete(`${id}`)).rejects.toThrow(/not handed in/);
    expect(answer([first, first])).toMatchObject({ isProven: true, ghzDaysCredited: 2, results: { acknowledged: 1 } });
    await coordinator.searches.delete(`${id}`);
    expect(coordinator.feeds.list()).toEqual([]);
  });

  test('searches a sent "no factor" again after a quarantine, though the next assignment of its exponent is dropped', async () => {
    const { exchange, drain, coordinator } = await openFeed();
    exchange({ assignments: [line(1000003, 1, 36)] });
    await drain();
    const searched = () => coordinator.exponents.get(1000003n).searched;
    const before = searched();
    const [worker] = coordinator.workers.list();
    coordinator.workers.pause(worker.id);
    exchange({ assignments: [line(1000003, 85, 86)] });
    coordinator.workers.quarantine(worker.id);
    exchange({ assignments: [], dropOthers: true });
    expect(searched()).toEqual([]);

    coordinator.workers.release(worker.id);
    coordinator.workers.resume(worker.id);
    await until(
      "it to be searched again",
      () => searched().length > 0 && coordinator.workers.fleet().unitsWaiting === 0,
    );
    expect(searched()).toEqual(before);
  });

  test("searches nothing twice, and credits nothing twice, where a stop has hidden work that was done", async () => {
    const { exchange, drain, coordinator, id } = await openFeed();
    const linesFor = async (from, to) => {
      exchange({ assignments: [line(100043, from, to)] });
      return (await drain()).map(claimOf);
    };
    const work = () => Number(coordinator.searches.get(`${id}`).progress.work);
    const lastK = (level) => Math.floor(2 ** (level - 1) / 100043);
    expect(await linesFor(26, 30)).toEqual(["100043 26..30 true []"]);
    expect(await linesFor(24, 26)).toEqual(["100043 24..26 true [47420383]"]);
    // It stops at 18 bits, so its levels up to 25 are not searched, and those above are hidden.
    expect(await linesFor(1, 25)).toEqual(["100043 1..18 true [200087]"]);
    const before = work();
    expect(await linesFor(27, 31)).toEqual(["100043 27..31 true []"]);
    expect(await linesFor(25, 28)).toEqual(["100043 25..26 true [47420383]"]);
    expect(work() - before).toBe(lastK(31) - lastK(30));
    expect(coordinator.searches.rows(`${id}`).rows).toContainEqual(["100043", "47420383"]);
    expect(await linesFor(18, 25)).toEqual(["100043 18..24 true [9604129]"]);
  });

  test("is made by its feeder alone", async () => {
    const coordinator = await open();
    expect(() => submit(coordinator, { kind: "feed" })).toThrow(/mfleet watch/);
  });
});

describe("a feed's outbox", () => {
  /** No engine: `finish` enters work in the ledger as a worker would that found nothing. */
  function bareFeed() {
    const ledger = new Ledger();
    const alerts = [];
    ledger.alerts.on("raised", ({ event }) => alerts.push(event));
    const host = {
      createSearch: (spec) => ledger.createSearch(spec),
      review() {},
      runs: () => true,
      rateOf: () => 0,
      restMs: () => 0,
    };
    const feeds = new Feeds(ledger, host);
    const feeder = feederOf(feeds);
    function finish(assignment) {
      feeder.exchange({ assignments: [assignment] });
      const [pending] = ledger.work.pendingOfExponent(feeder.id, assignment.exponent);
      ledger.work.removePending(pending);
      ledger.mersenne.coverage.add(feeder.id, pending.region);
      return feeder.exchange({ take: 1 }).results;
    }
    return { ledger, alerts, feeds, finish, ...feeder };
  }

  test("keeps a refused result, and offers it again only at the next start", () => {
    const { finish, answer, exchange, reopen, alerts } = bareFeed();
    answer(finish(line(1000003, 1, 30)));
    const results = finish(line(1000037, 1, 30));
    expect(answer(results, "refused")).toMatchObject({ isProven: false, refusals: [{ line: results[0].line }] });
    expect([exchange({ take: 1 }).results, alerts]).toEqual([[], ["result-refused"]]);
    reopen();
    expect(exchange({ take: 1 }).results).toEqual(results);
    answer(results, "refused");
    reopen({ skipRefused: true });
    answer(finish(line(1000039, 1, 30)), "refusedForGood");
    reopen();
    expect(exchange({ take: 1 })).toMatchObject({ results: [], feed: { results: { refused: 2 } } });
    expect(answer(finish(line(1000081, 1, 30)), "arrivedEarlier").isProven).toBe(false);

    reopen({ holder: "second" });
    expect(() => exchange()).toThrow(ConflictError);
  });

  test('never denies a factor that the ledger holds, and corrects a "no factor" that proves false', () => {
    const { ledger, finish, answer, exchange, id } = bareFeed();
    ledger.mersenne.factors.add(null, [[1000033n, 6000199n]]);
    const known = finish(line(1000033, 1, 30));
    expect(known.map(claimOf)).toEqual(["1000033 1..23 true [6000199]"]);
    expect(answer(known).isProven, "a factor proves nothing").toBe(false);

    answer(finish(line(1000151, 1, 30)));
    ledger.addFactors(id, { factors: [[1000151n, 2000303n]] });
    // As many as a search beside the feed finds before its next turn.
    const others = referenceFactors(2e6, 2_040_000, 4n).map(({ p, q }) => [p, q]);
    expect(ledger.mersenne.factors.add(id + 1, others)).toBeGreaterThan(100);
    const { results } = exchange({ take: 5 });
    expect(results.map(claimOf)).toEqual(["1000151 1..30 false [2000303]"]);
    answer(results);
    ledger.addFactors(id, { factors: [[1000151n, 2000303n]] });
    expect(exchange({ take: 5 }).results).toEqual([]);

    answer(finish(line(100043, 1, 20)));
    const fresh = { p: Float64Array.of(100043), k: Float64Array.of(1) };
    ledger.addFactors(id, { factors: [], swept: { fresh } });
    expect(exchange({ take: 5 }).results.map(claimOf)).toEqual(["100043 1..20 false [200087]"]);
  });

  test('sends no "no factor" again that has proved false, though another feed sent it last', () => {
    const { ledger, feeds, finish, exchange, id } = bareFeed();
    const assignment = line(1000151, 1, 30, AID);
    expect(finish(assignment).map(claimOf)).toEqual(["1000151 1..30 true []"]);
    const other = feederOf(feeds, "other");
    expect(other.exchange({ assignments: [assignment], take: 1 }).results).toHaveLength(1);
    ledger.addFactors(id, { factors: [[1000151n, 2000303n]] });
    for (const { results } of [exchange({ take: 5 }), other.exchange({ take: 5 })])
      expect(results.map(claimOf)).toEqual(["1000151 1..30 false [2000303]"]);
  });

  test("lists a line once, though it came back after another feed had it", async () => {
    const { ledger, feeds, finish, answer, exchange, id } = bareFeed();
    const assignments = [line(1000003, 1, 30, AID)];
    answer(finish(assignments[0]));
    feederOf(feeds, "other").exchange({ assignments, take: 1 });
    expect(exchange({ assignments, take: 1 }).results).toHaveLength(1);
    expect(await collect(levelResults(ledger, id))).toHaveLength(1);
  });

  test("hands in the factor of an assignment that is dropped before its level ends", () => {
    const { ledger, exchange, id } = bareFeed();
    exchange({ assignments: [line(1000151, 1, 30), line(1000003, 1, 30)] });
    exchange({ assignments: [line(100043, 18, 28)] });
    ledger.addFactors(id, { factors: [[100043n, 9604129n]] });
    ledger.addFactors(id, { factors: [[1000151n, 2000303n]] });
    ledger.mersenne.coverage.add(id, { from: 1000151n, to: 1000151n, depth: { unit: "k", from: 1n, to: 1n } });
    ledger.mersenne.coverage.add(id, { from: 100043n, to: 100043n, depth: { unit: "k", from: 2n, to: 50n } });
    const { results, feed } = exchange({ assignments: [], dropOthers: true, take: 5 });
    expect(results.map(claimOf)).toEqual(["1000151 1..21 true [2000303]", "100043 18..28 false [9604129]"]);
    expect([feed.inHand, ledger.work.nextPending(id)]).toEqual([0, undefined]);
  });

  test("tells once that it has no work, unless it was meant to end", () => {
    const { feeds, exchange, alerts } = bareFeed();
    const tendAt = (...turns) => {
      for (const turn of turns) feeds.tend(1e12 + turn * IDLE_ALERT_MS);
    };
    exchange({ assignments: [ENDLESS] });
    tendAt(0, 2);
    exchange({ assignments: [], dropOthers: true });
    tendAt(3, 3.5);
    expect(alerts).toEqual([]);
    tendAt(4, 5, 6);
    expect(alerts).toEqual(["feed-idle"]);

    const ended = bareFeed();
    ended.exchange({ isLast: true });
    for (const turn of [0, 2]) ended.feeds.tend(1e12 + turn * IDLE_ALERT_MS);
    expect(ended.alerts).toEqual([]);
  });
});

describe("a work file's assignment", () => {
  const job = (p, from, to, id) => ({ exponent: `${p}`, bits: bits(from, to), id });
  const resultsOf = (coordinator, id) => collect(coordinator.searches.levelResults(id));

  test("has one line, whether its search is paused, finished, redone or run anew", async () => {
    let isStuck = true;
    const sticking = tampered(engine, ({ slices: [{ p, firstK }] }, honest, signal) =>
      isStuck && p === 1000003n && firstK > 1n ? untilAborted(signal) : honest(),
    );
    const coordinator = await open({ engine: sticking, settings: { maxUnitCost: 50_000, recheckShare: 0 } });
    const assignments = [job(1000003, 1, 38, AID)];
    const id = submit(coordinator, { assignments });
    await until("a whole level", () => coordinator.searches.get(id).progress.unitsDone > 0);
    coordinator.searches.pause(id);
    expect(await resultsOf(coordinator, id)).toEqual([]);
    isStuck = false;
    coordinator.searches.resume(id);
    await coordinator.searches.wait(id);
    const first = await resultsOf(coordinator, id);
    expect(first).toMatchObject([{ fromBits: 1, toBits: 38, rangeComplete: true, aid: AID }]);

    const [worker] = coordinator.workers.list();
    coordinator.workers.quarantine(worker.id);
    coordinator.workers.release(worker.id);
    await coordinator.searches.wait(id);
    const again = await run(coordinator, { assignments, stopAfter: "level" });
    expect([await resultsOf(coordinator, id), await resultsOf(coordinator, again.id)]).toEqual([first, first]);
  });

  test("carries over all that earlier searches did, and is still claimed whole", async () => {
    const coordinator = await open({ engine });
    const earlier = await run(coordinator, { assignments: [job(100043, 1, 25), job(1000003, 1, 30)] });
    const [, kept] = await resultsOf(coordinator, earlier.id);
    const edited = await run(coordinator, { assignments: [job(100043, 1, 27), job(1000003, 1, 30)], carryOver: true });
    expect(edited).toMatchObject({
      rowCount: 3,
      progress: { work: `${((2 ** 26 / 100043) | 0) - ((2 ** 24 / 100043) | 0)}` },
    });
    expect(await resultsOf(coordinator, edited.id)).toMatchObject([
      { fromBits: 1, toBits: 27, factors: [200087n, 9604129n, 47420383n] },
      kept,
    ]);
  });
});
