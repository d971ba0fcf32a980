import { byExponentThenK, classify, divisorOf, formOf } from "@mfleet/math";
import { factor, lowerStops, slicesOf, sweepOf } from "@mfleet/searches";
import { afterAll, describe, expect, test } from "vitest";
import { openCpuBackend } from "../cpu/cpu-backend.ts";
import { sweepOn } from "./sweeps.ts";
import { witnessesOn } from "./witnesses.ts";

const backend = await openCpuBackend();
afterAll(() => backend.close());

const goOn = () => {};
const textOf = (witnesses) => witnesses.map(({ p, k }) => `${p},${k} `).join("");
const sweep = (unit) => sweepOn(backend, { ...unit, sweep: sweepOf(unit) }, goOn);

function unitOf(from, [unit, low, high], more = {}) {
  const region = { from, to: from + 17_000n, depth: { unit, from: BigInt(low), to: BigInt(high) } };
  return { regions: [region], stops: [], stopAfter: "never", witnessBits: 8, salt: 77, ...more };
}

/** As for a unit that is no sweep. */
async function listedWitnesses(unit) {
  const stops = new Map(unit.stops);
  const witnesses = await witnessesOn(backend, { ...unit, slices: [...slicesOf(unit, stops)] }, goOn);
  const factors = witnesses.filter((witness) => classify(witness, 30, 1, formOf(unit)) === "factor");
  lowerStops(
    stops,
    factors.map((found) => [found.p, divisorOf(found)]),
    unit.stopAfter,
  );
  return witnesses.filter((witness) => divisorOf(witness) <= (stops.get(witness.p) ?? divisorOf(witness)));
}

test.each([
  ["small exponents, with composite divisors", unitOf(257n, ["k", 0, 3000])],
  ["tiny k", unitOf(10n ** 9n, ["k", 1, 40], { witnessBits: 3, salt: 5 })],
  ["levels up to the limit", unitOf(10n ** 11n, ["bits", 47, 49])],
  ["Wagstaff numbers", unitOf(10n ** 8n, ["bits", 1, 40], { form: "wagstaff" })],
  ["a stop at a factor", unitOf(10n ** 6n, ["k", 1, 2000], { stopAfter: "factor" })],
  [
    "a stop at a level",
    unitOf(10n ** 6n, ["bits", 1, 32], {
      stopAfter: "level",
      stops: [
        [1000003n, 0n],
        [1000033n, 9999999n],
      ],
    }),
  ],
])("a sweep is computed and verified as any other unit: %s", async (_name, unit) => {
  const [text, listed] = [await sweep(unit), await listedWitnesses(unit)];
  expect(text).toBe(textOf(listed));
  expect(factor.validator.claims(text)).toEqual(factor.validator.claims(listed));
  const [quick, plain] = [await factor.validator.verify(unit, text), await factor.validator.verify(unit, listed)];
  expect(
    Array.from(quick.swept.factors.p, (p, index) => [BigInt(p), BigInt(2 * p * quick.swept.factors.k[index] + 1)]),
  ).toEqual(plain.rows);
  expect([quick.work, quick.credit]).toEqual([plain.work, plain.credit]);
  expect(quick.expectedFactors / plain.expectedFactors).toBeCloseTo(1, 2);
  for (const count of ["witnesses", "factorCount"]) {
    expect(quick[count].found).toBe(plain[count].found);
    expect(quick[count].least / plain[count].least).toBeGreaterThan(0.997);
    expect(quick[count].least / plain[count].least).toBeLessThan(1.0002);
  }
});

describe("a sweep's verifier", async () => {
  const unit = unitOf(100_000n, ["k", 1, 300]);
  const honest = await listedWitnesses(unit);
  const adding = (p, k) => textOf([...honest, { p, k }].sort(byExponentThenK));
  const known = () => [
    [100043n, 200087n],
    [100043n, 9604129n],
    [100043n, 2n ** 70n + 1n],
  ];

  test.each([
    ["a wrong k", adding(100043n, 5n), /false witness/],
    ["a repeat", adding(100043n, 48n), /repeated/],
    ["k = 0", adding(100043n, 0n), /outside/],
    ["an exponent that is not prime", adding(100001n, 1n), /outside/],
    ["a factor of another exponent", adding(1000151n, 1n), /outside/],
    [
      "a missing known factor",
      textOf(honest.filter(({ p, k }) => p !== 100043n || k !== 48n)),
      /9604129 of M100043 is missing/,
    ],
    ["a text that is cut short", textOf(honest).slice(0, -1), /malformed/],
    ["a number that no double holds", `${"9".repeat(20)},1 `, /malformed/],
  ])("refuses %s", async (_name, text, message) => {
    await expect(factor.validator.verify(unit, text, known)).rejects.toThrow(message);
  });

  test("refuses what lies past a stop", async () => {
    await expect(factor.validator.verify({ ...unit, stopAfter: "factor" }, textOf(honest))).rejects.toThrow(/outside/);
  });

  test("tells the factors that the ledger lacks", async () => {
    const { factors, fresh } = (await factor.validator.verify(unit, textOf(honest), known)).swept;
    expect(fresh.p.length).toBe(factors.p.length - 2);
    expect([...fresh.k.filter((_, index) => fresh.p[index] === 100043)]).toEqual([237]);
  });
});
