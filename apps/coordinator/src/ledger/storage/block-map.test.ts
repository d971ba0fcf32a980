import { compare, divisorOf, primesBetween } from "@mfleet/math";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bits, range, specOf } from "../../testing/searches.ts";
import { Ledger } from "../ledger.ts";
import { ALL_KEYS, BlockMap } from "./block-map.ts";

test("a map is a sorted map, whatever the order and size of its changes", () => {
  const ledger = new Ledger();
  const starts = fc.constantFrom(0n, 2n ** 48n - 700n, 2n ** 53n, 2n ** 64n - 1500n);
  const keys = fc.tuple(starts, fc.bigInt(0n, 1499n)).map(([start, offset]) => start + offset);
  const values = fc.array(fc.oneof(fc.bigInt(0n, 300n), fc.bigInt(0n, 2n ** 56n), fc.bigInt(0n, 2n ** 300n)), {
    maxLength: 3,
  });
  const changes = fc.array(fc.array(fc.tuple(keys, values), { maxLength: 400, size: "max" }), { maxLength: 6 });
  let owner = 0;
  fc.assert(
    fc.property(changes, keys, keys, (batches, from, to) => {
      const [map, model] = [new BlockMap(ledger.sql, "results", ++owner), new Map()];
      for (const batch of batches.map((pairs) => new Map(pairs))) {
        map.update([...batch.keys()].sort(compare), (key, held) => {
          expect(held).toEqual(model.get(key) ?? []);
          model.set(key, batch.get(key));
          return batch.get(key);
        });
      }
      const entries = [...model].filter(([, list]) => list.length > 0).sort(([a], [b]) => compare(a, b));
      expect([...map.entries(ALL_KEYS)]).toEqual(entries);
      expect([...map.entries({ from, to })]).toEqual(entries.filter(([key]) => key >= from && key <= to));
    }),
    { seed: 1, numRuns: 25 },
  );
  ledger.close();
});

/** Each gives the batch, of 300, in which the factor of an index below 30,000 arrives. */
test.each([
  ["in order", (index) => Math.floor(index / 100)],
  ["in reverse", (index) => 299 - Math.floor(index / 100)],
  ["in scattered batches", (index) => (Math.floor(index / 100) * 101) % 300],
  ["level by level", (index) => 50 * Math.max(0, (index % 16) - 10) + Math.floor(index / 600)],
])("a factor with its row and its stop takes 32 bytes at most, arriving %s", (_order, batchOf) => {
  const ledger = new Ledger();
  const id = ledger.createSearch(specOf({ exponents: range(4e9, 4.1e9), bits: bits(1, 55) }));
  const bytes = () => ledger.sql.number("PRAGMA page_count") * ledger.sql.number("PRAGMA page_size");
  const before = bytes();
  const primes = [...primesBetween(4_000_000_000n, 4_001_500_000n)]
    .filter((_, index) => index % 2 === 0)
    .slice(0, 30_000);
  for (let index = 0; index < 300; index++) {
    const rows = primes
      .filter((_, place) => batchOf(place) === index)
      .map((p) => [p, divisorOf({ p, k: 1n << (p % 23n) })]);
    ledger.addFindings(id, { rows, factors: rows, stops: rows.map(([p]) => [p, 2n ** 56n - 1n]) });
  }
  expect([ledger.searches.get(id).rowCount, ledger.arrivals.last().total]).toEqual([30_000, 30_000]);
  expect((bytes() - before) / 30_000).toBeLessThanOrEqual(32);
  ledger.close();
});

const ELEVEN = { from: 11n, to: 11n };
test.each([
  ["blocks", "bytes = substr(bytes, 1, 2) || x'02' || substr(bytes, 4)", (ledger) => ledger.mersenne.factors.of(11n)],
  ["blocks", "first = '00000000000000000007'", (ledger) => ledger.results.rows(1, ELEVEN)],
  ["arrivals", "search = 2", (ledger) => ledger.mersenne.factors.of(11n)],
  ["latestFactors", "factor = '25'", (ledger) => ledger.arrivals.latestFactors(1)],
  ["coverage", "depthTo = depthTo || '0'", (ledger) => ledger.mersenne.coverage.read(ELEVEN, "all")],
  ["pending", "depthUnit = 'k'", (ledger) => ledger.work.nextPending(1)],
])("a changed row of %s is named, and not believed", (table, damage, read) => {
  const ledger = new Ledger();
  ledger.createSearch(specOf({ exponents: range(11), bits: bits(1, 12) }));
  ledger.addFindings(1, { rows: [[11n, 23n]], factors: [[11n, 23n]] });
  ledger.mersenne.coverage.add(1, { from: 11n, to: 13n, depth: { unit: "bits", from: 1n, to: 5n } });
  expect(read(ledger)).toBeDefined();
  ledger.sql.exec(`UPDATE ${table} SET ${damage.replace(/^bytes = (.*)/, "bytes = CAST($1 AS BLOB)")}`);
  expect(() => read(ledger)).toThrow(new RegExp(`damaged: a row of ${table} .*mfleet restore`));
  ledger.close();
});
