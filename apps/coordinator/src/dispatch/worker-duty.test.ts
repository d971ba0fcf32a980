import { factor } from "@mfleet/searches";
import { expect, test } from "vitest";
import { Settings } from "../settings.ts";
import { Member } from "./member.ts";
import { Timing } from "./timing.ts";
import { WorkerDuty } from "./worker-duty.ts";

const NONE_HELD = Number.POSITIVE_INFINITY;
const settings = new Timing(Settings.parse({ unitMs: 3000 }));

test("units shrink and grow with the duty at once, the first one too", () => {
  const member = new Member(1, { session: "session", name: "tab" });
  const costAt = (duty) => {
    member.duty.hear(duty, 0, NONE_HELD);
    return member.unitCost(factor, settings);
  };
  expect(costAt(undefined) / costAt(1)).toBeCloseTo(100);
  costAt(50);
  member.finished(0, factor, 1e9, { fromMs: 0, toMs: 3000 });
  expect([50, 10, 100].map((duty) => costAt(duty) / 1e8)).toEqual([10, 2, 20].map((cost) => expect.closeTo(cost)));
});

test("only the units that live through a change get more time, and tenfold at most", () => {
  const duty = new WorkerDuty();
  duty.hear(80, 0, NONE_HELD);
  expect(duty.slowdownSince(0)).toBe(1);
  duty.hear(40, 20, 10);
  duty.hear(20, 21, 10);
  duty.hear(80, 22, 10);
  expect([10, 23].map((sentAt) => duty.slowdownSince(sentAt))).toEqual([4, 1]);
  duty.hear(40, 30, 23);
  expect(duty.slowdownSince(23)).toBe(2);
  duty.hear(1, 31, 23);
  expect(duty.slowdownSince(23)).toBe(10);
});
