import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { scratchDir, startMfleet, startServer, type TestServer } from "../testing/mfleet.ts";
import { until } from "../testing/until.ts";
import {
  card,
  downloaded,
  eventually,
  follow,
  MARKUP,
  ONE_THREAD,
  openDashboard,
  PHONE,
  page,
  sees,
  seesNo,
  stat,
} from "./testing/dashboard.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ args: [...ONE_THREAD, "--unit-ms", "50"] });
});

test("a feed shows its work, results and credit, and what its server said stays text", async () => {
  const name = `rig1:/${"long".repeat(30)}`;
  const { feed } = await server.json("/feeds", { name, source: "primenet", holder: "test" });
  const exchange = (request) => server.json(`/feeds/${feed.id}/exchange`, { holder: "test", ...request });
  const job = (exponent, from, to) => ({ exponent, bits: { from, to } });
  await exchange({ assignments: [job(1000151, 1, 30), job(1000033, 1, 30), job(1000003, 1, 30)] });
  const results = await until("three results", async () => {
    const reply = await exchange({ take: 3 });
    return reply.results.length === 3 && reply.results;
  });
  const answers = [
    { id: results[0].id, outcome: "accepted", ghzDays: 12.5 },
    { id: results[1].id, outcome: "refused", detail: MARKUP },
  ];
  await until(
    "an idle feed to have no rate",
    async () => {
      const { progress } = await server.json(`/searches/${feed.id}`);
      return progress.workPerSecond === 0 && progress.secondsLeft === null;
    },
    20_000,
  );
  await exchange({ answers, assignments: [job(100000007, 74, 75)], problem: `busy ${MARKUP}` });

  await openDashboard(server.url);
  await sees(`Busy ${MARKUP}`, card(`Feed ${name}`));
  const figures = await Promise.all(["In hand", "Held", "Sent", "Refused", "Credit"].map(stat));
  expect(figures.map((text) => text.split("\n")[0])).toEqual(["1", "1", "1", "1", "12.5"]);
  await eventually(() => stat("Time left")).toMatch(/\d/);
  const [worker] = (await server.json("/workers")).workers;
  await server.json(`/workers/${worker.id}/pause`, {});
  await eventually(() => stat("Time left")).toBe("–");
  await page.setViewportSize(PHONE);
  await eventually(() => page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);

  await follow("Its search");
  await sees(`was refused, and is kept: ${MARKUP}`);
  expect(await page.getByRole("progressbar").count()).toBe(0);
  expect(await downloaded(() => follow("Download results.json.txt"))).toBe(
    results.map(({ line }) => `${line}\n`).join(""),
  );
});

test("a watched file's lines that are not searched are on its card, and so is the end of the watch", async () => {
  const dir = scratchDir();
  const workFile = join(dir, "worktodo.txt");
  writeFileSync(workFile, "PRP=N/A,1,2,1000003,-1\n");
  // Its digits must not part the name by which the table's row is found.
  const name = "rig4283a";
  const watch = startMfleet(["watch", dir, "--server", server.url, "--feed", name]);
  await openDashboard(server.url);
  const feed = page.getByRole("region", { name });
  await sees("other work than trial factoring, which are left alone: 1.", feed);
  appendFileSync(workFile, "Factor=N/A,1005007,70\n");
  await sees(/^In worktodo.txt, line 2: .* It is left alone/, feed);
  writeFileSync(workFile, "");
  await seesNo("left alone", feed);
  expect(await feed.locator(".badge").count()).toBe(0);

  await watch.stop("SIGINT");
  await sees("stopped", feed);
  await sees("stopped", card("Searches").getByRole("row", { name }));
});
