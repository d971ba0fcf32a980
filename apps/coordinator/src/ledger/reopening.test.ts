/** What is taken back for a missed factor, and that nothing which is reopened is ever pending or credited twice. */
import { computeJob, openEngine } from "@mfleet/engine";
import { FORMS, primesBetween } from "@mfleet/math";
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { kRangeOf } from "@mfleet/searches";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { takeAssignments } from "../assignments/work-file-intake.ts";
import { Planner } from "../dispatch/planner.ts";
import { settleAll } from "../dispatch/settle.ts";
import { examine } from "../dispatch/verifier.ts";
import { fleetOf } from "../testing/fleet.ts";
import {
  bits,
  closeCoordinators,
  importText,
  open,
  passingChecks,
  range,
  run,
  specOf,
  submit,
  withholding,
} from "../testing/searches.ts";
import { ERROR_STRIKES, LOSS_STRIKES } from "./reopener.ts";
import { ALL_KEYS } from "./storage/block-map.ts";
import { subtractRegions } from "./stores/region-sets.ts";
import { freshAt } from "./stores/work-store.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const [P, Q] = [100000037n, 579000214231n];
const AROUND = { exponents: range(P), bits: bits(39, 48) };
const MISSED = `missed the factor ${Q} of M${P} in search 1`;
const sly = passingChecks(engine, (q) => q === Q);

async function examined({ ledger }, member, unit, on = engine) {
  const job = { protocol: PROTOCOL_VERSION, id: unit.id, kind: "factor", unit: JSON.parse(unit.unit) };
  const outcome = { id: unit.id, returned: await computeJob(job, on, new AbortController().signal) };
  const examination = await examine(ledger.searches.plan(unit.search).kind, unit, outcome, (keys) =>
    ledger.mersenne.factors.within(keys),
  );
  return { member, unit, examination, lastArrival: ledger.arrivals.last().id };
}

const settle = ({ ledger, settings }, batch) => ledger.transaction(() => settleAll(ledger, settings, batch));

function topUp({ ledger, timing }, members) {
  const planner = new Planner(ledger, timing);
  while (
    ledger.transaction(() =>
      planner.fill(
        ledger.searches.runnable(),
        members,
        ledger.work.unitIdsOf(members.map(({ session }) => session)),
        members,
        0,
      ),
    ).unserved.length > 0
  );
}

/** Until no work is left, and then cleared. */
async function work(fleet, members, engineOf = () => engine) {
  for (topUp(fleet, members); members.some((member) => fleet.unitsOf(member)[0]); topUp(fleet, members)) {
    const batch = members.flatMap((member) =>
      fleet.unitsOf(member).map((unit) => examined(fleet, member, unit, engineOf(member))),
    );
    settle(fleet, await Promise.all(batch));
  }
  for (const { id } of members) fleet.ledger.receipts.clear(id, Number.MAX_SAFE_INTEGER);
  fleet.ledger.transaction(() => fleet.ledger.finishEmpty());
}

const add = ({ ledger }, factors) => ledger.transaction(() => ledger.mersenne.factors.add(null, factors));
const isCovered = ({ ledger }, p = P, q = Q) =>
  ledger.mersenne.coverage
    .read({ from: p, to: p }, { only: 1 })
    .searchedK(p)
    .some(({ from, to }) => from <= q / (2n * p) && q / (2n * p) <= to);
const totalsOf = ({ ledger }, id = 1) => [ledger.searches.get(id).work, ledger.searches.get(id).credit];
const archive = ({ ledger }, { id }) => ledger.transaction(() => [0, 1].map(() => ledger.receipts.markSound(id)));

