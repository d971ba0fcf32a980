/** An error is shown where it belongs, for as long as it holds, and with a way on. */
import { beforeAll, expect, test } from "vitest";
import { startServer, type TestServer } from "../testing/mfleet.ts";
import {
  button,
  card,
  chooseKind,
  DESKTOP,
  downloaded,
  ENDLESS,
  errorOf,
  eventually,
  field,
  fill,
  follow,
  hasFocus,
  ONE_THREAD,
  openDashboard,
  PHONE,
  page,
  press,
  saysOf,
  sees,
  seesNo,
  stat,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

const args = [...ONE_THREAD, "--max-open-searches", "1", "--unit-ms", "100"];
const FEW_ROWS = { kind: "divisors", divisors: { from: "3", to: "10000" } };

let server: TestServer;
let [finished, endless] = ["", ""];
beforeAll(async () => {
  server = await startServer({ args });
  finished = (await server.ended((await server.json("/searches", FEW_ROWS)).id)).id;
  endless = (await server.json("/searches", ENDLESS)).id;
  await server.json(`/searches/${endless}/pause`, {});
  await openDashboard(server.url);
});

const alerts = () => page.getByRole("alert").allInnerTexts();

test("a refusal outlasts the estimate that arrives after it, and goes with the next edit", async () => {
  await follow("New search");
  await fill({ "First exponent": "11", "From bits": "1", "To bits": "12" });
  await page.keyboard.press("Enter");
  await sees("limit of 1 open searches");
  await sees("M11, bits 1..12", card("Estimate"));
  expect(await alerts()).toEqual([expect.stringContaining("limit of 1 open searches")]);
  await fill({ "To bits": "13" });
  await seesNo("limit of 1 open searches");
});

test.each([
  ["Factor", { "First exponent": "1x" }, "First exponent", '"1x"'],
  ["Factor", { "First exponent": "20", "Last exponent": "10" }, "Last exponent", "reversed"],
  ["Factor", { "From bits": "12" }, "To bits", "is empty"],
  ["Factor", { "To bits": "9".repeat(20) }, "To bits", "Give a whole number, up to 128"],
  ["Factor", { Name: "n".repeat(201) }, "Name", "A name has at most 200 characters."],
  ["Factor", { "First exponent": "W2" }, "Numbers", "begin at the exponent 3"],
  ["Factor", { "First exponent": "M11", "Last exponent": "W13" }, "Numbers", "choose one"],
  ["Deepen", { "To bits": "1" }, "To bits", "Give at least 2 bits."],
  ["Cycles", { "First divisor": "1", "Last divisor": "1e9" }, "Last divisor", "at most 1000000 cycles"],
  ["Divisors", { "First divisor": "3", "Last divisor": "9", "Only from exponent": "8" }, "Only from exponent", "prime"],
])("on a phone, %s moves to the one field at fault, case %$", async (kind, values, label, words) => {
  await page.setViewportSize(PHONE);
  await visit("new?exponents.from=11&bits.from=1&bits.to=12");
  await chooseKind(kind);
  await fill(values);
  await press("Start search");
  await hasFocus(field(label));
  expect(await errorOf(label)).toContain(words);
  expect(await page.locator("[aria-invalid=true]").count()).toBe(1);
  const { y } = await field(label).boundingBox();
  expect(y > 0 && y < PHONE.height).toBe(true);
  await page.setViewportSize(DESKTOP);
});

test("the Range and import forms mark the field at fault too", async () => {
  await visit("range/100..200");
  await fill({ "Last exponent": "50" });
  await press("Show");
  await saysOf("Last exponent", "not below the first");
  await fill({ "Last exponent": "1e12" });
  await press("Show");
  await saysOf("Last exponent", "too wide");
  await visit("range/2^64..2^65");
  await saysOf("First exponent", "too large");
  await follow("Factors");
  await press("Import");
  await saysOf("File", "Choose a file");
  await field("File").setInputFiles({ name: "k.csv", mimeType: "text/csv", buffer: Buffer.from("1000151,1\n") });
  await press("Import");
  await saysOf("Columns", "Say what they are");
});

test("every refused line of an import is named", async () => {
  const lines = Array.from({ length: 30 }, (_, index) => `1000151,${2000303 + 2 * (index + 1)}`);
  await field("File").setInputFiles({ name: "q.csv", mimeType: "text/csv", buffer: Buffer.from(lines.join("\n")) });
  await field("Columns").selectOption("p,q");
  await press("Import");
  await sees("Refused 30 lines");
  expect(await page.getByRole("listitem").count()).toBe(30);
});

test.each([
  ["/#/searches/999", "Search 999", "There is no search 999.", "all searches"],
  ["/#/exponents/1000001", "Exponent 1000001", "1000001 is not prime", "range"],
  ["/#/exponents/5%", "Exponent 5%", '"5%"', "range"],
  ["/#/nowhere", "No such page", "Go to", "overview"],
  ["/queues", "This page cannot be shown", "runs without Redis", "Go to the dashboard"],
  ["/nowhere", "This page cannot be shown", "no route", "Go to the dashboard"],
])("%s has a title of its own, the cause and a way on", async (path, title, cause, link) => {
  await page.goto(path);
  await sees(cause);
  await eventually(() => page.title()).toBe(`${title} · mfleet`);
  await follow(link);
  await page.locator("header .badge.live").waitFor();
});

test.each([
  ["searches?state=lost&searches=x", "Search 1,"],
  ["?minutes=soon", "speed at trial factoring"],
  [`workers?order=any&state=lost&workers=-1&key=${"k".repeat(300)}`, "Witnesses are near misses"],
  ["searches/1?results=x", "M11"],
  ["new?exponents.from=11&bits.from=1&bits.to=12&priority=99&stopAfter=x&depth=y&kind=z", "M11, bits 1..12"],
])("a bad choice in the address gives the usual one, case %$", async (path, content) => {
  await visit(path);
  await sees(content);
  await seesNo("Loading…");
  expect(await alerts()).toEqual([]);
  expect(await page.locator("select").evaluateAll((lists) => lists.filter((list) => list.selectedIndex < 0))).toEqual(
    [],
  );
});

test("what is pressed while the coordinator is frozen gets an error, and has no effect at the thaw", async () => {
  await visit(`searches/${endless}`);
  await button("Resume").waitFor();
  server.child.signal("SIGSTOP");
  await press("Resume");
  await sees("did not answer");
  await sees("Not connected to the coordinator");
  server.child.signal("SIGCONT");
  await eventually(alerts).toEqual([]);
  expect((await server.json(`/searches/${endless}`)).state).toBe("paused");
});

test("what is pressed while the coordinator is down says so, and the page recovers when it is back", async () => {
  const rows = card("Factors").locator("tbody tr");
  const lines = await server.results(finished);
  await server.json(`/searches/${endless}/resume`, {});
  await visit(`searches/${finished}`);
  await rows.first().waitFor();
  await visit(`searches/${endless}`);
  await eventually(() => stat("Time left")).toMatch(/years/);

  await server.child.stop("SIGTERM");
  await sees("Not connected to the coordinator");
  expect(await stat("Time left")).toMatch(/^–/);
  await press("Download results.json.txt");
  await sees("did not answer", card("Export for GIMPS"));
  await press("Pause");
  await eventually(alerts).toHaveLength(3);

  const restart = () => startServer({ args, data: server.data, port: server.port });
  server = await restart();
  await eventually(alerts).toEqual([]);
  await stateIs("running");

  await visit(`searches/${finished}`);
  await server.child.stop("SIGTERM");
  await press("Next");
  await sees("Waiting for the coordinator", card("Factors"));
  expect(await rows.count()).toBe(0);
  server = await restart();
  expect(await rows.first().innerText()).toContain(lines[26].split(",")[1]);
  await sees("Page 2");
  await button("Previous").waitFor();
  expect((await downloaded(() => follow("Download CSV"))).trimEnd().split("\n")).toEqual(lines);
});

test("past the rate limit, the page names that as the cause", async () => {
  await server.child.stop("SIGTERM");
  const limited = await startServer({ args: [...ONE_THREAD, "--requests-per-minute", "10"] });
  await openDashboard(limited.url);
  await stat("Workers online");
  await eventually(async () => (await fetch(`${limited.url}/api/v1/session`)).status).toBe(429);
  for (const step of [() => follow("Searches"), () => page.reload()]) {
    await step();
    await sees("limit of 10 requests a minute");
    expect(await alerts()).toEqual([expect.stringMatching(/^Too many requests/)]);
  }
});
