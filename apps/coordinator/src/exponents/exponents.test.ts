import { openEngine } from "@mfleet/engine";
import { ghzDaysOfLevels } from "@mfleet/gimps";
import { bitLength, lastKBelow, lastPossibleK, primesBetween } from "@mfleet/math";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import { Examiner } from "../dispatch/examiner.ts";
import { Ledger } from "../ledger/ledger.ts";
import {
  bits,
  closeCoordinators,
  collect,
  handedOff,
  importText,
  linesOf,
  open,
  range,
  rangeOnRecord,
  run,
  specOf,
  streamOf,
  submit,
} from "../testing/searches.ts";
import { exponentView } from "./exponent-view.ts";
import { openPage, rangeView } from "./range-view.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const NEAR = { from: 138_000_000n, to: 138_000_100n };
const near = range(NEAR.from, NEAR.to);
const exponentsOf = ({ lines }) => lines.map((line) => /\d{6,}/.exec(line)[0]);

test("a range and an exponent give the depth that counting every k gives, however coverage and reports overlap", async () => {
  const depths = fc.oneof(
    fc
      .tuple(fc.bigInt(0n, 3n), fc.bigInt(1n, 40n))
      .map(([start, more]) => ({ unit: "k", from: 1n + start ** 3n, to: 1n + start ** 3n + more })),
    fc.tuple(fc.bigInt(9n, 15n), fc.bigInt(1n, 3n)).map(([from, more]) => ({ unit: "bits", from, to: from + more })),
  );
  const patches = fc.array(fc.tuple(fc.bigInt(0n, 1100n), fc.constantFrom(0n, 30n, 500n, 1100n), depths), {
    maxLength: 12,
    size: "max",
  });
  const primes = [...primesBetween(41n, 1200n)];
  const reports = fc.array(
    fc.tuple(fc.constantFrom(...primes), fc.constantFrom(0, 0, 11, 12, 14), fc.integer({ min: 15, max: 17 })),
    {
      maxLength: 60,
      size: "max",
    },
  );
  const property = fc.asyncProperty(patches, reports, async (regions, reported) => {
    const ledger = new Ledger();
    for (const [search, [from, width, depth]] of regions.entries()) {
      const first = primes.find((p) => p >= from);
      ledger.mersenne.coverage.add(search, { from: first, to: first + width, depth });
    }
    for (const [p, fromBits, toBits] of reported) {
      const source = ledger.sources.create({ kind: "import", name: "test" });
      ledger.mersenne.statements.add(source, [{ p, type: "depth", fromBits, toBits }]);
    }
    const whole = { from: 41n, to: 1200n };
    const { rows } = await openPage(ledger.mersenne, whole, {});
    expect(rows).toEqual(primes.map((p) => [`${p}`, `${exponentView(ledger.mersenne, p).bits}`]));

    for (const [index, p] of primes.entries()) {
      const own = ledger.mersenne.coverage
        .read({ from: p, to: p }, "all")
        .patchesOf(p)
        .map(({ depth }) => depth);
      const all = [
        ...own,
        ...reported.filter(([other]) => other === p).map(([, from, to]) => ({ unit: "bits", from, to })),
      ];
      const level = (k) => bitLength(2n * k * p + 1n);
      const isKnown = (k) =>
        all.some(({ unit, from, to }) => (unit === "k" ? k >= from && k <= to : level(k) > from && level(k) <= to));
      let k = 1n;
      while (k <= lastPossibleK(p) && isKnown(k)) k++;
      if (k > 1n) expect(Number(rows[index][1])).toBe(k > lastPossibleK(p) ? 128 : level(k) - 1);
      else expect(lastKBelow(p, Number(rows[index][1]))).toBe(0n);
    }
    for (const { bits: depth, exponents } of (await rangeView(ledger.mersenne, whole)).depths) {
      expect(rows.filter((row) => row[1] === `${depth}`)).toHaveLength(exponents);
    }
    ledger.close();
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("an exponent shows what was searched and the gaps, which reports and assignments close", async () => {
  const coordinator = await open({ engine });
  const p = 138000397n;
  const search = (from, to) => run(coordinator, { exponents: range(p), bits: bits(from, to) });
  const levels = (from, to) => ({ from: `${lastKBelow(p, from) + 1n}`, to: `${lastKBelow(p, to)}` });
  expect(coordinator.exponents.get(p)).toMatchObject({
    state: "open",
    bits: 0,
    bitsSource: null,
    gaps: [],
    targetBits: 77,
  });
  await search(38, 40);
  const { id } = await search(42, 44);
  expect(coordinator.exponents.get(p)).toMatchObject({
    bits: 0,
    searched: [levels(38, 40), levels(42, 44)],
    gaps: [levels(1, 38), levels(40, 42)],
  });
  expect((await handedOff(coordinator, id, { type: "factor" })).lines).toEqual([`Factor=N/A,${p},1,45`]);

  await importText(coordinator, `no factor for M${p} from 2^1 to 2^38`);
  expect(coordinator.exponents.get(p)).toMatchObject({
    bits: 40,
    bitsSource: "reported",
    searchedToBits: 0,
    gaps: [levels(40, 42)],
  });
  await run(coordinator, { assignments: [{ exponent: `${p}`, bits: bits(45, 46), id: "AB".repeat(16) }] });
  expect(coordinator.exponents.get(p)).toMatchObject({ bits: 46, bitsSource: "reported", reportedBits: 45, gaps: [] });
  await search(1, 45);
  expect(coordinator.exponents.get(p)).toMatchObject({ bits: 46, bitsSource: "here", searchedToBits: 46 });
  expect(() => coordinator.exponents.get(1000001n)).toThrow(/not prime/);
});

test("a range counts states, depths and the work that is left", async () => {
  const coordinator = await open({ engine });
  const whole = { from: 1_000_000n, to: 1_000_100n };
  await run(coordinator, { exponents: range(whole.from, 1_000_040n), bits: bits(1, 24) });
  await importText(
    coordinator,
    "M1000037 no factor to 2^61\nM1000039 is not prime\nM1000033 is prime\nM1000081 is not prime",
  );
  const view = await coordinator.exponents.range(whole);
  expect(view).toMatchObject({
    counts: { open: 3, factored: 1, composite: 2, prime: 0 },
    depths: [
      { bits: 0, exponents: 1, searchedHere: 0 },
      { bits: 24, exponents: 1, searchedHere: 1 },
      { bits: 61, exponents: 1, searchedHere: 0 },
    ],
    shortOfTarget: 2,
    lowestOpen: [
      { exponent: "1000003", bits: 24, targetBits: 60 },
      { bitsSource: "reported" },
      { exponent: "1000099" },
    ],
  });
  expect(view.ghzDaysLeft).toBeCloseTo(ghzDaysOfLevels(1000003n, 24, 60) + ghzDaysOfLevels(1000099n, 1, 60), 8);
  expect(view.columns[3]).toEqual({
    ...range(1000003),
    exponents: 1,
    open: 1,
    leastBits: 24,
    mostBits: 24,
    targetBits: 60,
  });

  await importText(coordinator, "M1000081 is prime");
  expect(coordinator.exponents.get(1000081n).state, "reports that disagree settle nothing").toBe("open");
  expect((await coordinator.exponents.range({ from: 0n, to: 10n ** 7n })).counts.open).toBe(664_579 - 2);
  await expect(coordinator.exponents.range({ from: 2n, to: 10n ** 11n })).rejects.toThrow(/limit is 10\^10/);
  const top = { from: 2n ** 64n - 100n, to: 2n ** 64n - 1n };
  expect((await collect(coordinator.exponents.openPages(top))).at(-1)).toEqual(["18446744073709551557", "0"]);
});

describe("a hand-off", () => {
  test("leaves out what an earlier search has factored, though it survives this one", async () => {
    const coordinator = await open({ engine });
    await run(coordinator, { exponents: near, bits: bits(1, 44) });
    const { id } = await run(coordinator, { exponents: near, bits: bits(44, 50) });
    const survivors = await linesOf(coordinator, id, "survivors");
    expect(survivors).toEqual(expect.arrayContaining(["138000001", "138000053"]));
    const stillOpen = survivors.filter((p) => coordinator.exponents.get(BigInt(p)).factors.length === 0);
    for (const source of [id, NEAR]) {
      const { lines, notices } = await handedOff(coordinator, source, { type: "prp" });
      expect(lines).toEqual(stillOpen.map((p) => `PRP=N/A,1,2,${p},-1,50,1`));
      expect(notices).toEqual([
        expect.stringMatching(/Left out: \d factored\.$/),
        expect.stringMatching(/^Warning: .*target/),
      ]);
    }
  });

  test("follows imports that came after its search, and says why each exponent is left out", async () => {
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { exponents: range(1e6, 1e6 + 100), bits: bits(1, 21), skipKnown: true });
    expect(exponentsOf(await handedOff(coordinator, id, { type: "prp" }))).toContain("1000033");
    const facts = [
      "1000033,6000199",
      "M1000037 is not prime",
      "M1000039 is not prime",
      "M1000081 no factor to 2^60",
      "M1000099 completed P-1, B1=500",
    ];
    await importText(coordinator, facts.join("\n"));
    const onWord = (count) =>
      `Taken on another's word, and not searched here: ${count} exponents from source 1 (test).`;
    const settled = "Left out: 1 factored, 2 composite by a primality test";
    for (const source of [id, { from: 1_000_000n, to: 1_000_100n }]) {
      expect(await handedOff(coordinator, source, { type: "prp" })).toMatchObject({
        lines: ["PRP=N/A,1,2,1000003,-1,21,1", "PRP=N/A,1,2,1000081,-1,60,1", "PRP=N/A,1,2,1000099,-1,21,0"],
        notices: [`3 lines. ${settled}.`, expect.stringContaining("Warning: 2 of these"), onWord(4)],
      });
      expect(await handedOff(coordinator, source, { type: "pminus1" })).toMatchObject({
        lines: ["Pfactor=N/A,1,2,1000003,-1,21,1", "Pfactor=N/A,1,2,1000081,-1,60,1"],
        leftOut: { hasPminus1: 1 },
      });
      expect(await handedOff(coordinator, source, { type: "factor", bits: 50 })).toMatchObject({
        lines: ["Factor=N/A,1000003,21,50", "Factor=N/A,1000099,21,50"],
        notices: [`2 lines. ${settled}, 1 already that deep.`, onWord(3)],
      });
    }
  });

  test("and the survivors of a paused work file come whole in one page", async () => {
    const coordinator = await open({ engine, settings: { recheckShare: 0 } });
    const primes = [...primesBetween(10n ** 8n, 10n ** 8n + 200_000n)].slice(0, 10_000);
    const quick = primes.filter((_, index) => index % 20 === 0);
    const linesTo = (exponents, from, to) => exponents.map((p) => ({ exponent: `${p}`, bits: bits(from, to) }));
    const expected = await linesOf(
      coordinator,
      (await run(coordinator, { assignments: linesTo(quick, 1, 40) })).id,
      "survivors",
    );
    const slow = primes.filter((_, index) => index % 20 > 0);
    const file = [...quick.map((p) => `Factor=${p},1,40`), ...slow.map((p) => `Factor=${p},80,81`)].join("\n");
    const id = submit(coordinator, (await coordinator.searches.takeWorkFile(streamOf(file))).source);
    await expect
      .poll(async () => (await coordinator.searches.survivors(id)).rows.length, { timeout: 60_000, interval: 3000 })
      .toBe(expected.length);
    coordinator.searches.pause(id);
    expect(await coordinator.searches.survivors(id)).toMatchObject({ rows: expected.map((p) => [p]), next: null });
    const handOff = await handedOff(coordinator, id, { type: "factor" });
    expect([exponentsOf(handOff), handOff.notices.at(-1)]).toEqual([expected, expect.stringContaining("is paused")]);
  });
});

test("a page of survivors is full, however long the way to them", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { exponents: range(2n ** 60n, 2n ** 60n + 60_000n), k: range(1, 2) });
  const { rows, next } = await coordinator.searches.survivors(id, { limit: 1200 });
  expect([rows.length, next]).toEqual([1200, rows.at(-1)[0]]);
});

describe("deleting a search", () => {
  test("keeps its factors, depth and credit, and claims nothing past its stops", async () => {
    const coordinator = await open({ engine });
    const { id } = await run(coordinator, { exponents: near, bits: bits(1, 46), stopAfter: "level" });
    const answers = async () => [
      await rangeOnRecord(coordinator, NEAR),
      coordinator.exponents.get(138000001n),
      coordinator.workers.fleet().ghzDays,
    ];
    const before = await answers();
    expect(before[1]).toMatchObject({ state: "factored", bits: 41 });
    await coordinator.searches.delete(id);
    expect(await answers()).toEqual(before);
    expect(coordinator.searches.list()).toEqual([]);
    for (const read of ["get", "rows"]) expect(() => coordinator.searches[read](id)).toThrow("search 1 was deleted");

    coordinator.workers.quarantine(coordinator.workers.list()[0].id);
    expect(coordinator.exponents.get(138000001n)).toMatchObject({ state: "factored", bits: 0 });
  });

  test("that is running frees its workers", async () => {
    const coordinator = await open({ engine, settings: { maxUnitCost: 1e6 } });
    const id = submit(coordinator, { exponents: range(66362159), bits: bits(50, 128) });
    await expect.poll(() => coordinator.searches.get(id).progress.unitsDone, { timeout: 60_000 }).toBeGreaterThan(2);
    await coordinator.searches.delete(id);
    expect(await run(coordinator, { exponents: range(11), bits: bits(1, 12) })).toMatchObject({ id: "2", rowCount: 2 });
    await until("its work to be checked", () => coordinator.exponents.get(66362159n).searched.length === 1);
    expect(coordinator.problems()).toEqual([]);
  });

  test.each(["begin", "examine"])(
    "just after the examiner's %s discards its result, and fails no round",
    async (step) => {
      const coordinator = await open({ engine, settings: { maxUnitCost: 1e6, checks: false } });
      const original = Examiner.prototype[step];
      let deleting = null;
      const spy = vi.spyOn(Examiner.prototype, step).mockImplementation(function (...args) {
        const returned = original.apply(this, args);
        if (step === "examine" || args[0].length > 0) deleting ??= coordinator.searches.delete("1");
        return returned;
      });
      onTestFinished(() => spy.mockRestore());
      submit(coordinator, { exponents: range(66362159), bits: bits(50, 128) });
      // A round that fails rejects the wait for any search.
      const other = submit(coordinator, { exponents: range(11), bits: bits(1, 12) });
      coordinator.searches.pause(other);
      const waiting = coordinator.searches.wait(other);
      await Promise.race([waiting, until("the deletion", () => deleting)]);
      coordinator.searches.resume(other);
      expect(await waiting).toMatchObject({ state: "done", rowCount: 2 });
      expect(coordinator.exponents.get(66362159n).searched).toEqual([]);
    },
  );

  test("frees its rows", () => {
    const ledger = new Ledger();
    const id = ledger.createSearch(specOf({ kind: "cycles", divisors: range(1, 9) }));
    ledger.results.add(id, { rows: [[7n, 3n]] });
    ledger.deleteSearch(id);
    expect([ledger.discardSome(), ledger.discardSome(), ledger.sql.number("SELECT count(*) FROM blocks")]).toEqual([
      true,
      false,
      0,
    ]);
    ledger.close();
  });
});

test("a quarantine takes back depths that only echo its work, but no proved test, nor what others report", async () => {
  const coordinator = await open({ engine });
  await run(coordinator, { kind: "perfect", exponents: range(100, 110) });
  await run(coordinator, { exponents: range(1000003, 1000037), bits: bits(1, 22) });
  await importText(coordinator, "PRP=N/A,1,2,1000003,-1,22,1\nM1000037 no factor to 2^50");
  const answers = () => [101n, 107n, 1000003n, 1000037n].map((p) => coordinator.exponents.get(p));
  expect(answers()).toMatchObject([{ state: "composite" }, { state: "prime" }, { bits: 22 }, { bits: 50 }]);
  coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  expect(answers()).toMatchObject([{ state: "composite" }, { state: "prime" }, { bits: 0 }, { bits: 50 }]);
});
