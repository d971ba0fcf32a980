import { expect, test } from "vitest";
import { duration } from "./figures.ts";

test("a duration is in its usual units, and thousands of years are written out", () => {
  expect([0.2, 61, 7260, 2e5, 1e8, 6.27e12].map(duration)).toEqual([
    "1 s",
    "1 min 1 s",
    "2 h 1 min",
    "2.3 days",
    "3.17 years",
    "199000 years",
  ]);
});
