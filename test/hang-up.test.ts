/** Commands whose terminal closes: SIGHUP comes, and every later write to it fails. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, expect, test } from "vitest";
import { startStandIn, stopStandIns } from "../packages/feeder/src/servers/testing/stand-in.ts";
import { Child, killChildren } from "./testing/child.ts";
import { environmentOf, MFLEET, removeScratchDirs, scratchDir, startMfleet, startServer } from "./testing/mfleet.ts";
import { inTerminal as startInTerminal } from "./testing/terminal.ts";
import { until } from "./testing/until.ts";

const ON_CPU = { MFLEET_DEVICE: "cpu", MFLEET_THREADS: "1" };
/** It has the factor 9604129, and then goes on for ever. */
const ENDLESS = ["factor", "100043", "--bits", "1..90"];

afterEach(() => killChildren().then(stopStandIns));
afterAll(removeScratchDirs);

const inTerminal = (args, more = {}) => startInTerminal(args, { ...ON_CPU, ...more });

async function closeTerminal(child) {
  child.signal("SIGUSR1");
  await child.printed(/^closed$/m);
}

async function statusAtClose(child) {
  await closeTerminal(child);
  return (await child.ended).status;
}

test("factor --results saves its factors, though SIGHUP comes again while it does", async () => {
  const results = join(scratchDir(), "results.json.txt");
  const child = inTerminal([...ENDLESS, "--results", results]);
  await child.printed(/[1-9] found/);
  // Another program's lock holds the command in the middle of its stop.
  writeFileSync(`${results}.lck`, "");
  await closeTerminal(child);
  for (let count = 0; count < 10; count++) await sleep(50).then(() => child.signal("SIGHUP"));
  rmSync(`${results}.lck`);
  expect((await child.ended).status).toBe(1);
  expect(readFileSync(results, "utf8")).toContain('"9604129"');
});

test("deepen closes its ledger, and exits as interrupted", async () => {
  const data = scratchDir();
  const child = inTerminal(["deepen", "1000003", "--to-bits", "90", "--data", data]);
  await child.printed(/found/);
  expect(await statusAtClose(child)).toBe(1);
  const log = join(data, "ledger.db-wal");
  expect(existsSync(log) ? readFileSync(log).length : 0).toBe(0);
});

test("watch, gimps and serve stop in good order", async () => {
  const standIn = await startStandIn([[100000007, 85, 86]]);
  const commands = [
    [["watch", scratchDir()], /has no line to do/],
    [["gimps", "--user", "me", "--url", standIn.url, "--data", scratchDir()], /Got M100000007/],
    [["serve", "--port", "0", "--data", scratchDir()], /The dashboard is at/],
  ];
  for (const [args, ready] of commands) {
    const child = inTerminal(args);
    await child.printed(ready);
    expect(await statusAtClose(child), args[0]).toBe(0);
  }
});

test("a worker, and one under a supervisor, say farewell", async () => {
  const server = await startServer({ env: { ...ON_CPU, MFLEET_TOKEN: "correct-horse" } });
  const { key } = await server.json("/keys", { name: "bob", role: "worker" });
  for (const [name, device] of [
    ["alone", "cpu"],
    ["supervised", "cpu,card:0000:ff:00.0"],
  ]) {
    const child = inTerminal(["worker", "--server", server.url, "--name", name, "--device", device], {
      MFLEET_KEY: key,
    });
    await server.child.printed(new RegExp(`"worker":"${name}.*worker joined`));
    expect(await statusAtClose(child), name).toBe(0);
    const [, fate] = await server.child.printed(new RegExp(`"worker":"${name}.*worker (left|lost)`));
    expect(fate).toBe("left");
  }
});

test("with the readers of its pipes gone too, a search saves its factors and does not pass for whole", async () => {
  const folder = scratchDir();
  const results = join(folder, "results.json.txt");
  const alert = ["--alert-min-k", "0", "--alert-command", `touch ${join(folder, "found")}`];
  const child = startMfleet([...ENDLESS, "--results", results, ...alert], { env: ON_CPU });
  await until("a factor", () => existsSync(join(folder, "found")));
  for (const pipe of [child.process.stdout, child.process.stderr]) pipe.destroy();
  expect((await child.stop("SIGHUP")).status).toBe(1);
  expect(readFileSync(results, "utf8")).toContain('"9604129"');
});

test("under nohup a command goes on", async () => {
  const folder = scratchDir();
  // With `&`, as a person starts it. The shell waits, to give its status.
  const script = 'nohup "$@" & echo "pid $!"; wait $!';
  const shell = new Child("bash", ["-c", script, "bash", process.execPath, MFLEET, "watch", folder], {
    env: environmentOf(ON_CPU),
  });
  const pid = Number((await shell.printed(/pid (\d+)\n/))[1]);
  try {
    await shell.printed(/has no line to do/);
    process.kill(pid, "SIGHUP");
    for (const p of [1000003, 1000033]) {
      writeFileSync(join(folder, "worktodo.add"), `Factor=${p},1,30\n`);
      await shell.printed(new RegExp(`M${p} .*written`));
    }
  } finally {
    if (shell.running) process.kill(pid, "SIGTERM");
  }
  expect((await shell.ended).status).toBe(0);
});
