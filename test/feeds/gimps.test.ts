import { afterAll, afterEach, expect, test } from "vitest";
import {
  CREDIT,
  failing,
  primeNetReply,
  receipt,
  startStandIn,
  stopStandIns,
} from "../../packages/feeder/src/servers/testing/stand-in.ts";
import { killChildren } from "../testing/child.ts";
import { mfleet, removeScratchDirs, scratchDir, startMfleet, startServer } from "../testing/mfleet.ts";
import { until } from "../testing/until.ts";
import { startWebhook } from "../testing/webhook.ts";
import { ON_CPU } from "./testing/folder.ts";

let standIn: Awaited<ReturnType<typeof startStandIn>>;
afterEach(async () => {
  await killChildren();
  stopStandIns();
  expect(standIn.violations).toEqual([]);
});
afterAll(removeScratchDirs);

const local = { env: ON_CPU };
/** The first has a factor, and the second none. */
const JOBS = {
  primenet: [1000151, 1000003, 1000037, 1000039, 1000081].map((p) => [p, 1, 30]),
  tf1g: [1000000447, 1000000007, 1000000009, 1000000021, 1000000033].map((p) => [p, 1, 32]),
};

/** The one place that makes a command line, so that none lacks `--url`. */
const gimps = (source, ledger, ...more) =>
  ["gimps", "--user", "me", "--source", source, "--url", standIn.url, ...ledger, ...more].map(String);
const exponentsOf = (lines) => lines.map((line) => JSON.parse(line).exponent);

test.each([
  ["primenet", ["uc", "ga", "before ar", "ar", "ap"]],
  ["tf1g", ["get", "before submit", "submit"]],
])("%s: killed at each step, it loses nothing and sends one distinct line for each", async (source, steps) => {
  standIn = await startStandIn(JOBS[source]);
  const ledger = ["--data", scratchDir()];
  const command = gimps(source, ledger, "--count", 5);
  for (const fatal of steps) {
    const child = startMfleet(command, local);
    standIn.intercept = async (step, serve) => {
      const reply = fatal === `before ${step}` ? undefined : serve();
      if (!fatal.endsWith(step)) return reply;
      await child.stop("SIGKILL");
    };
    expect((await child.ended).status, `${fatal}: ${child.stderr}`).toBe(null);
  }
  standIn.intercept = (_, serve) => serve();
  const { status, stderr } = await mfleet(command, local);
  expect(status, stderr).toBe(0);
  expect(exponentsOf(standIn.accepted).sort()).toEqual(JOBS[source].map(([p]) => p).sort());
  expect(new Set(standIn.received)).toEqual(new Set(standIn.accepted));
  expect(standIn.machines.size).toBeLessThan(2);
  const kept = await mfleet(["results", "1", "--format", "gimps", ...ledger]);
  expect(kept.stdout.trimEnd().split("\n").sort()).toEqual(standIn.accepted.toSorted());
});

