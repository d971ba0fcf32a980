import { afterEach, beforeEach, expect, test } from "vitest";
import { Ledger } from "../ledger.ts";
import { ALERTS_KEPT, SUBJECT_QUIET_MS } from "./alert-store.ts";

let ledger: Ledger;
let heard: string[];
beforeEach(() => {
  ledger = new Ledger();
  ledger.alerts.channelsOf = () => ["webhook", "command"];
  heard = [];
  ledger.alerts.on("raised", ({ text }) => heard.push(text));
});
afterEach(() => ledger.close());

const raise = (alert, now) => ledger.transaction(() => ledger.alerts.raise({ event: "feed-idle", ...alert }, now));
const waiting = (channel = "webhook") => ledger.alerts.waiting(channel).map(({ text, count }) => text ?? count);

test("an alert is kept or lost with its transaction", () => {
  const undone = () => {
    ledger.alerts.raise({ event: "factor", text: "undone" });
    throw new Error("the disk is full");
  };
  expect(() => ledger.transaction(undone)).toThrow("full");
  raise({ text: "kept" });
  expect([heard, waiting()]).toEqual([["kept"], ["kept"]]);
});

test("a subject is told once in six hours", () => {
  for (const now of [0, 1, SUBJECT_QUIET_MS - 1, SUBJECT_QUIET_MS]) raise({ subject: "a", text: `a ${now}` }, now);
  raise({ subject: "b", text: "b" }, SUBJECT_QUIET_MS);
  expect(waiting()).toEqual(["a 0", `a ${SUBJECT_QUIET_MS}`, "b"]);
});

test("past the bound alerts are counted, and a delivery takes only what it carried, from its own channel", () => {
  for (let n = 0; n < ALERTS_KEPT + 50; n++) raise({ text: `${n}` });
  const carried = ledger.alerts.waiting("webhook");
  raise({ text: "meanwhile" });
  ledger.alerts.markDelivered(carried);
  expect(waiting()).toEqual([1]);
  expect(waiting("command").slice(ALERTS_KEPT - 1)).toEqual([`${ALERTS_KEPT - 1}`, 51]);
});

test("a text is one line of bounded length", () => {
  raise({ text: "a\r\n\x1b[2Jb\u2028c" });
  raise({ text: "😀".repeat(1000) });
  expect(waiting()).toEqual(["a [2Jb c", `${"😀".repeat(249)}…`]);
});
