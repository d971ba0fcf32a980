import { request } from "node:http";
import { InputError } from "@mfleet/math";
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { afterEach, expect, test } from "vitest";
import { digestOf, ENDLESS_JOB, MAIN_JOB } from "../../../test/testing/cases.ts";
import { until } from "../../../test/testing/until.ts";
import { LimitError } from "../../coordinator/src/errors.ts";
import { aborted } from "./signals.ts";
import { closeFleets, engine, honest, openFleet } from "./testing/fleet.ts";

afterEach(closeFleets);

const heartbeatOf = (session, more) => ({
  ...{ protocol: PROTOCOL_VERSION, session, name: session, host: "", engine: engine.info, units: [] },
  ...more,
});
/** Passes its checks, which alone reach back to exponents with known factors, and ends no unit of the search. */
const hang = (signals) => async (job, signal) => {
  if (job.unit.regions.some(({ from }) => from !== "66362159" && !/^1380\d{5}$/.test(from))) return honest(job, signal);
  signals.push(signal);
  await aborted(signal);
  throw signal.reason;
};
const LARGE_UNITS = { maxUnitCost: 5e7 };

test("an embedded coordinator shares a search with keyed workers, and each key has its credit", async () => {
  const { coordinator, own, join, submit, rowsAtEnd, keyView } = await openFleet({ settings: LARGE_UNITS });
  coordinator.workers.resume(own.id);
  await Promise.all([join("ann"), join("bob")]);
  const id = submit(MAIN_JOB.spec);
  expect(digestOf(await rowsAtEnd(id))).toBe(MAIN_JOB.digest);
  const { workers, progress } = coordinator.searches.get(id);
  expect(workers).toHaveLength(3);
  const credits = [keyView("ann").ghzDays, keyView("bob").ghzDays];
  expect(Math.min(...credits)).toBeGreaterThan(0);
  expect(credits[0] + credits[1]).toBeLessThan(progress.ghzDays);
});

test("a quarantine holds the key under any name, and spares a namesake that has no key", async () => {
  const { coordinator, own, join, submit, viewOf, keyView } = await openFleet();
  const first = await join("bob", own.name);
  submit(ENDLESS_JOB.spec);
  await until("some units", () => keyView("bob").unitsDone >= 3);
  coordinator.workers.quarantine(viewOf(own.name).id);
  const { unitsDone } = keyView("bob");
  const beside = await join("bob", "bob2");
  await first.stop();
  await join("bob", "bob3");

  await until("it to be told", () => beside.orders?.quarantine);
  expect([viewOf("bob2").state, viewOf("bob3").state]).toEqual(["quarantined", "quarantined"]);
  expect(keyView("bob")).toMatchObject({ state: "quarantined", unitsDone, ghzDays: expect.closeTo(0, 12) });
  expect(coordinator.workers.list().find(({ id }) => id === own.id).state).toBe("paused");

  coordinator.workers.release(viewOf("bob3").id);
  await until("work to go on", () => !beside.orders.quarantine && keyView("bob").unitsDone > unitsDone);
});

test("another card of a key takes over a free account, and does not vouch for its unchecked work", async () => {
  const { coordinator, join, submit, rowsAtEnd } = await openFleet();
  const isCheck = ({ unit }) => unit.regions.some(({ from }) => from !== "110503");
  const first = await join("bob", "one", {
    compute: (job, signal) =>
      isCheck(job) ? aborted(signal).then(() => signal.throwIfAborted()) : honest(job, signal),
  });
  const id = submit({ kind: "factor", exponents: { from: "110503", to: "110503" }, bits: { from: 1, to: 36 } });
  await until("its unit", () => coordinator.searches.get(id).progress.unitsDone > 0);
  await first.stop();
  await until("it to leave", () => !coordinator.workers.list().find(({ name }) => name === "one").online);

  let redone = 0;
  const compute = (job, signal) => {
    redone += Number(!isCheck(job));
    return honest(job, signal);
  };
  await join("bob", "two", { compute });
  await rowsAtEnd(id);
  expect(redone).toBeGreaterThan(0);
});

