import { test } from "vitest";
import { startServer } from "../testing/mfleet.ts";
import {
  button,
  card,
  eventually,
  field,
  fill,
  MARKUP,
  ONE_THREAD,
  openDashboard,
  page,
  press,
  sees,
  stat,
  stateIs,
  visit,
} from "./testing/dashboard.ts";

test("a wrong import is named wherever it is relied on, and withdrawing it finds the factor that it hid", async () => {
  const { url } = await startServer({ args: ONE_THREAD });
  await openDashboard(url, "/#/factors");
  await sees("believes no import", card("Sources"));
  const buffer = Buffer.from("no factor for M1000171 from 2^39 to 2^40\nM1000003 is prime\n");
  await field("File").setInputFiles({ name: `${MARKUP}.txt`, mimeType: "text/plain", buffer });
  await page.getByLabel("Assume that the levels").check();
  await press("Import");
  await sees("This is source 1.");

  await visit("exponents/1000171");
  await sees("Bits 0 to 39 are assumed as searched", card("What others say"));
  await visit("exponents/1000003");
  await sees("said to be prime, which settles nothing");
  await visit("new/deepen/1000171/1000171");
  await fill({ "To bits": "30" });
  await sees(/another's word.* 1 exponent .* from source 1 \(<img/);
  await page.locator("main form button[type=submit]").click();
  await stateIs("done");
  await sees("by the word of source 1");

  await visit("factors");
  await button("Withdraw", card("Sources")).press("Enter");
  await sees("believes no import", card("Sources"));
  await card("Sources").and(page.locator(":focus-within")).waitFor();
  await card("Sources").getByRole("link", { name: "search 1" }).click();
  await sees("112019153", card("Factors"));
  await visit("exponents/1000171");
  await eventually(() => stat("State")).toContain("Factored");
});
