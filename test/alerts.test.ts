import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { Child, killChildren } from "./testing/child.ts";
import { MFLEET, mfleet, removeScratchDirs, scratchDir, startServer } from "./testing/mfleet.ts";
import { until } from "./testing/until.ts";
import { startWebhook } from "./testing/webhook.ts";

afterEach(killChildren);
afterAll(removeScratchDirs);

const CPU = { MFLEET_DEVICE: "cpu", MFLEET_THREADS: "1" };
const FACTOR = "M100043 has the factor 9604129 (24 bits, search 1)";

test("a server works on beside a webhook that hangs, logs the factor, and tells all after a kill", async () => {
  const hook = await startWebhook(() => {});
  const env = { ...CPU, MFLEET_ALERT_WEBHOOK: hook.url, MFLEET_LOG_LEVEL: "debug" };
  const first = await startServer({ env });
  await first.api("/alerts", { event: "result-refused", text: "refused" });
  await until("a request to hang", () => hook.requests.length > 0);
  for (let poll = 0; poll < 3; poll++) await first.api("/alerts", { event: "feed-idle", text: "idle", subject: "a" });
  await first.api("/searches", { kind: "factor", assignments: [{ exponent: 100043, bits: { from: 20, to: 24 } }] });
  expect((await first.ended(1)).state).toBe("done");
  const { stderr } = await first.child.stop("SIGKILL");
  expect(stderr).toContain(`"msg":"${FACTOR}"`);

  hook.answer = (response) => response.end();
  const second = await startServer({ env, data: first.data });
  await until("the alerts", () => hook.taken.length > 0);
  expect(stderr + (await second.child.stop()).stderr).not.toContain("s3cret");
  expect(hook.alerts().map(({ event }) => event)).toEqual(["result-refused", "feed-idle", "factor", "search-finished"]);
  expect(hook.alerts()[2].facts).toEqual({ form: "mersenne", exponent: "100043", factor: "9604129", search: "1" });
});

test("a local search tells its command before it exits, whatever its webhook does", async () => {
  const hook = await startWebhook((response) => response.writeHead(403).end());
  const cwd = scratchDir();
  writeFileSync(join(cwd, "url.txt"), `\ufeff${hook.url}\r\n`);
  const search = "factor 100043 --bits 20..24 --format csv --name one --alert-min-k 10 --alert-name rig1".split(" ");
  const channels = ["--alert-command", "tee 'the alerts'", "--alert-webhook-file", "url.txt"];
  expect(await mfleet([...search, ...channels], { cwd, env: CPU })).toEqual({
    status: 0,
    stdout: "exponent,factor\n100043,9604129\n",
    stderr: `${FACTOR}\nThe webhook did not take its alerts: it answered 403\n`,
  });
  expect(readFileSync(join(cwd, "the alerts"), "utf8")).toBe(
    `mfleet on rig1: 1 factor, 1 finished search\n${FACTOR}\nSearch 1 (one) is done, with 1 found\n`,
  );
});

test("a work folder's factor is logged and told, however shallow its line", async () => {
  const [hook, folder] = [await startWebhook(), scratchDir()];
  writeFileSync(join(folder, "worktodo.txt"), "Factor=N/A,100043,20,24\n");
  const { status, stderr } = await mfleet(["watch", folder, "--once", "--alert-webhook", hook.url], { env: CPU });
  expect([status, stderr]).toEqual([0, expect.stringContaining(`"msg":"${FACTOR}"`)]);
  expect(hook.alerts().map(({ text }) => text)).toEqual([FACTOR]);
});

test("a disk too full to open the ledger on is told, and not again at the next start", async () => {
  const hook = await startWebhook();
  const search = [MFLEET, "cycles", "1..9", "--data", scratchDir(), "--alert-webhook", hook.url];
  const limited = ["-c", 'ulimit -f 40; exec "$@"', "sh", process.execPath, ...search];
  for (let start = 0; start < 2; start++) {
    const { status, stderr } = await new Child("/bin/sh", limited, {
      env: { ...CPU, XDG_CACHE_HOME: scratchDir(), PATH: "" },
    }).ended;
    expect([status, stderr]).toEqual([1, expect.stringContaining("is the disk full?")]);
  }
  expect(hook.alerts().map(({ event }) => event)).toEqual(["disk-full"]);
});

test("test-alert says whether the message was taken", async () => {
  const hook = await startWebhook();
  const env = { MFLEET_ALERT_WEBHOOK: hook.url, MFLEET_ALERT_FORMAT: "ntfy" };
  expect(await mfleet("test-alert", { env })).toMatchObject({ status: 0, stderr: "The webhook took the test\n" });
  hook.answer = (response) => response.writeHead(404).end();
  const refused = { status: 1, stderr: "mfleet: the webhook did not take the test: it answered 404: check its URL\n" };
  expect(await mfleet("test-alert", { env })).toMatchObject(refused);
});

test.each([
  ["test-alert", /give --alert-webhook/],
  ["test-alert --alert-webhook example.invalid/s3cret", /MFLEET_ALERT_WEBHOOK\): give one URL that begins with https/],
  ["test-alert --alert-command true --alert-events factors", /"factors" is none of prime, disk-full, /],
  ["cycles 1..9 --server localhost:1 --alert-command true", /give --alert-command to its mfleet serve/],
])("%s is refused", async (line, cause) => {
  const { status, stderr } = await mfleet(line);
  expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
  expect(stderr).not.toContain("s3cret");
});