test("a second run goes to another key, though the first has more workers", async () => {
  const { coordinator, join, submit } = await openFleet({ settings: { recheckShare: 1 } });
  const keysOfUnit = new Map();
  const as = (key) => ({
    compute(job, signal) {
      const regions = JSON.stringify(job.unit);
      keysOfUnit.set(regions, [...(keysOfUnit.get(regions) ?? []), key]);
      return honest(job, signal);
    },
  });
  await Promise.all([...["b1", "b2", "b3"].map((name) => join("bob", name, as("bob"))), join("ann", "ann", as("ann"))]);
  submit(ENDLESS_JOB.spec);
  const repeated = () => [...keysOfUnit.values()].filter((keys) => keys.length > 1);
  await until("second runs", () => repeated().length >= 12);
  await coordinator.close();
  expect(new Set(repeated().map((keys) => keys.toSorted().join()))).toEqual(new Set(["ann,bob"]));
});

test("a key can neither see nor answer for another's units, even under its session", async () => {
  const { coordinator, post, submit } = await openFleet({ settings: { workerTimeoutMs: 600_000 } });
  const heartbeat = heartbeatOf("the-same-session");
  submit(ENDLESS_JOB.spec);
  const jobsOf = async (key) => (await (await post(key, "/work", { heartbeat, sequence: 0, held: [] })).json()).jobs;
  const [[job], others] = [await jobsOf("ann"), await jobsOf("eve")];
  expect(others.map(({ id }) => id)).not.toContain(job.id);

  const outcome = { id: job.id, returned: await honest(job, new AbortController().signal) };
  await post("eve", "/work/results", { heartbeat, sequence: 1, outcome });
  const stillOpen = await jobsOf("ann");
  expect(stillOpen.map(({ id }) => id)).toContain(job.id);
  expect(coordinator.keys.list().map(({ unitsDone }) => unitsDone)).toEqual([0, 0]);
});

test("a slow, a silent and a malformed worker do not keep another from finishing", async () => {
  const settings = { ...LARGE_UNITS, workerTimeoutMs: 2000, stragglerMs: 1000, unitMs: 200 };
  const { join, post, submit, rowsAtEnd, viewOf } = await openFleet({ settings });
  const signals = [];
  await join("slow", "slow", { compute: hang(signals) });
  await join("garbled", "garbled", { compute: async ({ id }) => ({ id, result: "nonsense" }) });
  const id = submit(MAIN_JOB.spec);
  await post("silent", "/work", { heartbeat: heartbeatOf("silent-one"), sequence: 0, held: [] });
  for (const body of ["{", "[]", { heartbeat: 7, sequence: 0, held: [] }]) {
    expect((await post("garbled", "/work", body)).status).toBe(400);
  }
  await join("ann");
  expect(digestOf(await rowsAtEnd(id))).toBe(MAIN_JOB.digest);
  await until("the slow one to be stopped", () => signals.length > 0 && signals.every((signal) => signal.aborted));
  await until("the silent one to be lost", () => !viewOf("silent-one").online);
});

test("a key's limits on workers and bytes are named, and touch no other key", async () => {
  const { post } = await openFleet({ settings: { workersPerKey: 1 }, maxBodyBytes: 2000 });
  const report = async (key, session, returned = "") => {
    const response = await post(key, "/work/results", {
      heartbeat: heartbeatOf(session),
      sequence: 0,
      outcome: { id: "1", returned },
    });
    return [response.status, (await response.json()).error];
  };
  await until("it to be known", async () => (await report("eve", "first-of-eve"))[0] === 200);
  expect(await report("eve", "second-of-eve")).toEqual([429, expect.stringContaining("1 workers on one key")]);
  expect(await report("eve", "first-of-eve", "x".repeat(2000))).toEqual([413, expect.stringContaining("2000 bytes")]);
  await until("another key to be served", async () => (await report("ann", "first-of-ann"))[0] === 200);
});

