import { openEngine } from "@mfleet/engine";
import { isPrime, primesBetween } from "@mfleet/math";
import { SelectionFields } from "@mfleet/protocol";
import { afterAll, afterEach, expect, test } from "vitest";
import {
  bits,
  closeCoordinators,
  collect,
  importText,
  linesOf,
  open,
  passingChecks,
  range,
  rangeOnRecord,
  referenceFactors,
  run,
  specOf,
  submit,
  tampered,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const select = async (coordinator, items) => SelectionFields.encode(await coordinator.searches.select([items]));
const openOf = async (coordinator, from, to) => await collect(coordinator.exponents.openPages({ from, to }));
const among = (list) => {
  const names = new Set(list.map(String));
  return (line) => names.has(String(line).split(",")[0]);
};

const [FROM, TO] = [100_000_000n, 100_150_000n];
const PRIMES = [...primesBetween(FROM, TO)];
const SOME = PRIMES.filter((p) => p % 7n < 4n);

/** It notes the operation and the exponents of each task. */
function watched() {
  const [operations, seen] = [[], new Set()];
  const inner = tampered(engine, (task, honest) => {
    for (const { p } of task.slices) seen.add(p);
    return honest();
  });
  const run = (operation, ...rest) => operations.push(operation) && inner.run(operation, ...rest);
  return { operations, seen, engine: { ...inner, run } };
}

test.each([
  ["factor", { bits: bits(1, 36), stopAfter: "level" }],
  ["deepen", { toBits: 36 }],
])(
  "%s sweeps only the exponents of a list, and only those get a depth, even once it is deleted",
  async (kind, depth) => {
    const plain = await open({ engine });
    const whole = await run(plain, { exponents: range(FROM, TO), bits: bits(1, 36), stopAfter: "level" });
    const { operations, seen, engine: watching } = watched();
    const coordinator = await open({ engine: watching, settings: { checks: false } });
    const fields = { kind, ...(await select(coordinator, SOME)), ...depth };
    const estimate = await coordinator.searches.estimate(specOf(fields));
    const { id, progress } = await run(coordinator, fields);
    expect([...seen].sort()).toEqual(SOME);
    expect(operations[0]).toBe("sweep");
    expect(estimate.work / progress.work).toBeCloseTo(1, 1);
    for (const table of ["rows", "survivors"])
      expect(await linesOf(coordinator, id, table)).toEqual(
        (await linesOf(plain, whole.id, table)).filter(among(SOME)),
      );
    const claimed = (await collect(coordinator.searches.levelResults(id))).map(({ p }) => p);
    expect(claimed).toEqual(SOME);
    const ends = (await coordinator.searches.map(id)).columns.flatMap(({ from, to }) => [from, to]);
    expect(ends.filter(among(SOME))).toHaveLength(2 * 96);

    const survivors = await linesOf(coordinator, id, "survivors");
    await coordinator.searches.delete(id);
    const listed = await openOf(coordinator, FROM, TO);
    expect(listed.filter(([, depth]) => depth !== "0").map(String)).toEqual(survivors.map((p) => `${p},36`));
    expect(listed).toHaveLength(PRIMES.length - SOME.length + survivors.length);
    expect(coordinator.exponents.get(PRIMES.find((p, index) => index > 9 && p % 7n > 3n)).searched).toEqual([]);

    // The factors of the others lie within the list's coverage, and are no fault of its worker.
    await run(coordinator, { kind: "deepen", exponents: range(FROM, TO), toBits: 36 });
    expect(await openOf(coordinator, FROM, TO)).toEqual(await openOf(plain, FROM, TO));
    expect(coordinator.workers.list().map(({ reason }) => reason)).toEqual([null]);
  },
);

test("a list is a set: its order, its repeats and what its ranges hold make no difference", async () => {
  const coordinator = await open({ engine });
  const clean = await select(coordinator, [11n, 13n, { from: 100n, to: 200n }, 1009n]);
  const spans = [
    { from: 150n, to: 200n },
    { from: 100n, to: 160n },
  ];
  expect(await select(coordinator, [1009n, 101n, 13n, ...spans, 11n, 13n])).toEqual(clean);
  expect(clean).toMatchObject({ exponents: range(11, 1009), selection: { exponents: 3, ranges: 1 } });
  const forged = { ...clean, selection: { ...clean.selection, exponents: 4 }, k: range(1, 9) };
  expect(() => submit(coordinator, forged)).toThrow("no such list");
});

test.each([1e9, 2e4])(
  "scattered exponents and ranges give the reference's factors, in units of %d",
  async (maxUnitCost) => {
    const scattered = [2n, 11n, 43n];
    for (let n = 300n; n < 2n ** 64n; n += 1n + n / 12n) {
      while (!isPrime(n)) n++;
      if (maxUnitCost > 1e6 || n % 11n === 1n) scattered.push(n);
    }
    const crowd =
      maxUnitCost > 1e6 ? Array.from({ length: 300 }, (_, index) => 10n ** 9n + 10n ** 6n * BigInt(index)) : [];
    const singles = [...scattered, ...crowd.map((n) => primesBetween(n, n + 500n).next().value)];
    const spans = [{ from: 5000n, to: 5400n }];
    const coordinator = await open({ engine, settings: { maxUnitCost } });
    const { id } = await run(coordinator, { ...(await select(coordinator, [...singles, ...spans])), k: range(1, 60) });
    const expected = [...singles.map((p) => ({ from: p, to: p })), ...spans]
      .flatMap(({ from, to }) => referenceFactors(from, to, 60n))
      .map(({ p, q }) => `${p},${q}`);
    expect((await linesOf(coordinator, id)).sort()).toEqual([...new Set(expected)].sort());
  },
);

test("what is known of the exponents between is neither required of a worker nor copied", async () => {
  const coordinator = await open({ engine });
  const first = await run(coordinator, { exponents: range(FROM, TO), bits: bits(1, 33) });
  const expected = (await linesOf(coordinator, first.id)).filter(among(SOME));
  for (const list of [SOME, SOME.slice(0, 100)]) {
    for (const skipSearched of [false, true]) {
      const { id } = await run(coordinator, { ...(await select(coordinator, list)), bits: bits(1, 33), skipSearched });
      expect(await linesOf(coordinator, id)).toEqual(expected.filter(among(list)));
    }
  }
});

test("a factor of an exponent between, imported while its unit is out, accuses nobody", async () => {
  const [{ p, q }] = referenceFactors(FROM + 1000n, FROM + 3000n, 4n).filter(({ p }) => !SOME.includes(p));
  let imported: Promise<number> | undefined;
  const slow = tampered(engine, async (_task, honest) => {
    imported ??= importText(coordinator, `${p},${q}`);
    await imported;
    return honest();
  });
  const coordinator = await open({ engine: slow });
  const { state } = await run(coordinator, { ...(await select(coordinator, SOME)), k: range(1, 100) });
  expect([state, await imported]).toEqual(["done", 1]);
});

test("an audit catches a worker that withholds a list's factors, and its work is done again within the list", async () => {
  let isWithholding = true;
  const coordinator = await open({ engine: passingChecks(engine, () => isWithholding) });
  const id = submit(coordinator, { ...(await select(coordinator, SOME)), k: range(1, 300) });
  await expect(coordinator.searches.wait(id)).rejects.toThrow("missed the factor");
  expect((await openOf(coordinator, FROM, TO)).every(([, depth]) => depth === "0")).toBe(true);
  isWithholding = false;
  coordinator.workers.release(coordinator.workers.list()[0].id);
  await coordinator.searches.wait(id);
  const plain = await open({ engine });
  const whole = await run(plain, { exponents: range(FROM, TO), k: range(1, 300) });
  expect(await linesOf(coordinator, id)).toEqual((await linesOf(plain, whole.id)).filter(among(SOME)));
});

test("a deepen of a range is swept in long units, also above the levels of an earlier sweep", async () => {
  const exponents = range(1e8, 1.02e8);
  const plain = await open({ engine });
  const whole = await run(plain, { exponents, bits: bits(1, 34), stopAfter: "level" });
  const coordinator = await open({ engine });
  const found = [];
  for (const toBits of [32, 34]) {
    const { id, progress } = await run(coordinator, { kind: "deepen", exponents, toBits });
    expect(progress.unitsDone).toBeLessThan(15);
    found.push(...(await linesOf(coordinator, id)));
  }
  expect(found.sort()).toEqual((await linesOf(plain, whole.id)).sort());
  const bounds = { from: 10n ** 8n, to: 102_000_000n };
  expect(await rangeOnRecord(coordinator, bounds)).toEqual(await rangeOnRecord(plain, bounds));
});
