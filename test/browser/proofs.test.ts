import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { csvLines, startServer } from "../testing/mfleet.ts";
import {
  card,
  chooseKind,
  field,
  fill,
  follow,
  ONE_THREAD,
  openDashboard,
  PHONE,
  page,
  press,
  saysOf,
  sees,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

test("a cofactor is tested, its proof is downloaded and verified, and its exponent is fully factored", async () => {
  const server = await startServer({ args: ONE_THREAD });
  await openDashboard(server.url, "/#/new", { viewport: PHONE });
  await chooseKind("P-1");
  await field("Given as").selectOption("list");
  await fill({ Exponents: "1063 700000001", B1: "2" });
  await saysOf("B1", "from 3");
  await saysOf("Exponents", "P-1 stops at");
  await fill({ Exponents: "1063 101", B1: "1,000", B2: "2,000" });
  await press("Start search");
  await sees("1485761479", card("Factors"));

  await follow("M1063");
  await follow("Test its cofactor");
  await sees("Disk", card("Estimate"));
  await press("Start search");
  await sees("probable-prime", card("Verdicts"));
  const [download] = await Promise.all([page.waitForEvent("download"), follow("Download proof")]);
  const proof = { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
  expect(proof.buffer.toString("latin1")).toContain("NUMBER=M1063/1485761479\n");

  await visit("new");
  await chooseKind("Verify");
  const choose = (buffer) => field("Proof file").setInputFiles({ ...proof, mimeType: "text/plain", buffer });
  await choose(proof.buffer.subarray(0, -1));
  await press("Start search");
  await saysOf("Proof file", "cut short");
  await choose(proof.buffer);
  await press("Start search");
  await stateIs("done");

  await visit("exponents/1063");
  await sees("Fully factored");
  await sees("The cofactor after 1 factor", card("Proved tests"));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
});

test("an exponent shows the test that has begun on it, and offers no second one", async () => {
  const server = await startServer({ args: ONE_THREAD });
  await openDashboard(server.url, "/#/exponents/3000017", { viewport: PHONE });
  await follow("Test it");
  await press("Start search");
  await sees("M3000017", card("Under way"));
  await press("Pause");
  await stateIs("paused");
  await follow("M3000017");
  await sees(/Search 1\s*paused/, card("Unfinished"));
  expect(await page.getByRole("link", { name: "Test it" }).count()).toBe(0);
  expect(await csvLines(`exponent 3000017 --server ${server.url}`)).toContainEqual(
    expect.stringMatching(/^unfinished,.*%,search 1 \(paused\)$/),
  );
});
