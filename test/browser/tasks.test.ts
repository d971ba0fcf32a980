/** What users come to the dashboard to do, on an embedded server. */
import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { scratchDir, startServer, type TestServer } from "../testing/mfleet.ts";
import {
  card,
  downloaded,
  drop,
  errorOf,
  field,
  fill,
  follow,
  MARKUP,
  ONE_THREAD,
  openDashboard,
  page,
  press,
  saysOf,
  sees,
  stateIs,
} from "./testing/dashboard.ts";

let server: TestServer;

beforeAll(async () => {
  server = await startServer({ args: ONE_THREAD });
  await openDashboard(server.url);
});

test("leads from an empty overview to a finished search, its factors and its files", async () => {
  await follow("Start a search");
  await fill({ "First exponent": "138,000,000", "Last exponent": "138010000", "From bits": "1", "To bits": "48" });
  await fill({ Name: MARKUP });
  await sees("GHz-days", card("Estimate"));
  await page.keyboard.press("Enter");

  await stateIs("done");
  expect(await page.locator("h1").textContent()).toBe(MARKUP);
  await sees("1209708008767", card("Factors"));
  await card("Factors").locator("tbody tr").nth(24).waitFor();
  await card("Factors").getByRole("button", { name: "Next" }).waitFor();
  expect(await card("Factors").locator("tbody tr").count()).toBe(25);
  const csv = await downloaded(() => card("Factors").getByRole("link", { name: "Download CSV" }).click());
  const lines = csv.trimEnd().split("\n");
  expect([lines.length, lines[0], lines[1]]).toEqual([260, "exponent,factor", "138000001,1209708008767"]);
  await card("Factors").getByRole("button", { name: "Next" }).click();
  await sees(lines[26].split(",")[1], card("Factors"));

  await page.getByLabel("Map of exponent against bit level").press("ArrowUp");
  await sees(/138000\d+, bits \d+ to \d+: 100% searched/);
  await fill({ "PrimeNet user": "example" });
  expect(await downloaded(() => press("Download results.json.txt"))).toMatch(
    /^\{"exponent":138000001,.*"user":"example"/,
  );
  expect(await downloaded(() => press("Factor= lines"))).toMatch(/^Factor=N\/A,138000\d+,48,49\n/);
  await fill({ "Take open exponents to bits": "48" });
  await press("Factor= lines");
  expect(await errorOf("Take open exponents to bits")).toContain("above 48");

  await page.getByLabel("Look up an exponent").fill("M138000001");
  await page.keyboard.press("Enter");
  await sees("2⁴⁸");
  await sees("1209708008767");
  await follow("Search deeper");
  await sees("M138000001, bits 48..49", card("Estimate"));
  await follow("Overview");
  await sees(MARKUP, card("Searches"));
  expect(await page.locator("main img").count()).toBe(0);
});

test("puts each error beside its field, and steers a long search", async () => {
  await follow("New search");
  await press("Start search");
  expect(await errorOf("First exponent")).toBe("Give a number");
  await fill({ "First exponent": "100000007", "From bits": "90", "To bits": "129" });
  await sees("past the limit");
  await saysOf("To bits", "128");
  await fill({ "First exponent": "1000001", "To bits": "91" });
  await saysOf("First exponent", "not prime");

  await fill({ "First exponent": "100000007" });
  await press("Start search");
  await press("Pause");
  await stateIs("paused");
  await Promise.all([
    page.waitForResponse((response) => response.request().method() === "PATCH"),
    page.getByLabel("Priority").selectOption("8"),
  ]);
  await press("Resume");
  await stateIs("running");
  await press("Cancel");
  await stateIs("cancelled");
  expect((await server.json("/searches?state=cancelled")).searches).toMatchObject([{ priority: 8 }]);
});

test("takes a dropped work file, once it is sound", async () => {
  await follow("New search");
  await drop("Factor=100043,1,30\r\nFactor=100049,1\r\n");
  expect(await errorOf("worktodo.txt")).toMatch(/line 2/i);
  await drop("Factor=100043,1,30\r\nPRP=N/A,1,2,1000003,-1\r\n");
  await sees("1 PRP", card("Estimate"));
  await press("Start search");
  await sees("47420383", card("Factors"));
});

test("takes a work file again once it is mended, and then offers the level above it", async () => {
  const path = join(scratchDir(), "worktodo.txt");
  const choose = () => page.getByLabel("worktodo.txt", { exact: true }).setInputFiles(path);
  writeFileSync(path, "Factor=100000007,44\n");
  utimesSync(path, 1e9, 1e9);
  await follow("New search");
  await page.getByRole("radio", { name: /^Work file/ }).check();
  await choose();
  expect(await errorOf("worktodo.txt")).toMatch(/line 1/i);

  writeFileSync(path, "Factor=100000007,44,45\n");
  await press("Start search");
  await sees("Choose it again");
  await choose();
  await page.getByRole("checkbox", { name: "Assume that the levels below" }).check();
  await sees("a work file, M100000007", card("Estimate"));
  await press("Start search");
  await stateIs("done");

  await page.goto("/#/exponents/100000007");
  await sees("reported by others");
  await follow("Search deeper");
  await sees("M100000007, bits 45..46", card("Estimate"));
});

test("shows an exponent's gaps, and offers the lowest", async () => {
  for (const from of [38, 42]) {
    const exponents = { from: "138020023", to: "138020023" };
    await server.ended(
      (await server.json("/searches", { kind: "factor", exponents, bits: { from, to: from + 2 } })).id,
    );
  }
  await page.goto("/#/exponents/138020023");
  await sees("the lowest levels are not searched");
  await sees("40.00 to 41.99", card("Gaps"));
  await follow("Search deeper");
  await sees("M138020023, bits 1..38", card("Estimate"));
});

test("shows a range, zooms, deepens it, hands it off and deletes the search", async () => {
  await follow("Range");
  await sees("GHz-days left");
  await fill({ "First exponent": "138,000,000", "Last exponent": "138011999" });
  await press("Show");
  await card("Open by depth").locator("tr", { hasText: /^2⁴⁸/ }).waitFor();
  const picture = page.getByRole("slider", { name: "Depth across exponents" });
  await sees("138011999", card("Depth"));
  await picture.press("ArrowRight");
  await sees(/^138000000 to 138000099: .* at 48 bits; target 77/);
  const { x, y, width } = await picture.boundingBox();
  await page.mouse.move(x + (110.5 * width) / 120, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + width - 1, y + 20);
  await page.mouse.up();
  await page.waitForURL(/138011000\.\.138011999$/);

  await sees("None", card("Open by depth"));
  await follow("Deepen");
  await fill({ "To bits": "44" });
  await sees("to 44 bits", card("Estimate"));
  await press("Start search");
  await stateIs("done");
  await press("Delete");
  await page.waitForURL(/searches$/);
  await follow("Range");
  await sees("2⁴⁴", card("Lowest open exponents"));
  expect(await downloaded(() => follow("PRP= lines"))).toMatch(/^PRP=N\/A,1,2,138011\d+,-1,44,1\n/);
  await sees(/\d+ lines\. Left out: \d+ factored\. Warning/);
});

test("searches a typed list and deepens a file of exponents, and a range gives their factors", async () => {
  await follow("New search");
  await field("Given as").selectOption("list");
  await fill({ Exponents: "2,000,003, 2000001", "From bits": "1", "To bits": "30" });
  expect(await errorOf("Exponents")).toBe("The exponent 2000001 is not prime.");
  await fill({ Exponents: "2,000,003, M2000039 2000080..2000090" });
  await sees("a list of 2 exponents and 1 range", card("Estimate"));
  await press("Start search");
  await stateIs("done");

  await follow("New search");
  await page.getByRole("radio", { name: /^Deepen/ }).check();
  await field("Given as").selectOption("file");
  await fill({ "To bits": "30" });
  await drop("exponent,bits\r\n2.00E+07,0\r\n");
  expect(await errorOf("File of exponents")).toMatch(/line 2: .* rounded/i);
  await drop("exponent,bits\r\n2000351,0\r\n2000303,0\r\n");
  await sees("a list of 2 exponents", card("Estimate"));
  await press("Start search");
  await stateIs("done");

  await page.goto("/#/range/2000000..2001000");
  expect(await downloaded(() => follow("Download factors"))).toBe(
    "exponent,factor\n2000003,160000241\n2000039,4000079\n",
  );
});

test("imports known factors, and names a false one", async () => {
  await follow("Factors");
  const file = { name: "known.csv", mimeType: "text/csv", buffer: Buffer.from("1000151,1\n1000151,3\n") };
  await page.getByLabel("File", { exact: true }).setInputFiles(file);
  await page.getByLabel("Columns").selectOption("p,k");
  await press("Import");
  await sees("Line 2: 6000907 is not a factor");
  await page.goto("/#/exponents/1000151");
  await card("Factors")
    .locator("tr", { hasText: /2000303.*imported/ })
    .waitFor();
});

test.each([
  ["Divisors", { "First divisor": "3", "Last divisor": "100" }, "Factors", /^M2347/],
  ["Cycles", { "First divisor": "1", "Last divisor": "61" }, "Cycles", /^4723$/],
  ["Perfect", { "First exponent": "7" }, "Perfect numbers", /^M781284 digits$/],
  [
    "Perfect",
    { "First exponent": "100", "Last exponent": "130" },
    "Perfect numbers",
    /^M127\d+…\d+ \(77 digits\)14474011\d+128\s*77 digits$/,
  ],
])("runs a search of the kind %s", async (kind, values, results, row) => {
  await follow("New search");
  await page.getByRole("radio", { name: new RegExp(`^${kind}`) }).check();
  await fill(values);
  await press("Start search");
  await stateIs("done");
  await card(results).locator("tr", { hasText: row }).waitFor();
});

test("hunts a range from its funnel, and downloads the perfect number", async () => {
  await page.goto("/#/range/600..620");
  const stage = (text) => card("The hunt").locator("tr", { hasText: text }).waitFor();
  await stage(/^Trial factoring05/);
  await follow("Hunt");
  await sees("The chance of a prime is", card("Estimate"));
  await press("Start search");
  await stateIs("done");
  expect(await downloaded(() => follow("366 digits"))).toBe(`${(2n ** 607n - 1n) * 2n ** 606n}\n`);
  await page.goto("/#/range/600..620");
  await stage(/^Lucas-Lehmer10None1$/);
});

test("searches Wagstaff numbers, and keeps to them from page to page", async () => {
  await follow("New search");
  await fill({ "First exponent": "29", "Last exponent": "41", "From bits": "1", "To bits": "12" });
  await field("Numbers").selectOption("wagstaff");
  await press("Start search");
  await stateIs("done");
  await sees("not for Wagstaff numbers", card("Export for GIMPS"));
  await follow("W37");
  await sees("1777", card("Factors"));
  expect(await page.locator("h1").textContent()).toBe("W37");

  await field("Look up an exponent").fill("w29..41");
  await page.keyboard.press("Enter");
  await sees("W31", card("Lowest open exponents"));
  await follow("Workers");
  await follow("Range");
  await sees("W31", card("Lowest open exponents"));
  await field("Look up an exponent").fill("37");
  await page.keyboard.press("Enter");
  await sees("1777", card("Factors"));

  await page.goto("/#/range/W29..41");
  await follow("Deepen");
  await field("To bits").waitFor();
  expect(await field("Numbers").inputValue()).toBe("wagstaff");
});