test("a key's uploads that stall hold only so many bytes, and another key's go through", async () => {
  const { url, post, keyOf } = await openFleet();
  const headers = {
    authorization: `Bearer ${keyOf("eve")}`,
    "content-type": "application/json",
    "content-length": 2 ** 23,
  };
  const stalled = [1, 2].map(() =>
    request(`${url}/api/v1/work/results`, { method: "POST", headers }).on("error", () => {}),
  );
  for (const upload of stalled) upload.write("{");
  const report = { heartbeat: heartbeatOf("some-session"), sequence: 0, outcome: { id: "1", error: "" } };
  const faultOf = async (key) => (await (await post(key, "/work/results", report)).json()).error;
  await until("its next to be refused", async () => /bytes a second/.test(await faultOf("eve")));
  await until("another key to be served", async () => !(await faultOf("ann")));
  for (const upload of stalled) upload.destroy();
  await until("it to have room again", async () => !(await faultOf("eve")));
});

test("a session of another protocol version has its outcomes refused, and its key's other workers go on", async () => {
  const { join, post, submit, rowsAtEnd } = await openFleet({ settings: LARGE_UNITS });
  const heartbeat = heartbeatOf("an-old-worker", { protocol: PROTOCOL_VERSION - 1 });
  const { orders } = await (await post("bob", "/work", { heartbeat, sequence: 0, held: [] })).json();
  expect(orders.refusal).toMatch(/protocol version/);
  const outcome = { id: "1", returned: "x".repeat(8e6) };
  expect((await post("bob", "/work/results", { heartbeat, sequence: 1, outcome })).status).toBe(409);
  await join("bob");
  expect(digestOf(await rowsAtEnd(submit(MAIN_JOB.spec)))).toBe(MAIN_JOB.digest);
});

test("a result that finds no room is sent again after a second, and is not computed again", async () => {
  const { coordinator, join, submit, rowsAtEnd } = await openFleet();
  const tries = [];
  const report = coordinator.gateway.report.bind(coordinator.gateway);
  coordinator.gateway.report = async (key, request) => {
    if (tries.push({ id: request.outcome.id, atMs: performance.now() }) === 1) throw new LimitError("no room");
    await report(key, request);
  };
  const computed = [];
  await join("bob", "bob", { compute: (job, signal) => computed.push(job.id) && honest(job, signal) });
  const id = submit({ kind: "factor", exponents: { from: "43", to: "43" }, bits: { from: 1, to: 15 } });
  expect(await rowsAtEnd(id)).toEqual(["43,431", "43,9719"]);
  const [first, second] = tries;
  expect([second.id, second.atMs - first.atMs > 1000]).toEqual([first.id, true]);
  expect(computed.filter((job) => job === first.id)).toHaveLength(1);
});

test("a result past the limit is not sent again: its unit fails, and its search waits", async () => {
  const { coordinator, join, submit } = await openFleet({ maxBodyBytes: 2000 });
  await join("bob");
  const id = submit({ kind: "cycles", divisors: { from: "1", to: "601" } });
  await until("its unit to fail twice", () => coordinator.workers.fleet().counters.failed >= 2);
  expect(coordinator.searches.get(id)).toMatchObject({ state: "running", rowCount: 0 });
});

test("revoking ends the key's workers, and gives their open units to another", async () => {
  const { coordinator, join, submit, rowsAtEnd, viewOf } = await openFleet({ settings: LARGE_UNITS });
  const signals = [];
  const eve = await join("eve", "eve", { compute: hang(signals) });
  const id = submit(MAIN_JOB.spec);
  await until("its units to run", () => signals.length >= 2);
  coordinator.keys.revoke("eve");
  expect(await eve.ended).toMatchObject({ message: expect.stringContaining("the key has been revoked") });
  expect(viewOf("eve").online).toBe(false);
  await join("ann");
  expect(digestOf(await rowsAtEnd(id))).toBe(MAIN_JOB.digest);
});