describe("a factor in work that is on record as searched", () => {
  test.each([
    ["cleared", () => {}],
    ["archived", (fleet) => fleet.members.map((member) => archive(fleet, member))],
    ["cancelled", ({ ledger }) => ledger.transaction(() => ledger.reopener.halt(1, "cancelled"))],
    ["deleted", ({ ledger }) => ledger.transaction(() => ledger.deleteSearch(1))],
  ])("quarantines its worker alone, and takes back all its work, once that is %s", async (_name, later) => {
    const fleet = fleetOf(2, engine, AROUND);
    const [bad, good] = fleet.members;
    await work(fleet, fleet.members, (member) => (member === bad ? sly : engine));
    const units = fleet.ledger.workers.contributors(1, 2).find(({ id }) => id === good.id);
    later(fleet);
    expect(isCovered(fleet)).toBe(true);
    add(fleet, [[P, Q]]);
    expect([...fleet.ledger.workers.quarantines()]).toEqual([[bad.id, MISSED]]);
    expect([isCovered(fleet), fleet.ledger.workers.contributors(1, 2)]).toEqual([false, [units]]);
  });

  test("blames nobody where no receipt is left, and has its level searched again for the same credit", async () => {
    const fleet = fleetOf(1, engine, AROUND);
    await work(fleet, fleet.members, () => sly);
    const totals = totalsOf(fleet);
    fleet.ledger.sql.run("DELETE FROM receipts");
    add(fleet, [[P, Q]]);
    expect([fleet.ledger.workers.quarantines().size, isCovered(fleet)]).toEqual([0, false]);
    await work(fleet, fleet.members);
    expect([totalsOf(fleet), fleet.ledger.results.rows(1, { from: P, to: P })]).toEqual([totals, [[P, Q]]]);
  });

  test("is none past a stop, at a composite exponent, or of the other form", async () => {
    const fleet = fleetOf(1, engine, { exponents: range(100_000, 100_100), k: range(1, 3e5), stopAfter: "factor" });
    await work(fleet, fleet.members);
    const whole = await open({ engine });
    const { id } = await run(whole, { exponents: range(100_000, 100_100), k: range(1, 3e5) });
    expect(
      add(
        fleet,
        whole.searches.rows(id).rows.map((row) => row.map(BigInt)),
      ),
    ).toBeGreaterThan(0);
    // 200023 is prime, and divides 2^100011 - 1.
    add(fleet, [[100011n, 200023n]]);
    fleet.ledger.transaction(() => fleet.ledger.ofForm(FORMS.wagstaff).factors.add(null, [[100049n, 200099n]]));
    expect([fleet.ledger.workers.quarantines().size, fleet.ledger.searches.get(1).state]).toEqual([0, "done"]);
  });

  test.each([
    ["before", (batch) => batch],
    ["after", (batch) => batch.toReversed()],
  ])(
    "is proof when the unit that misses it is recorded %s the one that finds it, in one commit",
    async (_name, order) => {
      const fleet = fleetOf(2, engine, { ...AROUND, bits: bits(39, 43) });
      const [bad, good] = fleet.members;
      fleet.ledger.transaction(() => fleet.ledger.createSearch(specOf({ ...AROUND, bits: bits(38, 43) })));
      topUp(fleet, [good]);
      const batch = [
        await examined(fleet, bad, fleet.unitsOf(bad)[0], sly),
        await examined(fleet, good, fleet.unitsOf(good)[0]),
      ];
      settle(fleet, order(batch));
      expect([...fleet.ledger.workers.quarantines().keys()]).toEqual([bad.id]);
      expect([totalsOf(fleet), isCovered(fleet)]).toEqual([["0", "0"], false]);
      expect(totalsOf(fleet, 2)[0]).toBe(`${batch[1].examination.verified.work}`);
    },
  );

  test("is proof when a later sweep finds it", async () => {
    let isBad = true;
    const coordinator = await open({
      engine: withholding(engine, (_q, p) => isBad && p < 1e8 + 9000),
      settings: { checks: false },
    });
    const sweep = { exponents: range(1e8, 1e8 + 20_000), k: range(1, 100) };
    const { id } = await run(coordinator, sweep);
    isBad = false;
    await expect(coordinator.searches.wait(submit(coordinator, sweep))).rejects.toThrow(
      /missed the factor .* in search 1/,
    );
    expect(coordinator.searches.get(id)).toMatchObject({ state: "running", progress: { work: "0" } });
  });

  test.each([
    ["a dispatcher runs", true],
    ["none does", false],
  ])("is logged and alerted once, and its search reopened, for an import while %s", async (_name, isLive) => {
    const dataDir = scratchDir();
    const first = await open({ dataDir, engine: sly });
    const { id } = await run(first, AROUND);
    await first.close();
    const logger = { warn: vi.fn(), info() {}, debug() {}, error() {} };
    const channel = { name: "test", send: vi.fn(async () => {}) };
    const serve = () => open({ dataDir, engine, logger, alerts: { channels: [channel] } });
    const importer = await (isLive ? serve() : open({ dataDir }));
    await importText(importer, `${P},${Q}`);
    if (!isLive) await importer.close();
    const coordinator = isLive ? importer : await serve();
    await until("the alert and the log", () => channel.send.mock.calls[0] && logger.warn.mock.calls[0]);
    expect(logger.warn.mock.calls).toMatchObject([[{ reason: MISSED }, "worker quarantined"]]);
    expect(JSON.stringify(channel.send.mock.calls[0][0])).toContain(MISSED);
    coordinator.workers.release(coordinator.workers.list()[0].id);
    expect((await coordinator.searches.wait(id)).rowCount).toBe(1);
  });
});

