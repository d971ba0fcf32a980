/** What the dispatcher does only for many workers at once. */
import { computeJob, openEngine } from "@mfleet/engine";
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { factor, mergeRanges } from "@mfleet/searches";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import { fleetOf } from "../testing/fleet.ts";
import { range } from "../testing/searches.ts";
import { CheckExaminer } from "./check-examiner.ts";
import { Clearing } from "./clearing.ts";
import { CROWD, Examiner } from "./examiner.ts";
import { Reclaimer } from "./reclaimer.ts";
import { settleAll } from "./settle.ts";
import { examineInThread } from "./verifier-threads.ts";

vi.mock("./verifier-threads.ts", { spy: true });

const engine = await openEngine({ device: "cpu", threads: 1 });
afterAll(() => engine.close());

const P = 66362159n;
const DEEP = { exponents: range(P), k: range(1e12, 2e12) };

async function outcomeOf(job) {
  const returned = await computeJob(job, engine, new AbortController().signal);
  return { id: job.id, returned: { ...returned, ran: { fromMs: 0, toMs: 1 } } };
}

async function answerOf(member, unit) {
  const job = { protocol: PROTOCOL_VERSION, id: unit.id, kind: "factor", unit: JSON.parse(unit.unit) };
  return { member, unit, outcome: await outcomeOf(job) };
}

/** `review` gives the workers that it sent a check. */
function clearingOf({ ledger, timing, roster, members, id }) {
  const clearing = new Clearing({ ledger, timing, transport: { embedded: false } }, roster);
  const round = { searches: [id], workers: members, visited: members, assigned: new Set(members), hurried: new Set() };
  function review(now, fields = {}) {
    const unasked = members.filter((member) => clearing.jobsOf(member).size === 0);
    clearing.review({ ...round, now, ...fields }, new Map());
    return unasked.filter((member) => clearing.jobsOf(member).size > 0);
  }
  return { clearing, review };
}

async function record(fleet, answers) {
  const examiner = new Examiner(fleet.ledger, () => {});
  const batch = [];
  for (const { member, unit, outcome } of answers) {
    batch.push({ member, unit, examination: await examineFully(examiner, { member, unit, outcome }) });
  }
  return fleet.ledger.transaction(() => settleAll(fleet.ledger, fleet.settings, batch));
}

/** On a slow machine an examination may be set aside. */
const examineFully = (examiner, { member, unit, outcome }) =>
  vi.waitUntil(() => examiner.examine(member, unit, outcome), { timeout: 60_000 });

test("slices cut at once leave no k out, none twice, and the right cost pending", () => {
  const { ledger, id, members } = fleetOf(40, engine, DEEP);
  const [open, pending] = [ledger.work.openRegions(id), ledger.work.pendingOfSearch(id)];
  const depths = [...open, ...pending.map(({ region }) => region)].map(({ depth }) => depth);
  expect([open.length, pending.length]).toEqual([3 * members.length, 1]);
  expect(mergeRanges(depths)).toMatchObject([{ from: 10n ** 12n, to: 2n * 10n ** 12n }]);
  expect(depths.reduce((sum, { from, to }) => sum + to - from + 1n, 0n)).toBe(10n ** 12n + 1n);
  expect(ledger.searches.get(id).pendingCost).toBeCloseTo(pending[0].cost, 0);
});

test("a seed replays salts, second runs and checks, and without one they differ", () => {
  function drawsOf(seed) {
    const fleet = fleetOf(4, engine, DEEP, { seed, recheckShare: 0.5 });
    const { clearing, review } = clearingOf(fleet);
    const checks = review(0).flatMap((member) => Array.from(clearing.jobsOf(member).values(), ({ unit }) => unit));
    const units = fleet.members.flatMap(fleet.unitsOf);
    return [units.map(({ unit }) => unit), units.map(({ runTwice }) => runTwice), checks];
  }
  const draws = drawsOf("a");
  expect(drawsOf("a")).toEqual(draws);
  for (const [place, other] of drawsOf("b").entries()) expect(other).not.toEqual(draws[place]);
  expect(drawsOf(undefined)[0]).not.toEqual(drawsOf(undefined)[0]);
});

