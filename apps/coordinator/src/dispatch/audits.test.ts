/** Workers that are alone, with default settings, and that return every witness but withhold factors. */
import { openEngine } from "@mfleet/engine";
import { bitLength, FORMS } from "@mfleet/math";
import { factor, levelOf, slicesOf } from "@mfleet/searches";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import { Ledger } from "../ledger/ledger.ts";
import { subtractRegions } from "../ledger/stores/region-sets.ts";
import { freshAt } from "../ledger/stores/work-store.ts";
import { Settings } from "../settings.ts";
import { fleetOf } from "../testing/fleet.ts";
import {
  bits,
  closeCoordinators,
  importText,
  linesOf,
  open,
  passingChecks,
  range,
  run,
  specOf,
  submit,
  withholding,
} from "../testing/searches.ts";
import { COUNTED_SEARCHES, WIDE_BETWEEN_NARROW } from "../testing/withholders.ts";
import { EmbeddedBackend } from "../transport/embedded-backend.ts";
import { Gateway } from "../transport/gateway.ts";
import { OwnCpu } from "../transport/own-cpu.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Planner } from "./planner.ts";
import { Timing } from "./timing.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(async () => {
  vi.restoreAllMocks();
  await closeCoordinators();
});
afterAll(() => engine.close());

async function expectCaught(coordinator, fields, reason = /missed the factor/) {
  const id = submit(coordinator, fields);
  await expect(coordinator.searches.wait(id)).rejects.toThrow(reason);
  expect(coordinator.searches.get(id).progress.work).toBe("0");
  return id;
}

test.each(Object.entries(COUNTED_SEARCHES))(
  "one that passes its checks is caught by an audit of %s",
  async (_name, fields) => {
    await expectCaught(await open({ engine: passingChecks(engine) }), fields);
  },
);

test("what the audit found is among the rows once the work is done again", async () => {
  const fields = COUNTED_SEARCHES["a deepen"];
  let isBad = true;
  const coordinator = await open({ engine: passingChecks(engine, () => isBad) });
  const id = await expectCaught(coordinator, fields);
  isBad = false;
  coordinator.workers.release(coordinator.workers.list()[0].id);
  await coordinator.searches.wait(id);
  const honest = await open({ engine });
  expect(await linesOf(coordinator, id)).toEqual(await linesOf(honest, (await run(honest, fields)).id));
});

test("where an import took the factors away, an honest worker is audited and cleared, and a withholder is caught at the levels that it left", async () => {
  const fields = { exponents: range(1e8, 1e8 + 12_000), bits: bits(1, 45) };
  const first = await open({ engine });
  const factors = await linesOf(first, (await run(first, fields)).id);

  const audits = vi.spyOn(OwnCpu.prototype, "compute");
  const honest = await open({ engine });
  await importText(honest, factors.join("\n"));
  expect(await run(honest, { ...fields, skipKnown: true })).toMatchObject({ state: "done", rowCount: 0 });
  expect([honest.workers.list()[0].reason, audits.mock.calls.length > 0]).toEqual([null, true]);

  const sly = await open({ engine: passingChecks(engine) });
  await importText(sly, factors.filter((row) => bitLength(BigInt(row.split(",")[1])) <= 37).join("\n"));
  await expectCaught(sly, { ...fields, skipKnown: true });
});

test("the first lines of a feed are audited before they clear, though they expect too few factors to count", async () => {
  const ledger = new Ledger();
  const id = ledger.transaction(() => ledger.createSearch(specOf({ kind: "feed", name: "trickle" })));
  ledger.feeds.create(id, "trickle", "folder");
  const line = { from: 100000037n, to: 100000037n, depth: { unit: "bits", from: 39n, to: 44n } };
  ledger.transaction(() => ledger.work.addPending(ledger.searches.plan(id), [line], freshAt));
  const taken = vi.spyOn(ledger.receipts, "take");
  const timing = new Timing(Settings.parse({}));
  const transport = new Gateway(new EmbeddedBackend(passingChecks(engine)), timing);
  const dispatcher = new Dispatcher({ ledger, timing, transport, runs: () => true });
  await dispatcher.start();
  await until("the quarantine", () => ledger.workers.quarantines().size > 0);
  expect(ledger.workers.get(1).quarantine).toBe("missed the factor 579000214231 of M100000037 in search 1");
  expect(taken.mock.results[0].value).toMatchObject([{ uncleared: 1 }]);
  await dispatcher.stop();
  ledger.close();
});

