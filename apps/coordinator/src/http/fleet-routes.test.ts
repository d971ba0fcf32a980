import { KeyList, Overview, VERSION, WorkerList } from "@mfleet/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { writeLargeLedger } from "../testing/large-ledger.ts";
import { endlessSpec, openTestApp } from "./testing/test-app.ts";

afterAll(removeScratchDirs);

/** The coordinator's own engine is one more worker. */
async function openFleet(stopped) {
  const dataDir = scratchDir();
  writeLargeLedger(dataDir, stopped);
  const api = await openTestApp({ dataDir });
  await until("its own worker", () => api.coordinator.workers.fleet().workersOnline === 1);
  const read = async (schema, path) => schema.parse((await api.get(path)).json());
  return { ...api, read, workers: (query = "") => read(WorkerList, `/workers?${query}`) };
}

const namesOf = (entries) => entries.map(({ name }) => name);

test("the views of 200 workers list them all, by name", async () => {
  const { read, workers } = await openFleet(199);
  const overview = await read(Overview, "/overview");
  expect(overview.workers).toHaveLength(200);
  expect(namesOf(overview.workers)).toEqual(namesOf((await workers()).workers).sort());
  expect(overview.searches[0].workers).toHaveLength(199);
});

describe("a large fleet", () => {
  let api: Awaited<ReturnType<typeof openFleet>>;
  beforeAll(async () => {
    api = await openFleet(302);
  });

  test("has an overview that counts all, and lists those that need attention", async () => {
    const { fleet, workers, searches } = await api.read(Overview, "/overview");
    expect(fleet.workers).toEqual({
      quarantined: 2,
      refused: 0,
      paused: 0,
      idle: 1,
      working: 0,
      unknown: 0,
      offline: 300,
    });
    expect(workers.map(({ state }) => state)).toEqual(
      ["quarantined", "quarantined", "idle"].concat(Array(17).fill("offline")),
    );
    expect(searches[0]).toMatchObject({ workerCount: 302, progress: { unitsDone: (302 * 303) / 2 } });
    expect(namesOf(searches[0].workers)).toEqual(Array.from({ length: 20 }, (_, n) => `rig-00${282 + n}`));
  });

  test("is listed whole, or in pages that add up to the same", async () => {
    const whole = await api.workers();
    expect([whole.workers.length, whole.total, whole.next]).toEqual([303, 303, null]);
    const first = await api.workers("limit=202");
    const second = await api.workers(`limit=101&after=${first.next}`);
    expect([second.total, second.next]).toEqual([303, null]);
    expect(namesOf([...first.workers, ...second.workers])).toEqual(namesOf(whole.workers));
    expect(await api.workers("after=999")).toEqual({ workers: [], total: 303, next: null });
  });

  test.each([
    ["q=RIG-00042", ["rig-00042"]],
    ["q=host-299", ["rig-00299"]],
    ["q=0.0.9", ["rig-00003"]],
    ["q=am-00006", ["rig-00300", "rig-00301"]],
    ["q=%25", []],
    ["key=team-00006", ["rig-00300", "rig-00301"]],
    ["key=team", []],
    ["state=quarantined", ["rig-00300", "rig-00301"]],
    ["state=paused", ["rig-00007"]],
    ["state=offline&q=rig-00007", ["rig-00007"]],
    ["state=offline&key=team-00006", []],
    ["order=attention&limit=2", ["rig-00300", "rig-00301"]],
  ])("is searched by %s", async (query, names) => {
    expect(namesOf((await api.workers(query)).workers)).toEqual(names);
  });

  test.each(["state=asleep", "order=age", "limit=0", "after=-1", "name=rig"])("refuses %s", async (query) => {
    const response = await api.get(`/workers?${query}`);
    expect([response.statusCode, response.json().error]).toEqual([400, expect.stringContaining(query.split("=")[0])]);
  });

  test("has keys that are listed, searched and paged", async () => {
    await api.app.inject({ method: "DELETE", url: "/api/v1/keys/team-00001" });
    await api.post("/keys", { name: "team-00001", role: "viewer" });
    expect((await api.read(KeyList, "/keys")).keys).toHaveLength(8);
    expect((await api.read(KeyList, "/keys?after=6&limit=1")).keys).toMatchObject([{ state: "quarantined" }]);
    expect(await api.read(KeyList, "/keys?q=M-00001&limit=1")).toMatchObject({
      keys: [{ state: "revoked", isNewest: false }],
      total: 2,
      next: "1",
    });
  });

  test("has every worker in its metrics", async () => {
    const { body } = await api.app.inject("/metrics");
    expect(body.match(/^mfleet_worker_quarantined\{/gm)).toHaveLength(303);
    expect(body).toContain('\nmfleet_worker_quarantined{worker="rig-00301",key="team-00006"} 1\n');
    expect(body).toContain('\nmfleet_workers{state="offline"} 300\n');
  });

  test("is ordered by speed", async () => {
    await api.post("/searches", endlessSpec());
    await until("a rate", async () => (await api.workers("state=working")).workers[0]?.ghzDaysPerDay > 0);
    const own = { state: "working", version: VERSION };
    expect((await api.workers("order=fastest&limit=1")).workers).toMatchObject([own]);
    expect((await api.workers("order=slowest&after=302")).workers).toMatchObject([own]);
  });
});
