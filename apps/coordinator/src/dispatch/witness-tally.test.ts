import { expect, test } from "vitest";
import { CLEAN_TALLY, judge } from "./witness-tally.ts";

/** Park and Miller's generator. */
function seeded(state) {
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

function poisson(mean, random) {
  let count = 0;
  for (let term = Math.exp(-mean), left = random() - term; left > 0; left -= term) term *= mean / ++count;
  return count;
}

/** Units are cut to expect 24 to 48 witnesses. Gives the numbers of the units with the verdict. */
function* verdicts(wanted, share, units, random) {
  let tally = CLEAN_TALLY;
  for (let unit = 1; unit <= units; unit++) {
    const expected = 24 * 2 ** random();
    const judgement = judge(tally, { found: poisson(share * expected, random), expected });
    if (judgement.verdict === wanted) yield unit;
    tally = judgement.verdict === "short" ? CLEAN_TALLY : judgement.tally;
  }
}

// With none in 5 x 10^6, a rate of 10^-6 is ruled out at 99% confidence.
test("an honest worker is not quarantined once in five million units", () => {
  expect([...verdicts("short", 1, 5e6, seeded(1))]).toEqual([]);
});

test.each([
  [0, 1, 1],
  [0.5, 4, 10],
  [0.9, 120, 350],
])(
  "a worker that finds %f of its witnesses is caught in a median of %i units, and always within %i",
  (share, median, most) => {
    const random = seeded(2);
    const taken = Array.from({ length: 1001 }, () => verdicts("short", share, 1e4, random).next().value).sort(
      (a, b) => a - b,
    );
    expect(taken[500]).toBeLessThanOrEqual(median);
    expect(taken[1000]).toBeLessThanOrEqual(most);
  },
);

test("an honest worker is found sound about every 80 units, and one that misses a tenth is not", () => {
  expect([...verdicts("sound", 1, 1e5, seeded(3))].length).toBeGreaterThan(1e5 / 90);
  expect([...verdicts("sound", 0.9, 1e5, seeded(3))]).toEqual([]);
});
