import { openEngine } from "@mfleet/engine";
import { ghzDaysOfLevels } from "@mfleet/gimps";
import { MERSENNE, primesBetween, WAGSTAFF } from "@mfleet/math";
import { afterAll, afterEach, describe, expect, test } from "vitest";
import { until } from "../../../../../test/testing/until.ts";
import { Ledger } from "../../ledger/ledger.ts";
import {
  bits,
  closeCoordinators,
  collect,
  handedOff,
  importText,
  isCheck,
  linesOf,
  open,
  range,
  run,
  specOf,
  submit,
  tampered,
} from "../../testing/searches.ts";
import { Sources } from "./sources.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const AID = "0123456789ABCDEF0123456789ABCDEF";
/** Its factor 112019153 has 27 bits. */
const P = 1000171n;
const FACTOR = "1000171,112019153";
const deepen = (exponents, toBits) => ({ kind: "deepen", exponents, toBits });
const resultLine = (more) =>
  JSON.stringify({ exponent: `${P}`, worktype: "TF", status: "NF", bitlo: 30, bithi: 31, ...more });

describe("the levels below a line", () => {
  test.each([
    ["a result", resultLine(), {}, 0],
    ["an old result", `no factor for M${P} from 2^30 to 2^31`, {}, 0],
    ["a work line, even with an id", `Factor=${AID},${P},30,31\nM1000003 no factor to 2^30`, {}, 0],
    ["a result with an id", resultLine({ aid: AID }), {}, 31],
    ["a result that the user vouches for", resultLine(), { assumeLowerLevels: true }, 31],
  ])("of an import are assumed only for a server or on request: %s", async (_what, text, options, depth) => {
    const coordinator = await open({ engine });
    await importText(coordinator, text, options);
    expect(coordinator.exponents.get(P).bits).toBe(depth);
    const { id } = await run(coordinator, deepen(range(P), 31));
    expect(await linesOf(coordinator, id)).toEqual(depth ? [] : [FACTOR]);
  });

  test.each([
    [{}, undefined, 0],
    [{}, "mine", 0],
    [{}, "0".repeat(32), 0],
    [{}, AID, 31],
    [{ assumeLowerLevels: true }, undefined, 31],
  ])("of a work file, with %o and the id %s, give depth %i once it is finished", async (options, id, depth) => {
    const coordinator = await open({ engine });
    const unfinished = submit(coordinator, { assignments: [{ exponent: `${P}`, bits: bits(80, 81), id }], ...options });
    await until("a unit", () => coordinator.searches.get(unfinished).progress.unitsDone > 0);
    coordinator.searches.cancel(unfinished);
    expect([coordinator.exponents.get(P).bits, coordinator.sources.list()]).toEqual([0, []]);

    await run(coordinator, { assignments: [{ exponent: `${P}`, bits: bits(30, 31), id }], ...options });
    expect(coordinator.exponents.get(P).bits).toBe(depth);
    expect(coordinator.sources.list()).toMatchObject(depth ? [{ kind: "work file", exponents: 1 }] : []);
  });

  test.each([
    ["folder", {}, undefined, 0],
    ["folder", {}, AID, 31],
    ["folder", { assumeLowerLevels: true }, undefined, 31],
    ["tf1g", {}, undefined, 31],
  ])("of a feed from %s, with %o and the id %s, give depth %i", async (source, options, id, depth) => {
    const coordinator = await open({ engine });
    const { feeds, sources } = coordinator;
    const search = Number(feeds.open({ name: "test", source, holder: "a", ...options }).feed.id);
    const offer = (exponent, from) =>
      feeds.exchange(search, {
        holder: "a",
        dropOthers: true,
        assignments: [{ exponent, bits: bits(from, from + 1), id }],
      });
    offer(P, 80);
    await until("a unit", () => coordinator.searches.get(`${search}`).progress.unitsDone > 0);
    expect(coordinator.exponents.get(P).bits).toBe(0);
    await until("its line", () => offer(P, 30).feed.results.ready === 1);
    expect(coordinator.exponents.get(P).bits).toBe(depth);
    if (depth === 0) return;

    await sources.withdraw("1");
    await until("the next line", () => offer(1000003n, 30).feed.results.ready === 2);
    expect([coordinator.exponents.get(P).bits, sources.list()]).toMatchObject([
      0,
      [{ id: "2", kind: "feed", name: "test" }],
    ]);
  });
});

