/** Nothing that a user presses, drops or chooses is lost. */
import { beforeAll, expect, test } from "vitest";
import { startServer, type TestServer } from "../testing/mfleet.ts";
import {
  button,
  card,
  downloaded,
  drop,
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
  sees,
  seesNo,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ args: ONE_THREAD });
  await openDashboard(server.url);
});

test("quick keys on Priority all count, and a double click pauses once", async () => {
  const { id } = await server.json("/searches", { ...ENDLESS, priority: 2 });
  await visit(`searches/${id}`);
  await page.getByLabel("Priority").focus();
  for (let count = 0; count < 6; count++) await page.keyboard.press("ArrowDown");
  await eventually(async () => (await server.json(`/searches/${id}`)).priority).toBe(8);
  expect(await page.getByLabel("Priority").inputValue()).toBe("8");

  // A slow hand's second click comes after the button has become Resume.
  const verbs = [];
  page.on("request", (request) => request.method() === "POST" && verbs.push(request.url().split("/").at(-1)));
  await button("Pause").click();
  await page.locator("button[aria-disabled=false]", { hasText: "Resume" }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await press("Cancel");
  await stateIs("cancelled");
  expect(verbs).toEqual(["pause", "cancel"]);
});

test.each([
  ["New search", "worktodo.txt"],
  ["Factors", "File"],
])("two files dropped on %s get a message", async (link, label) => {
  await follow(link);
  await page.getByRole("heading", { name: link, exact: true }).waitFor();
  await drop("Factor=11,1,12\n", "Factor=23,1,12\n");
  expect(await errorOf(label)).toContain("2 files were dropped");
});

test("a half-filled form is there again after Back and after a reload", async () => {
  await follow("New search");
  await fill({ "First exponent": "1 000 151", Name: "a & b = #1/2?" });
  await follow("Workers");
  await page.goBack();
  await page.reload();
  expect([await field("First exponent").inputValue(), await field("Name").inputValue()]).toEqual([
    "1 000 151",
    "a & b = #1/2?",
  ]);
});

test("Back undoes the first zoom of a remembered range", async () => {
  await visit("range/1000..2000");
  await sees("GHz-days left");
  await follow("Workers");
  await follow("Range");
  await press("Zoom out");
  await eventually(() => field("Last exponent").inputValue()).toBe("3501");
  await page.goBack();
  await eventually(() => field("Last exponent").inputValue()).toBe("2000");
});

test("the keyboard stays near a control that it has used", async () => {
  const enter = (name) => button(name).press("Enter");
  await visit(`searches/${(await server.json("/searches", ENDLESS)).id}`);
  await enter("Cancel");
  await hasFocus(button("Delete"));

  await follow("Workers");
  await enter("Quarantine");
  await hasFocus(button("Release"));
  await page.keyboard.press("Enter");
  await hasFocus(button("Quarantine"));

  await visit("range/1000..2000");
  await enter("Zoom out");
  await sees("3501", card("Depth"));
  await hasFocus(button("Zoom out"));
  const picture = page.getByRole("slider");
  for (const key of ["ArrowRight", "Enter"]) await picture.press(key);
  await seesNo("3501", card("Depth"));
  await hasFocus(picture);
});

const FEW_EXPONENTS = { kind: "factor", exponents: { from: "1000003", to: "1000099" }, bits: { from: 1, to: 30 } };

test("a download has the names that its own tab shows", async () => {
  const { id } = await server.ended((await server.json("/searches", FEW_EXPONENTS)).id);
  await visit(`searches/${id}`);
  await fill({ "PrimeNet user": "ann" });
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByLabel("PrimeNet user").fill("bob");
  await other.close();
  expect(await downloaded(() => press("Download results.json.txt"))).toContain('"user":"ann"');
});

test("a tap on a picture reads it, and a button then leads on", async () => {
  const { id } = await server.ended((await server.json("/searches", FEW_EXPONENTS)).id);
  await openDashboard(server.url, `/#/searches/${id}`, { viewport: PHONE, hasTouch: true });
  await page.getByLabel("Map of exponent against bit level").tap({ position: { x: 5, y: 5 } });
  await sees("M1000003, bits 29 to 30: 100% searched");
  await follow("Open M1000003");
  await sees("Searched ranges");

  await visit("range/1000..2000");
  await page.getByRole("slider").tap();
  await sees(/^\d+ to \d+: \d+ open of/);
  expect(page.url()).toMatch(/1000\.\.2000$/);
  await press("Zoom in");
  await page.waitForURL(/range\/1[45]\d\d\.\.1[45]\d\d$/);
});

test("on a phone, Next leads to the top of the list, and Back to the same filter, page and place", async () => {
  for (let count = 1; count <= 35; count++) {
    const { id } = await server.json("/searches", { ...ENDLESS, name: `Job ${count}` });
    await server.json(`/searches/${id}/${count % 7 ? "cancel" : "pause"}`, {});
  }
  await page.setViewportSize(PHONE);
  await follow("Searches");
  await field("State").selectOption("cancelled");
  await sees("Job 6");
  await press("Next");
  const link = (name) => page.getByRole("link", { name, exact: true });
  const { y } = await link("Job 5").boundingBox();
  expect(y > 0 && y < PHONE.height / 3).toBe(true);

  await link("Job 1").evaluate((element) => element.scrollIntoView({ block: "center" }));
  const place = await link("Job 1").boundingBox();
  await follow("Job 1");
  await button("Delete").waitFor();
  await page.goBack();
  await sees("Page 2");
  expect(await field("State").inputValue()).toBe("cancelled");
  expect(await link("Job 1").boundingBox()).toEqual(place);
});
