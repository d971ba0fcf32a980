import { expect, test } from "vitest";
import { Demand, TOP_UP_MS } from "./demand.ts";

/** A fleet of 100 GHz-days a day, holding assignments of 10 each. */
const feedOf = (inHand, { results, ...more } = {}) => ({
  ...{ state: "running", isProven: true, fleetGhzDaysPerDay: 100, inHand, ghzDaysInHand: 10 * inHand, ...more },
  results: { held: 0, ready: 0, sent: 0, acknowledged: 0, ...results },
});

test.each([
  ["a day of work", feedOf(2), {}, 8],
  ["two days of it", feedOf(2), { days: 2 }, 18],
  ["nothing once it has that", feedOf(10), {}, 0],
  ["one, to measure by", feedOf(0, { fleetGhzDaysPerDay: 0 }), {}, 1],
  ["no more until there is a rate", feedOf(1, { fleetGhzDaysPerDay: 0 }), {}, 0],
  ["one on probation", feedOf(0, { isProven: false }), {}, 1],
  ["none beside it", feedOf(1, { isProven: false }), {}, 0],
  ["none until that one is answered", feedOf(0, { isProven: false, results: { held: 1 } }), {}, 0],
  ["no more than --count needs", feedOf(2, { results: { acknowledged: 3, sent: 1 } }), { count: 8 }, 2],
  ["no more than the server's cap", feedOf(2), { maxInHand: 5 }, 3],
  ["none while it is paused", feedOf(0, { state: "paused" }), {}, 0],
])("a feed asks for %s", (_, feed, limits, wanted) => {
  expect(new Demand({ days: 1, maxInHand: 1000, ...limits }).wanted(feed, 0)).toBe(wanted);
});

test("it fills up, and then asks again after half an hour, or when half is gone", () => {
  const demand = new Demand({ days: 1, maxInHand: 1000 });
  for (let inHand = 1; inHand < 10; inHand++) {
    expect(demand.wanted(feedOf(inHand), 0)).toBe(10 - inHand);
    demand.got([10], 0);
  }
  expect([10, 9, 5].map((inHand) => demand.wanted(feedOf(inHand), 1000))).toEqual([0, 0, 0]);
  expect(demand.wanted(feedOf(9), TOP_UP_MS)).toBe(1);
  expect([10, 4].map((inHand) => demand.wanted(feedOf(inHand), 1000))).toEqual([0, 6]);
});

test("a server with no work is asked less and less often", () => {
  const demand = new Demand({ days: 1, maxInHand: 1000 });
  const askedAtSeconds = [];
  for (let seconds = 0; seconds < 5400; seconds++) {
    if (demand.wanted(feedOf(0), 1000 * seconds) === 0) continue;
    askedAtSeconds.push(seconds);
    demand.got([], 1000 * seconds);
  }
  expect(askedAtSeconds).toEqual([0, 5, 25, 105, 425, 1705, 3505, 5305]);
});

test("a server that turns down every result is asked less and less often, until it accepts one", () => {
  const demand = new Demand({ days: 1, maxInHand: 1000 });
  const askedAtSeconds = [];
  for (let seconds = 0; seconds < 5400; seconds++) {
    if (demand.wanted(feedOf(0), 1000 * seconds) === 0) continue;
    askedAtSeconds.push(seconds);
    demand.got([10, 10, 10], 1000 * seconds);
    for (const _ of [1, 2, 3]) demand.expired(1000 * seconds);
  }
  expect(askedAtSeconds).toEqual([0, 5, 25, 105, 425, 1705, 3505, 5305]);
  demand.accepted();
  expect(demand.wanted(feedOf(0), 5_400_000)).toBe(10);
});
