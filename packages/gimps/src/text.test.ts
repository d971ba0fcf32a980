import { expect, test } from "vitest";
import { decodeText } from "./text.ts";

test.each(["utf8", "utf16le"])("reads %s with a byte-order mark", (encoding) => {
  expect(decodeText(Buffer.from("\uFEFFFactor=11,1,8", encoding))).toBe("Factor=11,1,8");
});