test("slices that end in any order cover their exponent, and can be taken back, in few rows", () => {
  const { ledger, id } = fleetOf(0, engine, DEEP);
  const { coverage } = ledger.ofSearchForm(id);
  const sliceOf = (place) => ({
    from: P,
    to: P,
    depth: { unit: "k", from: BigInt(10 * place + 1), to: BigInt(10 * place + 10) },
  });
  const places = [...Array(60).keys()];
  const order = fc.shuffledSubarray(places, { minLength: places.length });
  fc.assert(
    fc.property(order, fc.subarray(places), (ended, lost) => {
      const done = new Set();
      function change(place, isDone) {
        ledger.transaction(() => coverage[isDone ? "add" : "remove"](id, sliceOf(place)));
        done[isDone ? "add" : "delete"](place);
        const expected = mergeRanges(Array.from(done, (each) => sliceOf(each).depth));
        const read = coverage.read({ from: P, to: P }, "all");
        expect(read.searchedK(P)).toMatchObject(expected.map(({ from, to }) => ({ from, to })));
        expect(read.patchesOf(P)).toHaveLength(expected.length);
      }
      for (const place of ended.slice(0, 30)) change(place, true);
      for (const place of lost) change(place, false);
      for (const place of ended) if (!done.has(place)) change(place, true);
      expect(ledger.sql.number("SELECT count(*) FROM coverage")).toBeLessThanOrEqual(1);
      ledger.transaction(() => coverage.remove(id, { from: P, to: P, depth: { unit: "k", from: 1n, to: 600n } }));
    }),
    { seed: 20, numRuns: 8 },
  );
});

test("thousands of slices, every other one unchecked, are read and taken back", () => {
  const { ledger, id, members } = fleetOf(1, engine, DEEP);
  const { coverage } = ledger.ofSearchForm(id);
  const kOf = (place) => ({ from: BigInt(10 * place + 1), to: BigInt(10 * place + 10) });
  const everyOther = (first) => Array.from({ length: 1000 }, (_, index) => kOf(first + 2 * index));
  const sliceOf = (k) => ({ from: P, to: P, depth: { unit: "k", ...k } });
  const totals = { cost: 0, work: 0n, credit: 0n, expectedFactors: 0, missingFactors: 0, isShort: false };
  ledger.transaction(() => {
    coverage.add(id, sliceOf({ from: 1n, to: 20_000n }));
    for (const k of everyOther(0))
      ledger.receipts.add(members[0].id, { ...totals, search: id, position: 0, regions: [sliceOf(k)] }, true);
  });
  expect(coverage.readCleared({ from: P, to: P }).searchedK(P)).toEqual(everyOther(1));

  ledger.transaction(() => ledger.reopener.withdraw(members[0].id));
  expect(coverage.read({ from: P, to: P }, "all").searchedK(P)).toEqual(everyOther(1));
  const pending = mergeRanges(ledger.work.pendingOfSearch(id).map(({ region }) => region.depth));
  expect(pending.slice(0, -1)).toEqual(everyOther(0));
});

test("the unchecked work of a crowd that has left is withdrawn a hundred workers a round, until none is left", () => {
  const fleet = fleetOf(231, engine, DEEP);
  const { ledger, roster, id } = fleet;
  const [stayer, ...leavers] = fleet.members;
  const totals = { work: 0n, credit: 0n, expectedFactors: 0, missingFactors: 0, isShort: false };
  ledger.transaction(() => {
    for (const member of leavers) {
      const [unit] = fleet.unitsOf(member);
      ledger.work.closeUnit(unit.id);
      ledger.ofSearchForm(id).coverage.add(id, ...unit.regions);
      ledger.receipts.add(member.id, { ...unit, ...totals }, true);
      roster.remove(member, 0);
    }
  });
  const { review } = clearingOf(fleet);
  const owingAfter = (endsRotation) => {
    review(60_000, { endsRotation, visited: [], workers: [stayer], assigned: new Set() });
    return ledger.receipts.workersUncleared().size;
  };
  expect([false, true, false, false].map(owingAfter)).toEqual([230, 130, 30, 0]);
  expect(ledger.ofSearchForm(id).coverage.read({ from: P, to: P }, "all").isEmpty).toBe(true);
});

