/** A command that is running, seen from its terminal, from another command, and from a browser's port. */
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { ENDLESS_JOB, LIGHT_DUTY } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";
import { inTerminal } from "./testing/terminal.ts";
import { until } from "./testing/until.ts";

const ON_CPU = ["--device", "cpu", "--threads", "1", ...LIGHT_DUTY];

afterEach(killChildren);
afterAll(removeScratchDirs);

/** Its first line is soon done, with a factor, and its second takes weeks. */
function workFolder() {
  const dir = scratchDir();
  writeFileSync(join(dir, "worktodo.txt"), "Factor=N/A,1000151,1,30\nFactor=N/A,66362159,79,80\n");
  return { dir, data: join(dir, "mfleet-ledger") };
}

test("on a terminal, watch shows its device's work and its latest result, and status --watch the same", async () => {
  const { dir, data } = workFolder();
  const watch = inTerminal(["watch", dir, ...ON_CPU]);
  const shows = async (child) => {
    await child.printed(/\ncpu +M66362159 +79\.\.80 +0\.\d% +[\d.]+ GHz-d\/day +[\d.]+ (days|years|h)/);
    await child.printed(/\n +[\d: -]+ {2}M1000151 has the factor 2000303 from 2\^1 to 2\^21/);
  };
  await shows(watch);
  expect(watch.stdout).not.toContain('"level"');

  const [seen, piped] = [inTerminal, startMfleet].map((start) => start(["status", "--watch", "--data", data]));
  await Promise.all([shows(seen), shows(piped)]);
  expect(piped.stdout).not.toContain("\x1b");
  expect((await watch.stop("SIGHUP")).status).toBe(0);
  expect(await piped.ended).toMatchObject({ status: 0, stderr: expect.stringContaining("has ended") });
  expect((await mfleet(["status", "--watch", "--data", data])).stderr).toContain("No command is working");
});

test("in a pipe watch logs JSON, warns of AutoPrimeNet there and on its card, and serves the dashboard", async () => {
  const { dir } = workFolder();
  writeFileSync(join(dir, "prime.ini"), "[PrimeNet]\n");
  const watch = startMfleet(["watch", dir, "--port", "0", "--device", "auto", ...LIGHT_DUTY]);
  const [, url] = await watch.printed(/Listening on (http:[^"]+)/);
  await watch.printed(/"level":"warn".*AutoPrimeNet will not hand in.*docs\/feeds.md/);
  const feeds = async () => (await (await fetch(`${url}/api/v1/feeds`)).json()).feeds;
  expect(await until("the warning", async () => (await feeds())[0].notices[0])).toContain("RESULT_PATTERN");
  expect(await (await fetch(url)).text()).toContain("<html");
  const { status, stderr } = await watch.stop();
  expect(status).toBe(0);
  for (const line of stderr.trimEnd().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
});

test("commands reach the holder of a folder, and only with its user's note", async () => {
  const [data, home] = [scratchDir(), scratchDir()];
  const user = { env: { XDG_DATA_HOME: home } };
  const holder = startMfleet([...ENDLESS_JOB.command.split(" "), ...ON_CPU, "--data", data], user);
  const run = (line) => csvLines(`${line} --data ${data}`, user);
  const notes = join(home, "mfleet/running");
  const name = await until("its note", () => existsSync(notes) && readdirSync(notes)[0]);
  const stranger = mfleet(`pause 1 --data ${data}`, { env: { XDG_DATA_HOME: scratchDir() } });

  expect((await run("workers"))[1]).toMatch(/\/cpu,(working|idle)/);
  expect(await run("range 66362159")).toEqual(["state,bits,exponents", expect.stringMatching(/^open,\d+,1$/)]);
  expect(await mfleet(`factor 43 --bits 1..9 --device cpu --data ${data}`, user)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/in use by another coordinator, which ends with its own work.*status --watch/),
  });

  expect([notes, join(notes, name)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  const { port } = JSON.parse(readFileSync(join(notes, name), "utf8"));
  for (const path of ["/", "/healthz", "/api/v1/searches"])
    expect((await fetch(`http://127.0.0.1:${port}${path}`)).status).toBe(401);
  expect(await stranger).toMatchObject({ status: 1, stderr: expect.stringContaining("is not this user's") });
  expect((await run("status"))[1]).toMatch(/^1,running/);

  expect((await run("pause 1"))[1]).toMatch(/^1,paused/);
  expect((await run("resume 1"))[1]).toMatch(/^1,(running|queued)/);
  const waiter = inTerminal(["results", "1", "--wait", "--data", data], user.env);
  await waiter.printed(/0 found/);
  await run("cancel 1");
  expect((await holder.ended).stderr).toContain("search 1 is cancelled");
  expect(await waiter.ended).toMatchObject({ status: 1, stdout: expect.stringContaining("search 1 is cancelled") });
  expect(readdirSync(notes)).toEqual([]);
});

test("a search runs in the watch that holds its folder, where a second watch is refused", async () => {
  const { dir, data } = workFolder();
  const watch = startMfleet(["watch", dir, ...ON_CPU]);
  await watch.printed(/written/);
  const search = `factor 43 47 --bits 1..12 --format csv --data ${data}`;
  const stdout = "exponent,factor\n43,431\n47,2351\n";
  expect(await mfleet(search)).toMatchObject({
    status: 0,
    stdout,
    stderr: expect.stringContaining("Search 2 runs in"),
  });
  expect(await mfleet(search)).toMatchObject({
    status: 0,
    stdout,
    stderr: expect.stringMatching(/Search 2 .*finished/),
  });

  const endless = startMfleet([...ENDLESS_JOB.command.split(" "), "--data", data]);
  await endless.printed(/Search 3 runs in/);
  expect((await endless.stop("SIGINT")).stderr).toContain(`goes on. Follow it with: mfleet results 3 --wait --data`);
  expect(await mfleet(["watch", dir, ...ON_CPU])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("in use by another coordinator: stop that one"),
  });
});

test("the note of a holder that was killed is passed over", async () => {
  const { dir, data } = workFolder();
  const watch = startMfleet(["watch", dir, ...ON_CPU]);
  await watch.printed(/written/);
  expect((await csvLines(`workers --data ${data}`))[1]).toMatch(/\/cpu,(working|idle)/);
  await watch.stop("SIGKILL");
  expect((await csvLines(`workers --data ${data}`))[1]).toContain("/cpu,offline");
});
