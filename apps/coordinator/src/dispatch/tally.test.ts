/** Simulated workers against the real tests. FIGURES=1 prints the figures that docs/evidence.md gives. */
import { expect, test } from "vitest";
import { countFactors, isShort } from "./shortfall.ts";
import { CLEAN_TALLY, isInDoubt, judge } from "./tally.ts";

/** Park and Miller's generator. */
function seeded(state) {
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

function poisson(mean, random) {
  let count = 0;
  for (let term = Math.exp(-mean), left = random() - term; left > 0 && term > 0; left -= term) term *= mean / ++count;
  return count;
}

/** `trust` is the model's `least` over its `expected`. */
const countOf = (expected, trust, share, random) => ({
  found: poisson(share * expected, random),
  expected,
  least: trust * expected,
});

/** Units are cut to expect 40 to 80 witnesses. The trust is that of 3 s of one CPU thread, and a card's is higher. */
const deepUnit = (share, random) => countOf(40 * 2 ** random(), 0.9988, share, random);

function unitsUntilCaught(unitOf, most) {
  let tally = CLEAN_TALLY;
  for (let units = 1; units <= most; units++) {
    const judgement = judge(tally, unitOf());
    if (judgement.isShort) return units;
    tally = judgement.tally;
  }
  return Number.POSITIVE_INFINITY;
}

function percentiles(what, trials, trial) {
  const taken = Array.from({ length: trials }, trial).sort((a, b) => a - b);
  const figures = { median: taken[trials >> 1], ninthDecile: taken[Math.floor(0.9 * trials)], most: taken.at(-1) };
  if (process.env.FIGURES) console.log(what, figures);
  return figures;
}

test.each([
  [0, 1],
  [0.5, 5],
  [0.9, 120],
  [0.99, 20_000],
])("a worker alone that finds %f of its witnesses is caught within %i units, nine times in ten", (share, most) => {
  const random = seeded(2);
  const trial = () => unitsUntilCaught(() => deepUnit(share, random), 1e5);
  expect(percentiles(`${share} alone`, 101, trial).ninthDecile).toBeLessThanOrEqual(most);
});

/** In units that expect a tenth of a factor each. */
function expectedUntilShort(share, random, most) {
  let { shortfall } = CLEAN_TALLY;
  for (let units = 1; units <= 10 * most; units++) {
    shortfall = countFactors(shortfall, 1, countOf(0.1, 0.9, share, random));
    if (isShort(shortfall)) return units / 10;
  }
  return Number.POSITIVE_INFINITY;
}

test("a count is short once 2.4 factors were expected and none came, or some dozens and half came", () => {
  const random = seeded(4);
  expect(percentiles("no factors", 101, () => expectedUntilShort(0, random, 1000)).most).toBe(2.4);
  expect(percentiles("half the factors", 101, () => expectedUntilShort(0.5, random, 1000)).ninthDecile).toBeLessThan(
    100,
  );
  const honest = Array.from({ length: 500 }, () => expectedUntilShort(1, random, 100)).filter(Number.isFinite);
  if (process.env.FIGURES) console.log("honest searches of 100 factors that were short", honest.length / 500);
  expect(honest.length).toBeLessThan(100);
});

// No simulation reaches 10^-7 in a test's time. This checks the law from which that follows: each step of 1 in a sum
// is rarer by e at least. Here the model has no margin at all.
test("an honest worker's sums reach a height h less often than once in e^h units", () => {
  const [random, units, heights] = [seeded(1), process.env.FIGURES ? 2e6 : 3e5, [4, 7, 10, 19]];
  const alarms = heights.map(() => 0);
  let tally = CLEAN_TALLY;
  let doubtful = 0;
  for (let unit = 0; unit < units; unit++) {
    const before = tally.suspicion;
    const counts = countOf(80 * random(), 1, 1, random);
    ({ tally } = judge(tally, counts));
    doubtful += Number(isInDoubt(tally));
    for (const [index, sum] of tally.suspicion.entries()) {
      if (sum < heights[0]) continue;
      // Crossings with no reset are more frequent than first passages, except for sums that linger.
      if (index !== 3)
        for (const [place, h] of heights.entries()) alarms[place] += Number(sum >= h && !(before[index] >= h));
      else alarms[3] += Number(sum >= 19);
    }
  }
  if (process.env.FIGURES) console.log("crossings", alarms, "in doubt", doubtful / units);
  for (const [place, h] of heights.entries()) expect(alarms[place]).toBeLessThanOrEqual(3 * units * Math.exp(-h));
  expect(doubtful / units).toBeLessThan(0.02);
});

function soundVerdicts(share, units, random) {
  let [tally, verdicts] = [CLEAN_TALLY, 0];
  for (let unit = 0; unit < units; unit++) {
    const judgement = judge(tally, deepUnit(share, random));
    verdicts += Number(judgement.isSound);
    tally = judgement.isShort ? CLEAN_TALLY : judgement.tally;
  }
  if (process.env.FIGURES) console.log(`${share}: sound every`, units / verdicts);
  return verdicts;
}

test("an honest worker is found sound every few hundred units, and one that misses a tenth never", () => {
  expect(soundVerdicts(1, 2e5, seeded(3))).toBeGreaterThan(2e5 / 300);
  expect(soundVerdicts(0.9, 1e5, seeded(3))).toBe(0);
});