test("a crowd is examined in a thread, and as strictly", async () => {
  // M100043 has the factor 2kp + 1 with k = 1, and the ledger is told of it.
  const fleet = fleetOf(CROWD, engine, { exponents: range(100043), k: range(1, 1e9), stopAfter: "never" });
  const { ledger, members, unitsOf } = fleet;
  ledger.transaction(() => ledger.mersenne.factors.add(null, [[100043n, 200087n]]));
  const answers = await Promise.all(members.map((member) => answerOf(member, unitsOf(member)[0])));
  const [blind, liar, garbled] = answers.map(({ outcome }) => outcome.returned);
  blind.result = blind.result.filter((witness) => witness !== "100043,1");
  liar.result = ["100043,2"];
  garbled.result = 7;
  const { clearing, review } = clearingOf(fleet);
  const checks = await Promise.all(
    review(0)
      .slice(0, 2)
      .map(async (member) => {
        const [check] = clearing.jobsOf(member).values();
        return { member, check, outcome: await outcomeOf(check) };
      }),
  );
  checks[1].outcome.returned.result.pop();

  const examiner = new Examiner(ledger, () => {});
  examiner.begin(answers, true);
  const woken = [];
  const checkExaminer = new CheckExaminer((member) => woken.push(member));
  await checkExaminer.examine([...checks, ...checks], true);
  expect(checkExaminer.takeVerdicts(), "the round does not wait for checks").toEqual([]);
  await vi.waitUntil(() => woken.length === checks.length, { timeout: 60_000 });
  expect(vi.mocked(examineInThread).mock.calls.flat(2)).toHaveLength(answers.length + checks.length);
  const examinations = await Promise.all([
    ...checkExaminer.takeVerdicts().map(({ examination }) => examination),
    ...answers.map((answer) => examineFully(examiner, answer)),
  ]);
  expect(examinations).toMatchObject([
    { type: "good", verified: { isRecomputed: true } },
    { type: "false", reason: expect.stringMatching(/is missing/) },
    { type: "false", reason: "the known factor 200087 of M100043 is missing" },
    { type: "false", reason: "k = 2 of M100043 is a false witness" },
    { type: "error", reason: "the result is malformed" },
    ...answers.slice(3).map(({ outcome }) => ({ type: "good", result: outcome.returned.result })),
  ]);
});

test("a quarantine takes back the totals of units recorded earlier in the same commit", async () => {
  const fleet = fleetOf(2, engine, DEEP);
  const [liar, honest] = await Promise.all(
    fleet.members.map((member) => Promise.all(fleet.unitsOf(member).map((unit) => answerOf(member, unit)))),
  );
  liar[1].outcome.returned.result = [`${P},2`];
  const settled = await record(fleet, [liar[0], honest[0], liar[1], honest[1], liar[2]]);
  expect(settled.map(({ as }) => as)).toEqual(["recorded", "recorded", "failed", "recorded", "discarded"]);
  const kept = [settled[1], settled[3]];
  expect(fleet.ledger.searches.get(fleet.id)).toMatchObject({
    work: String(kept.reduce((sum, { examination }) => sum + examination.verified.work, 0n)),
    doneCost: expect.closeTo(kept[0].unit.cost + kept[1].unit.cost),
  });
});

test("a round visits those with news and a slice of the rest, so that all are visited in turn", () => {
  const { roster, members } = fleetOf(25, engine, DEEP);
  const placesOf = ({ visited, endsRotation }) => [visited.map((member) => members.indexOf(member)), endsRotation];
  expect(placesOf(roster.nextVisits(25))).toEqual([[...members.keys()], true]);

  const beat = (place, units) => roster.hear({ ...members[place].heartbeat, units });
  for (const member of members) Object.assign(member, { isSupplied: true }).heartbeat.units = ["a", "b"];
  expect([beat(24, ["a", "b"]), beat(22, ["b", "c"])]).toEqual([false, true]);
  roster.admit(1);
  const from = (first, length) => Array.from({ length }, (_, index) => first + index);
  expect([1, 2, 3, 4].map(() => placesOf(roster.nextVisits(10)))).toEqual([
    [[22, ...from(0, 10)], false],
    [from(10, 10), false],
    [from(20, 5), true],
    [from(0, 10), false],
  ]);
});

test("a heartbeat without news still has its worker's orders repeated, since they lapse in Redis", () => {
  const { roster, members } = fleetOf(2, engine, DEEP);
  members[0].orders = JSON.stringify({ paused: true });
  for (const member of members) {
    Object.assign(member, { isSupplied: true, woken: false }).heartbeat.units = ["a", "b"];
    roster.hear(member.heartbeat);
  }
  roster.admit(1);
  expect(members.map(({ woken }) => woken)).toEqual([true, false]);
});

