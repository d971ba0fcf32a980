import { PROTOCOL_VERSION, parseInput, SearchSpec } from "@mfleet/protocol";
import { FalseResult, kindOf } from "@mfleet/searches";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { computeJob, type Engine, openEngine } from "../index.ts";

let engine: Engine;
beforeAll(async () => {
  engine = await openEngine({ device: "cpu", threads: 1 });
});
afterAll(() => engine.close());

/** Cuts a search into units of about one cost, and takes each through JSON, the engine and the verifier. */
async function search(input, cost = 1e15) {
  const [spec, kind] = [parseInput(SearchSpec, input), kindOf(input.kind)];
  const viaJson = (schema, value) => schema.parse(JSON.parse(JSON.stringify(schema.encode(value))));
  const units = [];
  for (let regions = kind.cutter.regions(spec); regions.length > 0; ) {
    const { taken, rest } = kind.cutter.cut(spec, regions[0], cost);
    regions = rest;
    const unit = viaJson(kind.job.unitSchema, kind.job.unit(spec, taken));
    const job = { protocol: PROTOCOL_VERSION, id: "unit", kind: input.kind, unit: kind.job.unitSchema.encode(unit) };
    const returned = await computeJob(job, engine, new AbortController().signal);
    const result = kind.job.resultSchema.parse(JSON.parse(JSON.stringify(returned.result)));
    units.push({ unit, result, ...(await kind.validator.verify(unit, result)) });
  }
  const all = (field) => units.flatMap((unit) => unit[field].map(String)).sort();
  const work = units.reduce((sum, unit) => sum + Number(unit.work), 0);
  expect(work).toBe(kind.cutter.size(spec, kind.cutter.regions(spec)[0]).work);
  const refutes = (result) => expect(kind.validator.verify(units[0].unit, result)).rejects.toThrow(FalseResult);
  return { kind, units, ...units[0], rows: all("rows"), factors: all("factors"), refutes };
}

const DIVISORS = { kind: "divisors", divisors: { from: 0, to: 20_000 } };
const CYCLES = { kind: "cycles", divisors: { from: 0, to: 20_000 } };

test.each([
  [DIVISORS, 70_000],
  [CYCLES, 7e6],
])("%j gives the same rows and factors however it is cut", async (input, cost) => {
  const [whole, cut] = [await search(input), await search(input, cost)];
  expect(cut.units.length).toBeGreaterThan(4);
  expect(whole.factors).toContain("11,23");
  expect([cut.rows, cut.factors]).toEqual([whole.rows, whole.factors]);
});

test("cycles yield the factors that the search by divisor finds", async () => {
  expect((await search(CYCLES)).factors).toEqual((await search(DIVISORS)).factors);
});

describe("the verifier refutes", () => {
  test("a false, composite, repeated, stray or missing factor", async () => {
    const { result, refutes } = await search(DIVISORS);
    const strays = [
      [11n, 67n],
      [11n, 2047n],
      [22n, 23n],
      [7n, 127n],
      [11n, 23n],
      [23n, 178481n],
    ];
    for (const stray of strays) await refutes([...result, stray]);
    // Every sample of this range is 23.
    await (await search({ kind: "divisors", divisors: { from: 20, to: 23 } })).refutes([]);
  });

  test("cycles that are missing, misplaced, impossible or only multiples of the true ones", async () => {
    const { result, refutes } = await search({ kind: "cycles", divisors: { from: 15, to: 25 } });
    await refutes(result.slice(1));
    await refutes(result.toReversed());
    await refutes(result.with(0, [15n, 0n]));
    await refutes(result.with(2, [19n, 3n]));
    await (await search({ kind: "cycles", divisors: { from: 15, to: 15 } })).refutes([[15n, 8n]]);
  });
});

test.each([DIVISORS, CYCLES])("%j settles a disputed claim", async (input) => {
  const { kind, unit, result } = await search(input);
  for (const [key, value] of kind.validator.claims(result).slice(0, 20)) {
    expect(await kind.validator.isTrue(unit, [key, value])).toBe(true);
    expect(await kind.validator.isTrue(unit, [key, value + 2n])).toBe(false);
  }
});

test.each([
  [{ kind: "divisors", divisors: { from: 3, to: "2^64" } }, "2^64 - 1"],
  [{ kind: "divisors", divisors: { from: 9, to: 3 } }, "reversed"],
  [{ ...DIVISORS, exponents: { from: 15, to: 15 } }, "15 is not prime"],
  [{ kind: "cycles", divisors: { from: 1, to: 2_000_001 } }, "at most 1000000 cycles"],
  [{ kind: "perfect", exponents: { from: 2, to: 1_000_000_001 } }, "stop at 1000000000"],
])("%j is refused", (input, cause) => {
  expect(() => parseInput(SearchSpec, input)).toThrow(cause);
});
