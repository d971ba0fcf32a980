import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ROWS } from "../infra/bench/peers/rows.ts";
import { figureOf, figuresIn, hasFallen, tableOf } from "../infra/bench/peers/table.ts";

test("a printed table reads back, under its own processor", () => {
  const rows = [{ name: "`cycles`, AVX2", peer: "PARI, 0.2 million", ratio: figureOf([27, 24, 25.04, 26]) }];
  const page = `## Peers\n\n${tableOf("One", rows)}\n\n${tableOf("Other", [])}\n\n## Next\n\n| a | b | 1 | 1 to 2 |\n`;
  expect(figuresIn(page)).toEqual(
    new Map([
      ["One", new Map([["`cycles`, AVX2", { median: 25.5, least: 24, most: 27 }]])],
      ["Other", new Map()],
    ]),
  );
});

test.each([
  ["a loss of a quarter", [4.0, 4.4, 4.5], true],
  ["a loss within the earlier range", [5.2, 5.3, 5.3], false],
  ["a disturbed run with one good round", [3.0, 3.5, 5.6], false],
  ["a gain", [9], false],
  ["a loss of a fifth, though one earlier round was slower still", [4.5, 4.6, 4.6], true, [4.2, 5.7, 5.8]],
])("%s is a fall: %s", (_, ratios, isFall, earlier = [5.3, 5.7, 6.0]) => {
  expect(hasFallen(figureOf(earlier), figureOf(ratios))).toBe(isFall);
});

test("each ratio that the manual gives for a processor is one that the benchmark measures", () => {
  const tables = figuresIn(readFileSync(new URL("../docs/performance.md", import.meta.url), "utf8"));
  const names = [...tables.values()].flatMap((figures) => [...figures.keys()]);
  expect(names).not.toEqual([]);
  expect(ROWS.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
});
