import { once } from "node:events";
import { statfs } from "node:fs/promises";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { Ledger } from "../ledger/ledger.ts";
import { Alerter } from "./alerter.ts";
import { FAREWELL_MS, FIRST_REST_MS, GATHER_MS, LONGEST_REST_MS, SEND_MS } from "./courier.ts";
import { ChannelGone, DeliveryError } from "./message.ts";

vi.mock("node:fs/promises", { spy: true });
const HOUR_MS = 3_600_000;
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

beforeEach(() => {
  vi.useFakeTimers();
  vi.mocked(statfs).mockResolvedValue({ blocks: 1e9, bsize: 4096, bavail: 1e8 });
});
afterEach(() => vi.useRealTimers());
afterAll(removeScratchDirs);

function channelOf(name = "webhook") {
  const channel = {
    name,
    tries: 0,
    taken: [],
    obstacle: undefined,
    async send(message, signal) {
      channel.tries++;
      await channel.obstacle?.(signal);
      channel.taken.push(message);
    },
    texts: () => channel.taken.map(({ text }) => text),
  };
  return channel;
}
const down = () => Promise.reject(new DeliveryError("it is down"));
const hanging = (signal) => once(signal, "abort").then(down);

function start(options, dataDir?) {
  const [ledger, alerter] = [new Ledger(dataDir), new Alerter(options, dataDir)];
  alerter.attach(ledger);
  return {
    ledger,
    raise: (text, event = "factor") => ledger.transaction(() => ledger.alerts.raise({ event, text })),
    close: () => alerter.close().then(() => ledger.close()),
    crash() {
      const now = Date.now();
      vi.clearAllTimers().setSystemTime(now);
      ledger.close();
    },
  };
}

test("a lone alert goes at once, and a day of them is 150 messages that count every one", async () => {
  const channel = channelOf();
  const { raise, close } = start({ channels: [channel] });
  for (let minute = 0; minute < 1440; minute++) {
    raise("a");
    raise("b");
    await pass(GATHER_MS);
    if (minute === 0) expect(channel.texts()).toEqual(["a\nb"]);
    await pass(60_000 - GATHER_MS);
  }
  await pass(HOUR_MS);
  expect(channel.taken.length).toBeLessThanOrEqual(152);
  expect(channel.taken.reduce((sum, { counts }) => sum + counts.factor, 0)).toBe(2880);

  for (const [text, waitMs] of [
    ["after a lull", GATHER_MS],
    ["and another", FIRST_REST_MS],
  ]) {
    raise(text);
    await pass(waitMs);
    expect(channel.texts().at(-1)).toBe(text);
  }
  await close();
});

test("a failing channel is tried ever more slowly, holds up no other, and loses nothing in a crash", async () => {
  const [webhook, command, dataDir, warn] = [channelOf(), channelOf("command"), scratchDir(), vi.fn()];
  const options = { channels: [webhook, command], log: { info() {}, warn } };
  webhook.obstacle = down;
  const first = start(options, dataDir);
  first.raise("a");
  await pass(HOUR_MS);
  expect([webhook.tries, command.texts()]).toEqual([12, ["a"]]);
  expect(warn).toHaveBeenLastCalledWith({}, "The webhook did not take its alerts: it is down");
  first.crash();

  webhook.obstacle = undefined;
  const second = start(options, dataDir);
  await pass(2 * GATHER_MS);
  expect(webhook.tries, "a restart cuts no rest short").toBe(12);
  await pass(LONGEST_REST_MS);
  await second.close();
  await start(options, dataDir).close();
  expect([webhook.texts(), command.texts()]).toEqual([[expect.stringMatching(/UTC: a$/)], ["a"]]);
});

test("Retry-After is obeyed", async () => {
  const channel = channelOf();
  channel.obstacle = () => Promise.reject(new DeliveryError("it answered 429", HOUR_MS));
  const { raise, close } = start({ channels: [channel] });
  raise("a");
  await pass(HOUR_MS);
  expect(channel.tries).toBe(1);
  await pass(GATHER_MS);
  expect(channel.tries).toBe(2);
  await close();
  expect(channel.tries, "by the last try too").toBe(2);
});