describe("a source", () => {
  const WRONG = [
    `M${P} no factor to 2^60`,
    "M1000037 is not prime",
    "M1000039 completed P-1, B1=500",
    "1000033,6000199",
  ].join("\n");
  const NEAR = { from: 1_000_000n, to: 1_000_200n };

  test("can be withdrawn, which leaves its factors and what others say, and reopens what was skipped for it", async () => {
    const coordinator = await open({ engine });
    await importText(coordinator, `M1000003 no factor to 2^50\nM${P} no factor to 2^25`, { name: "right" });
    await importText(coordinator, WRONG, { name: "wrong" });
    const { id } = await run(coordinator, deepen(range(NEAR.from, NEAR.to), 32));
    expect(await linesOf(coordinator, id)).not.toContain(FACTOR);
    expect(coordinator.searches.get(id).notices).toEqual([expect.stringContaining("source 1 (right), 2 (wrong)")]);

    expect(await coordinator.sources.withdraw("2")).toMatchObject({
      name: "wrong",
      exponents: 3,
      factors: 1,
      reopened: [id],
    });
    expect([1000003n, 1000033n, 1000037n, 1000039n, P].map((p) => coordinator.exponents.get(p))).toMatchObject([
      { bits: 50 },
      { state: "factored" },
      { state: "open", statements: [] },
      { pminus1: null },
      { bits: 25, statements: [{ source: "1", name: "right", type: "reported", bits: { from: 0, to: 25 } }] },
    ]);
    await coordinator.searches.wait(id);
    expect([await linesOf(coordinator, id), coordinator.exponents.get(1000037n).bits]).toEqual([
      expect.arrayContaining([FACTOR]),
      32,
    ]);
    expect(coordinator.sources.list()).toMatchObject([{ name: "right" }]);
    await expect(coordinator.sources.withdraw("2")).rejects.toThrow("believes no source 2");
  });

  test("that is imported twice is taken back by one withdrawal, and one that has changed is another", async () => {
    const coordinator = await open();
    for (const text of [WRONG, WRONG.split("\n").reverse().join("\n"), `${WRONG}\nM1000003 no factor to 2^50`])
      await importText(coordinator, text);
    expect(coordinator.sources.list().map(({ exponents }) => exponents)).toEqual([3, 4]);
    for (const { id } of coordinator.sources.list()) await coordinator.sources.withdraw(id);
    expect((await coordinator.exponents.range(NEAR)).depths).toMatchObject([{ bits: 0 }]);
  });

  test("is disbelieved before its statements are erased, and they go in the end, in either form", async () => {
    const ledger = new Ledger();
    const source = ledger.sources.create({ kind: "older ledger", name: "old" });
    const facts = Array.from(primesBetween(10n ** 6n, 1_100_000n), (p) => ({ p, type: "assumed", bits: 40 }));
    ledger.mersenne.statements.add(source, facts);
    ledger.ofForm(WAGSTAFF).statements.add(source, facts.slice(5000));
    ledger.sources.withdraw(source);
    expect([ledger.mersenne.statements.of(P), ledger.mersenne.statements.map.isEmpty()]).toEqual([[], false]);

    await new Sources(ledger, () => {}).withdraw(`${ledger.sources.create({ kind: "import", name: "another" })}`);
    expect(["blocks", "sources"].map((table) => ledger.sql.number(`SELECT count(*) FROM ${table}`))).toEqual([0, 0]);
    ledger.close();
  });

  test("is named, with its share, by an estimate and by a hand-off", async () => {
    const coordinator = await open({ engine });
    await run(coordinator, { exponents: range(1000003), bits: bits(1, 40) });
    await importText(coordinator, WRONG, { name: "a.txt" });
    await importText(coordinator, "M1000003 no factor to 2^40\nM1000081 no factor to 2^45", { name: "b.txt" });
    const { onWord, notices } = await coordinator.searches.estimate(specOf(deepen(range(NEAR.from, NEAR.to), 50)));
    const spared = ghzDaysOfLevels(P, 1, 50) + ghzDaysOfLevels(1000037n, 1, 50);
    expect(onWord).toEqual([
      { source: "1", name: "a.txt", exponents: 2, ghzDays: expect.closeTo(spared, 7), isExact: true },
      {
        source: "2",
        name: "b.txt",
        exponents: 1,
        ghzDays: expect.closeTo(ghzDaysOfLevels(1000081n, 1, 45), 8),
        isExact: true,
      },
    ]);
    expect(notices).toEqual([
      expect.stringMatching(/2 exponents and .* GHz-days from source 1 \(a\.txt\); 1 exponent /),
    ]);
    const shares = async (type) =>
      (await handedOff(coordinator, NEAR, { type })).onWord.map(({ exponents }) => exponents);
    expect([await shares("factor"), await shares("prp")]).toEqual([
      [2, 1],
      [3, 1],
    ]);
  });

  test("too large to count is sampled, and a small one among it is still found", async () => {
    const coordinator = await open();
    const primes = [...primesBetween(10n ** 8n, 100_400_000n)];
    const batches = [primes.map((p) => ({ p, type: "depth", fromBits: 0, toBits: 60 }))];
    await coordinator.sources.import(batches, { form: MERSENNE, name: "large" });
    await importText(coordinator, `M${primes[777]} no factor to 2^70`);
    const [large, small] = (await coordinator.searches.estimate(specOf(deepen(range(2, 10 ** 9))))).onWord;
    expect([large.isExact, large.exponents / primes.length]).toEqual([false, expect.closeTo(1, 1)]);
    expect(small).toMatchObject({ name: "test", exponents: 1, isExact: true });
  });
});

