/** What searches on one engine find, against plain models. */
import { openEngine } from "@mfleet/engine";
import { bitLength, lastPossibleK, min, primesBetween } from "@mfleet/math";
import fc from "fast-check";
import { afterAll, afterEach, expect, test } from "vitest";
import {
  bits,
  closeCoordinators,
  linesOf,
  open,
  range,
  referenceFactors,
  run,
  specOf,
  tampered,
} from "./testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const LAST_K = 1100;
const known = referenceFactors(2, 1200, LAST_K);

const searches = fc.record({
  from: fc.nat(1000),
  width: fc.integer({ min: 1, max: 200 }),
  depth: fc.oneof(
    fc.tuple(fc.integer({ min: 1, max: 100 }), fc.nat(1000)).map(([from, more]) => ({ k: range(from, from + more) })),
    fc.tuple(fc.nat(14), fc.integer({ min: 1, max: 6 })).map(([from, more]) => ({ bits: bits(from, from + more) })),
  ),
  stopAfter: fc.constantFrom("never", "level", "factor"),
  skipKnown: fc.boolean(),
  skipSearched: fc.boolean(),
});

/** What a search must cover of one exponent, and find there. */
function modelOf(p, { depth, stopAfter }) {
  const inside = (k, q) =>
    depth.k ? k >= depth.k.from && k <= depth.k.to : bitLength(q) > depth.bits.from && bitLength(q) <= depth.bits.to;
  const found = known.filter((factor) => factor.p === p && inside(Number(factor.k), factor.q)).map(({ q }) => q);
  const wanted = (q) =>
    !found[0] || { never: true, level: bitLength(q) <= bitLength(found[0]), factor: q <= found[0] }[stopAfter];
  const ks = Array.from({ length: Number(min(BigInt(LAST_K), lastPossibleK(p))) }, (_, index) => index + 1);
  const qOf = (k) => 2n * BigInt(k) * p + 1n;
  return { factors: found.filter(wanted), ks: ks.filter((k) => inside(k, qOf(k)) && wanted(qOf(k))) };
}

test("rows, survivors and coverage equal a plain model's, however searches overlap, stop, skip and are cut", async () => {
  const property = fc.asyncProperty(
    fc.array(searches, { minLength: 2, maxLength: 4 }),
    fc.constantFrom(300, 1e5, 4e5, 1e9),
    async (list, maxUnitCost) => {
      const coordinator = await open({ engine, settings: { maxUnitCost, recheckShare: 0.1 } });
      const covered = new Map();
      // Near each other, so that they overlap, and from where 20 bits stay within the reference's k.
      const start = 480 + (list[0].from % 400);
      for (const search of list) {
        const from = start + (search.from % 100);
        const primes = [...primesBetween(BigInt(from), BigInt(from + search.width))];
        const skipped = primes.filter((p) => search.skipKnown && coordinator.exponents.get(p).factors.length > 0);
        const { depth, stopAfter, skipKnown, skipSearched } = search;
        const { id, progress, rowCount } = await run(coordinator, {
          exponents: range(from, from + search.width),
          ...depth,
          stopAfter,
          skipKnown,
          skipSearched,
        });

        const models = primes.filter((p) => !skipped.includes(p)).map((p) => ({ p, ...modelOf(p, search) }));
        const rows = models.flatMap(({ p, factors }) => factors.map((q) => `${p},${q}`));
        expect([await linesOf(coordinator, id), rowCount]).toEqual([rows, rows.length]);
        const survivors = models.filter(({ factors }) => factors.length === 0).map(({ p }) => `${p}`);
        expect(await linesOf(coordinator, id, "survivors")).toEqual(survivors);
        if (stopAfter === "never") {
          const fresh = models.flatMap(({ p, ks }) => ks.filter((k) => !skipSearched || !covered.get(p)?.has(k)));
          expect(progress.work).toBe(`${fresh.length}`);
        }
        for (const { p, ks } of models) covered.set(p, new Set([...(covered.get(p) ?? []), ...ks]));
        for (const p of primes) {
          const shown = coordinator.exponents
            .get(p)
            .searched.flatMap(({ from, to }) =>
              Array.from({ length: to - from + 1 }, (_, index) => Number(from) + index),
            );
          expect(shown.join()).toBe([...(covered.get(p) ?? [])].sort((a, b) => a - b).join());
        }
      }
      await coordinator.close();
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 12 });
});

test("small exponents give their factors, and never M(p) itself", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { exponents: range(0, 1200), k: range(1, LAST_K) });
  expect(await linesOf(coordinator, id)).toEqual(known.map(({ p, q }) => `${p},${q}`));
  expect(await run(coordinator, { exponents: range(24, 28), bits: bits(1, 99) })).toMatchObject({
    state: "done",
    rowCount: 0,
  });
  expect(await run(coordinator, { exponents: range(0, 1), bits: bits(1, 99) })).toMatchObject({
    state: "done",
    rowCount: 0,
  });
});

test("the deep levels of a factored exponent really are skipped, in a slice and in a batch", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { exponents: range(100043), bits: bits(17, 128), stopAfter: "level" });
  expect(await linesOf(coordinator, id)).toEqual(["100043,200087"]);
  expect(coordinator.exponents.get(100043n)).toMatchObject({ searchedToBits: 18, searchedToK: "1" });

  let asked = 0n;
  const counting = tampered(engine, (task, honest) => {
    for (const { firstK, lastK } of task.slices) asked += lastK - firstK + 1n;
    return honest();
  });
  const batched = await open({ engine: counting, settings: { recheckShare: 0 } });
  const spec = { exponents: range(1e6, 1e6 + 300), k: range(1, 1e6), stopAfter: "factor" };
  await run(batched, spec);
  expect(Number(asked)).toBeLessThan(
    0.85 * (await batched.searches.estimate(specOf({ ...spec, stopAfter: "never" }))).work,
  );
});

test("work and credit do not depend on the size of units", async () => {
  const spec = { exponents: range(2n ** 42n, 2n ** 42n + 100n), bits: bits(60, 65) };
  const whole = await run(await open({ engine }), spec);
  const pieces = await run(await open({ engine, settings: { maxUnitCost: 300_001 } }), spec);
  expect(pieces.progress.unitsDone).toBeGreaterThan(10 * whole.progress.unitsDone);
  expect(pieces.progress).toMatchObject({ work: whole.progress.work, credit: whole.progress.credit, share: 1 });
});

test("a work file of 10,000 lines is one search, and repeats count once", async () => {
  const primes = [...primesBetween(10n ** 8n, 10n ** 8n + 200_000n)].slice(0, 5000);
  const assignments = [...primes.toReversed(), ...primes].map((p, line) => ({
    exponent: `${p}`,
    bits: bits(1, 30 + (line % 2)),
  }));
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { assignments });
  const swept = await run(coordinator, { exponents: range(primes[0], primes.at(-1)), bits: bits(1, 31) });
  expect(swept.rowCount).toBeGreaterThan(100);
  expect(await linesOf(coordinator, id)).toEqual(await linesOf(coordinator, swept.id));
  expect(coordinator.searches.get(id).progress.work).toBe(swept.progress.work);
});
