import { resultLine } from "@mfleet/gimps";
import { afterEach, describe, expect, test } from "vitest";
import { PrimeNet } from "./primenet.ts";
import {
  aidOf,
  CREDIT,
  failing,
  lost,
  primeNetReply,
  receipt,
  startStandIn,
  stopStandIns,
} from "./testing/stand-in.ts";
import { Tf1g } from "./tf1g.ts";
import { Refusal, Unavailable, UnknownUser } from "./work-server.ts";

let standIn: Awaited<ReturnType<typeof startStandIn>>;
afterEach(() => {
  stopStandIns();
  expect(standIn.violations).toEqual([]);
});

async function connect(Server, exponents, more = {}) {
  standIn = await startStandIn(exponents.map((p) => [p, 30, 31]));
  const options = {
    ...{ origin: standIn.url, user: "a&b=c", computer: "rig 1", version: "0.1.0", days: 1, memo: {}, firstRetryMs: 1 },
    remember: async (memo) => void Object.assign(options, { memo }),
    machine: async () => ({ model: "A card", isGpu: true }),
    stop: new AbortController().signal,
    ...more,
  };
  return { server: new Server(options), restart: (changes) => new Server({ ...options, ...changes }) };
}

function finished({ p, fromBits, toBits, aid }, { factors = [], mayHaveArrived = false } = {}) {
  const claim = { p, fromBits, toBits, aid, factors, rangeComplete: true, finishedAt: new Date(0) };
  return {
    id: Number(p),
    exponent: `${p}`,
    fromBits,
    aid,
    mayHaveArrived,
    line: resultLine(claim, { version: "0.1.0" }),
  };
}

const outcomesOf = async (server, results) => (await server.submit(results)).map(({ outcome }) => outcome);
const never = () => new Promise(() => {});