describe("a worker keeps its units for as long as they may take", () => {
  function reclaimedAt(fleet, now) {
    const { ledger, timing, roster, members } = fleet;
    const reclaimer = new Reclaimer({ ledger, timing, transport: { embedded: false } }, roster);
    return ledger.transaction(() => reclaimer.fromSlow(now, members, members, () => false));
  }

  test.each([
    ["by default", {}, 2, 15_000],
    ["with long units", { unitMs: 600_000 }, 2, 3_000_000],
    ["with little patience", { stragglerMs: 100 }, 2, 15_000],
    ["with both, and a first unit", { stragglerMs: 100, unitMs: 1, maxUnitCost: 1e9 }, 2, 10_000],
    ["in a large fleet, even once it has shrunk", {}, 10_000, 600_000],
  ])("%s", (_name, settings, workers, patienceMs) => {
    const fleet = fleetOf(2, engine, DEEP, settings);
    const [busy] = fleet.members;
    fleet.timing.workers = workers;
    for (const { id, cost } of fleet.unitsOf(busy)) busy.send(id, 0, fleet.timing, { kind: factor, cost });
    fleet.timing.workers = 2;
    expect([reclaimedAt(fleet, 0.99 * patienceMs), reclaimedAt(fleet, 1.01 * patienceMs)]).toEqual([0, 3]);
  });

  test("and behind the check of an hour's work, which alone takes 14 s", () => {
    const fleet = fleetOf(2, engine, DEEP, { checkMs: 3_600_000 });
    const [busy] = fleet.members;
    busy.finished(0, factor, 1e15, { fromMs: 0, toMs: 3_600_000 });
    busy.send("check", 0, fleet.timing);
    for (const { id, cost } of fleet.unitsOf(busy)) busy.send(id, 0, fleet.timing, { kind: factor, cost });
    expect([reclaimedAt(fleet, 71_000), reclaimedAt(fleet, 73_000)]).toEqual([0, 3]);
  });
});

describe("the spacing of checks", () => {
  test("when many join at once, the first few are checked at once and the rest 21 a second, each once", () => {
    const { review } = clearingOf(fleetOf(60, engine, DEEP));
    const asked = [0, 47, 48, 528, 60_000, 120_000].map((now) => review(now));
    expect(asked.map(({ length }) => length)).toEqual([33, 0, 1, 10, 16, 0]);
    expect(new Set(asked.flat()).size).toBe(60);
  });

  test("workers get their checks in the order in which they fell due, whatever the order of later visits", () => {
    const { members, ...fleet } = fleetOf(60, engine, DEEP);
    const { review } = clearingOf({ ...fleet, members });
    expect(review(0)).toEqual(members.slice(0, 33));
    expect(review(480, { visited: members.toReversed() })).toEqual(members.slice(33, 43));
  });

  test("a check that a search or an idle worker waits for jumps the line", async () => {
    const fleet = fleetOf(40, engine, DEEP);
    const [hurried, idle] = fleet.members.slice(-2);
    await record(fleet, await Promise.all([hurried, idle].map((member) => answerOf(member, fleet.unitsOf(member)[0]))));
    const { review } = clearingOf(fleet);
    expect(review(0)).toEqual(fleet.members.slice(0, 33));
    expect(review(0, { hurried: new Set([hurried.id]) })).toEqual([hurried]);
    const assigned = new Set(fleet.members.filter((member) => member !== idle));
    expect(review(0, { assigned, isCutShort: true })).toEqual([]);
    expect(review(0, { assigned })).toEqual([idle]);
  });

  test("in a large fleet, a check does not queue behind a unit in reserve, but goes ahead of the next", async () => {
    const fleet = fleetOf(3, engine, DEEP);
    const [full, refilled, short] = fleet.members;
    for (const member of fleet.members) for (const { id } of fleet.unitsOf(member)) member.send(id, 0, fleet.timing);
    await record(fleet, await Promise.all(fleet.members.map((member) => answerOf(member, fleet.unitsOf(member)[0]))));
    short.sent.delete([...short.sent.keys()][0]);
    fleet.timing.workers = 10_000;
    const { review } = clearingOf(fleet);
    expect(review(0, { assigned: new Set([refilled]) })).toEqual([refilled, short]);
    fleet.timing.workers = 3;
    expect(review(0, { assigned: new Set() })).toEqual([full]);
  });

  test.each([
    ["an eighth of the usual time after it joins", 2, 0, 15_000],
    ["an eighth of its stay", 2, 400_000, 50_000],
    ["no more than the usual time", 2, 4_000_000, 120_000],
    ["57 ms for each other worker", 10_001, 0, 570_000],
  ])("a worker that has passed is next checked after %s", async (_name, count, passedAt, waitMs) => {
    const fleet = fleetOf(2, engine, DEEP);
    fleet.timing.workers = count;
    const { clearing, review } = clearingOf(fleet);
    const [member] = review(0);
    const examiner = new CheckExaminer(() => {});
    for (const check of clearing.jobsOf(member).values())
      await examiner.examine([{ member, check, outcome: await outcomeOf(check) }], false);
    clearing.take(examiner.takeVerdicts(), passedAt);
    await record(fleet, [await answerOf(member, fleet.unitsOf(member)[0])]);
    const isAskedAt = (now) => review(now, { assigned: new Set([member]) }).includes(member);
    expect([isAskedAt(passedAt + waitMs - 1), isAskedAt(passedAt + waitMs)]).toEqual([false, true]);
  });
});
