import { beforeAll, expect, test } from "vitest";
import { writeLargeLedger } from "../../apps/coordinator/src/testing/large-ledger.ts";
import { scratchDir, startServer } from "../testing/mfleet.ts";
import {
  card,
  eventually,
  field,
  fill,
  follow,
  ONE_THREAD,
  openDashboard,
  PHONE,
  page,
  press,
  sees,
  seesNo,
  stat,
  visit,
} from "./testing/dashboard.ts";

const FIND = "Name, host, key or version";
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  const data = scratchDir();
  // The server's own worker makes it 10,000.
  writeLargeLedger(data, 9999);
  server = await startServer({ data, args: ONE_THREAD });
});

const workers = () => page.locator(".card:has(.filters)");
const namesIn = (within) => within.locator("td.name b").allInnerTexts();
const firstIs = (name, within = workers()) => eventually(async () => (await namesIn(within))[0]).toBe(name);

test("10,000 workers are counted, paged, searched and steered", async () => {
  await openDashboard(server.url);
  await sees("6 of 10,000: 49 quarantined, 1 idle, 9,950 offline.", card("Workers"));
  await follow("See why.");
  await firstIs("rig-09950");
  await sees("Page 1 of 400", workers());
  await press("Next", workers());
  await firstIs("rig-09975");
  expect(await namesIn(workers())).toHaveLength(25);

  await fill({ [FIND]: "TEAM-00000" });
  await sees("50 of 10,000 workers");
  await sees("Page 1 of 2", workers());
  await press("Resume", workers());
  await seesNo("also paused");
  await field("State").selectOption("quarantined");
  await page.reload();
  await sees("0 of 10,000 workers");
  await sees("No worker matches.");

  await field("State").selectOption("");
  await fill({ [FIND]: "0.0.9" });
  await firstIs("rig-00003");
  await sees("version 0.0.9");

  await visit("searches/1");
  await eventually(() => stat("Units done")).toContain("by 9,999 workers");
});

test("on a phone, their keys are paged and searched, and nothing is too wide", async () => {
  await openDashboard(server.url, "/#/workers");
  await page.setViewportSize(PHONE);
  await sees("200 keys", card("Keys"));
  await press("Next", card("Keys"));
  await firstIs("team-00025", card("Keys"));
  await fill({ "Find a key": "199" });
  await sees("1 key found");
  await firstIs("team-00199", card("Keys"));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
});
