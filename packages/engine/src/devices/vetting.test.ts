import { expect, onTestFinished, test, vi } from "vitest";
import { openFastest } from "./vetting.ts";

/** `log` gets every operation that any of them runs. */
function contender(title, log, { rate, fault, threads = 1, isGpu = true }) {
  let entry = null;
  const run = async (operation) => {
    log.push(`${title} ${operation}`);
    if (fault) throw new Error(fault);
    return rate;
  };
  const record = {
    read: async () => entry,
    async save(more) {
      entry = { ...entry, ...more };
    },
  };
  return {
    title,
    record,
    start: async () => ({ title, info: { isGpu }, threads, run, close: async () => {}, isClosed: () => false }),
  };
}

test("a many-core CPU beats a slower integrated card, and the next start times nothing", async () => {
  const log = [];
  const contenders = [
    contender("card", log, { rate: 5 }),
    contender("cpu", log, { rate: 1, threads: 8, isGpu: false }),
  ];
  expect((await openFastest(contenders)).title).toBe("cpu");
  expect(log.splice(0).slice(0, 2)).toEqual(["card selfTest", "card measureRate"]);
  expect((await openFastest(contenders)).title).toBe("cpu");
  expect(log).toEqual([]);
});

test("a runtime that fails its self-test is named and passed over, and the first failure is the error", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const [wrong, lost] = [
    contender("opencl", [], { rate: 9, fault: "missed 23" }),
    contender("other", [], { fault: "lost" }),
  ];
  expect((await openFastest([wrong, contender("webgpu", [], { rate: 1 })])).title).toBe("webgpu");
  expect(warn.mock.calls).toEqual([["opencl is passed over: missed 23"]]);
  await expect(openFastest([wrong, lost])).rejects.toThrow("missed 23");
});
