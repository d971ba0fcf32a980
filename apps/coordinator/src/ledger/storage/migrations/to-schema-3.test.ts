/**
 * `testing/schema-2.db.gz` was written by the release of that schema, which also gave `schema-2-lines.json`. It has an
 * import, two work files (2 was read, and 3 never), a feed (4) with a result in every state and open units, and a deepening (6).
 */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { openEngine } from "@mfleet/engine";
import { VERSION } from "@mfleet/protocol";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../../../test/testing/mfleet.ts";
import { until } from "../../../../../../test/testing/until.ts";
import { bits, closeCoordinators, open, submit } from "../../../testing/searches.ts";
import { Ledger } from "../../ledger.ts";
import { columnsOf } from "../columns.ts";
import { checkLedger, ledgerIn } from "../data-folder.ts";
import { Sql } from "../sql.ts";
import { resetSums } from "../table-sums.ts";
import { insertRow, shorten, writeMaps } from "./format-2.ts";
import LINES from "./testing/schema-2-lines.json" with { type: "json" };

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

function releasedFolder() {
  const dataDir = scratchDir();
  writeFileSync(ledgerIn(dataDir), gunzipSync(readFileSync(join(import.meta.dirname, "testing/schema-2.db.gz"))));
  return dataDir;
}

async function upgraded(options) {
  const dataDir = releasedFolder();
  const coordinator = await open({ dataDir, ...options });
  expect(checkLedger(ledgerIn(dataDir))).toBe(coordinator.workers.fleet().factorCount);
  return coordinator;
}

/** A line names the system that gives it out, and its checksum covers that. */
const portable = (line) => ({ ...JSON.parse(line), os: undefined, checksum: undefined });

test("all that it was told is one source, and what it proved outlasts the withdrawal of that", async () => {
  const coordinator = await upgraded({ engine });
  const answers = () =>
    [1000003n, 1000037n, 1000039n, 1000081n, 1000099n, 127n, 101n, 107n].map((p) => coordinator.exponents.get(p));
  const proved = [{ state: "composite" }, { state: "prime" }];
  expect(coordinator.sources.list()).toMatchObject([
    { id: "1", kind: "older ledger" },
    { id: "2", exponents: 3 },
  ]);
  expect(answers()).toMatchObject([
    ...[{ bits: 50 }, { state: "composite" }, { state: "open", tests: [{ outcome: "prime" }] }],
    ...[
      { pminus1: { b1: "500", b2: "9000", source: "reported" } },
      { bits: 34, bitsSource: "reported" },
      { state: "open" },
      ...proved,
    ],
  ]);

  expect((await coordinator.sources.withdraw("1")).reopened).toEqual(["6"]);
  expect(answers()).toMatchObject([
    { bits: 0 },
    { state: "open" },
    { tests: [] },
    { pminus1: null },
    { bits: 0 },
    { tests: [] },
    ...proved,
  ]);
  await coordinator.searches.wait("6");
  expect(coordinator.exponents.get(1000213n).searchedToBits).toBeGreaterThan(0);
});

test("its unproved composites are proved once withdrawn, and a hunt with an open unit of the former job finishes", async () => {
  const dataDir = releasedFolder();
  const old = new Sql(ledgerIn(dataDir));
  const regions = JSON.stringify([columnsOf({ from: 104n, to: 110n })]);
  const unit = { id: "former", search: 1, regions, unit: '{"from":"104","to":"110"}' };
  insertRow(old, "units", unit, { session: "gone", position: 0, cost: 9, strikes: 0, failedOn: "[]", runTwice: 0 });
  old.run("UPDATE searches SET state = 'running' WHERE id = 1");
  resetSums(old);
  old.close();
  const coordinator = await open({ dataDir, engine, onlySubmitted: true });
  const testsOf = (p) => coordinator.exponents.get(p).tests.map(({ source }) => source);
  coordinator.searches.resume("1");
  expect(await coordinator.searches.wait("1")).toMatchObject({ state: "done", rowCount: 1 });
  expect([101n, 107n].map(testsOf)).toEqual([["reported"], ["here"]]);

  expect((await coordinator.sources.withdraw("2")).reopened).toContain("1");
  expect(await coordinator.searches.wait("1")).toMatchObject({ state: "done", rowCount: 1 });
  expect(coordinator.exponents.get(101n).provedTests).toMatchObject([{ result: "composite" }]);
});