test.each([
  ["primenet", "ar", primeNetReply(9, {}, "unknown program"), /error 9 \(unknown program\).*PrimeNet's administrators/],
  ["tf1g", "submit", receipt({ unknown: 1 }), /1 unknown.*mersenne\.ca's administrator/],
])("%s: a refusal stops it, and the kept result goes first at the next start", async (source, step, reply, told) => {
  standIn = await startStandIn(JOBS[source].slice(1));
  standIn.intercept = failing(step, reply);
  const command = gimps(source, ["--data", scratchDir()], "--count", 1);
  const refused = await mfleet(command, local);
  expect([refused.status, refused.stderr.trimEnd().split("\n").at(-1)]).toEqual([1, expect.stringMatching(told)]);
  expect(standIn.pool).toHaveLength(3);

  expect((await mfleet(command, local)).status).toBe(0);
  const sent = standIn.requests.filter((request) => request.step === step).map(({ fields }) => fields);
  expect([sent[1], standIn.pool.length]).toEqual([sent[0], 3]);
});

test("an expired result is kept and told of, and the feed goes on after a pause", async () => {
  standIn = await startStandIn(JOBS.primenet.slice(1));
  standIn.intercept = failing("ar", primeNetReply(40, {}, "No assignment\rIt has expired"));
  const [hook, ledger] = [await startWebhook(), ["--data", scratchDir()]];
  const { status, stderr } = await mfleet(gimps("primenet", ledger, "--count", 1, "--alert-webhook", hook.url), local);
  expect([status, exponentsOf(standIn.accepted)], stderr).toEqual([0, [1000037]]);
  const told = hook.alerts().filter(({ event }) => event === "result-refused");
  expect(told).toMatchObject([{ text: expect.stringMatching(/M1000003.*It has expired/) }]);
  const [expired, next] = standIn.requests.slice(standIn.steps().indexOf("ar"));
  expect([next.step, next.atMs - expired.atMs > 4900]).toEqual(["ga", true]);
  const kept = await mfleet(["results", "1", "--format", "gimps", ...ledger]);
  expect(kept.stdout).toContain(expired.fields.m);
});

test("work that the server has taken back, finished or not, is among the feed's notices", async () => {
  standIn = await startStandIn([[100000007, 85, 86], JOBS.primenet[1]]);
  const command = gimps("primenet", ["--data", scratchDir()], "--port", 0);
  const first = startMfleet(command, local);
  await first.printed(/Got M100000007/);
  await first.stop();

  const gone = primeNetReply(43, {}, "No such assignment key");
  standIn.intercept = (step, serve) => (step === "ap" || step === "ar" ? gone : serve());
  const [, url] = await startMfleet(command, local).printed(/Listening on (http:[^"]+)/);
  const notices = async () => (await (await fetch(`${url}/api/v1/feeds`)).json()).feeds[0].notices;
  await until("two notices", async () => (await notices()).length === 2);
  expect(await notices()).toEqual([
    expect.stringContaining("no longer wants the result for M1000003"),
    expect.stringContaining("no longer holds M100000007"),
  ]);
});

test("a user that PrimeNet does not know stops it before it takes work", async () => {
  standIn = await startStandIn(JOBS.primenet);
  standIn.userOf = () => "ANONYMOUS";
  const { status, stderr } = await mfleet(gimps("primenet", ["--data", scratchDir()]), local);
  expect([status, standIn.steps()]).toEqual([1, ["uc"]]);
  expect(stderr).toMatch(/^mfleet: PrimeNet does not know the user "me".*"ANONYMOUS".*--user/m);
});

test('through a coordinator: one at a time until a "no factor" is accepted, then a store, then all given back', async () => {
  const endless = [100000007, 100000037].map((p) => [p, 85, 86]);
  standIn = await startStandIn([...JOBS.primenet, ...endless]);
  const mostAtResults = [];
  standIn.intercept = (step, serve) => {
    if (step === "ar") mostAtResults.push(standIn.mostReserved);
    return serve();
  };
  const server = await startServer(local);
  const ledger = ["--server", server.url];
  const child = startMfleet(gimps("primenet", ledger));
  const feed = await until("five results", async () => {
    const [view] = (await server.json("/feeds")).feeds;
    return view?.results.acknowledged === 5 && view.inHand === 1 && view.secondsLeft && view;
  });
  expect(mostAtResults.slice(0, 2)).toEqual([1, 1]);
  expect(feed).toMatchObject({ source: "primenet", isProven: true, ghzDaysCredited: 5 * CREDIT });
  expect(feed.secondsLeft).toBeGreaterThan(86_400);
  expect((await child.stop()).status).toBe(0);
  expect([...standIn.reserved.keys()], "one is more than a day of work").toEqual(["100000007"]);

  expect((await mfleet(gimps("primenet", ledger, "--give-back"))).status).toBe(0);
  expect([standIn.reserved.size, (await server.json("/feeds")).feeds[0].inHand]).toEqual([0, 0]);
});

test.each([
  [["--exponents", "1e9..2e9"], /primenet has only those/],
  [["--computer", "a".repeat(21)], /--computer.*20 characters/],
  [["--days", "1,5"], /--days/],
])("%s is refused before any request", async (more, cause) => {
  standIn = await startStandIn();
  const outcome = await mfleet(gimps("primenet", ["--data", scratchDir()], ...more));
  expect([outcome.status, outcome.stderr, standIn.requests]).toEqual([2, expect.stringMatching(cause), []]);
});
