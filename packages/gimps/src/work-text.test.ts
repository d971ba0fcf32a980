import fc from "fast-check";
import { expect, test } from "vitest";
import { WorkText } from "./work-text.ts";

const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\uFEFF${text}`),
  "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
};

const bytesOf = (text) => Buffer.concat([...text.pieces()]);

test("any bytes come back as they were", () => {
  const mark = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  const byte = fc.oneof(fc.constantFrom(0, 10, 13, 0xd8), fc.nat(255));
  const property = fc.property(mark, fc.array(byte, { maxLength: 40 }), (head, rest) => {
    const bytes = Buffer.from([...head, ...rest]);
    expect(bytesOf(new WorkText(bytes))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each(Object.entries(SAVED_AS))("a file in %s stays so as lines go and come from any other", (_, save) => {
  for (const saveOther of Object.values(SAVED_AS)) {
    const text = new WorkText(save("one\r\n// zwölf\rlast"));
    expect(text.lines.map(({ units }) => text.textOf(units))).toEqual(["one\r\n", "// zwölf\r", "last"]);
    const other = new WorkText(saveOther("née\nmore"));
    expect(text.includes(other)).toBe(false);
    text.append(other);
    expect(text.includes(other)).toBe(true);
    text.lines.shift();
    expect(bytesOf(text)).toEqual(save("// zwölf\rlast\r\nnée\nmore\r\n"));
  }
});

test.each(Object.entries(SAVED_AS))("a line past the limit in %s is not held, and not lost", (_, save) => {
  const long = "é😀x".repeat(60_000);
  for (const saveOther of Object.values(SAVED_AS)) {
    const text = new WorkText(save(`one\r\n${long}\rtwo\n${long}`));
    const other = new WorkText(saveOther(`three\n${long}!\nfour`));
    text.append(other);
    const lengths = text.lines.map(({ units }) => text.textOf(units).length);
    expect(lengths.map((length) => length > 16_384)).toEqual([false, true, false, true, false, true, false]);
    expect(Math.max(...lengths)).toBeLessThan(70_000);
    text.lines.shift();
    expect(bytesOf(text).equals(save(`${long}\rtwo\n${long}\r\nthree\n${long}!\nfour\r\n`))).toBe(true);
    expect(new WorkText(bytesOf(text)).includes(other)).toBe(true);
  }
});

test.each(Object.entries(SAVED_AS))("a CRLF in %s is one ending wherever a long file is cut", (_, save) => {
  for (const lead of ["", "x", "xx"]) {
    const bytes = save(lead + "a\r\n".repeat(25_000));
    const text = new WorkText(bytes);
    expect([text.lines.length, bytesOf(text).equals(bytes)]).toEqual([25_000, true]);
  }
});

test("part of a line is not that line", () => {
  const text = new WorkText(Buffer.from("# Factor=11,1,8\nFactor=11,1,80\n"));
  expect(text.includes(new WorkText(Buffer.from("Factor=11,1,8")))).toBe(false);
});
