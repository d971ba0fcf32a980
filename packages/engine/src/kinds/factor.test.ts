import { divisorOf, isMersenneFactor, primesBetween, referenceWitnesses } from "@mfleet/math";
import { expect, test, vi } from "vitest";
import { sweepOn } from "../factor/sweeps.ts";
import { computeFactors } from "./factor.ts";

// Both ways of stopping are made to stop one k too soon, at the very factor that sets the stop.
vi.mock("@mfleet/math", async (importOriginal) => ({
  ...(await importOriginal()),
  lastKAfterFactor: (_p, k) => k - 1,
}));
vi.mock("@mfleet/searches", async (importOriginal) => ({
  ...(await importOriginal()),
  lowerStops(stops, factors) {
    for (const [p, q] of factors) stops.set(p, q - 2n);
  },
}));

const findHits = async ({ slices, witnessBits, salt }) => referenceWitnesses(slices, witnessBits, salt);
const engine = {
  threads: 1,
  run: (operation, task) => (operation === "sweep" ? sweepOn({ findHits }, task, () => {}) : findHits(task)),
};

test.each([
  ["a batch", 1000n],
  ["a sweep", 9000n],
])("in %s, a stop that comes too soon does not drop the factor that set it", async (_, width) => {
  const region = { from: 100_000n, to: 100_000n + width, depth: { unit: "k", from: 1n, to: 20n } };
  const unit = { regions: [region], stops: [], stopAfter: "factor", witnessBits: 1, salt: 1 };
  const expected = [...primesBetween(region.from, region.to)].flatMap((p) => {
    const witnesses = referenceWitnesses([{ p, firstK: 1n, lastK: 20n }], 1, 1);
    const first = witnesses.findIndex((witness) => isMersenneFactor(p, divisorOf(witness)));
    return first < 0 ? witnesses : witnesses.slice(0, first + 1);
  });
  expect(expected).toContainEqual({ p: 100_043n, k: 1n });
  const result = await computeFactors(unit, engine, new AbortController().signal);
  expect(result).toEqual(width > 8192n ? expected.map(({ p, k }) => `${p},${k} `).join("") : expected);
});