test("every result line stays as it was, but for a false one, and the same work file is the same search", async () => {
  const coordinator = await upgraded();
  const linesOf = async (id) => (await text(coordinator.searches.resultsFile(id, {}))).trim().split("\n").map(portable);
  expect([await linesOf("2"), await linesOf("3")]).toEqual([LINES[2].map(portable), LINES[3].map(portable)]);
  expect(await linesOf("4")).toEqual([0, 1, 4, 3].map((place) => portable(LINES[4][place])));
  const assignments = [
    { exponent: "1000099", bits: bits(30, 34), id: "A".repeat(32) },
    { exponent: "1000151", bits: bits(1, 30) },
  ];
  expect(submit(coordinator, { assignments }, { reuse: true })).toBe("2");
});

test("its feed owes the same bytes, counts nothing twice, and finishes what was under way", async () => {
  const coordinator = await upgraded({ engine });
  const { feed } = coordinator.feeds.open({ name: "folder", source: "folder", holder: "b" });
  expect(feed).toMatchObject({ inHand: 1, results: { acknowledged: 3, sent: 1, ready: 1 } });
  const exchange = (request) => coordinator.feeds.exchange(4, { holder: "b", ...request });
  const given = new Map();
  exchange({ assignments: [{ exponent: 1000121n, bits: bits(1, 30) }] });
  await until("four lines", () => {
    const { results } = exchange({ take: 9 });
    for (const result of results) given.set(result.exponent, result);
    exchange({ answers: results.map(({ id }) => ({ id, outcome: "accepted" })) });
    return given.size === 4;
  });
  expect(Object.fromEntries(given)).toMatchObject({
    1000171: { line: LINES[4][4], mayHaveArrived: true },
    1000187: { line: LINES[4][3], mayHaveArrived: false },
    1000121: { mayHaveArrived: true },
    1000193: { aid: "F".repeat(32) },
  });
  expect(portable(given.get("1000121").line)).toEqual(portable(LINES[4][1]));
  // A line that differs in any byte would count as a second result, so only new work names this release.
  const versionOf = (exponent) => JSON.parse(given.get(exponent).line).program.version;
  expect([versionOf("1000121"), versionOf("1000193")]).toEqual(["0.1.0", VERSION]);
  expect([exchange().feed.results.acknowledged, coordinator.workers.fleet().workersQuarantined]).toEqual([6, 0]);
});

test("a feed keeps no coverage past a stop, which would count as searched once the stop was lifted", () => {
  const dataDir = releasedFolder();
  const [old, p] = [new Sql(ledgerIn(dataDir)), 100043n];
  writeMaps(old, "stops", [{ form: 0, owner: 4, key: p, values: [shorten(p, 2n ** 24n - 1n)] }]);
  for (const [unit, from, to] of [
    ["bits", 18n, 28n],
    ["bits", 28n, 30n],
    ["k", 1n, 900n],
    ["k", 9000n, 9900n],
  ]) {
    const region = columnsOf({ from: p, to: p, depth: { unit, from, to } });
    insertRow(old, "coverage", { form: 0, search: 4, ...region, finishedAt: 1 });
  }
  resetSums(old);
  old.close();
  const ledger = new Ledger(dataDir);
  expect(ledger.mersenne.coverage.read({ from: p, to: p }, { only: 4 }).patchesOf(p)).toMatchObject([
    { depth: { unit: "bits", from: 18n, to: 24n } },
    { depth: { unit: "k", from: 1n, to: 83n } },
  ]);
  ledger.close();
});
