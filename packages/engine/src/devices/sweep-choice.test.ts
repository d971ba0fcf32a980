import { expect, test } from "vitest";
import { findSweepWitnesses } from "../factor/find-witnesses.ts";
import { withCpuSweeps } from "./sweep-choice.ts";

/** `log` gets every operation as it starts. */
function standIn(name, log, threads, rateAt) {
  let [entry, duty, isClosed] = [undefined, 100, false];
  const engine = {
    threads,
    async run(operation, input) {
      log.push(`${name} ${operation}`);
      return operation === "measureSweepRate" ? rateAt(input.k) : ((await input.until) ?? name);
    },
    duty: () => duty,
    setDuty: (wanted) => (duty = wanted),
    isClosed: () => isClosed,
    close: async () => (isClosed = true),
  };
  const record = { read: async () => entry, save: async (more) => (entry = { ...entry, ...more }) };
  return { engine, record, start: async () => engine };
}

/** The card's host manages 3 million exponents a second, and each of two CPU threads 10^9 k. */
function machine() {
  const log = [];
  const [card, cpu] = [standIn("card", log, 1, () => 3e6), standIn("cpu", log, 2, (k) => 1e9 / k)];
  return { log, cpu, open: () => withCpuSweeps(card.engine, card.record, cpu) };
}

const sweep = (engine, unit, from, to) =>
  findSweepWitnesses(engine, {
    sweep: { from: 1e8, to: 1e8 + 999, depth: { unit, from, to } },
    witnessBits: 1,
    salt: 1,
  });

test("a sweep goes to whichever is faster at its depth, and the next start times nothing", async () => {
  const { log, open } = machine();
  const sweeps = (engine) =>
    Promise.all([
      sweep(engine, "k", 1, 100),
      sweep(engine, "k", 1, 1e4),
      sweep(engine, "bits", 1, 34),
      sweep(engine, "bits", 40, 42),
    ]);
  expect(await sweeps(open())).toEqual(["cpu", "card", "cpu", "card"]);
  expect(log.splice(0).filter((line) => line === "card measureSweepRate")).toHaveLength(2);
  expect(await sweeps(open())).toEqual(["cpu", "card", "cpu", "card"]);
  expect(log.join()).not.toContain("measure");
});

test("nothing else runs during a timing", async () => {
  const { log, open } = machine();
  const engine = open();
  let end = () => {};
  const calls = [
    engine.run("earlier", { until: new Promise((resolve) => (end = resolve)) }),
    sweep(engine, "k", 1, 1e4),
    engine.run("later", {}),
  ];
  await new Promise(setImmediate);
  expect(log).toEqual(["card earlier"]);
  end();
  await Promise.all(calls);
  expect(log.indexOf("card later")).toBeGreaterThan(log.lastIndexOf("cpu measureSweepRate"));
});

test("the CPU keeps the card's duty, and closes with it", async () => {
  const { cpu, open } = machine();
  const engine = open();
  engine.setDuty(30);
  await sweep(engine, "k", 1, 100);
  expect(cpu.engine.duty()).toBe(30);
  engine.setDuty(60);
  await engine.close();
  expect([cpu.engine.duty(), cpu.engine.isClosed(), engine.isClosed()]).toEqual([60, true, true]);
});
