import { afterEach, expect, test, vi } from "vitest";
import { Rates } from "./rates.ts";

afterEach(() => vi.useRealTimers());

test("a fleet's rate of trial factoring counts each worker's last, also once it is idle or tests", () => {
  vi.useFakeTimers();
  const rates = new Rates();
  const [fast, slow, tester] = ["a", "b", "c"].map((session) => ({ session }));
  const finish = (member, workUnit, ghzDays) =>
    rates.add(member, { workUnit, amounts: { cost: 1, work: 1, ghzDays }, ran: { fromMs: 0, toMs: 2000 } });
  finish(fast, "k", 8);
  finish(slow, "k", 2);
  finish(slow, "squarings", 0);
  finish(tester, "squarings", 0);
  rates.keepOnly([]);
  vi.advanceTimersByTime(3_600_000);
  expect([rates.factoringRateOf([fast, slow, tester]), rates.factoringRateOf([slow])]).toEqual([5, 1]);
});
