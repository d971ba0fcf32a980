/** A tab as a worker, in real Chromium. The coordinator has Redis and no other worker, so only the tab computes. */
import { afterAll, afterEach, expect, test } from "vitest";
import { expectMainJobFactors } from "../deploy/testing/main-job.ts";
import { MAIN_JOB } from "../testing/cases.ts";
import { LAN_HOST, launchChromium } from "../testing/chromium.ts";
import { removeScratchDirs, startServer, type TestServer } from "../testing/mfleet.ts";
import { startRedis } from "../testing/redis.ts";
import { until } from "../testing/until.ts";

/** Bounds a hang only: SwiftShader takes a minute of CPU time to compile the kernels and search. */
const SOFTWARE_MS = 450_000;
const TOKEN = "the-token-of-the-tab-test";
const ENDLESS = { kind: "factor", exponents: { from: "100000007", to: "100000007" }, bits: { from: 80, to: 81 } };

const [browser, redis] = await Promise.all([launchChromium({ webGpu: true }), startRedis()]);
let server: TestServer;
/** Whatever a sound page never does: throw, break its policy, ask another origin, or put its key in an address. */
const faults = [];

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  await server.child.stop("SIGKILL");
  await redis.wipe();
  expect(faults.splice(0)).toEqual([]);
});
afterAll(async () => {
  await Promise.all([browser.close(), redis.stop()]);
  removeScratchDirs();
});

async function invite(...args) {
  server = await startServer({ redis: redis.url, args, env: { MFLEET_TOKEN: TOKEN } });
  return (await server.json("/keys", { name: "visitor", role: "worker" })).key;
}

/** Under `LAN_HOST` the page is not a secure context, so it has no WebGPU, no shared memory and little of `crypto`. */
async function openTab(host, fragment) {
  const origin = `http://${host}:${server.port}`;
  const page = await browser.newPage();
  const requests = [];
  page.setDefaultTimeout(100_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => {
    requests.push(request);
    if (!request.url().startsWith(origin) || /mfk_/.test(request.url().split("#")[0])) faults.push(request.url());
  });
  const response = await page.goto(`${origin}/join#${fragment}`);
  return {
    page,
    requests,
    policy: response.headers()["content-security-policy"],
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    says: (text) => page.getByRole("status").getByText(text, { exact: true }).waitFor(),
    stat: (label) => page.locator(`dt:text-is("${label}") + dd`).innerText(),
    slide: (duty) => page.getByRole("slider").fill(`${duty}`),
  };
}

/** Freezes this browser's pages with their Web Workers, as a machine that sleeps does. */
async function whileTabsSleep(act) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const signal = (name) => {
    for (const { type, id } of processInfo) if (type === "renderer") process.kill(id, name);
  };
  signal("SIGSTOP");
  return act().finally(() => signal("SIGCONT"));
}

const workers = async () => (await server.json("/workers")).workers;
const fleet = async () => (await server.json("/overview")).fleet;

