import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Requester, remoteService } from "./index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const ok = () => Response.json({ keys: [], total: 0, next: null });
const down = () => Promise.reject(new TypeError("fetch failed", { cause: new Error("connect ECONNREFUSED") }));
const silent = () => new Promise(() => {});
const status = (status, headers?) => () => Response.json({ error: "not now" }, { status, headers });

/** A stand-in for `fetch` gives these answers in turn, and then repeats the last. */
function serverWith(answers, signal?) {
  const [times, notices, startMs] = [[], [], Date.now()];
  vi.stubGlobal("fetch", async () => answers[Math.min(times.push(Date.now() - startMs), answers.length) - 1]());
  const caller = { token: "secret", tokenSetting: "TOKEN", onRetry: (line) => notices.push(line) };
  return { times, notices, service: remoteService(new Requester(new URL("http://rig.invalid"), caller), signal) };
}

async function outcomeOf(call) {
  const outcome = call.catch((error) => error);
  await vi.runAllTimersAsync();
  return outcome;
}

test("a server that has never answered gets four attempts", async () => {
  const { service, times, notices } = serverWith([down]);
  expect((await outcomeOf(service.keys.list())).message).toBe("cannot reach http://rig.invalid: connect ECONNREFUSED");
  expect([times, notices]).toEqual([[0, 250, 750, 1750], []]);
});

test("one that has answered gets five minutes to restart, and the user is told once", async () => {
  const { service, times, notices } = serverWith([ok, status(503)]);
  await outcomeOf(service.keys.list());
  expect(await outcomeOf(service.keys.list())).toMatchObject({ name: "Error", message: "not now" });
  expect([times.length, times.at(-1), notices]).toEqual([36, 295_750, ["not now; trying again"]]);
});

test.each([
  ["a 429", status(429), 2000],
  ["a 429 that asks for no wait", status(429, { "retry-after": "0" }), 2000],
  ["Retry-After", status(503, { "retry-after": "7" }), 7000],
  ["a very long Retry-After", status(429, { "retry-after": "9999" }), 10_000],
  ["a minute's silence", silent, 60_250],
])("the wait after %s", async (_, answer, waitMs) => {
  const { service, times } = serverWith([answer, ok]);
  expect([await outcomeOf(service.keys.list()), times]).toEqual([[], [0, waitMs]]);
});

test.each([
  [404, "InputError", "not now"],
  [401, "InputError", "not now: check TOKEN"],
  [500, "Error", "not now"],
])("a %d is not retried, and its error does not hold the token", async (code, name, message) => {
  const { service, times } = serverWith([status(code)]);
  const error = await outcomeOf(service.keys.list());
  expect([error.name, error.message, times]).toEqual([name, message, [0]]);
  expect(inspect(error, { depth: 9 })).not.toContain("secret");
});

test("a signal ends the retries with its reason", async () => {
  const stop = new AbortController();
  const { service, times } = serverWith([down], stop.signal);
  setTimeout(() => stop.abort("enough"), 300);
  expect([await outcomeOf(service.keys.list()), times]).toEqual(["enough", [0, 250]]);
});

test("a download comes in whole lines, and one that ends within a line fails", async () => {
  const pieces = ["expo", "nent,factor\n11,2", "3\n11,89\n23,4"].map((text) => Buffer.from(text));
  const { service } = serverWith([() => new Response(ReadableStream.from(pieces))]);
  const batches = [];
  const read = async () => {
    for await (const { rows } of service.searches.pages("1", "rows")) batches.push(rows);
  };
  expect((await outcomeOf(read())).message).toMatch(/cut short/);
  expect(batches.join("")).toBe("11,23\n11,89\n");
});