test("the archive fills a row before it begins another, and gives back each receipt once", async () => {
  const fleet = fleetOf(1, engine, AROUND);
  const { ledger, members } = fleet;
  for (let time = 0; time < 2; time++) {
    settle(fleet, [await examined(fleet, members[0], fleet.unitsOf(members[0])[0])]);
    ledger.receipts.clear(members[0].id, Number.MAX_SAFE_INTEGER);
    archive(fleet, members[0]);
  }
  expect(["receipts", "keyArchive"].map((table) => ledger.sql.number(`SELECT count(*) FROM ${table}`))).toEqual([0, 1]);
  expect(ledger.transaction(() => ledger.reopener.disown(ledger.workers.get(members[0].id), "lied"))).toBe(2);
  expect(totalsOf(fleet)).toEqual(["0", "0"]);
});

describe("work that is reopened is credited once", () => {
  const upTo = (level, more) => ({ exponents: range(110_470, 110_540), bits: bits(1, level), ...more });

  test.each([
    ["lender and then borrower", [0, 1]],
    ["borrower and then lender", [1, 0]],
  ])("after quarantines of %s, and however often its search starts over", async (_name, order) => {
    const plain = fleetOf(1, engine, upTo(37));
    await work(plain, plain.members);

    const fleet = fleetOf(3, engine, upTo(33), { maxUnitCost: 4e5 });
    const { ledger, members } = fleet;
    const change = (body) => ledger.transaction(body);
    change(() => ledger.reopener.handBack(members.flatMap(fleet.unitsOf)));
    await work(fleet, [members[0]]);
    change(() => ledger.deleteSearch(1));
    const id = change(() => ledger.createSearch(specOf(upTo(37, { skipSearched: true }))));
    await work(fleet, [members[1]]);
    const startOver = () => ledger.reopener.startOver(ledger.searches.plan(id), [{ from: 0n, to: 10n ** 6n }]);
    for (const index of order)
      change(() => ledger.reopener.quarantine(ledger.workers.get(members[index].id), "failed"));
    for (let time = 0; time < 2; time++) change(startOver);
    await work(fleet, [members[2]]);
    expect(totalsOf(fleet, id)).toEqual(totalsOf(plain));
    change(startOver);
    await work(fleet, [members[2]]);
    expect(totalsOf(fleet, id)).toEqual(totalsOf(plain));
  });

  test("when a work file that is partly done starts over", async () => {
    const assignments = Array.from(primesBetween(100_000n, 105_000n), (p) => ({ exponent: p, bits: bits(20, 26) }));
    const totals = [];
    for (const times of [0, 2]) {
      const fleet = fleetOf(1, engine, upTo(2));
      const { ledger, members } = fleet;
      await work(fleet, members);
      const list = await takeAssignments(ledger, [assignments]);
      const id = ledger.transaction(() => ledger.createSearch(specOf({ list })));
      topUp(fleet, members);
      settle(fleet, [await examined(fleet, members[0], fleet.unitsOf(members[0])[0])]);
      for (let time = 0; time < times; time++)
        ledger.transaction(() => ledger.reopener.startOver(ledger.searches.plan(id), [ALL_KEYS]));
      await work(fleet, members);
      totals.push(totalsOf(fleet, id));
    }
    expect(totals[1]).toEqual(totals[0]);
    expect(totals[0][0]).not.toBe("0");
  });

  test.each([[[0]], [[1]], [[0, 1]]])("after a stop was lifted, and workers %j are quarantined", async (chosen) => {
    const fleet = fleetOf(3, engine, { kind: "feed", name: "feed" }, { maxUnitCost: 1e7 });
    const { ledger, members } = fleet;
    ledger.feeds.create(1, "feed", "folder");
    const levels = (from, to) => ({ from: P, to: P, depth: { unit: "bits", from, to } });
    const queue = (region) => ledger.work.addPending(ledger.searches.plan(1), [region], freshAt);
    ledger.transaction(() => queue(levels(39n, 46n)));
    await work(fleet, [members[0]]);
    ledger.transaction(() => {
      ledger.results.removeStop(1, P);
      queue(levels(43n, 46n));
    });
    await work(fleet, [members[1]]);
    for (const index of chosen)
      ledger.transaction(() => ledger.reopener.quarantine(ledger.workers.get(members[index].id), "failed"));
    const pending = ledger.work.pendingOfSearch(1).map(({ region }) => region.depth);
    expect(pending).toEqual(chosen.map((index) => [levels(39n, 40n), levels(43n, 46n)][index].depth));
  });

  test("since a difference of regions holds each k that it should, once", () => {
    const span = (most) =>
      fc
        .tuple(fc.bigInt(1n, most), fc.bigInt(1n, most))
        .map(([a, b]) => (a < b ? { from: a, to: b } : { from: b, to: a }));
    const depth = fc.oneof(
      span(14n).map((levels) => ({ unit: "bits", ...levels })),
      span(80n).map((k) => ({ unit: "k", ...k })),
    );
    const keys = fc.oneof(span(20n), fc.constantFrom({ from: 1n, to: 1n }, { from: 7n, to: 7n }));
    const regions = fc.array(
      fc.tuple(keys, depth).map(([{ from, to }, depth]) => ({ from: 100n + from, to: 100n + to, depth })),
      { maxLength: 8 },
    );
    const candidatesOf = (list) =>
      list.flatMap(({ from, to, depth }) =>
        [...primesBetween(from, to)].flatMap((p) => {
          const k = kRangeOf(depth, p);
          return Array.from({ length: Number(k.to - k.from + 1n) }, (_, index) => `${p},${k.from + BigInt(index)}`);
        }),
      );
    const property = fc.property(regions, regions, (wanted, holes) => {
      const taken = new Set(candidatesOf(holes));
      const left = [...new Set(candidatesOf(wanted))].filter((candidate) => !taken.has(candidate));
      expect(candidatesOf(subtractRegions(wanted, holes)).sort()).toEqual(left.sort());
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test.each([
  ["fails", ERROR_STRIKES],
  ["loses", LOSS_STRIKES],
])("a unit that a key %s again and again fails no search, and is not given ever more time", (_name, strikes) => {
  const fleet = fleetOf(1, engine, AROUND);
  const { ledger, members, unitsOf } = fleet;
  const [{ id: worker }] = members;
  const fail = () => {
    topUp(fleet, members);
    ledger.transaction(() => ledger.reopener.handBack(unitsOf(members[0]), { strikes, reason: "broken", worker }));
  };
  ledger.sql.run("UPDATE workers SET key = 1");
  for (let time = 0; time < 25; time++) fail();
  expect(ledger.searches.get(1).state).toBe("running");
  for (const pending of ledger.work.retries(1))
    expect([pending.strikes < 4, pending.failedOn]).toEqual([true, [worker]]);
  ledger.sql.run("UPDATE workers SET key = NULL");
  for (let time = 0; time < 25; time++) fail();
  expect(ledger.searches.get(1).state).toBe("failed");
});
