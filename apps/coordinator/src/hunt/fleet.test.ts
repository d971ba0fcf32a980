import { openEngine } from "@mfleet/engine";
import { kindOf } from "@mfleet/searches";
import { afterAll, expect, test } from "vitest";
import { Planner } from "../dispatch/planner.ts";
import { freshAt } from "../ledger/stores/work-store.ts";
import { fleetOf } from "../testing/fleet.ts";
import { range, specOf } from "../testing/searches.ts";
import { speedsOf } from "./speeds.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterAll(() => engine.close());

/** Two workers and a hunt whose first exponents are released. The first is faster at both, but far more so at factoring. */
function mixedFleet() {
  const fleet = fleetOf(2, engine, { kind: "perfect", exponents: range(90_000, 99_000) }, { maxUnitCost: 1e9 });
  const { ledger, members, id } = fleet;
  const rates = [
    { deepen: 100e9, perfect: 4e9 },
    { deepen: 1e9, perfect: 1e9 },
  ];
  for (const [place, member] of members.entries()) {
    member.heartbeat.stepThreads = 1;
    for (const [second, [kind, cost]] of Object.entries(rates[place]).entries())
      member.finished(0, kindOf(kind), cost, { fromMs: 1000 * second, toMs: 1000 * (second + 1) });
  }
  const release = () =>
    ledger.work.addPending(ledger.searches.plan(id), [{ from: 80_000n, to: 89_000n }], () => freshAt(0));
  const addChild = () => {
    const child = ledger.createSearch(specOf({ kind: "deepen", exponents: range(90_000, 99_000), toBits: 60 }));
    ledger.searches.adopt(ledger.searches.get(id), child);
  };
  function kindsGiven(...changes) {
    const planner = new Planner(ledger, fleet.timing);
    const units = new Map();
    ledger.transaction(() => {
      for (const change of changes) change();
      while (planner.fill(ledger.searches.runnable(), members, units, members, 0).unserved.length > 0);
    });
    const kinds = members.map((member) => [
      ...new Set(fleet.unitsOf(member).map(({ search }) => ledger.searches.get(search).kind)),
    ]);
    ledger.close();
    return kinds;
  }
  return { members, release, addChild, kindsGiven };
}

test("each worker gets what it is comparatively best at, and either kind of work sooner than none", () => {
  const both = mixedFleet();
  expect(speedsOf(both.members)).toMatchObject({ factoring: 101e9, steps: 5e9 });
  expect(both.kindsGiven(both.release, both.addChild)).toEqual([["deepen"], ["perfect"]]);
  const factoring = mixedFleet();
  expect(factoring.kindsGiven(factoring.addChild)).toEqual([["deepen"], ["deepen"]]);
  const testing = mixedFleet();
  expect(testing.kindsGiven(testing.release)).toEqual([["perfect"], ["perfect"]]);
});