describe("PrimeNet", () => {
  async function holding(more) {
    const connection = await connect(PrimeNet, [1000003, 1000033], more);
    const [job] = (await connection.server.fetch(1)).jobs;
    standIn.requests.length = 0;
    return { ...connection, job };
  }

  test("registers once, and takes an assignment through to its credit", async () => {
    const { server, restart } = await connect(PrimeNet, [1000003, 1000033], { exponents: { from: 2n, to: 2000000n } });
    const [job] = (await server.fetch(1)).jobs;
    expect(job).toMatchObject({ p: 1000003n, fromBits: 30, toBits: 31, aid: aidOf(1000003) });
    expect(standIn.requests.map(({ fields }) => fields)).toMatchObject([
      { t: "uc", u: "a&b=c", cn: "rig 1", c: "A card" },
      { t: "po", w: "12" },
      { t: "ga", min: "2", max: "2000000" },
    ]);

    const again = restart();
    expect(await again.recover()).toEqual([job]);
    expect(await again.report({ ...job, share: 0.5, secondsLeft: 12.5 }, 3600)).toBe(true);
    expect(await again.submit([finished(job, { factors: [7n, 5n] })])).toMatchObject([
      { outcome: "accepted", ghzDays: CREDIT },
    ]);
    expect(await again.report({ ...job, share: 1, secondsLeft: null }, 3600)).toBe(false);
    await again.fetch(1);
    expect(await again.giveBack([job])).toBe(1);
    expect(standIn.reserved.size).toBe(0);
    expect(standIn.steps().filter((step) => step === "uc")).toHaveLength(1);
  });

  test.each([
    ...[3, 11, 13].map((code) => [`error ${code}`, primeNetReply(code)]),
    ...[408, 500, 502, 503, 504].map((status) => [`HTTP ${status}`, { status }]),
    ["a web page", "<html>Down for maintenance</html>"],
    ["a reply that is cut short", "pnErrorResult=0\npnErrorDetail=SUC"],
    ["a cut connection", undefined],
  ])("%s is tried three times more, with the same bytes", async (_, reply) => {
    const { server, job } = await holding();
    standIn.intercept = failing("ar", ...Array(7).fill(reply));
    await expect(server.submit([finished(job)])).rejects.toThrow(Unavailable);
    expect(await outcomesOf(server, [finished(job)])).toEqual(["accepted"]);
    expect(standIn.requests.map(({ fields }) => fields.m)).toEqual(Array(8).fill(finished(job).line));
  });

  test("silence is timed out, and a stop ends the wait", async () => {
    const stop = new AbortController();
    const { restart, job } = await holding({ stop: stop.signal });
    standIn.intercept = () => {
      stop.abort();
      return never();
    };
    await expect(restart().submit([finished(job)])).rejects.toThrow(/aborted/);

    const { server } = await connect(PrimeNet, [], { timeoutMs: 20 });
    standIn.intercept = never;
    await expect(server.recover()).rejects.toMatchObject({
      message: expect.stringContaining("in time"),
      isInDoubt: true,
    });
  });

  test.each([
    ...[4, 5, 7, 9, 21, 31, 33, 99].map((code) => [code, "refused"]),
    ...[40, 43, 47].map((code) => [code, "expired"]),
    ...[45, 48].map((code) => [code, "refusedForGood"]),
  ])("error %i leaves a result %s, and is not retried", async (code, outcome) => {
    const { server, job } = await holding();
    standIn.intercept = failing("ar", primeNetReply(code, {}, "not \x1b[2Jtoday"));
    expect(await server.submit([finished(job)])).toMatchObject([{ outcome, detail: `error ${code} (not [2Jtoday)` }]);
    expect(standIn.steps()).toEqual(["ar"]);
  });

  test.each(["\r", "\n", "\r\n", "\r\r", "\u2028"])(
    "a detail goes on past %j, to its reason or credit",
    async (end) => {
      const { server, job } = await holding();
      const credited = primeNetReply(0, {}, `${"Accepted. ".repeat(200)}${end}CPU credit is 1,234.5 GHz-days.`);
      standIn.intercept = failing("ar", primeNetReply(9, { od: 0 }, `Denied:${end}ask first`), credited);
      expect(await server.submit([finished(job), finished(job)])).toMatchObject([
        { detail: "error 9 (Denied: ask first)" },
        { outcome: "accepted", ghzDays: 1234.5 },
      ]);
    },
  );

  test("a line of the detail is not a field, and a reply may end its lines with CR LF", async () => {
    const { server, job } = await holding();
    const reply = primeNetReply(0, {}, "Done\rpnErrorResult=9\rcredit=2.5E-5 GHz-days").replaceAll("\n", "\r\n");
    standIn.intercept = failing("ar", reply);
    expect(await server.submit([finished(job)])).toMatchObject([{ outcome: "accepted", ghzDays: 2.5e-5 }]);
  });

  test.each(["ANONYMOUS", "another"])("a user that comes back as %s gets no work, at any start", async (owner) => {
    const { server, restart } = await connect(PrimeNet, [1000003], { user: "mee" });
    standIn.userOf = () => owner;
    await expect(server.fetch(1)).rejects.toThrow(`know the user "mee", and would credit the work to "${owner}"`);
    await expect(restart().recover()).rejects.toThrow(UnknownUser);
    expect(standIn.steps()).toEqual(["uc", "uc"]);
    standIn.userOf = () => "Mee";
    expect([(await restart().fetch(1)).jobs.length, standIn.machines.size]).toEqual([1, 1]);
  });

  test("ANONYMOUS may work on purpose", async () => {
    const { server } = await connect(PrimeNet, [1000003], { user: "anonymous", days: 0 });
    standIn.userOf = () => "ANONYMOUS";
    expect((await server.fetch(1)).jobs).toHaveLength(1);
  });

  test("a machine that a mistyped user gave to nobody is claimed again, and may give its work back", async () => {
    const { restart, job } = await holding();
    standIn.userOf = (id) => (id === "typo" ? "ANONYMOUS" : id);
    await expect(restart({ user: "typo" }).fetch(1)).rejects.toThrow(UnknownUser);
    await restart().recover();
    expect(standIn.requests.flatMap(({ fields }) => fields.u ?? [])).toEqual(["typo", "a&b=c"]);
    expect(await restart({ user: "typo", giveBack: true }).giveBack([job])).toBe(1);
    await expect(restart({ user: "typo" }).fetch(1)).rejects.toThrow(UnknownUser);
  });

  test.each([4, 5, 7, 9, 21, 31, 33])("error %i stops a registration", async (code) => {
    const { server } = await connect(PrimeNet, [1000003]);
    standIn.intercept = failing("uc", primeNetReply(code));
    await expect(server.fetch(1)).rejects.toThrow(Refusal);
    expect(standIn.steps()).toEqual(["uc"]);
  });

  test.each([
    [30, 2],
    [32, 1],
    [34, 1],
  ])("error %i has the machine described again, once", async (code, machines) => {
    const { server, job } = await holding();
    standIn.intercept = failing("ar", primeNetReply(code));
    expect(await outcomesOf(server, [finished(job)])).toEqual(["accepted"]);
    expect([standIn.steps(), standIn.machines.size]).toEqual([["ar", "uc", "po", "ar"], machines]);
    standIn.intercept = failing("ga", primeNetReply(code), primeNetReply(code));
    await expect(server.fetch(1)).rejects.toThrow(Refusal);
  });

  test("a result whose reply was lost is not taken for refused, unless the server was only busy", async () => {
    const { server, job } = await holding();
    standIn.intercept = failing("ar", lost);
    expect(await outcomesOf(server, [finished(job)])).toEqual(["arrivedEarlier"]);
    expect(await outcomesOf(server, [finished(job, { mayHaveArrived: true })])).toEqual(["arrivedEarlier"]);
    standIn.intercept = failing("ar", primeNetReply(3));
    expect(await outcomesOf(server, [finished(job)])).toEqual(["expired"]);
  });

  test("a request for work whose reply was lost is not repeated, and its assignment is recovered", async () => {
    const { server } = await connect(PrimeNet, [1000003, 1000033]);
    standIn.intercept = failing("ga", primeNetReply(3), lost);
    await expect(server.fetch(1)).rejects.toThrow(Unavailable);
    expect(await server.recover()).toMatchObject([{ p: 1000003n }]);
  });

  test.each([
    ["no assignment", primeNetReply(40), ["ga"]],
    ["a primality test", primeNetReply(0, { k: aidOf(1), w: 150, n: 1000003, sf: 30, ef: 31 }), ["ga", "au"]],
    ["a composite exponent", primeNetReply(0, { k: aidOf(1), w: 2, n: 1000001, sf: 30, ef: 31 }), ["ga", "au"]],
  ])("%s is no work", async (_, reply, steps) => {
    const { server } = await holding();
    standIn.intercept = failing("ga", reply);
    expect([(await server.fetch(1)).jobs, standIn.steps()]).toEqual([[], steps]);
  });

  test("work is fetched until there is enough, by count or by size", async () => {
    const { server } = await connect(PrimeNet, [1000003, 1000033, 1000037, 1000039, 1000081]);
    const counts = [];
    for (const [count, ghzDays] of [
      [2, 1],
      [9, 1e-20],
      [9, 1],
    ])
      counts.push((await server.fetch(count, ghzDays)).jobs.length);
    expect(counts).toEqual([2, 1, 2]);
  });

  test("a redirect is not followed", async () => {
    const { server } = await holding();
    standIn.intercept = () => ({ status: 302, headers: { location: `${standIn.url}/elsewhere` } });
    await expect(server.fetch(1)).rejects.toThrow("HTTP 302");
    expect(standIn.requests).toHaveLength(1);
  });
});

