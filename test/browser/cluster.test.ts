/** A cluster with a token, reached over plain http. */
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { Child } from "../testing/child.ts";
import { LAN_HOST } from "../testing/chromium.ts";
import { startServer, startWorker, type TestServer } from "../testing/mfleet.ts";
import { startRedis, type TestRedis } from "../testing/redis.ts";
import { until } from "../testing/until.ts";
import {
  button,
  card,
  downloaded,
  ENDLESS,
  errorOf,
  eventually,
  fill,
  follow,
  MARKUP,
  openDashboard,
  page,
  press,
  sees,
  seesNo,
  stat,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

const TOKEN = "browser-test-token";

let redis: TestRedis;
let server: TestServer;
let worker: Child;
const join = () => startWorker({ redis: redis.url, name: MARKUP });

beforeAll(async () => {
  redis = await startRedis();
  server = await startServer({
    redis: redis.url,
    args: ["--unit-ms", "100", "--worker-timeout-ms", "3000"],
    env: { MFLEET_TOKEN: TOKEN },
  });
  worker = await join();
  await openDashboard(`http://${LAN_HOST}:${server.port}`);
  return () => redis.stop();
});

test("signs in, runs a search and downloads it", async () => {
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await fill({ Token: "a guess" });
  await press("Sign in");
  expect(await errorOf("Token")).toContain("wrong");
  await fill({ Token: TOKEN });
  await press("Sign in");
  await follow("New search");
  await fill({ "First exponent": "11", "From bits": "1", "To bits": "12" });
  await press("Start search");
  await stateIs("done");
  const csv = await downloaded(() => card("Factors").getByRole("link", { name: "Download CSV" }).click());
  expect(csv).toBe("exponent,factor\n11,23\n11,89\n");
});

test("shows a worker's name as text, and quarantines and releases it", async () => {
  await follow("Workers");
  const asked = page.waitForEvent("dialog");
  await press("Quarantine");
  expect((await asked).message()).toMatch(
    /undoes \d+ units? \(.* GHz-days\).* cancelled or deleted search is not run again/,
  );
  await stateIs("quarantined");
  expect(await page.locator("tbody b").allTextContents()).toEqual([MARKUP]);
  expect(await page.locator("main img").count()).toBe(0);
  await press("Release");
  await stateIs("idle");
});

test("with no worker or no Redis there is no time left, and the page names the cause", async () => {
  const { id } = await server.json("/searches", ENDLESS);
  const timeLeftIs = (pattern) => eventually(() => stat("Time left")).toMatch(pattern);
  await visit(`searches/${id}`);
  await timeLeftIs(/years/);
  await redis.stop();
  await sees("Redis is unreachable");
  await timeLeftIs(/^–/);
  expect((await server.json(`/searches/${id}`)).progress).toMatchObject({ secondsLeft: null, workPerSecond: 0 });

  await worker.stop("SIGKILL");
  await follow("Overview");
  await eventually(() => stat("Workers online")).toMatch(/^–/);
  expect(await page.getByText("Waiting for a worker").count()).toBe(0);
  await follow("Workers");
  await stateIs("unknown");
  await eventually(async () => (await server.json("/workers")).workers[0].online).toBe(false);
  await page.reload();
  await stateIs("unknown");
  expect(await button("Forget").count()).toBe(0);

  await redis.restart();
  await visit(`searches/${id}`);
  await seesNo("Redis is unreachable");
  await sees("Waiting for a worker");
  await timeLeftIs(/^–/);
  worker = await join();
  await timeLeftIs(/years/);
});

test("a paused worker that is killed is offline, and can still be resumed", async () => {
  await follow("Workers");
  await press("Pause");
  await stateIs("paused");
  await worker.stop("SIGKILL");
  await stateIs("offline");
  await press("Resume");
  await seesNo("also paused");
  worker = await join();
});

test("opens the API's page, and the queue board, which after signing out leads to the sign-in and back", async () => {
  await follow("API");
  await sees("Start a search");
  await page.goto("/");
  await press("Sign out");
  await page.getByLabel("Token").waitFor();
  expect((await page.goto("/queues")).status()).toBe(401);
  await follow("Sign in");
  await fill({ Token: TOKEN });
  await press("Sign in");
  await page.waitForURL(/\/queues$/);
  await sees(MARKUP);
});

test("the queue board lists a worker with a key by its name, finds it by that, and shows its jobs", async () => {
  const { key } = await server.json("/keys", { name: "ann", role: "worker" });
  const heartbeat = { protocol: PROTOCOL_VERSION, session: "a-session", name: "attic/100% card", host: "", units: [] };
  const engine = { device: "cpu", target: "native", name: "", isGpu: false, software: false };
  const poll = () =>
    fetch(`${server.url}/api/v1/work`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ heartbeat: { ...heartbeat, engine }, sequence: Math.ceil(performance.now()), held: [] }),
    }).then((response) => response.json());
  const beat = setInterval(poll, 500);
  onTestFinished(() => clearInterval(beat));
  await server.json("/searches", ENDLESS);
  const job = await until("a job", async () => (await poll()).jobs[0]);

  await page.reload();
  const sidebar = page.locator("aside");
  await sidebar.getByRole("searchbox").fill("attic");
  await seesNo(MARKUP, sidebar);
  await sidebar.getByRole("link", { name: "attic/100" }).click();
  await sees(job.id.slice(0, 8));

  // As from another window, which has the same cookie.
  await page.evaluate(() => fetch("/api/v1/session", { method: "DELETE" }));
  await sees("This page needs a sign-in");
});
