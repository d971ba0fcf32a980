/** A hunt's stages as a table. */
import type { Funnel, HuntOutlook } from "@mfleet/protocol";
import { duration, rough, rounded } from "./figures.ts";
import { type Format, printRows } from "./rows.ts";

export const timeOf = ({ seconds, threadSeconds }: Pick<HuntOutlook, "seconds" | "threadSeconds">): string =>
  seconds === null ? `${duration(threadSeconds)} of one CPU thread` : `${duration(seconds)} on its workers`;

export function chanceOf({ chanceOfPrime, expectedPrimes }: HuntOutlook): string {
  if (chanceOfPrime < 0.01) return `The chance of a prime is 1 in ${rounded(1 / chanceOfPrime)}.`;
  const chance = chanceOfPrime > 0.99 ? "over 99" : Math.round(100 * chanceOfPrime);
  return `The chance of a prime is ${chance}%, with ${rough(expectedPrimes)} expected.`;
}

/** The last row is of all stages together. A table gives each time in words, and the other formats in seconds. */
export function printStages(format: Format, hunt: HuntOutlook | Funnel): Promise<void> {
  const { stages, chanceOfPrime } = hunt;
  const removed = stages.flatMap((stage) => ("removed" in stage ? stage.removed : []));
  const sum = (counts: readonly number[]): number => counts.reduce((a, b) => a + b, 0);
  const open = sum(stages.map(({ waiting }) => waiting));
  const all = { ...hunt, stage: "all", waiting: open, expected: open };
  const removedColumn = removed.length > 0 ? [...removed, sum(removed)] : [];
  const rows = [...stages, all].map(({ stage, waiting, expected, threadSeconds, seconds }, place) => [
    ...[stage, ...removedColumn.slice(place, place + 1), waiting, rough(expected)],
    ...(format === "table"
      ? [duration(seconds ?? threadSeconds)]
      : [rough(threadSeconds), seconds && rough(seconds), stage === "all" ? rough(chanceOfPrime) : null]),
  ]);
  const costs = format === "table" ? ["time"] : ["threadSeconds", "seconds", "chanceOfPrime"];
  const columns = ["waiting", "expected", ...costs];
  return printRows(format, ["stage", ...(removed.length > 0 ? ["removed"] : []), ...columns], [rows]);
}