describe("TF1G", () => {
  async function holding() {
    const connection = await connect(Tf1g, [1000000007, 1000000009, 9999999967]);
    const { jobs } = await connection.server.fetch(3);
    return { ...connection, jobs, results: jobs.map((job) => finished(job)) };
  }

  test("gets, recovers, hands in and gives back", async () => {
    const { restart, jobs, results } = await holding();
    const server = restart();
    expect(jobs.map(({ p }) => p)).toEqual([1000000007n, 1000000009n, 9999999967n]);
    expect(await server.recover()).toEqual(jobs);
    expect(await server.submit(results.slice(0, 2))).toMatchObject(
      Array(2).fill({ outcome: "accepted", ghzDays: CREDIT }),
    );
    expect(await server.giveBack([])).toBe(1);
    standIn.intercept = () => '{"error":"no such user"}';
    await expect(server.giveBack([])).rejects.toThrow(/no such user/);
  });

  test.each(['{"error":"no such user"}', "Invalid gimps_login", 'ERROR: username "mee" not found'])(
    "%s is a refusal of the user, and other words are a lack of work",
    async (words) => {
      const { server } = await holding();
      standIn.intercept = () => words;
      await expect(server.fetch(1)).rejects.toThrow(UnknownUser);
      await expect(server.recover()).rejects.toThrow(UnknownUser);
      standIn.intercept = () => "No assignments for this user";
      expect(await server.fetch(1)).toEqual({ jobs: [], detail: "No assignments for this user" });
    },
  );

  test("a line that is rejected once its reservation has ended has expired, and the others are accepted", async () => {
    const { server, results } = await holding();
    standIn.reserved.delete("1000000009");
    standIn.intercept = failing("submit", (serve) => serve().replace("not needed", "other"));
    expect(await outcomesOf(server, results)).toEqual(["accepted", "expired", "accepted"]);
  });

  test("waits as Retry-After says, and passes the last one on", async () => {
    const { server, results } = await holding();
    const later = (seconds) => ({ status: 503, headers: { "retry-after": seconds } });
    standIn.intercept = failing("submit", later(1), { status: 429 }, later(0), later(77));
    await expect(server.submit(results)).rejects.toMatchObject({ retryAfterMs: 77_000, isInDoubt: false });
    expect(standIn.requests[2].atMs - standIn.requests[1].atMs).toBeGreaterThan(990);
    expect(standIn.requests[3].atMs - standIn.requests[2].atMs, "a 429 needs no header").toBeGreaterThan(1990);
  });

  test("keeps the lines that are counted as unknown or rejected, and only those", async () => {
    const { server, results } = await holding();
    standIn.intercept = failing("submit", receipt({ unknown: 3 }), receipt({ accepted: 2, unknown: 1 }), () => {
      standIn.reserved.delete("1000000009");
      return receipt({ accepted: 1, unknown: 1, rejected: { "bad checksum": [JSON.parse(results[2].line)] } });
    });
    expect(await outcomesOf(server, results)).toEqual(["refused", "refused", "refused"]);
    expect(await outcomesOf(server, results), "nothing says which two").toEqual(["refused", "refused", "refused"]);
    expect(await server.submit(results)).toMatchObject([
      { outcome: "refused" },
      { outcome: "accepted" },
      { outcome: "refused", detail: "bad checksum. Done" },
    ]);
  });

  test("a batch whose reply was lost has arrived, but a first try that is rejected has not", async () => {
    const { server, results } = await holding();
    standIn.intercept = failing("submit", lost);
    expect(await outcomesOf(server, results)).toEqual(Array(3).fill("arrivedEarlier"));
    expect(await outcomesOf(server, results)).toEqual(Array(3).fill("expired"));
    standIn.intercept = () => ({ status: 403 });
    await expect(server.submit(results)).rejects.toThrow(Refusal);
  });
});