describe("a verdict", () => {
  test("of prime is a claim that settles nothing, unless the prime is known, and no known prime is ruled out", async () => {
    const coordinator = await open({ engine });
    const said = [
      { p: 127n, type: "test", isPrime: false },
      { p: 1279n, type: "test", isPrime: false },
      { p: 1277n, type: "test", isPrime: false },
      { p: 2203n, type: "test", isPrime: true },
      { p: P, type: "test", isPrime: true },
    ];
    await coordinator.sources.import([said], { form: MERSENNE, name: "test" });
    const states = said.map(({ p }) => coordinator.exponents.get(p).state);
    expect(states).toEqual(["open", "open", "composite", "prime", "open"]);
    expect((await coordinator.exponents.range({ from: 2n, to: P })).counts).toMatchObject({ composite: 1, prime: 1 });
    expect(coordinator.exponents.get(P).tests).toEqual([{ outcome: "prime", source: "reported" }]);
    expect(await linesOf(coordinator, (await run(coordinator, deepen(range(P), 30))).id)).toEqual([FACTOR]);
  });

  test("follows from trial factoring here up to the square root, and from nobody's word of it", async () => {
    const coordinator = await open({ engine });
    const primesOf = (form) =>
      [...primesBetween(3n, 131n)].filter((p) => coordinator.exponents.get(p, form).state === "prime");
    await importText(coordinator, "M13 no factor to 2^64\nM89 no factor to 2^64");
    expect(primesOf(MERSENNE)).toEqual([]);
    for (const form of ["mersenne", "wagstaff"])
      await run(coordinator, { form, exponents: range(11, 131), bits: bits(1, 32) });
    expect(primesOf(MERSENNE)).toEqual([13n, 17n, 19n, 31n, 61n]);
    expect(primesOf(WAGSTAFF)).toEqual([11n, 13n, 17n, 19n, 23n, 31n, 43n, 61n]);
    expect(await handedOff(coordinator, { from: 11n, to: 40n }, { type: "prp" })).toMatchObject({
      lines: [],
      leftOut: { prime: 4 },
    });
  });
});

test.each([
  ["batches", { exponents: range(1e6, 1e6 + 3000), bits: bits(1, 34) }],
  ["a work file", { assignments: [1000003, 1000037].map((exponent) => ({ exponent, bits: bits(1, 38) })) }],
])(
  "work that is cancelled before its worker's check is not searched here until that is passed: %s",
  async (_what, fields) => {
    let [hasWorked, isAnswering] = [false, false];
    const mute = tampered(engine, (task, honest, signal) => {
      const isChecked = isCheck(task) || task.slices[0].lastK === 8n;
      hasWorked ||= !isChecked;
      return isChecked && hasWorked && !isAnswering
        ? until("leave", () => isAnswering || signal.aborted).then(() => honest())
        : honest();
    });
    const coordinator = await open({ engine: mute, settings: { recheckShare: 0, stragglerMs: 1e9 } });
    const id = submit(coordinator, fields);
    await until("its units", () => coordinator.searches.get(id).progress.share > 0.999);
    coordinator.searches.cancel(id);
    const whole = { from: 1_000_000n, to: 1_003_000n };
    const views = async () => ({
      depths: (await coordinator.exponents.range(whole)).depths.some((depth) => depth.bits > 0),
      exponent: coordinator.exponents.get(1000003n).searched.length > 0,
      survivors: (await linesOf(coordinator, id, "survivors")).length > 0,
      handOff: (await handedOff(coordinator, id, { type: "prp" })).count > 0,
      lines: (await collect(coordinator.searches.levelResults(id))).some(({ factors }) => factors.length === 0),
      skipped: (await coordinator.searches.estimate(specOf(deepen(range(1000003), 34)))).work === 0,
    });
    expect(Object.entries(await views()).filter(([, leans]) => leans)).toEqual([]);
    isAnswering = true;
    await coordinator.searches.waitForChecks(id);
    expect(Object.entries(await views()).filter(([, leans]) => !leans)).toEqual([]);
  },
);
