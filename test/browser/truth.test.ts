/** Figures and words that hold, and a search that shows what it is. `cluster.test.ts` has those of an outage. */
import { beforeAll, expect, test } from "vitest";
import { mfleet, startServer, type TestServer } from "../testing/mfleet.ts";
import {
  card,
  chooseKind,
  drop,
  ENDLESS,
  eventually,
  field,
  fill,
  follow,
  ONE_THREAD,
  openDashboard,
  page,
  press,
  sees,
  stat,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ args: [...ONE_THREAD, "--unit-ms", "100"] });
  await openDashboard(server.url);
});

async function show(search) {
  const { id } = await server.json("/searches", { kind: "factor", ...search });
  await visit(`searches/${id}`);
  return id;
}

test("imported factors are not said to be none", async () => {
  await follow("Factors");
  await field("File").setInputFiles({
    name: "k.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("exponent,factor\n11,23"),
  });
  await press("Import");
  await sees("1 factor in this ledger");
  await sees("were imported", card("Latest factors"));
  await follow("Overview");
  await sees("were imported", card("Latest factors"));
});

test("a range without a prime says so, before it is searched and after", async () => {
  await follow("New search");
  await fill({ "First exponent": "24", "Last exponent": "28", "From bits": "1", "To bits": "20" });
  await sees("No prime exponent lies in 24..28", card("Estimate"));
  await press("Start search");
  await stateIs("done");
  await sees("No prime exponent", card("Factors"));
  expect(await card("Survivors").count()).toBe(0);
  await visit("range/24..28");
  await sees("No prime exponent", card("Lowest open exponents"));
});

test("progress only rises", async () => {
  await show({ exponents: { from: "138000000", to: "138003000" }, bits: { from: 1, to: 49 } });
  const shares = await page.locator("progress").evaluate(async (bar) => {
    const seen = [bar.value];
    while (bar.value < 1) {
      await new Promise((resolve) => new MutationObserver(resolve).observe(bar, { attributes: true }));
      seen.push(bar.value);
    }
    return seen;
  });
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
});

test("a pause, of the worker or the search, has no time left, and is no part of the time that a search ran", async () => {
  const id = await show(ENDLESS);
  await eventually(() => stat("Time left")).toMatch(/years/);
  const [worker] = (await server.json("/workers")).workers;
  await server.json(`/workers/${worker.id}/pause`, {});
  await sees("Those online are paused");
  await eventually(() => stat("Time left")).toMatch(/^–/);
  await server.json(`/workers/${worker.id}/resume`, {});
  await eventually(() => stat("Time left")).toMatch(/years/);
  await press("Pause");
  await eventually(() => stat("Time left")).toMatch(/^–\s+while it is paused/);
  const pausedFor = Date.now();
  const { secondsRun } = (await server.json(`/searches/${id}`)).progress;
  await eventually(() => Date.now() - pausedFor).toBeGreaterThan(1000);
  await press("Cancel");
  await sees("None was found before it was cancelled", card("Factors"));
  await sees("before it was cancelled", card("Survivors"));
  expect(await stat("Ran for")).toMatch(secondsRun < 1 ? /^under 1 s/ : new RegExp(`^${Math.floor(secondsRun)} s`));

  await press("Download results.json.txt");
  await sees("has finished no bit level", card("Export for GIMPS"));
});

test("a search by divisor has a rate, wherever one is shown", async () => {
  const { id } = await server.json("/searches", { kind: "divisors", divisors: { from: "1e15", to: "1e18" } });
  await follow("Overview");
  await eventually(() => stat("Rate")).toMatch(/^[1-9].*\s+divisors a second/);
  await sees(/^[1-9].* divisors\/s/, card("Workers"));
  await follow("Workers");
  await sees(/^[1-9].* divisors\/s/);
  for (const { stdout } of await Promise.all(
    ["status", "workers"].map((name) => mfleet([name, "--server", server.url, "--format", "table"])),
  )) {
    expect(stdout).toMatch(/ [1-9]\S* divisors\/s/);
  }
  await server.json(`/searches/${id}/cancel`, {});
});

test("exponents typed for another kind filter no search by divisor, and a filter is in its title", async () => {
  await follow("New search");
  await fill({ "First exponent": "138000000", "Last exponent": "138010000" });
  await chooseKind("Divisors");
  await fill({ "First divisor": "3", "Last divisor": "100000" });
  await press("Start search");
  await sees("M11", card("Factors"));
  expect(await page.locator("h1").textContent()).toBe("divisors 3..100000");

  await page.goBack();
  await fill({ "Only from exponent": "29" });
  await press("Start search");
  await sees("M29", card("Factors"));
  expect(await page.locator("h1").textContent()).toBe("divisors 3..100000, only for exponents 29..29");
});

test("a search shows its options, what it skipped and what its work file held, and the list has its id", async () => {
  await server.ended(
    (await server.json("/searches", { ...ENDLESS, exponents: { from: 61, to: 61 }, bits: { from: 1, to: 30 } })).id,
  );
  await follow("New search");
  await drop("Factor=1000151,1,30\nFactor=11,1,30\nFactor=61,1,30\nFactor=89,1,30\nPRP=N/A,1,2,1000003,-1\n");
  await field("After a factor").selectOption("factor");
  for (const name of [/^Skip exponents/, /^Skip ranges/]) await page.getByRole("checkbox", { name }).check();
  await press("Start search");
  await stateIs("done");
  await page.reload();
  await sees("Left other work alone: 1 PRP.");
  await sees(
    "Stops an exponent at its first factor; skips exponents with a known factor; skips what is already searched",
  );
  await eventually(() => card("Skipped").locator("tbody tr").allInnerTexts()).toEqual([
    expect.stringMatching(/^M11\s+had a factor/),
    expect.stringMatching(/^M61\s+already searched/),
    expect.stringMatching(/^M1000151\s+stopped after a factor/),
  ]);
  const id = page.url().split("/").at(-1);
  await follow("Searches");
  await sees(new RegExp(`^Search ${id}, factor`));
});

test("a deepen shows a factored exponent as skipped, and a search that it survives marks it", async () => {
  const exponents = { from: "1000151", to: "1000159" };
  await server.ended((await server.json("/searches", { kind: "factor", exponents, bits: { from: 1, to: 24 } })).id);
  await show({ kind: "deepen", exponents, toBits: 26 });
  await stateIs("done");
  const rowsOf = (title) => eventually(() => card(title).locator("tbody tr").allInnerTexts());
  await rowsOf("Skipped").toEqual(["M1000151\thad a factor"]);
  await page.getByLabel("Map of exponent against bit level").hover({ position: { x: 5, y: 5 } });
  await sees("M1000151, bits 25 to 26: skipped");

  await show({ exponents: { from: "1000151", to: "1000151" }, bits: { from: 24, to: 25 } });
  await rowsOf("Survivors").toEqual(["M1000151\tfactored"]);
  await press("Factor= lines");
  await sees("No lines: no exponent is open. Left out: 1 factored.");
});

test("an open range follows an import of depths", async () => {
  await visit("range/2000003..2000003");
  await sees("None", card("Open by depth"));
  await fetch(`${server.url}/api/v1/imports`, { method: "POST", body: "no factor for M2000003 from 2^1 to 2^40" });
  await sees("2⁴⁰", card("Open by depth"));
});