test("with redo, all that a revoked key did is searched again, even what its witnesses had cleared", async () => {
  const { coordinator, join, submit, rowsAtEnd, keyView } = await openFleet({ settings: { maxUnitCost: 1e5 } });
  await join("eve");
  const id = submit({ ...ENDLESS_JOB.spec, bits: undefined, k: { from: "1", to: "2e7" } });
  const rows = await rowsAtEnd(id);
  const { work, credit, unitsDone } = coordinator.searches.get(id).progress;
  expect(coordinator.keys.revoke("eve")).toMatchObject({ unitsReopened: 0, unitsLeft: unitsDone });
  expect(coordinator.searches.get(id).state).toBe("done");

  expect(coordinator.keys.revoke("eve", true)).toMatchObject({ unitsReopened: unitsDone, unitsLeft: 0 });
  expect(coordinator.searches.get(id)).toMatchObject({ state: "running", progress: { work: "0" } });
  await join("ann");
  expect(await rowsAtEnd(id)).toEqual(rows);
  expect(coordinator.searches.get(id)).toMatchObject({ workers: [{ name: "ann" }], progress: { work, credit } });
  expect(keyView("eve").ghzDays / keyView("ann").ghzDays).toBeCloseTo(0);
});

test("a key with many broken workers cannot fail a search that another key can do", async () => {
  const { join, submit, rowsAtEnd, coordinator } = await openFleet();
  const garbled = { compute: async ({ id }) => ({ id, result: "nonsense" }) };
  await Promise.all(Array.from({ length: 8 }, (_, index) => join("eve", `e${index}`, garbled)));
  const go = new AbortController();
  await join("ann", "ann", { compute: (job, signal) => aborted(go.signal).then(() => honest(job, signal)) });
  const id = submit({ ...ENDLESS_JOB.spec, bits: undefined, k: { from: "1", to: "3e6" } });
  await until("their failures", () => coordinator.workers.fleet().counters.failed >= 8);
  go.abort();
  await rowsAtEnd(id);
  expect(coordinator.searches.get(id).workers).toMatchObject([{ name: "ann" }]);
});

test("a paused worker that hangs loses its units", async () => {
  const { coordinator, join, submit, viewOf } = await openFleet({ settings: { stragglerMs: 300, unitMs: 60 } });
  const signals = [];
  await join("bob", "bob", { compute: hang(signals) });
  const id = submit(ENDLESS_JOB.spec);
  await until("its units to run", () => signals.length > 0);
  coordinator.workers.pause(viewOf("bob").id);
  await until("them to be taken back", () => coordinator.searches.get(id).progress.unitsOpen === 0);
});

test("pausing and forgetting a worker take back none of its work, and a pause outlasts its restart", async () => {
  const { coordinator, join, submit, viewOf } = await openFleet();
  const first = await join("bob");
  const id = submit(ENDLESS_JOB.spec);
  const progress = () => coordinator.searches.get(id).progress;
  await until("some units", () => progress().unitsDone > 0);
  const worker = coordinator.workers.pause(viewOf("bob").id);
  await until("it to finish its units", () => progress().unitsOpen === 0 && first.orders.paused);
  const { work, unitsDone } = progress();
  expect(() => coordinator.workers.forget(worker.id)).toThrow(/still running/);

  await first.stop();
  await until("it to have left", () => !viewOf("bob").online);
  const second = await join("bob");
  await until("it to be told", () => second.orders?.paused);
  expect(progress()).toMatchObject({ work, unitsOpen: 0 });
  coordinator.workers.resume(worker.id);
  await until("work to go on", () => progress().unitsDone > unitsDone && !second.orders.paused);

  await second.stop();
  await until("it to have left", () => !viewOf("bob").online);
  const before = progress().work;
  coordinator.workers.forget(worker.id);
  expect([viewOf("bob"), progress().work]).toEqual([undefined, before]);
  expect(coordinator.workers.fleet().counters).toMatchObject({ failed: 0 });
});

test("an address where no coordinator is ends the worker with advice", async () => {
  const { start, url } = await openFleet();
  const error = await start("bob", "bob", { url: `${url}/elsewhere` }).ended;
  expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(/404.*check the address/)]);
});
