import { factor } from "@mfleet/searches";
import { expect, test } from "vitest";
import { Settings } from "../settings.ts";
import { Member } from "./member.ts";
import { Timing } from "./timing.ts";

const COST = 1e9;

// In each case the device does a unit in 3 s, and all the results are recorded at one instant.
test.each([
  ["one after another", "0-3 3-6 6-9"],
  ["each waiting for the one before", "0-3 0-6 3-9"],
  ["with idle time between them", "0-3 50-53 90-93"],
  ["out of order", "50-53 0-3 90-93"],
])("units computed %s give the size that lasts 3 s", (_name, seconds) => {
  const member = new Member(1, { session: "session", name: "rig" });
  for (const [from, to] of seconds.split(" ").map((span) => span.split("-").map(Number))) {
    member.finished(0, factor, COST, { fromMs: 1000 * from, toMs: 1000 * to });
  }
  expect(member.unitCost(factor, new Timing(Settings.parse({ unitMs: 3000 }))) / COST).toBeCloseTo(1);
});

test("a unit that began before the first one measured still counts all of its time", () => {
  const member = new Member(1, { session: "session", name: "rig" });
  member.finished(0, factor, COST / 1000, { fromMs: 2990, toMs: 2993 });
  member.finished(0, factor, COST, { fromMs: 0, toMs: 3003 });
  expect(member.unitCost(factor, new Timing(Settings.parse({ unitMs: 3000 }))) / COST).toBeCloseTo(1);
});

test("however short its units and the wait for them are set, a distant worker is given its round trip", () => {
  const timing = new Timing(Settings.parse({ unitMs: 1, stragglerMs: 100 }));
  const member = new Member(1, { session: "session", name: "rig" });
  const patienceAfter = (turnaroundMs) => {
    member.send("first", 0, timing);
    member.answered("first", turnaroundMs);
    member.sent.clear();
    member.send("next", turnaroundMs, timing);
    return [member.patienceMs, member.sent.clear()][0];
  };
  expect([1, 800, 1e6].map(patienceAfter)).toEqual([100, 4000, 15_000]);
});