test.each([
  ["WebGPU", "127.0.0.1", "wgsl", "Card", /WebGPU/],
  ["WASM, over plain http", LAN_HOST, "wasm", "Processor", /WASM SIMD, since .* only over HTTPS/],
])(
  "a tab alone finds the main job's factors by %s",
  { timeout: SOFTWARE_MS },
  async (_, host, target, device, detail) => {
    const key = await invite("--recheck-share", "0");
    const { id } = await server.json("/searches", MAIN_JOB.spec);
    const tab = await openTab(host, key);
    await tab.says("Not started");
    expect(tab.policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(tab.page.workers()).toEqual([]);
    expect(tab.requests.filter((request) => request.url().includes("/api/"))).toEqual([]);

    await tab.slide(100);
    await tab.page.getByRole("button", { name: "Start" }).dblclick();
    await until("the search to end", async () => (await server.json(`/searches/${id}`)).finishedAt, SOFTWARE_MS);
    const { state, progress } = await server.ended(id);
    expect(state).toBe("done");
    expectMainJobFactors((await server.results(id)).join("\n"));
    expect(await workers()).toMatchObject([{ engine: { target }, reason: null }]);

    await tab.says("Waiting for work");
    await until("the page to count them", async () => (await tab.stat("Factors found")) === `${MAIN_JOB.count}`);
    expect(await tab.stat(device)).toMatch(detail);
    // The coordinator's checks are pieces too.
    const [, pieces] = /in (\d+) pieces/.exec(await tab.stat("Contribution"));
    expect(Number(pieces)).toBeGreaterThanOrEqual(progress.unitsDone);
    const [number, q] = await tab.page.locator("tbody tr").first().locator("td").allInnerTexts();
    expect(await server.results(id)).toContain(`${number.replace(/^M/, "")},${q}`);
  },
);

test("the slider reaches the coordinator, Stop hands units back, and a revoked key ends the work", async () => {
  const key = await invite("--unit-ms", "300");
  await server.json("/searches", ENDLESS);
  const tab = await openTab(LAN_HOST, `${key}).`);
  const sentDuty = () => tab.requests.findLast((request) => request.postData())?.postDataJSON().heartbeat.duty;
  await tab.press("Start");
  await tab.says("Working");
  await until("a rate", async () => /^[1-9]|^0\./.test(await tab.stat("Rate")));
  expect(sentDuty()).toBe(50);
  await tab.slide(10);
  await until("the new duty", () => sentDuty() === 10);

  await tab.press("Stop");
  await tab.says("Stopped");
  await until("the units to be back", async () => (await fleet()).unitsRunning === 0);
  expect(server.child.stderr + server.child.stdout).toContain("worker left");

  await tab.press("Start");
  await tab.says("Working");
  await fetch(`${server.url}/api/v1/keys/visitor`, { method: "DELETE", headers: { authorization: `Bearer ${TOKEN}` } });
  await tab.says("Stopped by a fault");
  expect(await tab.page.getByRole("alert").innerText()).toContain("revoked");

  const other = await server.json("/keys", { name: "visitor", role: "worker" });
  await tab.page.goto(tab.page.url().replace(/#.*/, `#${other.key}`));
  await tab.says("Not started");
  expect(await tab.page.getByRole("alert").count()).toBe(0);
});

test("a pause stays with its tab through a reload and passes to no other, but a quarantine stops both", async () => {
  const key = await invite("--worker-timeout-ms", "2000");
  const PAUSED = "Paused by the coordinator's operator";
  const tab = await openTab(LAN_HOST, key);
  await tab.press("Start");
  await tab.says("Waiting for work");
  const [{ id, name }] = await workers();
  await server.json(`/workers/${id}/pause`, {});
  await tab.says(PAUSED);
  await tab.page.reload();
  await until("it to be offline", async () => (await workers())[0].state === "offline");

  const visitor = await openTab(LAN_HOST, key);
  await visitor.press("Start");
  await visitor.says("Waiting for work");
  await tab.press("Start");
  await tab.says(PAUSED);

  const operator = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${TOKEN}` } });
  await operator.goto(`${server.url}/#/workers`);
  // A click does not end while its dialog is open.
  const asked = operator.waitForEvent("dialog").then(async (dialog) => {
    await dialog.accept();
    return dialog;
  });
  await operator.getByRole("row", { name }).getByRole("button", { name: "Quarantine" }).click();
  const dialog = await asked;
  for (const worker of await workers()) expect(dialog.message()).toContain(worker.name);
  expect(dialog.message()).toContain("Both stop");
  for (const { page } of [tab, visitor]) await page.getByText(/^Quarantined/).waitFor();
});

test("a tab that sleeps or is closed in mid-search loses nothing", async () => {
  const key = await invite("--worker-timeout-ms", "2000", "--max-unit-cost", "2e7");
  const { id } = await server.json("/searches", MAIN_JOB.spec);
  const reclaimed = async () => (await fleet()).counters.reclaimed;
  const holdsUnits = () => until("the tab to hold units", async () => (await fleet()).unitsRunning > 0);
  const tab = await openTab(LAN_HOST, key);
  await tab.slide(10);
  await tab.press("Start");

  await holdsUnits();
  const whileAsleep = await whileTabsSleep(() => until("the sleeper's units to be taken back", reclaimed));
  await holdsUnits();
  await tab.page.close();
  await until("the closed tab's units to be taken back", async () => (await reclaimed()) > whileAsleep);

  const next = await openTab(LAN_HOST, key);
  await next.slide(100);
  await next.press("Start");
  expect((await server.ended(id)).state).toBe("done");
  expectMainJobFactors((await server.results(id)).join("\n"));
  expect((await fleet()).workersQuarantined).toBe(0);
});

test("a link that is cut short says so, and the whole one then serves", async () => {
  const key = await invite();
  const { page } = await openTab(LAN_HOST, key.slice(0, 40));
  expect(await page.getByRole("alert").innerText()).toContain("cut short");
  expect(await page.getByRole("button", { name: "Start" }).isDisabled()).toBe(true);
  await page.goto(page.url() + key.slice(40));
  await page.getByRole("button", { name: "Start", disabled: false }).waitFor();
});