test("an audit that cannot run clears nothing, and in the end fails the search with its reason", async () => {
  vi.spyOn(OwnCpu.prototype, "compute").mockRejectedValue(new Error("no memory"));
  const coordinator = await open({ engine: passingChecks(engine) });
  const { state, error } = await run(coordinator, { exponents: range(1e8, 1e8 + 500), k: range(1, 2000) });
  expect([state, error]).toEqual(["failed", expect.stringMatching(/could not run its work again: no memory/)]);
});

test("an audit keeps to its budget, takes no k twice, reaches every level, and leaves out work that is too deep", () => {
  let state = 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const receiptOf = (fields) => {
    const regions = factor.cutter.regions(specOf(fields));
    const { cost, expectedFactors } = factor.cutter.size({}, regions[0]);
    return { search: 1, regions, cost, missingFactors: 0.9 * expectedFactors };
  };
  const wide = receiptOf({ exponents: range(1e8, 1e8 + 1e5), bits: bits(44, 52) });
  const single = receiptOf({ exponents: range(66362159), bits: bits(1, 60) });
  for (const budget of [2e8, 6e9]) {
    const { pieces } = factor.checker.planAudit([wide, single], budget, random);
    const costOf = (regions) => regions.reduce((sum, region) => sum + factor.cutter.size({}, region).work, 0);
    expect(costOf(pieces)).toBeLessThan(1.5 * budget);
    expect(costOf(subtractRegions(pieces, []))).toBe(costOf(pieces));
    expect(costOf(subtractRegions(pieces, [...wide.regions, ...single.regions]))).toBe(0);
    expect(new Set(pieces.filter(({ from }) => from >= 1e8).map(({ depth }) => depth.to)).size).toBe(8);
  }
  expect(
    factor.checker.planAudit([receiptOf({ exponents: range(66362159), bits: bits(73, 74) })], 6e9, random).pieces,
  ).toEqual([]);
});

test("a worker that lacks factors in deep work has more of its units run by another", () => {
  const deep = { exponents: range(66362159), bits: bits(73, 74) };
  const { ledger, timing, members, unitsOf } = fleetOf(2, engine, deep, { seed: "doubt" });
  members[0].lacksFactors = true;
  const planner = new Planner(ledger, timing);
  const runTwice = [0, 0];
  for (let round = 0; round < 50; round++) {
    ledger.transaction(() => ledger.reopener.handBack(members.flatMap(unitsOf)));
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
    for (const [place, member] of members.entries())
      runTwice[place] += unitsOf(member).filter((unit) => unit.runTwice).length;
  }
  expect(runTwice.map((count) => count / 150)).toEqual([expect.closeTo(0.2, 1), 0]);
});

test.each(["mersenne", "wagstaff"])(
  "one that withholds new %s factors above 2^64 fails a check, given wide lines between narrow ones",
  async (form) => {
    const coordinator = await open({
      engine: withholding(engine, (q) => q >> 64n > 0n),
      settings: { maxUnitCost: 3e5 },
    });
    await expectCaught(coordinator, { ...WIDE_BETWEEN_NARROW, form }, /failed a check: the factor \d{20,} of/);
  },
);

test.each(Object.values(FORMS))("a check of $name numbers has a slice within every level of every region", (form) => {
  const regionsOf = (fields) => factor.cutter.regions(specOf(fields));
  const done = [
    regionsOf({ exponents: range(1e8, 1e8 + 20_000), k: range(1, 2000) }),
    [90, 128].flatMap((to, n) => regionsOf({ exponents: range([66362159, 1009][n]), bits: bits(to - 1, to) })),
    regionsOf({ exponents: range(1e12, 1e12 + 900), bits: bits(45, 80) }),
  ];
  const slices = factor.checker
    .checks(
      done.map((regions) => ({ form, regions })),
      { cost: 0 },
    )
    .flatMap((unit) => [...slicesOf(unit, new Map())]);
  const checked = slices
    .filter(({ p, firstK, lastK }) => lastK - firstK >= 511n && levelOf(p, firstK) === levelOf(p, lastK))
    .map(({ p, lastK }) => levelOf(p, lastK));
  const from = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
  expect(checked).toEqual(expect.arrayContaining([...from(28, 39), ...from(46, 80), 90, 128]));
});
