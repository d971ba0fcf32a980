/** More workers with keys than a round visits, which call the gateway as their requests would. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { computeJob, openEngine } from "@mfleet/engine";
import { LONGEST_POLL_MS, PROTOCOL_VERSION } from "@mfleet/protocol";
import { afterAll, expect, test } from "vitest";
import { until } from "../../../../test/testing/until.ts";
import { overviewOf } from "../http/overview.ts";
import { closeCoordinators, linesOf, open, range, referenceFactors, submit } from "../testing/searches.ts";
import { SMALL_FLEET } from "./timing.ts";

const SEARCH = { exponents: range(1e6, 1e6 + 15_000), k: range(1, 100_000), stopAfter: "never" };

const engine = await openEngine({ device: "cpu", threads: 1 });
afterAll(() => closeCoordinators().then(() => engine.close()));

async function outcomeOf(coordinator, id) {
  const { state, progress } = await coordinator.searches.wait(id);
  return { state, work: progress.work, credit: progress.credit, rows: await linesOf(coordinator, id) };
}

/** It only holds its jobs until `work` is called. */
function join({ gateway }, key, name) {
  const identity = { protocol: PROTOCOL_VERSION, session: randomUUID(), name, host: "test", engine: engine.info };
  const held = new Map();
  let [sequence, isWorking, leaving] = [0, false, false];
  const header = () => ({
    heartbeat: { ...identity, units: [...held.keys()].slice(0, 2), leaving },
    sequence: sequence++,
  });
  const poll = () => gateway.poll(key, { ...header(), held: [...held.keys()], waitMs: LONGEST_POLL_MS });

  async function answer(job) {
    const returned = await computeJob(job, engine, new AbortController().signal);
    await gateway.report(key, { ...header(), outcome: { id: job.id, returned } });
    held.delete(job.id);
  }
  async function keepPolling() {
    while (!leaving) {
      const { jobs, orders } = await poll();
      for (const id of orders.abandon) held.delete(id);
      for (const job of jobs) held.set(job.id, job);
      if (isWorking) for (const job of jobs) void answer(job);
      await sleep(1);
    }
  }
  const polling = keepPolling();
  return {
    held,
    answer,
    work() {
      isWorking = true;
      for (const job of held.values()) void answer(job);
    },
    leave() {
      leaving = true;
      return Promise.all([poll(), polling]);
    },
  };
}

test("a large fleet finds what one engine does while some of it leaves, and the overview counts it", async () => {
  const alone = await open({ engine });
  const reference = await outcomeOf(alone, submit(alone, SEARCH));
  expect(reference.rows).toEqual(
    expect.arrayContaining(referenceFactors(1e6, 1e6 + 15_000, 20n).map(({ p, q }) => `${p},${q}`)),
  );

  const [stay, go] = [SMALL_FLEET + 10, 20];
  const patient = { workerTimeoutMs: 1e9, stragglerMs: 1e9 };
  const coordinator = await open({ engine, settings: { ...patient, maxUnitCost: 2e5, workersPerKey: 200 } });
  coordinator.workers.pause(coordinator.workers.list()[0].id);
  const keys = ["a", "b"].map((name) => coordinator.keys.store.add({ name, role: "worker" }).record.id);
  const workers = Array.from({ length: stay + go }, (_, n) => join(coordinator, keys[n % 2], `w${n}`));
  const fleet = () => overviewOf(coordinator).fleet;
  await until("all to join", () => fleet().workersOnline === 1 + stay + go);
  expect(fleet().workers).toMatchObject({ idle: stay + go, working: 0, paused: 1 });

  const id = submit(coordinator, SEARCH);
  await until("all to hold units", () => workers.every(({ held }) => held.size >= 2));
  expect(fleet().workers).toMatchObject({ idle: 0, working: stay + go, offline: 0 });

  // Each leaves one job finished and the others open, so that there is unchecked work to search again.
  const leavers = workers.splice(0, go);
  await Promise.all(leavers.map(({ held, answer }) => answer([...held.values()].at(-1))));
  await Promise.all(leavers.map(({ leave }) => leave()));
  for (const { work } of workers) work();
  expect(await outcomeOf(coordinator, id)).toEqual(reference);
  await until("the last checks to end", () => fleet().workers.working === 0);
  expect(fleet()).toMatchObject({
    workersOnline: 1 + stay,
    workers: { idle: stay, offline: go, paused: 1, quarantined: 0 },
    unitsRunning: 0,
    unitsWaiting: 0,
    factorCount: reference.rows.length,
    counters: { failed: 0 },
  });
  expect(fleet().counters.reclaimed).toBeGreaterThanOrEqual(go);
  await Promise.all(workers.map(({ leave }) => leave()));
});
