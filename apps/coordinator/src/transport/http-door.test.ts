import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { afterEach, expect, test, vi } from "vitest";
import { LimitError } from "../errors.ts";
import { Settings } from "../settings.ts";
import { HELD_BYTES_PER_KEY, HttpDoor } from "./http-door.ts";

afterEach(() => vi.useRealTimers());

const settings = Settings.parse({});
const LARGE = "x".repeat(8e6);
const SESSIONS = Array.from({ length: settings.workersPerKey }, (_, index) => `session-${index}`);
const heartbeatOf = (session) => ({ protocol: PROTOCOL_VERSION, session, name: session });

/** No dispatcher is behind it, so nothing is collected: the worst that any stall can be. */
function openDoor() {
  const door = new HttpDoor({ problem() {} }, settings);
  function isTaken(key, session, id, returned) {
    try {
      door.report(key, { heartbeat: heartbeatOf(session), sequence: 0, outcome: { id, returned } });
      return true;
    } catch (error) {
      if (error instanceof LimitError) return false;
      throw error;
    }
  }
  const fill = (returned) => SESSIONS.filter((session) => isTaken(1, session, "a", returned));
  return { door, isTaken, fill };
}

test.each([
  ["text", LARGE, 16e6],
  ["objects, which are short as JSON", Array(199_000).fill({}), 12e6],
  ["the names of fields", { [LARGE]: 0 }, 16e6],
])("a key's uncollected outcomes of %s are bounded over all its sessions", async (_, returned, leastBytes) => {
  const { door, isTaken, fill } = openDoor();
  const taken = fill(returned);
  expect(taken).toEqual(SESSIONS.slice(0, 4));
  expect(taken.length * leastBytes).toBeLessThan(HELD_BYTES_PER_KEY);
  expect(isTaken(1, taken[0], "a", returned), "a repeat takes no room").toBe(true);
  expect(isTaken(2, taken[0], "a", returned), "another key has its own").toBe(true);

  await door.remove(`1:${taken[0]}`, ["a"]);
  expect(isTaken(1, SESSIONS[9], "a", returned)).toBe(true);
});

test("an outcome past the bound, as a raised limit on bodies allows, is taken alone", () => {
  expect(openDoor().fill(Array(5).fill(LARGE))).toHaveLength(1);
});

test("a refused session gives up its room, and may post no more", async () => {
  const { door, isTaken, fill } = openDoor();
  const [refused] = fill(LARGE);
  await door.instruct(`1:${refused}`, { refusal: "too old", abandon: [] });
  expect(await door.collect(`1:${refused}`)).toEqual([]);
  expect(() => isTaken(1, refused, "b", "")).toThrow(/is refused/);
  expect(isTaken(1, SESSIONS[9], "a", LARGE)).toBe(true);
});

test("sessions that have gone silent give up their room", () => {
  vi.useFakeTimers();
  const { isTaken, fill } = openDoor();
  fill(LARGE);
  vi.advanceTimersByTime(settings.workerTimeoutMs + 1);
  expect(isTaken(1, SESSIONS[9], "a", LARGE)).toBe(true);
});

test("a session that never polls is owed only its latest orders to abandon", async () => {
  const { door, isTaken } = openDoor();
  isTaken(1, SESSIONS[0], "a", "");
  await door.instruct(`1:${SESSIONS[0]}`, { abandon: Array.from({ length: 1000 }, (_, index) => `${index}`) });
  const { orders } = await door.poll(1, { heartbeat: heartbeatOf(SESSIONS[0]), sequence: 1, held: ["0", "999"] });
  expect(orders.abandon).toEqual(["999"]);
});
