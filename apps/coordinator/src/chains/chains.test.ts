/** Chains of any size in the ledger and the planner, with outcomes that are made up. */
import { openEngine } from "@mfleet/engine";
import { StepOutcome } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { layBlames } from "../dispatch/faults.ts";
import { Planner } from "../dispatch/planner.ts";
import { Rates } from "../dispatch/rates.ts";
import { Recorder } from "../dispatch/recorder.ts";
import { huntEstimate } from "../hunt/estimate.ts";
import { speedsOf } from "../hunt/speeds.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import { fleetOf } from "../testing/fleet.ts";
import { range, specOf } from "../testing/searches.ts";
import { estimateOf } from "../views/estimate.ts";
import { searchView } from "../views/search-view.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
const ledgers = [];
afterEach(() => {
  for (const ledger of ledgers.splice(0)) ledger.close();
});
afterAll(() => engine.close());

/** Its workers take steps only from `fill` on. */
function fleet(count, search) {
  const parts = fleetOf(count, engine, search, { maxUnitCost: 1e12 });
  const { ledger, timing, members } = parts;
  ledgers.push(ledger);
  const planner = new Planner(ledger, timing);
  function fill() {
    for (const { heartbeat } of members) heartbeat.stepThreads = 1;
    const units = ledger.work.unitIdsOf(members.map(({ session }) => session));
    while (ledger.transaction(() => planner.fill(ledger.searches.runnable(), members, units, members, 0)).unserved[0]);
    return members.flatMap(parts.unitsOf);
  }
  return { ...parts, fill };
}

const stepOf = ({ unit }) => JSON.parse(unit).steps[0];

function inStage2() {
  const parts = fleet(1, { kind: "pminus1", exponents: range(1_000_003), b1: 100, b2: 1e7 });
  const { ledger, id, members } = parts;
  const [unit] = parts.fill();
  const outcome = { type: "done", residues: ["0".repeat(64)], faults: 0, length: 0 };
  ledger.transaction(() => {
    ledger.work.closeUnit(unit.id);
    ledger.chains.accept(id, { step: stepOf(unit), outcome }, members[0].id);
  });
  return parts;
}

test("steps of one chain that keep failing side by side fail their search", () => {
  const { ledger, id, members, fill } = inStage2();
  const setback = { strikes: ERROR_STRIKES, reason: "out of memory", worker: members[0].id };
  for (let round = 0; round < 5; round++) {
    const units = fill();
    expect(units.map((unit) => stepOf(unit).op)).toEqual(["stage2", "stage2", "stage2"]);
    ledger.transaction(() => ledger.reopener.handBack(units, setback));
  }
  expect(ledger.searches.get(id)).toMatchObject({ state: "failed", error: expect.stringContaining("out of memory") });
});

test("the coordinator takes over a chain once, though it has many steps to give", () => {
  const { ledger, id } = inStage2();
  const takeOver = () => ledger.transaction(() => ledger.chains.takeOverNext(ledger.searches.get(id)));
  expect([takeOver(), takeOver(), ledger.chainStore.ownOf(id, 2)]).toEqual([true, false, [1_000_003]]);
});

test("a step in hand counts once in the cost that is left", () => {
  const { ledger, id, fill } = inStage2();
  const costLeft = () => ledger.searches.costLeft(ledger.searches.get(id));
  const before = costLeft();
  fill();
  expect(costLeft() / before).toBeCloseTo(1, 6);
});

test("a step that comes back undone makes its worker seem no faster", async () => {
  const { ledger, timing, members, fill } = fleet(1, { kind: "prp", exponents: range(1_000_003) });
  const [[member], [unit]] = [members, fill()];
  const steps = [{ step: stepOf(unit), outcome: { type: "faulty", faults: 1 } }];
  const examination = { type: "good", verified: { rows: [], steps }, ran: { fromMs: 0, toMs: 1 } };
  const examiner = { examine: async () => examination, lastArrivalFor: () => 0, forgetClosedUnits() {} };
  const before = member.unitCost(kindOf("prp"), timing);
  await new Recorder({ ledger, timing }, examiner, new Rates()).recordAll([{ member, unit }], () => 0);
  expect([ledger.work.isOpen(unit.id), member.unitCost(kindOf("prp"), timing)]).toEqual([false, before]);
  expect(StepOutcome.safeParse({ type: "faulty", faults: 0 }).success).toBe(false);
});

test("wrong work is laid only to a worker that did all of it", () => {
  const { ledger, members } = fleet(2, { kind: "prp", exponents: range(127) });
  const ids = members.map(({ id }) => id);
  const lay = (workers) => ledger.transaction(() => layBlames(ledger, [{ workers, reason: "lied", isGrave: true }]));
  expect([lay(ids), ids.map((id) => ledger.workers.get(id).faults)]).toEqual([[], [0, 0]]);
  expect(lay([ids[1]])).toMatchObject([{ worker: "w1" }]);
});

test("a step that avoids a key's worker goes to no other worker of that key, if there is anyone else", () => {
  const { ledger, id, members, fill } = fleet(3, { kind: "prp", exponents: range(1_000_003) });
  const [sibling, verifier, prover] = members;
  for (const member of [sibling, verifier]) member.key = 7;
  vi.spyOn(ledger.workers, "get").mockImplementation((worker) => ({ key: worker === prover.id ? null : 7 }));
  const [unit] = fill();
  ledger.transaction(() => {
    ledger.work.closeUnit(unit.id);
    ledger.chains.handBack(unit, { strikes: 0, failedOn: [prover.id, verifier.id] });
  });
  expect(fill()).toMatchObject([{ search: id, session: prover.session }]);
});

test.each(["prp", "perfect"])("a %s of one exponent is forecast at the speed of one worker", async (kind) => {
  const spec = specOf({ kind, exponents: range(136_279_841) });
  const { ledger, members } = fleet(8, { kind: "prp", exponents: range(127) });
  for (const { heartbeat } of members) heartbeat.stepThreads = 1;
  async function secondsOn(workers) {
    const plain = await estimateOf(ledger, spec, workers);
    if (kind === "prp") return plain.seconds;
    const { hunt } = await huntEstimate(ledger, spec, speedsOf(workers), plain);
    return hunt.stages.find(({ stage }) => stage === "PRP test").seconds;
  }
  expect((await secondsOn(members)) / (await secondsOn(members.slice(0, 1)))).toBeCloseTo(1);
});

test("a search says why it waits: for a worker that takes steps, or for room that a paused test holds", () => {
  const { ledger, roster, id, fill } = fleet(1, { kind: "prp", exponents: range(1_000_003) });
  const noticesOf = (search) => searchView(ledger, ledger.searches.get(search), { roster, rates: new Rates() }).notices;
  expect(noticesOf(id)).toEqual([expect.stringContaining("waits for a worker on a CPU, CUDA or OpenCL")]);
  fill();
  vi.spyOn(ledger.residues, "freeBytes").mockReturnValue(ledger.chainStore.reservedBytes());
  const second = ledger.transaction(() => ledger.createSearch(specOf({ kind: "prp", exponents: range(1_000_033) })));
  expect([noticesOf(id), noticesOf(second)]).toEqual([[], [expect.stringContaining("may wait for room")]]);
});
