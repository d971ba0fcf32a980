import { afterEach, expect, test, vi } from "vitest";
import { notice, showProgress } from "./terminal.ts";

afterEach(() => {
  vi.unstubAllGlobals();
});

test("on a terminal the bar fits the line, never rounds up to 100%, and gives way to a notice", () => {
  const written = [];
  vi.stubGlobal("process", { env: {}, stderr: { isTTY: true, columns: 40, write: (text) => written.push(text) } });
  showProgress(0.99999, "3 found, and far more words than a narrow terminal has room for");
  notice("Done");
  expect(written).toEqual([`\r\x1b[K${"█".repeat(15)}░  99.9%  3 found, and f`, "\r\x1b[K", "Done\n"]);
});
