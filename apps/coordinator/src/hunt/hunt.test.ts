import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "@mfleet/engine";
import { primesBetween, WAGSTAFF } from "@mfleet/math";
import { SelectionFields } from "@mfleet/protocol";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import {
  closeCoordinators,
  importText,
  linesOf,
  open,
  range,
  run,
  submit,
  tampered,
  untilAborted,
} from "../testing/searches.ts";

// P-1 pays only where a test takes seconds, so two small exponents are given bounds here.
vi.mock("../../../../packages/searches/src/chains/pminus1/model.ts", async (original) => {
  const model = await original();
  const forced = (question) => model.planPminus1({ ...question, b1: 200, b2: 500 });
  return {
    ...model,
    payingPminus1: (question) => ([137, 139].includes(question.p) ? forced : model.payingPminus1)(question),
  };
});

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const hunt = (from, to) => ({ kind: "perfect", exponents: range(from, to) });
const stuckAtSteps = {
  ...engine,
  run: (operation, input, signal) =>
    operation === "step" ? untilAborted(signal) : engine.run(operation, input, signal),
};

test("every exponent ends with a factor or a proof, only a prime's proof is kept, and nothing is done twice", async () => {
  const dataDir = scratchDir();
  const coordinator = await open({ engine, dataDir });
  const { searches, exponents } = coordinator;
  const search = await run(coordinator, hunt(500, 1300));
  const rows = ["521,314", "607,366", "1279,770"];
  expect([search.state, await linesOf(coordinator, search.id)]).toEqual(["done", rows]);
  expect(search.progress.ghzDays).toBeGreaterThan(0);
  expect(searches.list().map(({ id }) => id)).toEqual([search.id]);
  const views = Array.from(primesBetween(500n, 1300n), (p) => exponents.get(p));
  expect(views.filter(({ factors, provedTests }) => Math.sign(factors.length) + provedTests.length !== 1)).toEqual([]);
  expect(readdirSync(join(dataDir, "residues")).sort()).toEqual(["1279", "521", "607"]);
  await expect(coordinator.proofs.download(search.id, 1277n).next()).rejects.toThrow("and not kept it");

  const countOf = (state) => views.filter((view) => view.state === state).length;
  const { funnel } = await exponents.range({ from: 500n, to: 1300n });
  expect(funnel.stages.map(({ removed }) => removed)).toEqual([countOf("factored"), 0, countOf("composite"), 3]);
  const again = await run(coordinator, hunt(501, 1299));
  expect([again.progress.unitsDone, await linesOf(coordinator, again.id)]).toEqual([0, rows]);
});

test("it takes a composite on a source's word until that is withdrawn, and never a prime", async () => {
  const coordinator = await open({ engine });
  await importText(coordinator, "M101 is not prime\nM103 is prime!\nM107 is prime!");
  const { id, notices } = await run(coordinator, hunt(101, 127));
  const testsOf = (p) => coordinator.exponents.get(p).provedTests.map(({ result }) => result);
  expect([101n, 103n, 107n, 127n].map(testsOf)).toEqual([[], ["composite"], ["prime"], ["prime"]]);
  expect([await linesOf(coordinator, id), notices]).toEqual([
    ["107,65", "127,77"],
    [expect.stringContaining("source 1")],
  ]);

  expect((await coordinator.sources.withdraw("1")).reopened).toContain(id);
  expect(await coordinator.searches.wait(id)).toMatchObject({ state: "done", rowCount: 2, notices: [] });
  expect([101n, 107n].map(testsOf)).toEqual([["composite"], ["prime"]]);
  expect(coordinator.exponents.get(101n).searchedToBits).toBeGreaterThan(20);
});

test("a withdrawal reopens a hunt of a list for the listed exponents alone", async () => {
  const coordinator = await open({ engine });
  await importText(coordinator, "M101 is not prime\nM103 is not prime\nM109 is not prime");
  const list = await coordinator.searches.select([[109n, 61n, 101n]]);
  const { id } = await run(coordinator, { kind: "perfect", ...SelectionFields.encode(list) });
  expect(await linesOf(coordinator, id)).toEqual(["61,37"]);

  await coordinator.sources.withdraw("1");
  await coordinator.searches.wait(id);
  const isOpen = (p) => coordinator.exponents.get(p).state === "open";
  expect([...primesBetween(61n, 109n)].filter((p) => !isOpen(p))).toEqual([61n, 101n, 109n]);
});

test("its child follows it, through a restart too, and no test begins before the child is done", async () => {
  const dataDir = scratchDir();
  const first = await open({ dataDir, engine: tampered(engine, (_task, _honest, signal) => untilAborted(signal)) });
  const id = submit(first, hunt(2200, 2210));
  await until("a child's unit", () => first.searches.get(id).progress.unitsOpen > 0);
  const { children, chainCount } = first.searches.get(id);
  const child = children[0].id;
  expect(chainCount).toBe(0);
  expect(() => first.searches.cancel(child)).toThrow(`is a part of search ${id}`);
  first.searches.setPriority(id, 8);
  first.searches.pause(id);
  expect(first.searches.get(child)).toMatchObject({ parent: id, state: "paused", priority: 8 });
  await first.close();

  const second = await open({ dataDir, engine, onlySubmitted: true });
  expect(submit(second, hunt(2200, 2210), { reuse: true })).toBe(id);
  expect(await second.searches.wait(id)).toMatchObject({ state: "done", rowCount: 1, children: [] });
  expect(second.searches.get(child).state).toBe("done");
  await second.searches.delete(id);
  expect(() => second.searches.get(child)).toThrow("was deleted");
  expect(existsSync(join(dataDir, "residues", "2203"))).toBe(false);
});

test("a factor from P-1 spares the test, and no factor leads on to it", async () => {
  const coordinator = await open({ engine });
  expect(await run(coordinator, hunt(137, 139))).toMatchObject({ state: "done", rowCount: 0 });
  expect([137n, 139n].map((p) => coordinator.exponents.get(p))).toMatchObject([
    { factors: [], provedTests: [{ result: "composite" }] },
    { factors: [{ factor: "5625767248687" }], provedTests: [] },
  ]);
  const { funnel } = await coordinator.exponents.range({ from: 137n, to: 139n });
  expect(funnel.stages.map(({ removed }) => removed)).toEqual([0, 1, 1, 0]);
});

test("a test is given up once its exponent has a factor", async () => {
  const coordinator = await open({ engine: stuckAtSteps });
  const id = submit(coordinator, hunt(101));
  await until("its test", () => coordinator.searches.get(id).chainCount === 1);
  const unfinished = (form) => coordinator.exponents.get(101n, form).unfinished;
  expect([unfinished(), unfinished(WAGSTAFF)]).toMatchObject([[{ searchId: id, share: 0, faults: 0 }], []]);
  await importText(coordinator, "101,7432339208719");
  expect(await coordinator.searches.wait(id)).toMatchObject({ state: "done", rowCount: 0 });
  expect(unfinished()).toEqual([]);
});