test.each([
  ["before", GATHER_MS],
  ["at", 0],
])("a short wait that is asked for %s the exit is waited out, and the alert delivered", async (_, runMs) => {
  const channel = channelOf();
  channel.obstacle = () => channel.tries === 1 && Promise.reject(new DeliveryError("it answered 429", 2000));
  const { raise, close } = start({ channels: [channel] });
  raise("a");
  await pass(runMs);
  const closed = close();
  await pass(1999);
  expect(channel.tries).toBe(1);
  await pass(1);
  await closed;
  expect(channel.texts()).toEqual(["a"]);
});

test("a channel that is gone is tried once, and its alerts wait for the next start", async () => {
  const [channel, dataDir, warn] = [channelOf(), scratchDir(), vi.fn()];
  channel.obstacle = () => Promise.reject(new ChannelGone("it answered 404"));
  const options = { channels: [channel], log: { info() {}, warn } };
  const { raise, close } = start(options, dataDir);
  for (const text of ["a", "b"]) {
    raise(text);
    await pass(HOUR_MS);
  }
  await close();
  expect([channel.tries, warn.mock.calls]).toEqual([1, [[{}, expect.stringMatching(/404. It is not tried again/)]]]);
  channel.obstacle = undefined;
  await start(options, dataDir).close();
  expect(channel.taken).toMatchObject([{ counts: { factor: 2 } }]);
});

test("a channel that hangs is given up, and delays a stop by a few seconds at most", async () => {
  const channel = channelOf();
  channel.obstacle = hanging;
  const { raise, close } = start({ channels: [channel] });
  raise("a");
  await pass(GATHER_MS + SEND_MS + FIRST_REST_MS);
  expect(channel.tries).toBe(2);
  const closed = vi.fn();
  close().then(closed);
  await pass(FAREWELL_MS);
  expect(closed).toHaveBeenCalled();
});

test("only the chosen events are sent, and a factor is logged all the same", async () => {
  const [channel, info] = [channelOf(), vi.fn()];
  const { raise, close } = start({ channels: [channel], events: ["quarantine"], log: { info } });
  raise("f");
  raise("q", "quarantine");
  await close();
  expect([channel.texts(), info.mock.calls]).toEqual([["q"], [[{ event: "factor" }, "f"]]]);
});

test("a full disk is told once, over restarts too, and makes nothing else be told twice", async () => {
  const [channel, dataDir] = [channelOf(), scratchDir()];
  const fill = ({ sql }) => {
    sql.exec(`PRAGMA max_page_count = ${sql.number("PRAGMA page_count")}`);
    sql.beforeCommit = () => sql.run("INSERT INTO specs VALUES (0, hex(zeroblob(5e4)), 0)");
  };
  const first = start({ channels: [channel] }, dataDir);
  first.raise("a");
  fill(first.ledger);
  await pass(60_000);
  expect(channel.texts()).toEqual(["a", expect.stringMatching(/^No work can be recorded: .*disk is full$/)]);
  first.crash();

  const second = start({ channels: [channel] }, dataDir);
  fill(second.ledger);
  expect(() => second.raise("b")).toThrow("disk is full");
  await second.close();
  expect(channel.taken.filter(({ counts }) => counts["disk-full"])).toHaveLength(1);
});

test("a disk that is nearly full is told of beforehand", async () => {
  const channel = channelOf();
  const { close } = start({ channels: [channel] }, scratchDir());
  await pass(HOUR_MS);
  vi.mocked(statfs).mockResolvedValue({ blocks: 1e9, bsize: 4096, bavail: 2560 });
  await pass(HOUR_MS);
  await close();
  expect(channel.texts()).toEqual([expect.stringMatching(/is nearly full: 10 MiB are left$/)]);
});
