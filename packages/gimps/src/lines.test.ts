import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { MAX_LINE_LENGTH } from "./line-splitter.ts";
import { numberedLines, streamLines } from "./lines.ts";
import { decodeText } from "./text.ts";

const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\uFEFF${text}`),
  "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
};

async function linesOf(chunks) {
  const lines = [];
  for await (const batch of streamLines(Readable.from(chunks))) lines.push(...batch);
  return lines;
}

test.each(Object.entries(SAVED_AS))("%s reads the same whole, and wherever it is cut", async (_, save) => {
  const bytes = save("é😀\r\n\r\n two \rthree\n4");
  const expected = [
    { line: 1, content: "é😀" },
    { line: 3, content: "two" },
    { line: 4, content: "three" },
    { line: 5, content: "4" },
  ];
  expect(numberedLines(decodeText(bytes))).toEqual(expected);
  for (let cut = 0; cut <= bytes.length; cut++) {
    expect(await linesOf([bytes.subarray(0, cut), bytes.subarray(cut)])).toEqual(expected);
  }
  expect(await linesOf(Array.from(bytes, (byte) => Buffer.of(byte)))).toEqual(expected);
  expect(await linesOf([save("7")])).toEqual([{ line: 1, content: "7" }]);
  expect(await linesOf([save("")])).toEqual([]);
});

test("an endless line is given as soon as it is past the limit", async () => {
  async function* endless() {
    yield Buffer.from("first\n");
    for (;;) yield Buffer.alloc(1000, "x");
  }
  for await (const lines of streamLines(endless())) {
    const second = lines.find(({ line }) => line === 2);
    if (second) return expect(second.content.length).toBeGreaterThan(MAX_LINE_LENGTH);
  }
});

test.each([1000, 16_385, 100_000])("a line past the limit is given once, in chunks of %i bytes", async (size) => {
  const [longest, longer] = ["x".repeat(MAX_LINE_LENGTH), "y".repeat(200_000)];
  const bytes = Buffer.from(`${longest}\r\n${longer}\r\n${longest}z\rnext\n${longer}`);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  const lines = (await linesOf(chunks)).map(({ line, content }) => [line, content.length > MAX_LINE_LENGTH || content]);
  expect(lines).toEqual([
    [1, longest],
    [2, true],
    [3, true],
    [4, "next"],
    [5, true],
  ]);
});
