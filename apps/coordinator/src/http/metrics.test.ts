import { PROTOCOL_VERSION, VERSION } from "@mfleet/protocol";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { endlessSpec, factorSpec, openTestApp } from "./testing/test-app.ts";

/** Each series without `mfleet_`, as it is written, and its value. */
async function scrape({ app }) {
  const lines = (await app.inject("/metrics")).body.matchAll(/^mfleet_(.*) (\S+)$/gm);
  return Object.fromEntries(
    Array.from(lines, ([, series, value]) => [series, Number(value.replace("Inf", "Infinity"))]),
  );
}

const NO_DEMAND = { ghz_days_left: 0, thread_seconds_left: 0, seconds_left: 0 };

describe("with no worker", () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let api: Awaited<ReturnType<typeof openTestApp>>;
  beforeAll(async () => {
    redis = await startRedis();
    api = await openTestApp({ redisUrl: redis.url });
  });
  afterAll(() => redis.stop());

  async function submitted(response) {
    const { id } = (await response).json();
    onTestFinished(() => void api.coordinator.searches.cancel(id));
    return id;
  }
  const submit = (spec) => submitted(api.post("/searches", spec));

  test("and no search, there is no demand", async () => {
    const build = `build_info{version="${VERSION}",protocol="${PROTOCOL_VERSION}",ledger_schema="3"}`;
    expect(await scrape(api)).toMatchObject({ ...NO_DEMAND, [build]: 1 });
  });

  test.each([
    ["a vast range", factorSpec(1e8, 2e8, 1, 80)],
    ["a range that is shallow", factorSpec(1e8, 2e8, 1, 32)],
    ["deepening", { kind: "deepen", exponents: { from: "138000000", to: "139000000" } }],
  ])("the work left in %s is its estimate, and would take for ever", async (_, spec) => {
    const estimate = (await api.post("/estimates", spec)).json();
    await submit(spec);
    const { ghz_days_left, seconds_left } = await scrape(api);
    expect(ghz_days_left / estimate.ghzDays).toBeCloseTo(1, 1);
    expect(seconds_left).toBe(Number.POSITIVE_INFINITY);
  });

  test("a work file counts whole", async () => {
    const file = "Factor=138000013,74,75\nFactor=100000007,60,70\n";
    const estimate = (await api.upload("/worktodo/estimate", file)).json();
    await submitted(api.upload("/worktodo", file));
    expect((await scrape(api)).ghz_days_left / estimate.ghzDays).toBeCloseTo(1, 1);
  });

  test("what deepening will skip is no demand", async () => {
    await api.upload("/imports", "exponent,factor\n100043,200087\n");
    await submit({ kind: "deepen", exponents: { from: "100043", to: "100043" }, toBits: 70 });
    expect(await scrape(api)).toMatchObject(NO_DEMAND);
  });

  test("a feed counts all that it has in hand, and has no share", async () => {
    const holder = "test";
    const { id } = (await api.post("/feeds", { name: "folder", source: "folder", holder })).json().feed;
    onTestFinished(() => void api.coordinator.searches.cancel(id));
    const assignments = [{ exponent: "138000013", bits: { from: 74, to: 75 } }];
    const backlog = { count: 100, ghzDays: 5000 };
    const { feed } = (await api.post(`/feeds/${id}/exchange`, { holder, assignments, backlog })).json();
    expect(feed.ghzDaysInHand).toBeGreaterThan(backlog.ghzDays);
    const metrics = await scrape(api);
    expect(metrics.ghz_days_left / feed.ghzDaysInHand).toBeCloseTo(1, 6);
    expect(metrics.thread_seconds_left).toBeGreaterThan(0);
    expect(Object.keys(metrics).join()).not.toContain("search_share");
  });

  test("a kind that earns no GHz-days is still demand", async () => {
    await submit({ kind: "divisors", divisors: { from: "3", to: "1e12" } });
    const metrics = await scrape(api);
    expect(metrics).toMatchObject({ ghz_days_left: 0, seconds_left: Number.POSITIVE_INFINITY });
    expect(metrics.thread_seconds_left).toBeGreaterThan(0);
  });

  test("a paused search keeps its own series, under a name that stays text, and is no demand", async () => {
    const id = await submit(endlessSpec({ name: 'a "b"\\\n} 1' }));
    await api.post(`/searches/${id}/pause`);
    const labels = String.raw`{search="${id}",kind="factor",name="a \"b\"\\\n} 1",state="paused"}`;
    const metrics = await scrape(api);
    expect(metrics).toMatchObject({ ...NO_DEMAND, [`search_share${labels}`]: 0 });
    expect(metrics[`search_ghz_days_left${labels}`]).toBeGreaterThan(1e6);
  });
});

test("with a worker, the share rises and the time left is finite", async () => {
  const api = await openTestApp();
  await api.post("/searches", endlessSpec({ name: "deep" }));
  const metrics = await until("a rate", async () => {
    const scraped = await scrape(api);
    return Number.isFinite(scraped.seconds_left) && scraped;
  });
  expect(metrics.seconds_left).toBeGreaterThan(86_400);
  expect(metrics['search_share{search="1",kind="factor",name="deep",state="running"}']).toBeGreaterThan(0);
  expect(metrics[`workers_by_version{version="${VERSION}"}`]).toBe(1);
});
