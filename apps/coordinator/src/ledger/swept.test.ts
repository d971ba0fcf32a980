import { openEngine } from "@mfleet/engine";
import { lowerStops } from "@mfleet/searches";
import fc from "fast-check";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { closeCoordinators, importText, linesOf, open, range, run, specOf, tampered } from "../testing/searches.ts";
import { Ledger } from "./ledger.ts";
import { ALL_KEYS } from "./storage/block-map.ts";
import { unpackFactors } from "./stores/packed-factors.ts";
import { rowsOfSweep } from "./stores/result-store.ts";

afterAll(closeCoordinators);

test("sweeps in any order, overlapping or not, leave what their rows would", () => {
  const [bulk, plain] = [new Ledger(), new Ledger()];
  onTestFinished(() => [bulk, plain].forEach((ledger) => void ledger.close()));
  const piece = fc.record({
    start: fc.nat(30),
    length: fc.constantFrom(0, 3, 900),
    shift: fc.nat(2),
    asRows: fc.boolean(),
  });
  let base = 2 ** 33;
  const property = fc.property(
    fc.array(piece, { maxLength: 10 }),
    fc.constantFrom("never", "level", "factor"),
    (pieces, stopAfter) => {
      const spec = specOf({ exponents: range(2, 100), k: range(1, 9) });
      const [id] = [bulk, plain].map((ledger) => ledger.createSearch(spec));
      base += 10 ** 6;
      const span = { from: BigInt(base), to: BigInt(base + 10 ** 6) };
      for (const { start, length, shift, asRows } of pieces) {
        const p = Float64Array.from({ length }, (_, index) => base + 10_000 * start + 1 + 46 * Math.floor(index / 1.5));
        // Only without stops does an exponent keep two factors.
        const k = p.map((_, index) => 1 + 1000 * shift + (stopAfter === "never" ? index : 0));
        const isKept = (_, index) => stopAfter === "never" || p[index] !== p[index - 1];
        const factors = { p: p.filter(isKept), k: k.filter(isKept) };
        const rows = rowsOfSweep(factors);
        const findings = { rows, factors: rows, stops: lowerStops(new Map(), rows, stopAfter) };
        plain.addFindings(id, findings);
        bulk.addFindings(
          id,
          asRows ? findings : { rows: [], factors: [], swept: { factors, fresh: factors, stopAfter } },
        );
      }
      const contentOf = ({ results, mersenne, arrivals, searches }) =>
        String([
          [results.rows(id, ALL_KEYS), [...results.stops(id, ALL_KEYS)], searches.get(id).rowCount],
          [
            mersenne.factors.within(span),
            arrivals.last().total,
            arrivals.latestFactors(25).map(({ factor }) => factor),
          ],
        ]);
      expect(contentOf(bulk)).toBe(contentOf(plain));
      expect(String(unpackFactors(bulk.mersenne.factors.packedWithin(span), span))).toBe(
        String(plain.mersenne.factors.within(span)),
      );
    },
  );
  fc.assert(property, { seed: 3, numRuns: 20 });
});

test("a listener hears of a sweep's new factors", () => {
  const ledger = new Ledger();
  onTestFinished(() => ledger.close());
  const heard = [];
  ledger.mersenne.factors.onFound = (_search, found) => heard.push(...found);
  ledger.mersenne.factors.addSwept(1, { p: Float64Array.of(100043, 100043), k: Float64Array.of(1, 48) });
  expect(heard.map(String)).toEqual(["100043,200087", "100043,9604129"]);
});

test("a sweep that a thread verifies gives the rows of small batches, and is held to known factors", async () => {
  const engine = await openEngine({ device: "cpu", threads: 2 });
  onTestFinished(() => engine.close());
  const search = { exponents: range(1e8, 1e8 + 250_000), k: range(1, 100) };
  const small = await open({ engine, settings: { maxUnitCost: 1e7, recheckShare: 0 } });
  const expected = await linesOf(small, (await run(small, search)).id);

  const large = await open({ engine, settings: { recheckShare: 1, unitMs: 60_000 } });
  for (const id of ["1", "2"]) {
    expect((await run(large, search)).progress).toMatchObject({ work: small.searches.get("1").progress.work });
    expect(await linesOf(large, id)).toEqual(expected);
  }
  expect(large.workers.fleet().factorCount).toBe(expected.length);

  const lost = BigInt(expected.at(-200).split(",")[0]);
  const blind = await open({
    engine: tampered(engine, async (_task, honest) => (await honest()).filter(({ p }) => p !== lost)),
    settings: { unitMs: 60_000 },
  });
  await importText(blind, expected.at(-200));
  await expect(run(blind, search)).rejects.toThrow(`of M${lost} is missing`);
});
