import { join } from "node:path";
import { text } from "node:stream/consumers";
import { openEngine } from "@mfleet/engine";
import { primesBetween } from "@mfleet/math";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { openTestApp } from "../http/testing/test-app.ts";
import { Sql } from "../ledger/storage/sql.ts";
import {
  bits,
  closeCoordinators,
  FAULTS,
  importText,
  open,
  range,
  run,
  submit,
  tampered,
  untilAborted,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(async () => {
  vi.useRealTimers();
  await closeCoordinators();
});
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

const AID = "0123456789ABCDEF0123456789ABCDEF";
const job = (exponent, from, to, id) => ({ exponent, bits: bits(from, to), id });
const fileOf = async (coordinator, id) =>
  (await text(coordinator.searches.resultsFile(`${id}`, {}))).split("\n").slice(0, -1);
const claimOf = (line) => {
  const { exponent, bitlo, bithi, rangecomplete, factors = [] } = JSON.parse(line);
  return `${exponent} ${bitlo}..${bithi} ${rangecomplete} [${factors}]`;
};

function feedOf({ feeds }, name = "test") {
  const id = Number(feeds.open({ name, source: "folder", holder: "a" }).feed.id);
  const exchange = (request) => feeds.exchange(id, { holder: "a", ...request });
  const accept = (results) => exchange({ answers: results.map((result) => ({ id: result.id, outcome: "accepted" })) });
  /** Offers assignments, and gives their results once all are acknowledged. */
  async function handIn(assignments) {
    const all = [];
    exchange({ assignments });
    await until("their lines", () => {
      const { results } = exchange({ take: 500 });
      accept(results);
      return all.push(...results) >= assignments.length;
    });
    return all;
  }
  return { id, exchange, accept, handIn };
}

test.each([AID, undefined])(
  "a work file and a feed give an assignment the same line, in either order (id %s)",
  async (id) => {
    const coordinator = await open({ engine });
    const feed = feedOf(coordinator);
    const [early, late] = [[job(1000003n, 1, 36, id), job(1000151n, 1, 36, id)], [job(1000037n, 30, 36, id)]];
    const asFile = async (jobs) => {
      const assignments = jobs.map((each) => ({ ...each, exponent: `${each.exponent}` }));
      return fileOf(coordinator, (await run(coordinator, { assignments })).id);
    };
    const [fromFile, [fromFeed]] = [await asFile(early), await feed.handIn(late)];
    const { work } = coordinator.searches.get(`${feed.id}`).progress;
    vi.setSystemTime(Date.now() + 86_400_000);
    expect(await feed.handIn(early)).toMatchObject(fromFile.map((line) => ({ line, mayHaveArrived: true })));
    expect([await asFile(late), fromFeed.mayHaveArrived]).toEqual([[fromFeed.line], false]);
    expect(coordinator.searches.get(`${feed.id}`).progress.work, "nothing is searched again").toBe(work);
    expect(await fileOf(coordinator, feed.id)).toEqual([fromFeed.line, ...fromFile]);
  },
);

test.each([
  ["a search finds it", (coordinator) => submit(coordinator, { exponents: range(1000171), bits: bits(1, 36) })],
  ["it is imported", (coordinator) => importText(coordinator, "1000171,112019153")],
])('a "no factor" that was sent is never given again, and the factor is given once, when %s', async (_how, reveal) => {
  let isLosing = true;
  const losing = tampered(engine, (task, honest) => (isLosing ? FAULTS["every factor"](task, honest) : honest()));
  const coordinator = await open({ engine: losing, settings: { checks: false, recheckShare: 0 } });
  const feed = feedOf(coordinator);
  const assignments = [job(1000171n, 1, 36, AID)];
  expect((await feed.handIn(assignments)).map(({ line }) => claimOf(line))).toEqual(["1000171 1..36 true []"]);

  isLosing = false;
  await reveal(coordinator);
  const { id: worker } = await until("a quarantine", () => coordinator.workers.list().find(({ reason }) => reason));
  expect((await fileOf(coordinator, feed.id)).filter((line) => line.includes('"NF"'))).toEqual([]);
  const early = feed.exchange({ assignments, take: 9 }).results;
  feed.accept(early);
  coordinator.workers.release(worker);
  const [{ line }] = early.length > 0 ? early : await feed.handIn(assignments);
  expect(JSON.parse(line)).toMatchObject({ status: "F", factors: ["112019153"], aid: AID });
  await until("the work to be done again", () => coordinator.exponents.get(1000171n).searchedToBits >= 27);
  expect(feed.exchange({ take: 9 }).results).toEqual([]);
  expect([await feed.handIn(assignments), await fileOf(coordinator, feed.id)]).toMatchObject([[{ line }], [line]]);
});

test.each([
  [1000003, "1000003 30..40 true []"],
  [100043, "100043 20..40 false [9604129,47420383]"],
])(
  "a work file that is cancelled inside a line of M%i, and started again with skipping, gives one line",
  async (p, claim) => {
    let isStuck = true;
    const sticking = tampered(engine, ({ slices: [slice] }, honest, signal) =>
      isStuck && slice.p === BigInt(p) && slice.firstK > 40_000n && slice.lastK - slice.firstK > 5000n
        ? untilAborted(signal)
        : honest(),
    );
    const coordinator = await open({ engine: sticking, settings: { maxUnitCost: 50_000, recheckShare: 0 } });
    const assignments = [job(`${p}`, p === 100043 ? 20 : 30, 40, AID)];
    const first = submit(coordinator, { assignments });
    await until("some levels", () => coordinator.searches.get(first).progress.unitsDone > 0);
    coordinator.searches.cancel(first);
    await coordinator.searches.waitForChecks(first);
    const lines = new Set(await fileOf(coordinator, first));
    isStuck = false;
    for (let time = 0; time < 2; time++) {
      const again = await fileOf(coordinator, (await run(coordinator, { assignments, skipSearched: true })).id);
      expect(again).toHaveLength(1);
      lines.add(again[0]);
    }
    expect([...lines].map(claimOf)).toEqual([claim]);
  },
);

test("a work file whose levels a range has searched gets its line whole, with no work", async () => {
  const coordinator = await open({ engine });
  await run(coordinator, { exponents: range(1e6, 1e6 + 100), bits: bits(1, 34) });
  const { id, progress } = await run(coordinator, { assignments: [job("1000003", 30, 33, AID)], skipSearched: true });
  expect([progress.work, (await fileOf(coordinator, id)).map(claimOf)]).toEqual(["0", ["1000003 30..33 true []"]]);
});

test("finished assignments leave no row that a start would have to read", async () => {
  const dataDir = scratchDir();
  const coordinator = await open({ dataDir, engine, settings: { recheckShare: 0 } });
  const assignments = Array.from(primesBetween(10n ** 8n, 100_008_000n), (p) => job(p, 33, 34, AID));
  await feedOf(coordinator).handIn(assignments);
  await coordinator.close();
  const sql = new Sql(join(dataDir, "ledger.db"));
  const tables = sql.all("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const rows = tables.reduce((sum, { name }) => sum + sql.number(`SELECT count(*) FROM ${name}`), 0);
  expect([assignments.length > 400, rows]).toEqual([true, expect.toSatisfy((count) => count < assignments.length / 2)]);
  expect(sql.number("SELECT total(length(bytes)) FROM blocks") / assignments.length).toBeLessThan(64);
});

test("a viewer's reading writes nothing, and shows no assignment id", async () => {
  const dataDir = scratchDir();
  const { app, coordinator } = await openTestApp({ dataDir, token: "secret" });
  const feed = feedOf(coordinator);
  const file = await run(coordinator, { assignments: [job("1000003", 1, 30, AID), job("1000151", 1, 30, AID)] });
  feed.exchange({ assignments: [job(1000037n, 1, 30, AID)] });
  const { id } = await until("a line", () => feed.exchange({ take: 1 }).results[0]);
  feed.exchange({
    answers: [{ id, outcome: "refused", detail: `no such key ${AID}` }],
    problem: `${AID.toLowerCase()} is lost`,
  });
  coordinator.searches.pause(`${feed.id}`);
  feed.exchange({ assignments: [job(1000039n, 1, 30, AID)] });

  const viewer = coordinator.keys.add({ name: "ann", role: "viewer" }).key;
  const paths = [
    "/overview",
    "/feeds",
    `/feeds/${feed.id}/assignments`,
    ...[feed.id, file.id].map((search) => `/searches/${search}/results.json.txt`),
  ];
  const read = (secret) =>
    Promise.all(
      paths.map(
        async (path) =>
          (await app.inject({ url: `/api/v1${path}`, headers: { authorization: `Bearer ${secret}` } })).body,
      ),
    );
  const sql = new Sql(join(dataDir, "ledger.db"));
  const stored = () => sql.all("SELECT * FROM tableSums WHERE name IN ('blocks', 'tickets', 'signers', 'sources')");
  const before = stored();
  const [seen, whole] = [await read(viewer), await read("secret")];
  expect(stored()).toEqual(before);
  expect(whole.map((body) => body.includes(AID))).not.toContain(false);
  expect(seen.filter((body) => body.toUpperCase().includes(AID))).toEqual([]);
  expect(seen.slice(3)).toEqual(whole.slice(3).map((body) => body.replaceAll(`,"aid":"${AID}"`, "")));

  const events = await fetch(`${await app.listen({ port: 0, host: "127.0.0.1" })}/api/v1/events`, {
    headers: { authorization: `Bearer ${viewer}`, accept: "text/event-stream" },
  });
  let event = "";
  for await (const chunk of events.body.pipeThrough(new TextDecoderStream())) {
    event += chunk;
    if (event.includes("\n\n")) break;
  }
  expect([event.includes("no such key"), event.toUpperCase().includes(AID)]).toEqual([true, false]);
});
