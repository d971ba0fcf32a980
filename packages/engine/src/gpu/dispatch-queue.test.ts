import { expect, test } from "vitest";
import { DispatchQueue } from "./dispatch-queue.ts";

test("the next call starts before the oldest has ended, and urgent work goes first", async () => {
  const log = [];
  const work = (name, dispatches, urgent) => ({
    urgent,
    hasMore: () => dispatches > 0,
    async dispatchNext() {
      dispatches--;
      log.push(name);
      await new Promise(setImmediate);
      return 30;
    },
  });
  const queue = new DispatchQueue();
  const first = queue.run(work("a", 5)).then(() => log.push("a ended"));
  await Promise.all([first, queue.run(work("b", 4)), queue.run(work("urgent", 1, true))]);
  expect(log.slice(0, 8)).toEqual(["a", "a", "a", "urgent", "a", "a", "b", "b"]);
  expect(log).toHaveLength(11);
});

test("a call that fails starts nothing more, and ends only once its other dispatches have", async () => {
  const log = [];
  let started = 0;
  const work = {
    hasMore: () => true,
    async dispatchNext() {
      const index = started++;
      if (index > 0) await new Promise(setImmediate);
      log.push(index);
      if (index < 2) throw new Error(`fault ${index}`);
      return 30;
    },
  };
  await new DispatchQueue().run(work).catch(({ message }) => log.push(message));
  expect(log).toEqual([0, 1, 2, "fault 0"]);
});
