import { expect, test } from "vitest";
import { parseCommand } from "./alerts.ts";

test.each([
  ["  mail -s 'mfleet: news' me@example.org ", ["mail", "-s", "mfleet: news", "me@example.org"]],
  [
    String.raw`"C:\Program Files\n.exe" --to="it's; $me" ""`,
    [String.raw`C:\Program Files\n.exe`, "--to=it's; $me", ""],
  ],
  [String.raw`C:\PROGRA~1\n.exe`, [String.raw`C:\PROGRA~1\n.exe`]],
])("the command %s is cut into words", (text, words) => expect(parseCommand(text)).toEqual(words));

test.each([
  ["cat >> log", "so > would do nothing"],
  ["~/notify", "so ~ would do nothing"],
  ["mail $USER", "so $ would do nothing"],
  ["mail 'me", "quote is not closed"],
  [" ", "name a program"],
])("the command %s is refused", (text, cause) => expect(() => parseCommand(text)).toThrow(cause));
