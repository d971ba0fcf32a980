import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { currentPages } from "../infra/docs/pages.ts";

test("the manual's tables of commands, options and routes are current", async () => {
  for (const { file, text } of await currentPages()) {
    expect(readFileSync(file, "utf8"), `docs/${basename(file)} is out of date: run "npm run docs"`).toBe(text);
  }
});
